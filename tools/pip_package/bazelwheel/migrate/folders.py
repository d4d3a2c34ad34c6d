"""Looks through the project's folders, and keeps out of what Bazel and git leave in them."""

import glob as globbing
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

_NOT_SOURCES = re.compile(r"\.git|__pycache__|.*\.egg-info")


def normal(path: Path) -> Path:
    """Without "..", and with links left as they are, since Bazel names a file by its link."""
    return Path(os.path.normpath(path))


def relative(path: Path, start: Path) -> str:
    return os.path.relpath(path, start)


def walk(
    top: Path, enters: Callable[[Path], bool] = lambda _folder: True
) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with the names of its files, in a fixed order."""
    for name, below, files in os.walk(top, followlinks=True):
        folder = Path(name)
        below[:] = sorted(each for each in below if _is_source(folder / each))
        below[:] = [each for each in below if enters(folder / each)]
        yield folder, sorted(file for file in files if (folder / file).is_file())


def files_below(top: Path) -> list[Path]:
    return [folder / name for folder, names in walk(top) for name in names]


def glob(folder: Path, pattern: str) -> list[Path]:
    """The files that match. `**` stands for any number of folders."""
    start, is_recursive, rest = pattern.partition("**")
    if not is_recursive:
        found = [folder / name for name in globbing.glob(pattern, root_dir=folder)]
        return sorted(normal(file) for file in found if file.is_file())
    if (start and not start.endswith("/")) or rest[:1] not in ("", "/"):
        return glob(folder, f"{start}*{rest}")
    tops = [folder / name for name in globbing.glob(start or ".", root_dir=folder)]
    inner = (each for top in tops for each, _ in walk(normal(top)))
    return sorted({file for each in inner for file in glob(each, rest[1:] or "*")})


def _is_source(folder: Path) -> bool:
    if not folder.is_symlink():
        return not _NOT_SOURCES.fullmatch(folder.name)
    target = folder.resolve()
    is_loop = any(parent.resolve().is_relative_to(target) for parent in folder.parents)
    return not (is_loop or folder.name.startswith("bazel-"))
