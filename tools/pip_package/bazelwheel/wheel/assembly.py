"""Joins fragments into a wheel, and adds the two files that describe the whole."""

import contextlib
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import bazelwheel
from bazelwheel.wheel import fragment, paths, record
from bazelwheel.wheel.archive import Archive
from bazelwheel.wheel.fragment import Member
from bazelwheel.wheel.tags import Tags


def assemble(
    output: BinaryIO,
    contents: Sequence[Path],
    dist_info: Sequence[Path],
    name_and_version: str,
    tags: Tags,
    timestamp: int,
    in_bases: Mapping[str, str] = {},
) -> list[Member]:
    """Writes the wheel, with the `dist_info` fragments last as the wheel specification advises.

    `in_bases` has the SHA-256 of each path that the wheel's bases install.
    """
    homes = {member: file for file in contents for member in _members(file)}
    ordered = [(member, homes[member]) for member in paths.beside(in_bases, paths.admit(homes))]
    folder = f"{name_and_version}.dist-info"
    ordered += [
        (member._replace(path=f"{folder}/{member.path}"), file)
        for file in dist_info
        for member in sorted(_members(file))
    ]

    archive = Archive(output, timestamp)
    with contextlib.closing(_OpenFragments()) as fragments:
        for member, home in ordered:
            archive.add(member, fragments.get(home))
    members = [member for member, _ in ordered]
    members.append(_add_text(archive, f"{folder}/WHEEL", _wheel_file(tags)))
    rows = ((member.path, member.sha256, member.size) for member in members)
    _add_text(archive, f"{folder}/RECORD", record.text(rows, f"{folder}/RECORD"))
    archive.finish()
    return members


class _OpenFragments:
    """Sorted paths hop among the shards, but a wheel may have more fragments than descriptors."""

    _LIMIT = 128

    def __init__(self) -> None:
        self._files: dict[Path, BinaryIO] = {}

    def get(self, path: Path) -> BinaryIO:
        if path not in self._files:
            if len(self._files) == self._LIMIT:
                self.close()
            self._files[path] = path.open("rb")
        return self._files[path]

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()


def _members(file: Path) -> list[Member]:
    with file.open("rb") as stream:
        return fragment.members(stream)


def _add_text(archive: Archive, path: str, text: str) -> Member:
    buffer = io.BytesIO()
    sources = fragment.in_memory({path: text.encode()}, "bazelwheel")
    (member,) = fragment.compress(buffer, sources, "balanced")
    archive.add(member, buffer)
    return member


def _wheel_file(tags: Tags) -> str:
    fields = [
        "Wheel-Version: 1.0",
        f"Generator: bazelwheel {bazelwheel.__version__}",
        f"Root-Is-Purelib: {str(tags.is_pure).lower()}",
        *(f"Tag: {tag}" for tag in tags.expanded()),
    ]
    return "".join(f"{field}\n" for field in fields)
