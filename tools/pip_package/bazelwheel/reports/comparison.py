"""What differs between two wheels."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.reading import wheel as wheels
from bazelwheel.reading.wheel import Wheel
from bazelwheel.reports import dist_info, file_changes, names, python_api
from bazelwheel.reports.file_changes import FileChange, Files, Move, stable_path
from bazelwheel.reports.names import Names
from bazelwheel.reports.python_modules import Sources


@dataclasses.dataclass(frozen=True)
class Api(Names):
    changed: Sequence[str]
    unread: Sequence[str]


@dataclasses.dataclass(frozen=True)
class Side:
    wheel: str
    version: str
    size: int
    installed_size: int
    damaged: Mapping[str, str]
    """What is wrong with each file that is damaged or absent."""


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
    modules: Names
    """Private ones too. A package stands for all that is in it."""
    entry_points: Mapping[str, Names]
    """By group."""
    metadata: Mapping[str, Names]
    """The values of METADATA by field, but for the requirements."""
    wheel_file: Mapping[str, Names]
    """The values of WHEEL by field, but for the tags."""
    outside_libraries: Names
    """Those that its binaries need and that it does not ship."""
    moves: Sequence[Move]
    """`files` has both ends of each too, as removed and as added."""
    folders: Names


def compare(old_path: Path, new_path: Path) -> Comparison:
    with wheels.opened(old_path, True) as old, wheels.opened(new_path, True) as new:
        for wheel in (old, new):
            _require_whole(wheel)
        files = file_changes.by_path(old), file_changes.by_path(new)
        sources, moves = (Sources(old), Sources(new)), file_changes.moves(*files)
        return Comparison(
            old=_side(old),
            new=_side(new),
            tags=Names.between(map(str, old.tags), map(str, new.tags)),
            requirements=_requirements(old, new),
            files=file_changes.changes(*files),
            symbols=_symbols(*files, moves),
            api=Api(*python_api.compare(*sources)),
            modules=_modules(*sources),
            entry_points=names.by_key(dist_info.entry_points(old), dist_info.entry_points(new)),
            metadata=_fields(old, new, "METADATA"),
            wheel_file=_fields(old, new, "WHEEL"),
            outside_libraries=Names.between(_outside_libraries(old), _outside_libraries(new)),
            moves=moves,
            folders=file_changes.folders(*files),
        )


def _require_whole(wheel: Wheel) -> None:
    for member in wheel.members:
        if member.fault and not member.sha256:
            cause = f"{member.path!r} {member.fault.cause}"
            raise BazelwheelError(wheel.path, cause, "Run `bazelwheel check` on it.")


def _side(wheel: Wheel) -> Side:
    version, installed = wheel.metadata.get("version", ""), sum(each.size for each in wheel.members)
    return Side(wheel.path.name, version, wheel.archive.size, installed, wheel.damage)


def _requirements(old: Wheel, new: Wheel) -> Names:
    before, after = dist_info.requirements(old), dist_info.requirements(new)
    keys = Names.between(before, after)
    added, removed = (after[key] for key in keys.added), (before[key] for key in keys.removed)
    return Names(sorted(added), sorted(removed))


def _modules(old: Sources, new: Sources) -> Names:
    found = Names.between(old.files, new.files)
    return Names(python_api.outermost(set(found.added)), python_api.outermost(set(found.removed)))


def _fields(old: Wheel, new: Wheel, file: str) -> dict[str, Names]:
    return names.by_key(dist_info.fields(old, file), dist_info.fields(new, file))


def _outside_libraries(wheel: Wheel) -> set[str]:
    needed = {name for binary in wheel.binaries.values() for name in binary.facts.needed}
    return needed - wheel.sonames


def _symbols(old: Files, new: Files, moves: Sequence[Move]) -> dict[str, Names]:
    """A binary that moved is listed under its new path. A damaged one is left out."""
    new_paths = {move.old_path: move.new_path for move in moves}
    moved = {new_paths.get(path, path): member for path, member in old.items()}
    damaged = {stable_path(path) for side in (moved, new) for path in side if side[path].fault}
    found = names.by_key(_exports(moved), _exports(new))
    return {path: change for path, change in found.items() if path not in damaged}


def _exports(files: Files) -> dict[str, set[str]]:
    exports: dict[str, set[str]] = {}
    for path, member in files.items():
        if member.binary and not member.binary.facts.is_program:
            exports.setdefault(stable_path(path), set()).update(member.binary.exports)
    return exports
