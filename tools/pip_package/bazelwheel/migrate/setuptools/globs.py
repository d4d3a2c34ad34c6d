"""Describes a set of files by patterns, so that the BUILD file also takes the ones added later."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders, starlark
from bazelwheel.migrate.tree import Tree


def describe(tree: Tree, package: Path, files: Collection[Path], root: Path) -> Any:
    """The value of `srcs` or `data` in a Bazel package. No pattern matches any other file."""
    patterns, rest, wanted = [], set(files), set(files)
    for folder, pattern in _candidates(package, files, root):
        if not any(file.is_relative_to(folder) and file.match(Path(pattern).name) for file in rest):
            continue
        matches = {
            file for file in folders.glob(folder, pattern) if tree.package_of(file) == package
        }
        # Unlike Python's glob, Bazel's also takes hidden files.
        hidden = folders.glob(folder, pattern.replace("*.", ".*."))
        if matches <= wanted and wanted.issuperset(hidden) and matches & rest:
            patterns.append(folders.relative(folder / pattern, package))
            rest -= matches
    names = starlark.sorted_labels([tree.file_label(file, package) for file in rest])
    if not patterns:
        return names
    call = f"glob({starlark.expression(sorted(patterns))})"
    return starlark.Code(f"{starlark.expression(names)} + {call}" if names else call)


def _candidates(package: Path, files: Collection[Path], root: Path) -> Iterator[tuple[Path, str]]:
    """The widest come first. None starts at the import root, where unrelated files may appear."""
    of_a_kind = [file for file in files if file.suffix and file.name != "py.typed"]
    pairs = {(folder, file.suffix) for file in of_a_kind for folder in file.parents}
    for folder, suffix in sorted(pairs):
        is_within = (
            folder.is_relative_to(package) and folder.is_relative_to(root) and folder != root
        )
        if is_within and not re.search(r"[*?\[\]()]", folders.relative(folder, package) + suffix):
            yield folder, f"**/*{suffix}"
            yield folder, f"*{suffix}"
