"""A line of a comparison, before it is written as text or as Markdown.

The files that differ, for a reader: first those lost, then those added, changed and moved.

The few exported symbols of a binary that a reader should see, and a count of the others.

A C++ binary exports thousands of instances of other people's templates, and they change with
every compiler. Names are taken apart by the Itanium C++ ABI, section 5.1.
"""

import collections
import contextlib
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import pycxxfilt

from bazelwheel import markup
from bazelwheel.examine import diff_files
from bazelwheel.examine.diff import Comparison
from bazelwheel.examine.diff_files import FileChange, Move, Names

_SHOWN = 40


class Row(NamedTuple):
    sign: str
    """One of - + ~ > ?, or empty for a row that is only a remark."""
    name: str
    """Text from the wheel, which must not act as markup."""
    remark: str = ""
    """Text of ours."""


def rows_of(names: Names, prefix: str = "") -> list[Row]:
    """What was lost comes first, since that is what breaks a user."""
    removed = [Row("-", prefix + name) for name in names.removed]
    return first(removed) + first([Row("+", prefix + name) for name in names.added])


def first(rows: list[Row]) -> list[Row]:
    if len(rows) <= _SHOWN:
        return rows
    return [*rows[:_SHOWN], Row("", "", f"and {len(rows) - _SHOWN:,} more")]


def file_rows(comparison: Comparison) -> list[Row]:
    moved = {path for move in comparison.moves for path in (move.old_path, move.new_path)}
    listed = [file for file in comparison.files if file.path not in moved]
    removed = [file for file in listed if file.new_size is None]
    added = [file for file in listed if file.old_size is None]
    explained = _explained_elsewhere(comparison)
    changed = [
        Row("~", file.path, f", {size_change(file.old_size, file.new_size)}")
        for file in listed
        if file.old_size is not None and file.new_size is not None and file.path not in explained
    ]
    return [
        *first(list(_by_folder("-", removed, comparison.folders.removed))),
        *first(list(_by_folder("+", added, comparison.folders.added))),
        *first(changed),
    ]


def move_rows(comparison: Comparison) -> list[Row]:
    """Identical files that moved from one folder to another together share a row."""
    sizes = {file.path: abs(file.growth) for file in comparison.files}
    changed, together = [], collections.defaultdict(list)
    for move in comparison.moves:
        if move.is_identical:
            together[_differing_folders(move)].append(move)
        else:
            remark = f", {size_change(sizes[move.old_path], sizes[move.new_path])}"
            changed.append(Row(">", f"{move.old_path} -> {move.new_path}", remark))
    identical = [
        Row(">", f"{old} -> {new}", f", {len(group):,} identical files")
        if group[1:]
        else Row(">", f"{group[0].old_path} -> {group[0].new_path}", ", identical")
        for (old, new), group in together.items()
    ]
    return first(changed + identical)


def size_change(old: int, new: int) -> str:
    growth = f"{'+' if new >= old else ''}{markup.size(new - old)}"
    return f"{markup.size(old)} to {markup.size(new)} ({growth})"


def _explained_elsewhere(comparison: Comparison) -> set[str]:
    reasons = {
        "METADATA": comparison.metadata or comparison.requirements,
        "WHEEL": comparison.wheel_file or comparison.tags,
        "entry_points.txt": comparison.entry_points,
        "RECORD": len(comparison.files) > 1,
    }
    return {f"*.dist-info/{name}" for name, is_explained in reasons.items() if is_explained}


def _by_folder(sign: str, listed: Sequence[FileChange], folders: Sequence[str]) -> Iterator[Row]:
    """A folder that only one wheel has takes one row, so that it crowds out nothing else."""
    whole, groups = set(folders), collections.defaultdict(list)
    for file in listed:
        above = filter(whole.__contains__, diff_files.folders_above(file.path))
        groups[next(above, file.path)].append(file)
    for name, group in groups.items():
        size = markup.size(sum(abs(file.growth) for file in group))
        if group[1:]:
            yield Row(sign, name, f", {len(group):,} files, {size}")
        else:
            yield Row(sign, group[0].path, f", {size}")


