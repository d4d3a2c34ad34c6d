"""Reads a target's outputs from the Build Event Protocol's JSON file."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any


def output_groups(events_file: Path) -> dict[str, list[Path]]:
    """The files of each output group, with directories expanded."""
    with events_file.open("rb") as lines:
        events = [json.loads(line) for line in lines]
    (root,) = (Path(e["workspaceInfo"]["localExecRoot"]) for e in events if "workspaceInfo" in e)
    sets = {
        e["id"]["namedSet"]["id"]: e["namedSetOfFiles"] for e in events if "namedSetOfFiles" in e
    }
    groups: dict[str, list[Path]] = {}
    for event in events:
        for group in event.get("completed", {}).get("outputGroup", ()):
            groups.setdefault(group["name"], []).extend(_files(group, sets, root))
    return groups


def _files(holder: Mapping[str, Any], sets: Mapping[str, Any], root: Path) -> Iterator[Path]:
    for file in holder.get("files", ()):
        yield root.joinpath(*file.get("pathPrefix", ()), _text(file["name"]))
    for reference in holder.get("fileSets", ()):
        yield from _files(sets[reference["id"]], sets, root)


def _text(name: str) -> str:
    """Some Bazel versions send each byte of a UTF-8 name as a character."""
    try:
        return name.encode("latin-1").decode()
    except UnicodeError:
        return name
