"""Compresses the workspace's sources and split DWARF into a fragment of the symbol bundle."""

from collections.abc import Sequence
from pathlib import Path

from bazelwheel.symbols import layout
from bazelwheel.wheel import fragment as fragments
from bazelwheel.wheel import manifest


def run(
    sources: Sequence[str], split_dwarf: Sequence[str], compression: str, fragment: str
) -> None:
    files = {layout.source_file(path): Path(path) for path in _files(sources)}
    files |= {path: Path(path) for path in _files(split_dwarf)}
    fragments.create(Path(fragment), fragments.on_disk(files), Path(compression).read_text())


def _files(paths: Sequence[str]) -> list[str]:
    entries = (manifest.Entry(path, target=path) for path in paths)
    return [entry.source for entry in manifest.expanded(entries)]
