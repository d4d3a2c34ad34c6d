"""Carries out the plan for one file, just before it is compressed."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.elf import facts, reader, relink
from bazelwheel.wheel.manifest import Entry


@contextlib.contextmanager
def relinked(
    entry: Entry, strip: str | None, scratch: Path
) -> Iterator[tuple[Path, relink.Patches]]:
    """Gives the file to read, and the bytes to lay over it."""
    file = Path(entry.source)
    if not (how := entry.relink):
        yield file, {}
        return
    scratch.mkdir(exist_ok=True)
    # A name of its own, which the tool of a killed action cannot still be writing to.
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        if entry.strip and strip:
            file = relink.strip(strip, file, Path(folder, "stripped"))
        yield relink.relink(file, Path(folder, "relinked"), how.search_path, how.soname, how.needed)


def is_linked_binary(file: Path, start: bytes) -> bool:
    found = facts.read(file) if start.startswith(reader.MAGIC) else None
    return found is not None and found.is_linked
