"""Joins fragments into a wheel, and adds the WHEEL and RECORD files that describe it."""

import contextlib
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import bazelwheel
from bazelwheel.wheel import fragment, paths, record
from bazelwheel.wheel.tags import Tags
from bazelwheel.wheel.zip_writer import Archive, Member

_MAX_OPEN_FRAGMENTS = 128


def assemble(
    output: BinaryIO,
    contents: Sequence[Path],
    dist_info: Sequence[Path],
    name_and_version: str,
    tags: Tags,
    timestamp: int,
    base_hashes: Mapping[str, str] = {},
    extra_files: Callable[[Sequence[Member]], Mapping[str, str]] = lambda _members: {},
    edits: Mapping[str, Callable[[bytes], bytes]] = {},
) -> list[Member]:
    """Writes the wheel to `output`, and returns all its members except RECORD.

    The `dist_info` fragments follow the `contents` fragments, as the wheel specification advises.
    If the wheel is a plugin, `base_hashes` has the SHA-256 of each path that its base wheels
    install. `extra_files` is called with the members of `contents` that ship, and returns more
    text files to add, keyed by their paths in the wheel. `edits` changes the files at some paths.
    """
    fragment_of = {member: file for file in contents for member in fragment.read_members(file)}
    ordered = [
        (_placed(member, name_and_version), fragment_of[member])
        for member in paths.without_base_files(
            paths.admit(fragment_of, tags.is_for_windows), base_hashes
        )
    ]
    folder = f"{name_and_version}.dist-info"
    texts = {**extra_files([member for member, _ in ordered]), f"{folder}/WHEEL": _wheel_file(tags)}
    ordered += [
        (member._replace(path=f"{folder}/{member.path}"), file)
        for file in dist_info
        for member in sorted(fragment.read_members(file))
    ]

    archive = Archive(output, timestamp)
    members = add_members(archive, ordered, edits)
    members += [add_text(archive, path, text) for path, text in texts.items()]
    finish_wheel(archive, members, folder)
    return members


def finish_wheel(archive: Archive, members: Iterable[Member], dist_info: str) -> None:
    """Adds the RECORD of these members to the folder `dist_info`, and completes the archive."""
    path = f"{dist_info}/RECORD"
    rows = ((member.path, member.sha256, member.size) for member in members)
    add_text(archive, path, record.text(rows, path))
    archive.finish()


def add_members(
    archive: Archive,
    members: Iterable[tuple[Member, Path]],
    edits: Mapping[str, Callable[[bytes], bytes]] = {},
) -> list[Member]:
    """Copies each member into the archive from the fragment file that it is paired with.

    Returns the members as they were written, which differs for those whose paths are in `edits`.
    """
    written = []
    with contextlib.closing(_OpenFragments()) as fragments:
        for member, file in members:
            if edit := edits.get(member.path):
                content = io.BytesIO(edit(fragment.read_content(fragments.get(file), member)))
                source = fragment.Source(member.path, member.origin, content, member.executable)
                written.append(_add_source(archive, source))
            else:
                archive.add(member, fragments.get(file))
                written.append(member)
    return written


def add_text(archive: Archive, path: str, text: str) -> Member:
    """Compresses a generated text file into the archive. A script is made executable."""
    content = io.BytesIO(text.encode())
    return _add_source(archive, fragment.Source(path, "bazelwheel", content, text.startswith("#!")))


def _placed(member: Member, name_and_version: str) -> Member:
    path = paths.in_wheel(member.path, name_and_version)
    return member if path == member.path else member._replace(path=path)


def _add_source(archive: Archive, source: fragment.Source) -> Member:
    buffer = io.BytesIO()
    (member,) = fragment.compress(buffer, [source], "balanced")
    archive.add(member, buffer)
    return member


class _OpenFragments:
    """Keeps a limited number of fragment files open.

    Members are written in order of path, so consecutive ones often come from different fragments.
    A wheel may have more fragments than a process can have open files.
    """

    def __init__(self) -> None:
        self._files: dict[Path, BinaryIO] = {}

    def get(self, path: Path) -> BinaryIO:
        if path not in self._files:
            if len(self._files) == _MAX_OPEN_FRAGMENTS:
                self.close()
            self._files[path] = path.open("rb")
        return self._files[path]

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()


def _wheel_file(tags: Tags) -> str:
    fields = [
        "Wheel-Version: 1.0",
        f"Generator: bazelwheel {bazelwheel.__version__}",
        f"Root-Is-Purelib: {str(tags.is_pure).lower()}",
        *(f"Tag: {tag}" for tag in tags.expanded()),
    ]
    return "".join(f"{field}\n" for field in fields)
