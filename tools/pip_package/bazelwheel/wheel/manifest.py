"""Manifests: which source file goes where. The rule writes one for each group of files."""

import dataclasses
import json
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from bazelwheel.errors import BazelwheelError

FORMAT = 1
MAX_DEPTH = 64


@dataclasses.dataclass(frozen=True)
class Relink:
    """The arguments of bazelwheel.elf.relink."""

    search_path: list[str]
    soname: str | None
    needed: dict[str, str | None]


@dataclasses.dataclass(frozen=True)
class Entry:
    source: str
    target: str
    path: str | None = None
    """None for a library, until linking decides."""
    role: Literal["placed", "library", "graft", "toolchain", "base"] = "placed"
    """All but placed files ship only if a binary needs them, and those of the base never."""
    abi: str | None = None
    executable: bool = False
    built: bool = False
    """Linked by this build, as opposed to prebuilt."""
    strip: bool = False
    relink: Relink | None = None


def read(manifest: Path) -> list[Entry]:
    """The entries, with directories replaced by their files."""
    return expanded(listed(manifest))


def expanded(entries: Iterable[Entry]) -> list[Entry]:
    return [file for entry in entries for file in _expand(entry, [])]


def listed(manifest: Path) -> Iterator[Entry]:
    """The entries as they stand. A plan holds no directories."""
    document = json.loads(manifest.read_bytes())
    if document["format"] != FORMAT:
        raise BazelwheelError(
            manifest,
            f"has format {document['format']}, not {FORMAT}",
            "Use the rules and the Python package of one bazelwheel release.",
        )
    return (
        Entry(**fields | {"relink": fields.get("relink") and Relink(**fields["relink"])})
        for fields in document["entries"]
    )


def write(manifest: Path, entries: Iterable[Entry]) -> None:
    document = {"format": FORMAT, "entries": [dataclasses.asdict(entry) for entry in entries]}
    manifest.write_text(json.dumps(document))


def _expand(entry: Entry, ancestors: list[Path]) -> Iterator[Entry]:
    source = Path(entry.source)
    if not source.is_dir():
        yield entry
        return
    folder = source.resolve()
    if len(ancestors) == MAX_DEPTH or folder in ancestors:
        raise BazelwheelError(
            entry.target,
            f"holds folders nested endlessly or more than {MAX_DEPTH} deep, at {entry.source}",
            "Flatten them, or remove the symbolic link that loops.",
        )
    for child in sorted(source.iterdir()):
        path = posixpath.normpath(posixpath.join(entry.path or ".", child.name))
        inner = dataclasses.replace(entry, source=str(child), path=path)
        yield from _expand(inner, [*ancestors, folder])
