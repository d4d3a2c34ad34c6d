"""Finds the files that differ between two wheels, and those that have only moved.

It also defines `NameChanges`, in which every part of a comparison reports what came and went.
"""

import collections
import dataclasses
import itertools
import posixpath
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.examine.wheel_scan import Member
from bazelwheel.native import library_names

# Deeper folders are ignored. Listing all the folders above a file takes memory that grows with
# the square of its depth.
MAX_DEPTH = 64
_NAME_AND_VERSION = re.compile(r"^[^/]+(?=\.(dist-info|data)/)")

Files = Mapping[str, Member]
"""A wheel's files by their paths, as `by_path` returns them."""


@dataclasses.dataclass(frozen=True)
class NameChanges:
    """The names that only the new wheel has, and those that only the old wheel has."""

    added: Sequence[str]
    removed: Sequence[str]

    @classmethod
    def between(cls, old: Iterable[str], new: Iterable[str]) -> "NameChanges":
        """Compares two collections of names, ignoring their order."""
        before, after = set(old), set(new)
        return cls(sorted(after - before), sorted(before - after))

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


@dataclasses.dataclass(frozen=True)
class FileChange:
    """A file that was added, removed or changed. A size is None where the wheel lacks the file."""

    path: str
    old_size: int | None
    new_size: int | None

    @property
    def growth(self) -> int:
        """The number of bytes by which the file grew, which is negative if it shrank."""
        return (self.new_size or 0) - (self.old_size or 0)


@dataclasses.dataclass(frozen=True)
class Move:
    """A file that both wheels have, under different paths."""

    old_path: str
    new_path: str
    is_identical: bool


def changes_by_key(
    old: Mapping[str, Iterable[str]], new: Mapping[str, Iterable[str]]
) -> dict[str, NameChanges]:
    """Compares the names under each key, and leaves out the keys where nothing changed."""
    keys = sorted(old.keys() | new.keys())
    found = {key: NameChanges.between(old.get(key, ()), new.get(key, ())) for key in keys}
    return {key: names for key, names in found.items() if names}


def stable_path(path: str) -> str:
    """Returns the path without the parts that vary between builds of the same file.

    Those are the project's version, the Python ABI, a library's version and a graft's hash.
    """
    return _stable_name(_NAME_AND_VERSION.sub("*", path), hash_marker="-*")


def by_path(wheel: Wheel) -> Files:
    """Returns a wheel's files, with `*` for the name and version in *.dist-info and *.data."""
    return {_NAME_AND_VERSION.sub("*", member.path): member for member in wheel.members}


def changes(old: Files, new: Files) -> list[FileChange]:
    """Returns the added, removed and changed files, with the largest change of size first."""
    found = []
    for path in old.keys() | new.keys():
        was, now = old.get(path), new.get(path)
        if not (was and now and was.sha256 == now.sha256):
            found.append(FileChange(path, was.size if was else None, now.size if now else None))
    return sorted(found, key=lambda file: (-abs(file.growth), file.path))


def moves(old: Files, new: Files) -> list[Move]:
    """Pairs each removed file with the added file that replaces it, if there is exactly one."""
    removed = {path: member for path, member in old.items() if path not in new}
    added = {path: member for path, member in new.items() if path not in old}
    found = []
    # Each function gives a key by which to recognise a file. The most reliable comes first.
    for key_of in (_installed_place, _binary_name, _name_and_contents):
        before, after = _paths_by_unique_key(removed, key_of), _paths_by_unique_key(added, key_of)
        for key in before.keys() & after.keys():
            was, now = removed.pop(before[key]), added.pop(after[key])
            found.append(Move(before[key], after[key], was.sha256 == now.sha256))
    return sorted(found, key=lambda move: move.old_path)


def folders(old: Files, new: Files) -> NameChanges:
    """Returns the outermost folders that only one of the wheels has."""
    found = NameChanges.between(_all_folders(old), _all_folders(new))
    return NameChanges(_outermost(set(found.added)), _outermost(set(found.removed)))


def folders_above(path: str) -> Iterator[str]:
    """Yields the folders that contain a path, outermost first: "a/" and "a/b/" for "a/b/c"."""
    return (path[: slash.end()] for slash in itertools.islice(re.finditer("/", path), MAX_DEPTH))


def _all_folders(paths: Iterable[str]) -> set[str]:
    return {folder for path in paths for folder in folders_above(path)}


def _outermost(found: set[str]) -> list[str]:
    return sorted(each for each in found if f"{posixpath.dirname(each[:-1])}/" not in found)


def _paths_by_unique_key(files: Files, key_of: Callable[[Member], Hashable]) -> dict[Hashable, str]:
    groups = collections.defaultdict(list)
    for path, member in files.items():
        groups[key_of(member)].append(path)
    return {key: paths[0] for key, paths in groups.items() if key and len(paths) == 1}


def _installed_place(member: Member) -> Hashable:
    return stable_path(member.installed_path)


def _binary_name(member: Member) -> Hashable:
    # Each tool grafts libraries into a folder of its own choosing, and only some add a hash.
    return _stable_name(posixpath.basename(member.path), hash_marker="") if member.binary else None


def _name_and_contents(member: Member) -> Hashable:
    return (posixpath.basename(member.path), member.sha256) if member.size else None


def _stable_name(path: str, hash_marker: str) -> str:
    return library_names.stable_name(path, hash_marker)
