"""Compresses the workspace's sources and split DWARF into a fragment of the symbol bundle."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel.symbols import layout
from bazelwheel.wheel import fragment as fragments
from bazelwheel.wheel import manifest

_LINE_DIRECTIVE = re.compile(r'(?m)^[ \t]*#[ \t]*(?:line[ \t]+)?\d+[ \t]+"([^"\n]+)"')


def run(
    sources: Sequence[str],
    split_dwarf: Sequence[str],
    templates: Sequence[str],
    compression: str,
    fragment: str,
) -> None:
    compiled = _files(sources)
    named = dict(_named_by_directives(compiled, _files(templates))) | {
        path: path for path in compiled
    }
    files = {layout.source_file(name): Path(path) for name, path in named.items()}
    files |= {path: Path(path) for path in _files(split_dwarf)}
    fragments.create(Path(fragment), fragments.on_disk(files), Path(compression).read_text())


def _named_by_directives(
    sources: Sequence[str], templates: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Each name that #line puts in the debug info, with the template that it stands for.

    A generator may name its input from any folder above it, so the end of the path has to do.
    """
    generated = (Path(path) for path in sources if templates and path.startswith("bazel-out/"))
    texts = (file.read_text("utf-8", "surrogateescape") for file in generated)
    for name in sorted(
        {posixpath.normpath(name) for text in texts for name in _LINE_DIRECTIVE.findall(text)}
    ):
        matches = [path for path in templates if f"/{path}".endswith(f"/{name}")]
        if matches:
            yield name, min(matches, key=len)


def _files(paths: Sequence[str]) -> list[str]:
    entries = (manifest.Entry(path, target=path) for path in paths)
    return [entry.source for entry in manifest.expanded(entries)]
