"""Lists a project's source files, skipping what Bazel, git and Python leave among them."""

import os
import re
from collections.abc import Callable, Iterator
from glob import iglob
from pathlib import Path

_NOT_SOURCES = re.compile(r"\.git|__pycache__|.*\.egg-info")


def normalize(path: Path) -> Path:
    """Returns the path with each ".." collapsed.

    Symbolic links are not resolved, because Bazel names a file by the path of its link.
    """
    return Path(os.path.normpath(path))


def relative(path: Path, start: Path) -> str:
    """Returns `path` relative to the folder `start`, using ".." where necessary."""
    return os.path.relpath(path, start)


def walk(
    top: Path, should_enter: Callable[[Path], bool] = lambda _folder: True
) -> Iterator[tuple[Path, list[str]]]:
    """Yields each source folder from `top` down, with the names of its files, in sorted order."""
    for name, subfolders, files in os.walk(top, followlinks=True):
        folder = Path(name)
        sources = sorted(each for each in subfolders if _is_source(folder / each))
        subfolders[:] = [each for each in sources if should_enter(folder / each)]
        yield folder, sorted(file for file in files if (folder / file).is_file())


def glob(folder: Path, pattern: str) -> list[Path]:
    """Returns the files that match `pattern`, in which `**` stands for any number of folders."""
    start, is_recursive, rest = pattern.partition("**")
    if not is_recursive:
        found = [folder / name for name in iglob(pattern, root_dir=folder)]
        return sorted(normalize(file) for file in found if file.is_file())
    if (start and not start.endswith("/")) or rest[:1] not in ("", "/"):
        # A `**` that is not a whole path component means the same as `*`.
        return glob(folder, f"{start}*{rest}")
    tops = [folder / name for name in iglob(start or ".", root_dir=folder)]
    inner = (each for top in tops for each, _ in walk(normalize(top)))
    return sorted({file for each in inner for file in glob(each, rest[1:] or "*")})


def _is_source(folder: Path) -> bool:
    """Returns False for generated folders, Bazel's output links, and links that form a loop."""
    if not folder.is_symlink():
        return not _NOT_SOURCES.fullmatch(folder.name)
    target = folder.resolve()
    is_loop = any(parent.resolve().is_relative_to(target) for parent in folder.parents)
    return not (is_loop or folder.name.startswith("bazel-"))
