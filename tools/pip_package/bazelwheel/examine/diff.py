"""Compares two wheels for `bazelwheel diff`.

The field names of the dataclasses here are the keys of `diff --json`, so they must not change.
`diff_text` formats the same result for people.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.examine import api_diff, diff_files, diff_metadata, opened_wheel
from bazelwheel.examine.api_modules import Sources
from bazelwheel.examine.diff_files import FileChange, Files, Move, NameChanges, stable_path
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.native import gpu_code


@dataclasses.dataclass(frozen=True)
class ApiChanges(NameChanges):
    """The changes to the public Python names."""

    changed: Sequence[str]
    """The changes that can break a caller, each as a name with a description."""
    unread: Sequence[str]
    """The files that could not be parsed, and so were not compared."""


@dataclasses.dataclass(frozen=True)
class GpuChange:
    """A change to one binary's code for one GPU architecture. A size is None if there is none."""

    path: str
    architecture: str
    old_size: int | None
    new_size: int | None


@dataclasses.dataclass(frozen=True)
class Side:
    """A summary of one of the two wheels."""

    wheel: str
    version: str
    size: int
    installed_size: int
    damaged: Mapping[str, str]
    """Maps the path of each damaged or absent file to what is wrong with it."""


@dataclasses.dataclass(frozen=True)
class Comparison:
    """Everything that differs between an old and a new wheel."""

    old: Side
    new: Side
    tags: NameChanges
    requirements: NameChanges
    files: Sequence[FileChange]
    symbols: Mapping[str, NameChanges]
    """The changes to the exported symbols of each binary."""
    api: ApiChanges
    modules: NameChanges
    """The added and removed modules, public or private. A package stands for all its contents."""
    entry_points: Mapping[str, NameChanges]
    """The changes to each group of entry points."""
    metadata: Mapping[str, NameChanges]
    """The changes to the values of each field of METADATA, except for the requirements."""
    wheel_file: Mapping[str, NameChanges]
    """The changes to the values of each field of WHEEL, except for the tags."""
    outside_libraries: NameChanges
    """The changes to the libraries that the binaries need and that the wheel does not ship."""
    moves: Sequence[Move]
    """The files whose path changed. `files` also lists each of them, as removed and as added."""
    folders: NameChanges
    """The outermost folders that only one of the wheels has."""
    gpu_code: Sequence[GpuChange]


def compare(old_path: Path, new_path: Path) -> Comparison:
    """Compares two wheels without running their code. Raises if a file cannot be extracted."""
    with (
        opened_wheel.opened(old_path, with_exports=True) as old,
        opened_wheel.opened(new_path, with_exports=True) as new,
    ):
        _require_readable_files(old)
        _require_readable_files(new)
        old_files, new_files = diff_files.by_path(old), diff_files.by_path(new)
        old_sources, new_sources = Sources(old), Sources(new)
        moves = diff_files.moves(old_files, new_files)
        new_paths = {move.old_path: move.new_path for move in moves}
        old_by_new_path = {new_paths.get(path, path): each for path, each in old_files.items()}
        return Comparison(
            old=_side(old),
            new=_side(new),
            tags=NameChanges.between(map(str, old.tags), map(str, new.tags)),
            requirements=diff_metadata.requirements(old, new),
            files=diff_files.changes(old_files, new_files),
            symbols=_symbols(old_by_new_path, new_files),
            api=ApiChanges(*api_diff.compare(old_sources, new_sources)),
            modules=_modules(old_sources, new_sources),
            entry_points=diff_metadata.entry_points(old, new),
            metadata=diff_metadata.fields(old, new, "METADATA"),
            wheel_file=diff_metadata.fields(old, new, "WHEEL"),
            outside_libraries=NameChanges.between(_outside_libraries(old), _outside_libraries(new)),
            moves=moves,
            folders=diff_files.folders(old_files, new_files),
            gpu_code=list(_gpu_code(old_by_new_path, new_files)),
        )


def _require_readable_files(wheel: Wheel) -> None:
    for member in wheel.members:
        if member.fault and not member.sha256:
            cause = f"{member.path!r} {member.fault.cause}"
            raise BazelwheelError(wheel.path, cause, "Run `bazelwheel check` on it.")


def _side(wheel: Wheel) -> Side:
    return Side(
        wheel=wheel.path.name,
        version=wheel.metadata.get("version", ""),
        size=wheel.archive.size,
        installed_size=sum(member.size for member in wheel.members),
        damaged=wheel.damage,
    )


def _modules(old: Sources, new: Sources) -> NameChanges:
    found = NameChanges.between(old.files, new.files)
    return NameChanges(api_diff.outermost(set(found.added)), api_diff.outermost(set(found.removed)))


def _outside_libraries(wheel: Wheel) -> set[str]:
    return wheel.needed_libraries - wheel.library_names


def _symbols(old: Files, new: Files) -> dict[str, NameChanges]:
    """Compares the exports of each undamaged binary. One that moved is listed by its new path."""
    damaged = {stable_path(path) for files in (old, new) for path in files if files[path].fault}
    found = diff_files.changes_by_key(_exports(old), _exports(new))
    return {path: change for path, change in found.items() if path not in damaged}


def _gpu_code(old: Files, new: Files) -> Iterator[GpuChange]:
    """Compares each binary's GPU code. One that is gone counts only for what no other one has."""
    before, after = _gpu_sizes(old), _gpu_sizes(new)
    remaining = {architecture for sizes in after.values() for architecture in sizes}
    for path in sorted({*before, *after}):
        old_sizes, new_sizes = before.get(path, {}), after.get(path, {})
        for name in sorted({*old_sizes, *new_sizes}, key=gpu_code.sort_key):
            is_elsewhere = path not in after and name in remaining
            if old_sizes.get(name) != new_sizes.get(name) and not is_elsewhere:
                yield GpuChange(path, name, old_sizes.get(name), new_sizes.get(name))


def _gpu_sizes(files: Files) -> dict[str, Mapping[str, int]]:
    return {stable_path(path): each.binary.gpu_code for path, each in files.items() if each.binary}


def _exports(files: Files) -> dict[str, set[str]]:
    exports: dict[str, set[str]] = {}
    for path, member in files.items():
        if member.binary and not member.binary.is_program:
            exports.setdefault(stable_path(path), set()).update(member.binary.symbols.exports)
    return exports
