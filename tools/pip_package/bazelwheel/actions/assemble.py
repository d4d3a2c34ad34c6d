"""Concatenates the fragments into the wheel."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bazelwheel import atomic, console
from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel.assembly import assemble
from bazelwheel.wheel.fragment import Member
from bazelwheel.wheel.tags import Tags

_LARGEST_SHOWN = 3


def run(
    project: str,
    audit: str,
    reports: Sequence[str],
    fragments: Sequence[str],
    dist_info: str,
    epoch: str,
    directory: str,
    notes: str,
) -> None:
    summary, linking = _read(project), _read(audit)
    python, abi, platforms = linking["tags"]
    tags, name = Tags(python, abi, tuple(platforms)), summary["name_and_version"]
    wheel = Path(directory, f"{name}-{tags}.whl")
    with atomic.replacing(wheel) as output:
        contents = [Path(fragment) for fragment in fragments]
        members = assemble(output, contents, Path(dist_info), name, tags, _timestamp(Path(epoch)))
        _check_size(wheel.name, output.tell(), summary["max_size"], members)

    lines = [line for part in (summary, linking, *map(_read, reports)) for line in part["notes"]]
    lines += _likely_mistakes(members)
    Path(notes).write_text("".join(f"{line}\n" for line in lines))
    for line in lines:
        console.say(line)


def _read(file: str) -> Any:
    return json.loads(Path(file).read_bytes())


def _timestamp(epoch: Path) -> int:
    text = epoch.read_text().strip()
    try:
        return int(text or 0)
    except ValueError as error:
        remedy = "Set it to a whole number of seconds since 1970, or unset it."
        raise BazelwheelError("SOURCE_DATE_EPOCH", f"is {text!r}", remedy) from error


def _likely_mistakes(members: Sequence[Member]) -> Iterator[str]:
    if ".dist-info/" in members[0].path:
        yield "warning: the wheel holds only metadata\n  List what should ship in `deps`."
    for member in members:
        if member.path == "__init__.py":
            yield (
                f"warning: {member.origin} would be installed at the top of site-packages\n"
                "  Point `imports` or `strip_prefix` at the folder above its package."
            )


def _check_size(wheel: str, size: int, limit: int | None, members: Sequence[Member]) -> None:
    if limit is not None and size > limit:
        largest = sorted(members, key=lambda member: -member.compressed_size)[:_LARGEST_SHOWN]
        listing = ", ".join(f"{member.path} ({member.compressed_size:,})" for member in largest)
        raise BazelwheelError(
            wheel,
            f"has {size:,} bytes, and max-size allows {limit:,}. The largest files are {listing}",
            'Leave files out, set compression = "small", or raise max-size.',
        )
