"""Tells whether any file that the last build of an editable install read has changed since.

This check runs in every process that imports the project, so it is written to be fast.
"""

import marshal
import os

from . import SITE

# The name of the file in the home folder that holds the WatchedFiles and the GlobbedFolders.
STATE = "state"
Signature = int | None
"""A number that changes whenever a file or folder does, or None if it does not exist."""
WatchedFiles = dict[str, tuple[list[bytes], list[Signature]]]
"""For each folder, the names of the watched files in it, and their signatures."""
GlobbedFolders = dict[str, tuple[Signature, tuple[str, ...], list[str]]]
"""For each folder that a glob reads: its signature, the endings sought, and the names found."""


def signature(path: str | bytes, folder: int | None = None) -> Signature:
    """Returns the signature of `path`, which is relative to the descriptor `folder` if given.

    It is based on the change time, because every write and rename sets that, and no tool can set it
    back.
    """
    try:
        status = os.stat(path, dir_fd=folder)
    except OSError:
        return None
    return status.st_ctime_ns + status.st_size


def names_in(folder: str, endings: tuple[str, ...]) -> list[str]:
    """Returns the sorted names in a folder that have one of the endings.

    The name of a subfolder ends with a slash. What editors and builds leave behind is ignored.
    """
    try:
        names = [entry.name + "/" * entry.is_dir() for entry in os.scandir(folder)]
    except OSError:
        return []
    ignored = (".", "#", "__pycache__/", "bazel-", "dist-", "dist/")
    return sorted(
        name
        for name in names
        if name.endswith(endings) and not name.startswith(ignored) and not name.endswith("~")
    )


def is_fresh(home: str) -> bool:
    """Returns whether the install in `home` is complete and none of its sources has changed.

    To save time, a globbed folder is listed again only if its own signature has changed.
    """
    try:
        with open(os.path.join(home, STATE), "rb") as file:
            watched, globbed = marshal.loads(file.read())
    except (EOFError, OSError, ValueError):
        return False
    return (
        os.path.isdir(os.path.join(home, SITE))
        and all(_are_unchanged(folder, *files) for folder, files in watched.items())
        and all(
            signature(folder) == known or names_in(folder, endings) == names
            for folder, (known, endings, names) in globbed.items()
        )
    )


def _are_unchanged(folder: str, names: list[bytes], known: list[Signature]) -> bool:
    """Returns whether the named files in a folder still have the known signatures.

    The folder is opened once, because looking up a name in it is faster than following a full path.
    """
    try:
        descriptor = os.open(folder, os.O_PATH)
    except OSError:
        return not any(known)
    try:
        return [signature(name, descriptor) for name in names] == known
    finally:
        os.close(descriptor)
