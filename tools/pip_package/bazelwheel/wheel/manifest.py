"""The entries of a manifest, which say where each input goes in a wheel and how it is changed."""

import dataclasses
import os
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
    """The new name that the library declares for itself, or None to keep its current one."""
    needed: dict[str, str | None]
    """Maps the names of needed libraries to their new names. None removes that dependency."""


@dataclasses.dataclass(frozen=True)
class Entry:
    """One input of a wheel: a file, or a directory that has yet to be expanded."""

    source: str
    """Its path in Bazel's execution root."""
    target: str
    """The label of the Bazel target that it comes from."""
    path: str | None = None
    """Its path in the wheel. For a library it is None until the link step has chosen a place."""
    role: Literal["placed", "library", "graft", "toolchain", "base"] = "placed"
    """How it became an input, which decides whether it ships.

    A "placed" file always ships. A "base" file belongs to the wheel that this one is a plugin of,
    and never ships. The others ship only if a binary needs them: a "library" comes from the build
    graph, a "graft" from the rule's `graft` attribute, and a "toolchain" file from the compiler.
    """
    abi: str | None = None
    """The Python ABI that it was compiled for, if the rule knows that."""
    executable: bool = False
    built: bool = False
    """Whether this build linked it. Otherwise it is prebuilt."""
    strip: bool = False
    """Whether to remove its symbols and debug info before it is packed."""
    relink: Relink | None = None
    """The link step sets this for every program and shared library, even if nothing changes."""
    replaces: str | None = None
    """The file in the build graph that `source` stands for, if that was linked a second time."""
    debug_info: str | None = None
    """The file with its debug info, if the linker leaves that out of the binary."""

    @property
    def original(self) -> str:
        """The path by which the build graph knows the file."""
        return self.replaces or self.source


def expanded(entries: Iterable[Entry]) -> list[Entry]:
    """Returns the entries, with each directory replaced by the files below it."""
    return [file for entry in entries for file in _expand(entry, [])]


def _expand(entry: Entry, ancestors: list[Path]) -> Iterator[Entry]:
    if not os.path.isdir(entry.source):
        yield entry
        return
    source = Path(entry.source)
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
