"""Writes files so that they appear complete or not at all, even if the process is killed."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

_DESCRIPTORS_FOLDER = "/proc/self/fd"


def replacing(path: Path) -> contextlib.AbstractContextManager[BinaryIO]:
    """Opens a temporary file that replaces `path` if the `with` block succeeds."""
    return _publishing(path, os.replace)


def creating(path: Path) -> contextlib.AbstractContextManager[BinaryIO]:
    """Opens a temporary file that becomes `path` if the `with` block succeeds.

    Raises FileExistsError at the end of the block if `path` exists.
    """
    return _publishing(path, os.link)


@contextlib.contextmanager
def _publishing(path: Path, publish: Callable[[Path, Path], None]) -> Iterator[BinaryIO]:
    # A killed process may leave this file behind. The leading dot keeps `dist/*` from matching it.
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    with _errors_naming(path.parent):
        _make_folder(path.parent)
        nameless = _open_nameless(path.parent)
        stream = nameless or partial.open("xb")
    try:
        with stream:
            yield stream
            if nameless:
                stream.flush()
                with _errors_naming(path.parent):
                    _give_name(stream, partial)
        with _errors_naming(path):
            publish(partial, path)
    except OSError as error:
        # The error from a failed write, such as on a full disk, does not name the file.
        error.filename = error.filename or str(path)
        raise
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """Makes an OSError name the path that the user chose instead of a temporary file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _make_folder(folder: Path) -> None:
    # If a file is in the way, opening a path below it gives the clearer error: "Not a directory".
    with contextlib.suppress(FileExistsError):
        folder.mkdir(parents=True, exist_ok=True)


def _open_nameless(folder: Path) -> BinaryIO | None:
    """Opens a file that vanishes with its process, or returns None if the system cannot."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(_DESCRIPTORS_FOLDER):
        with contextlib.suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _give_name(stream: BinaryIO, path: Path) -> None:
    # open(2) says to name such a file by following its link in /proc. os.link follows that link
    # only when it is given a folder's descriptor.
    descriptors = os.open(_DESCRIPTORS_FOLDER, os.O_PATH)
    try:
        os.link(str(stream.fileno()), path, src_dir_fd=descriptors)
    finally:
        os.close(descriptors)
