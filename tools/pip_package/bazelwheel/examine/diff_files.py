"""The simplest difference: the names that came, and those that went.

Which files differ between two wheels, and which of them only have another path.
"""

import collections
import dataclasses
import itertools
import posixpath
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from bazelwheel.examine.opened_wheel import Member, Wheel


@dataclasses.dataclass(frozen=True)
class Names:
    added: Sequence[str]
    removed: Sequence[str]

    @classmethod
    def between(cls, old: Iterable[str], new: Iterable[str]) -> "Names":
        before, after = set(old), set(new)
        return cls(sorted(after - before), sorted(before - after))

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


def by_key(old: Mapping[str, Iterable[str]], new: Mapping[str, Iterable[str]]) -> dict[str, Names]:
    """Only the keys whose names differ."""
    keys = sorted(old.keys() | new.keys())
    changes = {key: Names.between(old.get(key, ()), new.get(key, ())) for key in keys}
    return {key: names for key, names in changes.items() if names}


# Listing every folder above a file takes memory that grows with the square of its depth.
MAX_DEPTH = 64
# What changes in a path while the file stays the same thing: a version, an ABI, a graft's hash.
_VERSIONED_FOLDER = re.compile(r"^[^/]+(?=\.(dist-info|data)/)")
_BINARY_SUFFIX = re.compile(r"(\.cpython-[\w-]+|\.abi3)?\.so(\.\d+)*$")
_GRAFT_HASH = re.compile(r"(-[0-9a-f]{8})+(?=\.so$)")

Files = Mapping[str, Member]


@dataclasses.dataclass(frozen=True)
class FileChange:
    path: str
    old_size: int | None
    new_size: int | None

    @property
    def growth(self) -> int:
        return (self.new_size or 0) - (self.old_size or 0)


@dataclasses.dataclass(frozen=True)
class Move:
    old_path: str
    new_path: str
    is_identical: bool


def stable_path(path: str) -> str:
    return _GRAFT_HASH.sub("-*", _BINARY_SUFFIX.sub(".so", _VERSIONED_FOLDER.sub("*", path)))


def by_path(wheel: Wheel) -> Files:
    """With a * for the name and version that begin the dist-info and data folders."""
    return {_VERSIONED_FOLDER.sub("*", member.path): member for member in wheel.members}


def changes(old: Files, new: Files) -> list[FileChange]:
    found = []
    for path in old.keys() | new.keys():
        was, now = old.get(path), new.get(path)
        if not (was and now and was.sha256 == now.sha256):
            found.append(FileChange(path, was.size if was else None, now.size if now else None))
    return sorted(found, key=lambda file: (-abs(file.growth), file.path))


def moves(old: Files, new: Files) -> list[Move]:
    """Pairs a removed file with an added one, by the surest likeness that singles them out."""
    removed = {path: member for path, member in old.items() if path not in new}
    added = {path: member for path, member in new.items() if path not in old}
    found = []
    for likeness in (_installed_place, _binary_name, _name_and_contents):
        before, after = _unique(removed, likeness), _unique(added, likeness)
        for key in before.keys() & after.keys():
            was, now = removed.pop(before[key]), added.pop(after[key])
            found.append(Move(before[key], after[key], was.sha256 == now.sha256))
    return sorted(found, key=lambda move: move.old_path)


def folders(old: Files, new: Files) -> Names:
    """The outermost folders that only one of the wheels has."""
    found = Names.between(_folders(old), _folders(new))
    return Names(_outermost(set(found.added)), _outermost(set(found.removed)))


def folders_above(path: str) -> Iterator[str]:
    return (path[: slash.end()] for slash in itertools.islice(re.finditer("/", path), MAX_DEPTH))


def _folders(paths: Iterable[str]) -> set[str]:
    return {folder for path in paths for folder in folders_above(path)}


def _outermost(found: set[str]) -> list[str]:
    return sorted(each for each in found if f"{posixpath.dirname(each[:-1])}/" not in found)


def _unique(files: Files, likeness: Callable[[Member], Hashable]) -> dict[Hashable, str]:
    groups = collections.defaultdict(list)
    for path, member in files.items():
        groups[likeness(member)].append(path)
    return {key: paths[0] for key, paths in groups.items() if key and len(paths) == 1}


def _installed_place(member: Member) -> Hashable:
    return stable_path(member.installed)


def _binary_name(member: Member) -> Hashable:
    """Tools graft a library into folders of their own naming, with or without a hash."""
    name = stable_path(posixpath.basename(member.path)).replace("-*.so", ".so")
    return name if member.binary else None


def _name_and_contents(member: Member) -> Hashable:
    return (posixpath.basename(member.path), member.sha256) if member.size else None
