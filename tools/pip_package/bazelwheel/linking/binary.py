"""A binary among the wheel's inputs, and what has been decided about it."""

import dataclasses
import filecmp
import posixpath
from pathlib import Path

from bazelwheel.elf.facts import Facts
from bazelwheel.wheel.manifest import Entry


@dataclasses.dataclass(eq=False)
class Binary:
    entry: Entry
    facts: Facts
    path: str | None
    """In the wheel; None while it does not ship."""
    names: set[str]
    """What others may ask the loader for to get it."""
    new_soname: str | None = None
    folders: list[str] = dataclasses.field(default_factory=list)
    """Of site-packages, where its libraries are."""
    renamed: dict[str, str | None] = dataclasses.field(default_factory=dict)
    from_system: list[str] = dataclasses.field(default_factory=list)
    excluded: list[str] = dataclasses.field(default_factory=list)
    from_base: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def of(cls, entry: Entry, facts: Facts) -> "Binary":
        names = {posixpath.basename(entry.path or entry.source), facts.soname}
        return cls(entry, facts, entry.path, {name for name in names if name})

    def __str__(self) -> str:
        return f"{self.path or self.entry.source} ({self.entry.target})"

    @property
    def source(self) -> Path:
        return Path(self.entry.source)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path or self.entry.source)

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path or "")

    def equals(self, other: "Binary") -> bool:
        """By content: sandboxes and remote workers turn links into copies."""
        if self.facts != other.facts:
            return False
        filecmp.clear_cache()  # It trusts sizes and times, and a worker outlives the build.
        return self.source.samefile(other.source) or filecmp.cmp(self.source, other.source, False)
