"""Where a Bazel workspace begins, and what its own files say."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.errors import UsageError
from bazelwheel.settings.document import read_text

MARKERS = ("WORKSPACE.bazel", "WORKSPACE", "MODULE.bazel", "REPO.bazel")
DEFAULT_BAZEL = "7.7.1"


def enclosing(folder: Path) -> Path | None:
    folder = folder.resolve()
    roots = (
        root for root in (folder, *folder.parents) if any((root / m).is_file() for m in MARKERS)
    )
    return next(roots, None)


def require(folder: Path) -> Path:
    if root := enclosing(folder):
        return root
    raise UsageError(
        folder.absolute(), "is not in a Bazel workspace", "Run `bazelwheel init` there."
    )


def bazel_version(root: Path) -> str | None:
    file = root / ".bazelversion"
    return next(iter(read_text(file).split()), None) if file.is_file() else None


def rc_lines(bazelrc: Path, root: Path) -> Iterator[list[str]]:
    """The words of each line of an rc file and of the files that it imports."""
    pending, seen = [bazelrc], set()
    while pending:
        file = pending.pop().resolve()
        if file in seen or not os.path.isfile(file):
            continue
        seen.add(file)
        text = file.read_text("utf-8", errors="replace").replace("\\\n", "")
        for words in filter(None, map(_words, text.splitlines())):
            if words[0] in ("import", "try-import"):
                pending += [root / name.replace("%workspace%", ".") for name in words[1:]]
            else:
                yield words


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line, comments=True)
    except ValueError:  # Bazel lets a quote run to the end of the line.
        return line.split()
