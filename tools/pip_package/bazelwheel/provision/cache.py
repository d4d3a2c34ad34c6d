"""The user's cache, whose folders are filled once and never change afterwards."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

Progress = Callable[[str], None]
"""Shows one line of progress to the user."""


def root() -> Path:
    """Returns the folder of the whole cache, which need not exist yet."""
    if chosen := os.environ.get("BAZELWHEEL_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bazelwheel"


def folder(name: str, recipe: str) -> Path:
    """Returns the place for the contents that `recipe` describes. Equal recipes share a folder."""
    return root() / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"


def ensure(destination: Path, fill: Callable[[Path], None]) -> Path:
    """Makes `destination` with `fill` unless it exists. Of several callers, only one does the work.

    The folder is filled under another name and then renamed, so it is whole if it exists. The
    system releases the lock of a killed process, and the next caller clears what that one left.
    """
    if destination.is_dir():
        return destination
    partial = _work_folder(destination) / destination.name
    with locked(partial.with_name(f"{partial.name}.lock")):
        if not destination.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            _fill_and_rename(partial, destination, fill)
    return destination


def ensure_without_lock(destination: Path, fill: Callable[[Path], None]) -> Path:
    """Does what `ensure` does, for work that is cheap or that fetches the locking library itself.

    Callers that arrive together each fill a folder of their own, and the first to finish wins.
    """
    if not destination.is_dir():
        partial = Path(tempfile.mkdtemp(dir=_work_folder(destination)))
        partial.chmod(0o755)
        try:
            _fill_and_rename(partial, destination, fill)
        except OSError:
            if not destination.is_dir():
                raise
    return destination


def locked(file: Path) -> contextlib.AbstractContextManager[object]:
    """Holds an exclusive lock on `file` during a `with` block, and waits for it if need be."""
    import filelock  # It is slow to import, and most commands find the cache filled.

    return filelock.FileLock(file)


def _work_folder(destination: Path) -> Path:
    work = destination.parent / ".work"
    work.mkdir(parents=True, exist_ok=True)
    return work


def _fill_and_rename(partial: Path, destination: Path, fill: Callable[[Path], None]) -> None:
    try:
        fill(partial)
        partial.rename(destination)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
