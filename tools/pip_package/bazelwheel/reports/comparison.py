"""What differs between two wheels."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.reading import wheel as wheels
from bazelwheel.reading.members import Member
from bazelwheel.reading.wheel import Wheel
from bazelwheel.reports import python_api

# What changes in a path while the file stays the same thing: a version, an ABI, a graft's hash.
_VERSIONED_FOLDER = re.compile(r"^[^/]+(?=\.(dist-info|data)/)")
_BINARY_SUFFIX = re.compile(r"(\.cpython-[\w-]+|\.abi3)?\.so(\.\d+)*$")
_GRAFT_HASH = re.compile(r"(-[0-9a-f]{8})+(?=\.so$)")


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


@dataclasses.dataclass(frozen=True)
class Api(Names):
    changed: Sequence[str]
    unread: Sequence[str]


@dataclasses.dataclass(frozen=True)
class FileChange:
    path: str
    old_size: int | None
    new_size: int | None

    @property
    def growth(self) -> int:
        return (self.new_size or 0) - (self.old_size or 0)


@dataclasses.dataclass(frozen=True)
class Side:
    wheel: str
    version: str
    size: int
    installed_size: int


@dataclasses.dataclass(frozen=True)
class Comparison:
    old: Side
    new: Side
    tags: Names
    requirements: Names
    files: Sequence[FileChange]
    symbols: Mapping[str, Names]
    """The exported ones, by binary."""
    api: Api


def compare(old_path: Path, new_path: Path) -> Comparison:
    with wheels.opened(old_path, True) as old, wheels.opened(new_path, True) as new:
        for wheel in (old, new):
            _require_whole(wheel)
        return Comparison(
            old=_side(old),
            new=_side(new),
            tags=Names.between(map(str, old.tags), map(str, new.tags)),
            requirements=Names.between(_requirements(old), _requirements(new)),
            files=sorted(_files(old, new), key=lambda file: (-abs(file.growth), file.path)),
            symbols=_symbols(old, new),
            api=Api(*python_api.compare(old, new)),
        )


def stable_path(path: str) -> str:
    return _GRAFT_HASH.sub("-*", _BINARY_SUFFIX.sub(".so", _VERSIONED_FOLDER.sub("*", path)))


def _require_whole(wheel: Wheel) -> None:
    for member in wheel.members:
        if member.fault and not member.sha256:
            cause = f"{member.path!r} {member.fault.cause}"
            raise BazelwheelError(wheel.path, cause, "Run `bazelwheel check` on it.")


def _side(wheel: Wheel) -> Side:
    installed = sum(member.size for member in wheel.members)
    return Side(wheel.path.name, wheel.metadata.get("version", ""), wheel.archive.size, installed)


def _requirements(wheel: Wheel) -> list[str]:
    python = wheel.metadata.get("requires_python")
    return [*map(str, wheel.requirements), *([f"python{python}"] if python else [])]


def _files(old: Wheel, new: Wheel) -> Iterator[FileChange]:
    before, after = _by_stable_path(old), _by_stable_path(new)
    for path in before.keys() | after.keys():
        was, now = before.get(path), after.get(path)
        if not (was and now and was.sha256 == now.sha256):
            yield FileChange(path, was.size if was else None, now.size if now else None)


def _by_stable_path(wheel: Wheel) -> dict[str, Member]:
    return {_VERSIONED_FOLDER.sub("*", member.path): member for member in wheel.members}


def _symbols(old: Wheel, new: Wheel) -> dict[str, Names]:
    before, after = _exports(old), _exports(new)
    changes = {
        path: Names.between(before.get(path, ()), after.get(path, ()))
        for path in sorted(before.keys() | after.keys())
    }
    return {path: names for path, names in changes.items() if names}


def _exports(wheel: Wheel) -> dict[str, set[str]]:
    exports: dict[str, set[str]] = {}
    for path, binary in wheel.binaries.items():
        if not binary.facts.is_program:
            exports.setdefault(stable_path(path), set()).update(binary.exports)
    return exports
