"""Strips, relinks and compresses one group of files into a fragment."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.elf import facts, reader, relink
from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel import fragment as fragments
from bazelwheel.wheel import manifest as manifests


def run(manifest: str, compression: str, strip: str | None, fragment: str) -> None:
    # Outside a sandbox, nothing else clears what a killed action left here.
    scratch = Path(f"{fragment}.scratch")
    try:
        entries = manifests.read(Path(manifest))
        sources = (source for entry in entries for source in _opened(entry, strip, scratch))
        fragments.create(Path(fragment), sources, Path(compression).read_text())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _opened(entry: manifests.Entry, strip: str | None, scratch: Path) -> Iterator[fragments.Source]:
    if not (how := entry.relink):
        yield from _as_source(entry, entry.source, {})
        return
    scratch.mkdir(exist_ok=True)
    # A name of its own, which the tool of a killed action cannot still be writing to.
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        file = Path(entry.source)
        if entry.strip and strip:
            file = relink.strip(strip, file, Path(folder, "stripped"))
        copy = Path(folder, "relinked")
        file, patches = relink.relink(file, copy, how.search_path, how.soname, how.needed)
        yield from _as_source(entry, str(file), patches)


def _as_source(
    entry: manifests.Entry, file: str, patches: relink.Patches
) -> Iterator[fragments.Source]:
    assert entry.path
    origin = f"{entry.target} ({entry.source})"
    with open(file, "rb") as content:
        start = content.peek(len(reader.MAGIC))
        if start.startswith(reader.MAGIC) and not entry.relink and _is_linked(Path(file)):
            cause = "is a binary under the name of a text file, so it was not audited"
            raise BazelwheelError(origin, cause, "Give it another suffix.")
        executable = entry.executable or start.startswith(b"#!")
        yield fragments.Source(entry.path, origin, content, executable, patches)


def _is_linked(file: Path) -> bool:
    found = facts.read(file)
    return found is not None and found.is_linked
