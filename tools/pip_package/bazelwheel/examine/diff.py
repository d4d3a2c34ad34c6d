"""What differs between two wheels.

What a wheel's dist-info folder says, free of the habits of the tool that wrote it.
"""

import collections
import dataclasses
import email.parser
import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from bazelwheel.errors import BazelwheelError
from bazelwheel.examine import api_diff, diff_files, opened_wheel
from bazelwheel.examine.api_modules import Sources
from bazelwheel.examine.diff_files import FileChange, Files, Move, Names, stable_path
from bazelwheel.examine.opened_wheel import MAX_METADATA_BYTES, Wheel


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
    with opened_wheel.opened(old_path, True) as old, opened_wheel.opened(new_path, True) as new:
        for wheel in (old, new):
            _require_whole(wheel)
        files = diff_files.by_path(old), diff_files.by_path(new)
        sources, moves = (Sources(old), Sources(new)), diff_files.moves(*files)
        return Comparison(
            old=_side(old),
            new=_side(new),
            tags=Names.between(map(str, old.tags), map(str, new.tags)),
            requirements=_requirements(old, new),
            files=diff_files.changes(*files),
            symbols=_symbols(*files, moves),
            api=Api(*api_diff.compare(*sources)),
            modules=_modules(*sources),
            entry_points=diff_files.by_key(_entry_point_lines(old), _entry_point_lines(new)),
            metadata=_fields(old, new, "METADATA"),
            wheel_file=_fields(old, new, "WHEEL"),
            outside_libraries=Names.between(_outside_libraries(old), _outside_libraries(new)),
            moves=moves,
            folders=diff_files.folders(*files),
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
    before, after = _requirement_lines(old), _requirement_lines(new)
    keys = Names.between(before, after)
    added, removed = (after[key] for key in keys.added), (before[key] for key in keys.removed)
    return Names(sorted(added), sorted(removed))


def _modules(old: Sources, new: Sources) -> Names:
    found = Names.between(old.files, new.files)
    return Names(api_diff.outermost(set(found.added)), api_diff.outermost(set(found.removed)))


def _fields(old: Wheel, new: Wheel, file: str) -> dict[str, Names]:
    return diff_files.by_key(_metadata_fields(old, file), _metadata_fields(new, file))


def _outside_libraries(wheel: Wheel) -> set[str]:
    needed = {name for binary in wheel.binaries.values() for name in binary.needed}
    return needed - wheel.library_names


def _symbols(old: Files, new: Files, moves: Sequence[Move]) -> dict[str, Names]:
    """A binary that moved is listed under its new path. A damaged one is left out."""
    new_paths = {move.old_path: move.new_path for move in moves}
    moved = {new_paths.get(path, path): member for path, member in old.items()}
    damaged = {stable_path(path) for side in (moved, new) for path in side if side[path].fault}
    found = diff_files.by_key(_exports(moved), _exports(new))
    return {path: change for path, change in found.items() if path not in damaged}


def _exports(files: Files) -> dict[str, set[str]]:
    exports: dict[str, set[str]] = {}
    for path, member in files.items():
        if member.binary and not member.binary.is_program:
            exports.setdefault(stable_path(path), set()).update(member.binary.symbols.exports)
    return exports


# The comparison has sections of their own for these.
_SHOWN_ELSEWHERE = ("Requires-Dist", "Requires-Python", "Tag")
# This one speaks only of an sdist, and setuptools writes it for nearly every field.
_WITHOUT_MEANING = "Dynamic"
_CAPITALS = {"Url": "URL", "Email": "email", "Page": "page"}


def _metadata_fields(wheel: Wheel, file: str) -> dict[str, list[str]]:
    """The values of each field of METADATA or WHEEL."""
    message = email.parser.HeaderParser().parsestr(_text(wheel, file))
    found: dict[str, list[str]] = collections.defaultdict(list)
    for name, value in [*message.items(), ("Description", message.get_payload())]:
        field = "-".join(_CAPITALS.get(word, word) for word in name.title().split("-"))
        if field not in (*_SHOWN_ELSEWHERE, _WITHOUT_MEANING):
            found[field] += filter(None, _values(field, str(value)))
    return found


def _entry_point_lines(wheel: Wheel) -> dict[str, list[str]]:
    """The lines of each group. A malformed file is compared as well as it can be."""
    groups, group = collections.defaultdict(list), ""
    for line in map(str.strip, _text(wheel, "entry_points.txt").splitlines()):
        if line.startswith("["):
            group = line.strip("[]")
        elif line and not line.startswith(("#", ";")):
            name, _, reference = line.partition("=")
            groups[group].append(f"{name.strip()} = {''.join(reference.split())}")
    return groups


def _requirement_lines(wheel: Wheel) -> dict[str, str]:
    """Each as it is written, by a key that is the same for every spelling of it."""
    found = {}
    for each in wheel.requirements:
        rest = str(each).removeprefix(each.name)
        # Brackets change the meaning only of a marker that has an "or".
        found[
            canonicalize_name(each.name) + (rest if " or " in rest else re.sub("[()]", "", rest))
        ] = str(each)
    if python := wheel.metadata.get("requires_python"):
        try:
            found[f"python{SpecifierSet(python)}"] = f"python{python}"
        except InvalidSpecifier:
            found[f"python{python}"] = f"python{python}"
    return found


def _text(wheel: Wheel, file: str) -> str:
    data = wheel.read(f"{wheel.dist_info}/{file}", MAX_METADATA_BYTES) or b""
    return data.decode(errors="replace").replace("\r\n", "\n")


def _values(field: str, value: str) -> list[str]:
    if field == "Keywords":
        return [word.strip() for word in re.split("," if "," in value else " ", value)]
    # Tools differ in how far they indent the further lines of a field.
    first, _, rest = value.strip().partition("\n")
    return [f"{first}\n{textwrap.dedent(rest)}".strip()]
