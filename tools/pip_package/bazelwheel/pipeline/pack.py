"""The step that strips, patches and compresses one group of files into a fragment."""

import contextlib
import io
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.native import registry
from bazelwheel.native.model import Patches
from bazelwheel.native.platform import Platform
from bazelwheel.pipeline import handoff
from bazelwheel.wheel import paths, scripts
from bazelwheel.wheel.fragment import Source, update_fragment
from bazelwheel.wheel.manifest import Entry, expanded


def pack(system: str, manifest: Path, compression: Path, strip: str | None, fragment: Path) -> None:
    """Compresses the files of a manifest into `fragment`.

    `compression` is the file with the preset, and `strip` is the program that strips binaries.
    """
    platform, scratch = registry.named(system), Path(f"{fragment}.scratch")
    try:
        entries = expanded(handoff.read_manifest(manifest))
        sources = (
            source for entry in entries for source in _opened(entry, platform, strip, scratch)
        )
        update_fragment(fragment, sources, handoff.read_preset(compression))
    finally:
        # Outside a sandbox, nothing else clears what a killed action has left there.
        shutil.rmtree(scratch, ignore_errors=True)


@contextlib.contextmanager
def patched(entry: Entry, strip: str | None, scratch: Path) -> Iterator[tuple[Path, Patches]]:
    """Strips and relinks one entry. Yields a file, and the patches to apply while reading it."""
    file = Path(entry.source)
    if not (entry.relink and (platform := registry.of_file(file))):
        yield file, {}
        return
    scratch.mkdir(exist_ok=True)
    # Use a new folder each time, since a tool left by a killed action may still write to its own.
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        yield platform.patch(file, entry.relink, strip if entry.strip else None, Path(folder))


def _opened(entry: Entry, platform: Platform, strip: str | None, scratch: Path) -> Iterator[Source]:
    """Yields the entry once, and keeps its file open until the next one is asked for."""
    assert entry.path
    origin = f"{entry.target} ({entry.source})"
    with patched(entry, strip, scratch) as (file, patches), file.open("rb") as content:
        start = content.peek(registry.MAGIC_SIZE)
        if not entry.relink and _is_linked_binary(platform, file, start):
            cause = "is a binary under the name of a text file, so it was not audited"
            raise BazelwheelError(origin, cause, "Give it another suffix.")
        is_script = start.startswith(b"#!")
        executable = entry.executable or is_script
        if is_script and paths.scheme_of(entry.path) == "scripts":
            script = io.BytesIO(scripts.with_portable_shebang(content.read()))
            yield Source(entry.path, origin, script, executable)
        else:
            copy_of = None if entry.relink else entry.source
            yield Source(entry.path, origin, content, executable, patches, copy_of)


def _is_linked_binary(platform: Platform, file: Path, start: bytes) -> bool:
    binary = platform.read(file) if platform.recognizes(start) else None
    return binary is not None and binary.is_linked
