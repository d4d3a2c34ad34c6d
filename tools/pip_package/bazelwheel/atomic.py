"""Files that appear whole or not at all."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO


def replacing(path: Path) -> contextlib.AbstractContextManager[BinaryIO]:
    """Gives a file that takes the place of `path` once the block has succeeded."""
    return _publishing(path, os.replace)


def creating(path: Path) -> contextlib.AbstractContextManager[BinaryIO]:
    """Likewise, but raises FileExistsError rather than replace anything."""
    return _publishing(path, os.link)


@contextlib.contextmanager
def _publishing(path: Path, publish: Callable[[Path, Path], None]) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The leading dot keeps what a killed process leaves behind out of `dist/*`.
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with partial.open("xb") as stream:
            yield stream
        publish(partial, path)
    finally:
        partial.unlink(missing_ok=True)
