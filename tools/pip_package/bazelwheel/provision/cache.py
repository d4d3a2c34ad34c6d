"""The per-user cache: folders that are filled once and never change."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from bazelwheel import host

Progress = Callable[[str], None]


def root() -> Path:
    if chosen := os.environ.get("BAZELWHEEL_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bazelwheel"


def folder(name: str, recipe: str) -> Path:
    """The place for what `recipe` describes. Equal recipes share a folder."""
    return root() / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"


def ensure(destination: Path, fill: Callable[[Path], None]) -> Path:
    """Makes `destination` with `fill`, unless it exists.

    The folder is filled under another name and renamed, so it is whole if it exists. The kernel
    releases the lock of a killed process, and the next one clears what that left.
    """
    if destination.is_dir():
        return destination
    work = destination.parent / ".work"
    work.mkdir(parents=True, exist_ok=True)
    with locked(work / f"{destination.name}.lock"):
        if not destination.is_dir():
            _fill_and_rename(work / destination.name, destination, fill)
    return destination


@contextlib.contextmanager
def locked(file: Path) -> Iterator[None]:
    host.require_supported()
    import fcntl  # Only now, so that Windows gets the sentence above and no traceback.

    with file.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _fill_and_rename(partial: Path, destination: Path, fill: Callable[[Path], None]) -> None:
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        fill(partial)
        partial.rename(destination)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
