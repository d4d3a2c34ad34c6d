"""A binary among the wheel's inputs, and what has been decided about it."""

import dataclasses
import filecmp
import posixpath
from pathlib import Path

from bazelwheel.elf.facts import Facts
from bazelwheel.wheel import modules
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
    """The folders that hold its libraries, relative to site-packages."""
    providers: dict[str, "Binary"] = dataclasses.field(default_factory=dict)
    """The libraries of this wheel or its base that it loads, by the names that it asks for."""
    renamed: dict[str, str | None] = dataclasses.field(default_factory=dict)
    from_system: list[str] = dataclasses.field(default_factory=list)
    excluded: list[str] = dataclasses.field(default_factory=list)
    from_base: list[str] = dataclasses.field(default_factory=list)
    unversioned_glibc: dict[str, int] = dataclasses.field(default_factory=dict)
    """The glibc symbols that it uses without a version, and the first glibc 2.N to supply each."""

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

    @property
    def is_importable(self) -> bool:
        """Whether it is an extension module that Python finds under its path."""
        name = modules.name_of(self.path or "")
        return bool(name and self.facts.entry_points & modules.entry_points(name))

    def equals(self, other: "Binary") -> bool:
        """By content: sandboxes and remote workers turn links into copies."""
        if self.facts != other.facts:
            return False
        filecmp.clear_cache()  # It trusts sizes and times, and a worker outlives the build.
        return self.source.samefile(other.source) or filecmp.cmp(self.source, other.source, False)
