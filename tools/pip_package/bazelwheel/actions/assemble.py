"""Concatenates the fragments into the wheel."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel import atomic
from bazelwheel.actions.notes import publish
from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel import origins, paths, preload, scripts
from bazelwheel.wheel.assembly import assemble
from bazelwheel.wheel.epoch import parse as parse_epoch
from bazelwheel.wheel.fragment import Member
from bazelwheel.wheel.listing import File, Listing
from bazelwheel.wheel.tags import Tags

_LARGEST_SHOWN = 3


def run(
    project: str,
    audit: str,
    reports: Sequence[str],
    fragments: Sequence[str],
    dist_info: Sequence[str],
    bases: Sequence[str],
    dependencies: str,
    distributions: Sequence[str],
    epoch: str,
    directory: str,
    notes: str,
    listing: str,
) -> None:
    summary, linking = _read(project), _read(audit)
    python, abi, platforms = linking["tags"]
    tags, name = Tags(python, abi, tuple(platforms)), summary["name_and_version"]
    wheel = Path(directory, f"{name}-{tags}.whl")
    base_files = (file for base in bases for file in Listing.parse(Path(base).read_bytes()).files)
    in_bases = {file.path: file.sha256 for file in base_files}
    timestamp = parse_epoch(Path(epoch).read_text())

    def describe(shipped: Sequence[Member]) -> dict[str, str]:
        owners = ((member.path, member.origin.partition(" (")[0]) for member in shipped)
        traced = origins.Origins.trace(
            **_read(dependencies), files=owners, outside_libraries=linking["outside"]
        )
        library = linking["preload"]
        hook = preload.files(name.partition("-")[0], library) if library else {}
        launchers = {
            paths.in_wheel(path, name): scripts.launcher(program)
            for path, program in linking["launchers"].items()
        }
        return {**hook, **launchers, f"{name}.dist-info/{origins.NAME}": traced.text()}

    with atomic.replacing(wheel) as output:
        parts = list(map(Path, fragments)), list(map(Path, dist_info))
        members = assemble(output, *parts, name, tags, timestamp, in_bases, describe)
        _check_size(wheel.name, output.tell(), summary["max_size"], members)

    files = [
        File(member.path, member.sha256, member.executable, member.copy_of)
        for member in members
        if not member.path.startswith(f"{name}.dist-info/")
    ]
    Listing(files, linking["borrowed"], summary["bases"]).write(Path(listing))
    lines = [line for part in (summary, linking, *map(_read, reports)) for line in part["notes"]]
    lines += _likely_mistakes(members)
    lines += _not_required(distributions, summary)
    publish(lines, notes)


def _read(file: str) -> Any:
    return json.loads(Path(file).read_bytes())


def _likely_mistakes(members: Sequence[Member]) -> Iterator[str]:
    if ".dist-info/" in members[0].path:
        yield "warning: the wheel holds only metadata\n  List what should ship in `deps`."
    for member in members:
        if member.path == "__init__.py":
            yield (
                f"warning: {member.origin} would be installed at the top of site-packages\n"
                "  Point `imports` or `strip_prefix` at the folder above its package."
            )


def _not_required(distributions: Sequence[str], summary: Mapping[str, Any]) -> Iterator[str]:
    """The code of other distributions stays out of the wheel, so pip has to be told of them."""
    names = {re.sub(r"[-_.]+", "-", name).lower() for name in distributions}
    if missing := sorted(names - {summary["name"], *summary["requirements"]}):
        yield (
            f"warning: its code depends on {', '.join(missing)}, which the wheel does not require\n"
            "  Add that to `dependencies` in [project], or to an extra."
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
