"""Strips, relinks and compresses one group of files into a fragment."""

import tempfile
from pathlib import Path

from bazelwheel.elf import facts, reader, relink
from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel import fragment as fragments
from bazelwheel.wheel import manifest as manifests


def run(manifest: str, compression: str, strip: str | None, fragment: str) -> None:
    output = Path(fragment)
    with fragments.create(output, Path(compression).read_text()) as writer:
        for entry in manifests.read(Path(manifest)):
            if entry.relink:
                with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
                    _add(writer, entry, *_relinked(entry, entry.relink, strip, Path(scratch)))
            else:
                _add(writer, entry, Path(entry.source), {})


def _relinked(
    entry: manifests.Entry, how: manifests.Relink, strip: str | None, scratch: Path
) -> tuple[Path, relink.Patches]:
    source = Path(entry.source)
    if entry.strip and strip:
        source = relink.strip(strip, source, scratch / "stripped")
    return relink.relink(source, scratch / "relinked", how.search_path, how.soname, how.needed)


def _is_linked(source: Path) -> bool:
    found = facts.read(source)
    return found is not None and found.is_linked


def _add(
    writer: fragments.Writer, entry: manifests.Entry, source: Path, patches: relink.Patches
) -> None:
    assert entry.path
    origin = f"{entry.target} ({entry.source})"
    with source.open("rb") as content:
        start = content.read(len(reader.MAGIC))
        if start == reader.MAGIC and not entry.relink and _is_linked(source):
            cause = "is a binary under the name of a text file, so it was not audited"
            raise BazelwheelError(origin, cause, "Give it another suffix.")
        content.seek(0)
        executable = entry.executable or start.startswith(b"#!")
        writer.add(entry.path, content, origin, executable, patches)
