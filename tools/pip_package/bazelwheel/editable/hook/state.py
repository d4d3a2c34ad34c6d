"""What the last build of an editable install read, and whether any of that has changed since."""

import marshal
import os

from . import SITE

STATE = "state"
Signature = int | None
Watched = dict[str, tuple[list[bytes], list[Signature]]]
"""The names and signatures of the watched files in each folder."""
Listed = dict[str, tuple[Signature, tuple[str, ...], list[str]]]
"""For each folder that a glob reads: its signature, the endings sought, and the names found."""


def signature(path: str | bytes, folder: int | None = None) -> Signature:
    """Every write and rename sets the change time, and no tool can set it back."""
    try:
        status = os.stat(path, dir_fd=folder)
    except OSError:
        return None
    return status.st_ctime_ns + status.st_size


def names_in(folder: str, endings: tuple[str, ...]) -> list[str]:
    """A folder's name ends with a slash. What editors and builds leave about does not count."""
    try:
        names = [entry.name + "/" * entry.is_dir() for entry in os.scandir(folder)]
    except OSError:
        return []
    litter = (".", "#", "__pycache__/", "bazel-", "dist-", "dist/")
    return sorted(
        name
        for name in names
        if name.endswith(endings) and not name.startswith(litter) and not name.endswith("~")
    )


def is_fresh(home: str) -> bool:
    """A folder is listed only if it has been touched."""
    try:
        with open(os.path.join(home, STATE), "rb") as file:
            watched, listed = marshal.loads(file.read())
    except (EOFError, OSError, ValueError):
        return False
    return (
        os.path.isdir(os.path.join(home, SITE))
        and all(_are_unchanged(folder, *files) for folder, files in watched.items())
        and all(
            signature(folder) == known or names_in(folder, endings) == names
            for folder, (known, endings, names) in listed.items()
        )
    )


def _are_unchanged(folder: str, names: list[bytes], known: list[Signature]) -> bool:
    """Looking up a name in an open folder is faster than following a whole path."""
    try:
        descriptor = os.open(folder, os.O_PATH)
    except OSError:
        return not any(known)
    try:
        return [signature(name, descriptor) for name in names] == known
    finally:
        os.close(descriptor)
