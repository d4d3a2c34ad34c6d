"""Turns changed names and files into rows, which `diff_text` prints as text or as Markdown."""

import collections
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bazelwheel import markup
from bazelwheel.examine import diff_files
from bazelwheel.examine.diff import Comparison
from bazelwheel.examine.diff_files import FileChange, Move, NameChanges

_ROWS_SHOWN = 40


class Row(NamedTuple):
    """One line of a comparison."""

    sign: str
    """- for removed, + added, ~ changed, > moved and ? not compared, or empty for only a remark."""
    name: str
    """Text that comes from the wheel, and so must be escaped when it is printed."""
    remark: str = ""
    """Text that bazelwheel adds after the name, which needs no escaping."""


def name_rows(names: NameChanges, prefix: str = "") -> list[Row]:
    """Returns a row for each name. Removed names come first, because they break users' code."""
    removed = [Row("-", prefix + name) for name in names.removed]
    return truncated(removed) + truncated([Row("+", prefix + name) for name in names.added])


def truncated(rows: list[Row]) -> list[Row]:
    """Returns the first rows of a list, and a row that counts the rest."""
    if len(rows) <= _ROWS_SHOWN:
        return rows
    return [*rows[:_ROWS_SHOWN], Row("", "", f"and {len(rows) - _ROWS_SHOWN:,} more")]


def file_rows(comparison: Comparison) -> list[Row]:
    """Returns rows for the removed, added and changed files, but not for those that moved."""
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
        *truncated(list(_by_folder("-", removed, comparison.folders.removed))),
        *truncated(list(_by_folder("+", added, comparison.folders.added))),
        *truncated(changed),
    ]


def move_rows(comparison: Comparison) -> list[Row]:
    """Returns rows for moved files. Identical files that moved together share one row."""
    sizes = {file.path: abs(file.growth) for file in comparison.files}
    changed, together = [], collections.defaultdict(list)
    for move in comparison.moves:
        if move.is_identical:
            together[_differing_folders(move)].append(move)
        else:
            remark = f", {size_change(sizes[move.old_path], sizes[move.new_path])}"
            changed.append(Row(">", f"{move.old_path} -> {move.new_path}", remark))
    identical = []
    for (old, new), group in together.items():
        if len(group) > 1:
            identical.append(Row(">", f"{old} -> {new}", f", {len(group):,} identical files"))
        else:
            identical.append(Row(">", f"{group[0].old_path} -> {group[0].new_path}", ", identical"))
    return truncated(changed + identical)


def gpu_rows(comparison: Comparison) -> list[Row]:
    """Returns rows for GPU architectures. The lost ones come first, because GPUs stop working."""
    lost, others = [], []
    for change in comparison.gpu_code:
        name, old, new = f"{change.architecture} in {change.path}", change.old_size, change.new_size
        if old and new:
            others.append(Row("~", name, f", {size_change(old, new)}"))
        elif new:
            others.append(Row("+", name, f", {markup.size(new)}"))
        elif old:
            lost.append(Row("-", name, f", {markup.size(old)}"))
    return truncated(lost) + truncated(others)


def size_change(old: int, new: int) -> str:
    """Formats a change of size, such as "1.0 kB to 1.5 kB (+500 B)"."""
    growth = f"{'+' if new >= old else ''}{markup.size(new - old)}"
    return f"{markup.size(old)} to {markup.size(new)} ({growth})"


def _explained_elsewhere(comparison: Comparison) -> set[str]:
    """Returns the dist-info files whose changes another section already shows."""
    reasons = {
        "METADATA": comparison.metadata or comparison.requirements,
        "WHEEL": comparison.wheel_file or comparison.tags,
        "entry_points.txt": comparison.entry_points,
        "RECORD": len(comparison.files) > 1,
    }
    return {f"*.dist-info/{name}" for name, is_explained in reasons.items() if is_explained}


def _by_folder(sign: str, listed: Sequence[FileChange], folders: Sequence[str]) -> Iterator[Row]:
    """Yields one row for each of `folders`, so that its files do not crowd out the others."""
    whole, groups = set(folders), collections.defaultdict(list)
    for file in listed:
        above = filter(whole.__contains__, diff_files.folders_above(file.path))
        groups[next(above, file.path)].append(file)
    for name, group in groups.items():
        size = markup.size(sum(abs(file.growth) for file in group))
        if len(group) > 1:
            yield Row(sign, name, f", {len(group):,} files, {size}")
        else:
            yield Row(sign, group[0].path, f", {size}")


def _differing_folders(move: Move) -> tuple[str, str]:
    """Returns the old and the new path without the ending that they have in common."""
    old, new = move.old_path.split("/"), move.new_path.split("/")
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    return f"{'/'.join(old) or '.'}/", f"{'/'.join(new) or '.'}/"
