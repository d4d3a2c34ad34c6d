"""Files that appear whole or not at all."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

_DESCRIPTORS = "/proc/self/fd"


def replacing(path: Path) -> contextlib.AbstractContextManager[BinaryIO]:
    """Gives a file that takes the place of `path` once the block has succeeded."""
    return _publishing(path, os.replace)


def creating(path: Path) -> contextlib.AbstractContextManager[BinaryIO]:
    """Likewise, but raises FileExistsError rather than replace anything."""
    return _publishing(path, os.link)


@contextlib.contextmanager
def _publishing(path: Path, publish: Callable[[Path, Path], None]) -> Iterator[BinaryIO]:
    # The leading dot keeps what a killed process might leave behind out of `dist/*`.
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    with _blaming(path.parent):
        _make_folder(path.parent)
        nameless = _open_nameless(path.parent)
        stream = nameless or partial.open("xb")
    try:
        with stream:
            yield stream
            if nameless:
                stream.flush()
                with _blaming(path.parent):
                    _give_name(stream, partial)
        with _blaming(path):
            publish(partial, path)
    except OSError as error:
        # A failed write, as on a full disk, does not say to which file.
        error.filename = error.filename or str(path)
        raise
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Makes a failure name the path that the user chose, and not a temporary file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _make_folder(folder: Path) -> None:
    # If a file is in the way, opening a path below it gives the clearer error: "Not a directory".
    with contextlib.suppress(FileExistsError):
        folder.mkdir(parents=True)


def _open_nameless(folder: Path) -> BinaryIO | None:
    """A file that vanishes with its process, where the system has such files."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(_DESCRIPTORS):
        with contextlib.suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _give_name(stream: BinaryIO, path: Path) -> None:
    # Python follows the link, as open(2) prescribes, only when it is given a folder's descriptor.
    descriptors = os.open(_DESCRIPTORS, os.O_PATH)
    try:
        os.link(str(stream.fileno()), path, src_dir_fd=descriptors)
    finally:
        os.close(descriptors)
