"""Reading and writing whole files."""

import contextlib
import os
from typing import TypeAlias

Path: TypeAlias = str | os.PathLike[str]


def read_bytes(path: Path) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that a failure leaves the old one whole."""
    target = os.path.realpath(path)
    partial = os.path.join(os.path.dirname(target), f".partial-{os.urandom(8).hex()}")
    try:
        with open(partial, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(partial)
