"""The binary interface as the headers declare it, and the rules for changing it.

After a change that keeps the rules, `python abi.py HEADERS` writes the new record.
"""

import json
import re
import sys
from pathlib import Path

RECORD = Path(__file__).with_name("abi.json")


def _squeeze(text):
    return " ".join(text.split())


def _without_names(declaration):
    return re.sub(r"(?<=[\w*]) \w+(?=[,)])", "", declaration.replace("( ", "("))


def read(text):
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    structs = re.findall(r"typedef struct \w+ \{(.*?)\} (\w+);", text, re.DOTALL)
    calls = re.findall(r"^(?:AX_EXPORT|AX_PLUGIN_EXPORT|typedef) ([^;{]*);", text, re.MULTILINE)
    sizes = re.findall(r"#define AX_\w+_SIZE AX_SIZE_THROUGH\((\w+), (\w+)\)", text)
    return {
        "versions": {n: int(v) for n, v in re.findall(r"#define (AX_\w+) (\d+)\n", text)},
        "structs": {
            name: [_without_names(_squeeze(field)) for field in body.split(";")[:-1]]
            for body, name in structs
        },
        "sizes": dict(sizes),
        "declarations": sorted(
            [_without_names(_squeeze(call)) for call in calls] + re.findall(r"AX_\w+ = \d+", text)
        ),
    }


def read_folder(folder):
    return read("".join(header.read_text() for header in sorted(Path(folder).glob("*.h"))))


def _versions_of(struct):
    """The numbers that must rise: to append a field, and to change one (None for never)."""
    if struct.endswith("_ops"):
        return f"{struct.upper()}_FEATURES", f"{struct.upper()}_ABI"
    if struct.startswith("ax_optimizer"):
        return "AX_OPTIMIZER_MINOR", "AX_OPTIMIZER_MAJOR"
    has_no_size = struct in ("ax_frame", "ax_partial_shape", "ax_plugin_table")
    return None if has_no_size else "AX_ABI_VERSION", None


def violations(old, new):
    def unless_raised(number, change):
        if number is None:
            yield f"{change}, which is never allowed"
        elif new["versions"][number] <= old["versions"][number]:
            yield f"{change}, so {number} must rise"

    for name, before in old["structs"].items():
        after = new["structs"].get(name, [])
        if after != before:
            appended, changed = _versions_of(name)
            yield from unless_raised(
                appended if after[: len(before)] == before else changed, f"{name} changed"
            )
    for name, last in new["sizes"].items():
        if not re.search(rf"\b{last}\b", new["structs"][name][-1]):
            yield f"the size of {name} must reach to its last field"
    for gone in set(old["declarations"]) - set(new["declarations"]):
        yield from unless_raised(None, f"`{gone}` changed")
    if (
        set(new["declarations"]) - set(old["declarations"])
        or new["structs"].keys() - old["structs"].keys()
    ):
        yield from unless_raised("AX_ABI_VERSION", "the interface grew")


if __name__ == "__main__":
    present = read_folder(sys.argv[1])
    if faults := list(violations(json.loads(RECORD.read_text()), present)):
        sys.exit("\n".join(faults))
    RECORD.write_text(json.dumps(present, indent=1) + "\n")
