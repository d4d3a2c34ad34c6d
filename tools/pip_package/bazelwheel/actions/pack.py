"""Strips, relinks and compresses one group of files into a fragment."""

import io
import shutil
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.linking import prepare
from bazelwheel.wheel import fragment as fragments
from bazelwheel.wheel import manifest as manifests
from bazelwheel.wheel import paths, scripts

_MAGIC_SIZE = 4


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
    assert entry.path
    origin = f"{entry.target} ({entry.source})"
    with prepare.relinked(entry, strip, scratch) as (file, patches), file.open("rb") as content:
        start = content.peek(_MAGIC_SIZE)
        if not entry.relink and prepare.is_linked_binary(file, start):
            cause = "is a binary under the name of a text file, so it was not audited"
            raise BazelwheelError(origin, cause, "Give it another suffix.")
        executable = entry.executable or start.startswith(b"#!")
        copy_of = None if entry.relink else entry.source
        if paths.scheme_of(entry.path) == "scripts" and start.startswith(b"#!"):
            script = io.BytesIO(scripts.for_the_environment(content.read()))
            yield fragments.Source(entry.path, origin, script, executable)
        else:
            yield fragments.Source(entry.path, origin, content, executable, patches, copy_of)