def _differing_folders(move: Move) -> tuple[str, str]:
    """What is left of both paths once the end that they share is taken off."""
    old, new = move.old_path.split("/"), move.new_path.split("/")
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    return f"{'/'.join(old) or '.'}/", f"{'/'.join(new) or '.'}/"


_SYMBOLS_SHOWN, _SHOWN_SCOPES = 10, 6
_STANDARD = "std"
# Past the marks of tables, guards, thunks, local names and qualifiers comes the outermost scope.
_SCOPE = re.compile(
    r"_Z(?:T[VTISHW]|G[VR]|T[hv](?:n?\d+_)+|Z|P|K)*(N?)[rVK]*[RO]?(S[tabsiod]|\d{1,3})"
)
# A reference to an earlier part of a name can double its length when it is demangled.
_REFERENCE = re.compile(r"[ST][0-9A-Z]*_|Dp")
_MAX_REFERENCES, _MAX_LENGTH = 16, 500


def symbol_rows(symbols: Names, own_names: Collection[str]) -> list[Row]:
    """A symbol comes early if its scope, or its name in C, begins with one of `own_names`."""
    own = tuple(filter(None, (_plain(name) for name in own_names)))
    shown: list[Row] = []
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for sign, verb, names in (("-", "removed", symbols.removed), ("+", "added", symbols.added)):
        chosen = _most_telling(names, own)
        # A constructor has several symbols, which all read the same.
        shown += [Row(sign, text) for text in dict.fromkeys(map(_demangled, chosen))]
        for name in sorted(set(names) - set(chosen)):
            counts[_scope(name)][verb] += 1
    return [*shown, *_summary(counts)]


def _most_telling(names: Sequence[str], own: tuple[str, ...]) -> list[str]:
    def rank(name: str) -> tuple[bool, bool, int, str]:
        is_own = name.startswith("Py") or _plain(_scope(name) or name).startswith(own)
        return not is_own, name.startswith("_Z"), len(name), name

    return sorted((name for name in names if _scope(name) != _STANDARD), key=rank)[:_SYMBOLS_SHOWN]


def _summary(counts: dict[str, collections.Counter[str]]) -> Iterator[Row]:
    standard, others = counts.pop(_STANDARD, None), counts.pop("", collections.Counter())
    scopes = sorted(counts, key=lambda scope: (-counts[scope].total(), scope))
    for scope in scopes[:_SHOWN_SCOPES]:
        yield Row("~", f"{scope}::*", f", not listed: {_counted(counts[scope])}")
    for scope in scopes[_SHOWN_SCOPES:]:
        others += counts[scope]
    if others:
        yield Row("", "", f"others, not listed: {_counted(others)}")
    if standard:
        yield Row("", "", f"of the C++ standard library, not listed: {_counted(standard)}")


def _counted(count: collections.Counter[str]) -> str:
    return " and ".join(f"{count[verb]:,} {verb}" for verb in ("removed", "added") if count[verb])


def _scope(symbol: str) -> str:
    """Its outermost namespace or class. Empty if it has none."""
    if not (match := _SCOPE.match(symbol)):
        return ""
    is_nested, start = match.groups()
    name = symbol[match.end() :][: int(start)] if start.isdigit() else _STANDARD
    if name == _STANDARD or name.startswith(("__gnu_", "__cxxabi")):
        return _STANDARD
    return name if is_nested else ""


def _plain(name: str) -> str:
    return name.lower().lstrip("_").removeprefix("lib")


def _demangled(symbol: str) -> str:
    is_modest = len(symbol) <= _MAX_LENGTH and len(_REFERENCE.findall(symbol)) <= _MAX_REFERENCES
    if is_modest and symbol.isascii() and symbol.startswith(("_Z", "_R")):
        with contextlib.suppress(ValueError):
            return pycxxfilt.demangle(symbol) or symbol
    return symbol
