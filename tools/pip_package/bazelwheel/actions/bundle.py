"""Concatenates fragments into the symbol bundle."""

import json
from collections.abc import Sequence
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.actions.notes import publish
from bazelwheel.symbols import layout
from bazelwheel.wheel import assembly, fragment
from bazelwheel.wheel.archive import Archive
from bazelwheel.wheel.epoch import parse as parse_epoch
from bazelwheel.wheel.tags import Tags


def run(
    project: str,
    audit: str,
    fragments: Sequence[str],
    reports: Sequence[str],
    epoch: str,
    directory: str,
    notes: str,
) -> None:
    summary, linking, *groups = (
        json.loads(Path(file).read_bytes()) for file in (project, audit, *reports)
    )
    publish([line for group in groups for line in group["notes"]], notes)

    stem = f"{summary['name_and_version']}-{Tags(*linking['tags'])}"
    binaries = {path: build_id for group in groups for path, build_id in group["binaries"].items()}
    if not binaries:
        return
    members = {
        member.path: (member, file)
        for file in map(Path, fragments)
        for member in fragment.members(file)
    }
    with atomic.replacing(Path(directory, stem + layout.SUFFIX)) as output:
        archive = Archive(output, parse_epoch(Path(epoch).read_text()))
        assembly.add_text(archive, layout.INDEX, layout.Index(f"{stem}.whl", binaries).text())
        assembly.add_members(archive, (members[path] for path in sorted(members)))
        archive.finish()
