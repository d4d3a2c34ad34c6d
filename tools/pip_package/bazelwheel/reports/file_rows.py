"""The files that differ, for a reader: first those lost, then those added, changed and moved."""

import collections
from collections.abc import Iterator, Sequence

from bazelwheel import markup
from bazelwheel.reports import file_changes, rows
from bazelwheel.reports.comparison import Comparison
from bazelwheel.reports.file_changes import FileChange, Move
from bazelwheel.reports.rows import Row


def files(comparison: Comparison) -> list[Row]:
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
        *rows.first(list(_by_folder("-", removed, comparison.folders.removed))),
        *rows.first(list(_by_folder("+", added, comparison.folders.added))),
        *rows.first(changed),
    ]


def moves(comparison: Comparison) -> list[Row]:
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
    return rows.first(changed + identical)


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
        above = filter(whole.__contains__, file_changes.folders_above(file.path))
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
