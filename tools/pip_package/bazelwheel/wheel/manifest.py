"""Says which source file goes where in a wheel, and how it is changed on the way."""

import dataclasses
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from bazelwheel.errors import BazelwheelError

MAX_DEPTH = 64


@dataclasses.dataclass(frozen=True)
class Relink:
    """The changes that let a binary find its libraries once it is installed."""

    search_path: list[str]
    library_name: str | None
    """The name that it is to declare for itself, or None to keep the one it has."""
    needed: dict[str, str | None]
    """The new name of each needed library that gets one. None drops the need altogether."""


@dataclasses.dataclass(frozen=True)
class Entry:
    """One input of a wheel: a file, or a directory that has yet to be expanded."""

    source: str
    """Its path in Bazel's execution root."""
    target: str
    """The label of the Bazel target that brought it."""
    path: str | None = None
    """Its path in the wheel. A library has None until linking has decided where it goes."""
    role: Literal["placed", "library", "graft", "toolchain", "base"] = "placed"
    """A placed file always ships and one of the base wheel never. The rest ship if needed."""
    abi: str | None = None
    """The Python ABI that it was compiled for, if the rule knows that."""
    executable: bool = False
    built: bool = False
    """Whether this build linked it. Otherwise it is prebuilt."""
    strip: bool = False
    relink: Relink | None = None
    """Set by linking for every program and shared library, even if nothing has to change."""


def expanded(entries: Iterable[Entry]) -> list[Entry]:
    """Replaces each directory by the files below it."""
    return [file for entry in entries for file in _expand(entry, [])]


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
