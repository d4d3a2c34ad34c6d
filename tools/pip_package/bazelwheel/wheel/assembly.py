"""Joins fragments into a wheel, and adds the files that describe the whole."""

import contextlib
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import bazelwheel
from bazelwheel.wheel import fragment, paths, record
from bazelwheel.wheel.fragment import Member
from bazelwheel.wheel.tags import Tags
from bazelwheel.wheel.zip_writer import Archive


def assemble(
    output: BinaryIO,
    contents: Sequence[Path],
    dist_info: Sequence[Path],
    name_and_version: str,
    tags: Tags,
    timestamp: int,
    in_bases: Mapping[str, str] = {},
    describe: Callable[[Sequence[Member]], Mapping[str, str]] = lambda _members: {},
) -> list[Member]:
    """Writes the wheel, with the `dist_info` fragments last as the wheel specification advises.

    `in_bases` has the SHA-256 of each path that the wheel's bases install. `describe` takes
    what ships, and gives further text files by their path in the wheel.
    """
    homes = {member: file for file in contents for member in fragment.members(file)}
    ordered = [
        (member._replace(path=paths.in_wheel(member.path, name_and_version)), homes[member])
        for member in paths.beside(in_bases, paths.admit(homes))
    ]
    folder = f"{name_and_version}.dist-info"
    texts = {**describe([member for member, _ in ordered]), f"{folder}/WHEEL": _wheel_file(tags)}
    ordered += [
        (member._replace(path=f"{folder}/{member.path}"), file)
        for file in dist_info
        for member in sorted(fragment.members(file))
    ]

    archive = Archive(output, timestamp)
    add_members(archive, ordered)
    members = [member for member, _ in ordered]
    members += [add_text(archive, path, text) for path, text in texts.items()]
    rows = ((member.path, member.sha256, member.size) for member in members)
    add_text(archive, f"{folder}/RECORD", record.text(rows, f"{folder}/RECORD"))
    archive.finish()
    return members


def add_members(archive: Archive, members: Iterable[tuple[Member, Path]]) -> None:
    """Each comes with the fragment that it is in."""
    with contextlib.closing(_OpenFragments()) as fragments:
        for member, home in members:
            archive.add(member, fragments.get(home))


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


def add_text(archive: Archive, path: str, text: str) -> Member:
    buffer = io.BytesIO()
    source = fragment.Source(path, "bazelwheel", io.BytesIO(text.encode()), text.startswith("#!"))
    (member,) = fragment.compress(buffer, [source], "balanced")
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
