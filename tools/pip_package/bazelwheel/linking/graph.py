"""Which libraries the loader brings in with each binary, once the wheel is installed."""

import dataclasses
import functools
import posixpath
from collections.abc import Sequence

from bazelwheel.elf.policy import Policy
from bazelwheel.linking import host_symbols
from bazelwheel.linking.binary import Binary
from bazelwheel.linking.resolve import LIBPYTHON


@dataclasses.dataclass(frozen=True)
class Scope:
    """A binary with all that it needs, directly or not. Each may use the symbols of any other."""

    root: Binary
    binaries: Sequence[Binary]
    system: frozenset[str]
    """The libraries of manylinux's list. They include the interpreter's, unless it is a program."""
    has_excluded: bool
    """Whether another wheel or the machine supplies a library, perhaps in another version."""
    has_unknown: bool
    """Whether a library is not among the inputs, so that it may define anything."""


class Graph:
    """The binaries of a wheel whose libraries have been resolved."""

    def __init__(self, inputs: Sequence[Binary], base: Sequence[Binary], system: Policy) -> None:
        linked = [binary for binary in inputs if binary.facts.is_linked]
        self.shipped = [binary for binary in inputs if binary.path]
        self.unshipped = [binary for binary in linked if not binary.path]
        self.base = base
        self.installed = [binary for binary in (*linked, *base) if binary.path]
        self.needed = {library for each in self.shipped for library in each.providers.values()}
        self._system, self._own = system, set(self.shipped)
        self._in_base = {binary.name: binary for binary in base}
        self._unshipped = {name: binary for binary in self.unshipped for name in binary.names}
        self.scope = functools.cache(self._scope)

    @functools.cached_property
    def loads(self) -> list[Scope]:
        """The scope of each module, and of each other binary that nothing in the wheel needs."""
        linked = [binary for binary in self.shipped if binary.facts.is_linked]
        found = [
            self.scope(each) for each in linked if each.is_importable or each not in self.needed
        ]
        reached = {binary for scope in found for binary in scope.binaries}
        # Libraries that need each other in a circle have no root.
        return found + [self.scope(binary) for binary in linked if binary not in reached]

    def ships(self, binary: Binary) -> bool:
        return binary in self._own

    def _scope(self, root: Binary) -> Scope:
        binaries, seen, outside = [root], {root}, set()
        for binary in binaries:
            for needed in binary.facts.needed:
                library = self._library(binary, needed)
                if not library:
                    outside.add(posixpath.basename(needed))
                elif library not in seen:
                    seen.add(library)
                    binaries.append(library)
        system = set(filter(self._system.supplies, outside))
        excluded = [name for name in outside - system if not LIBPYTHON.fullmatch(name)]
        has_unknown = bool(excluded) or not all(map(host_symbols.is_described, system))
        if root.facts.is_program:
            has_unknown |= any(map(LIBPYTHON.fullmatch, outside))
        else:
            system |= host_symbols.INTERPRETER_LIBRARIES
        has_excluded = has_unknown or not all(binary.path for binary in binaries)
        return Scope(
            root, binaries, host_symbols.with_dependencies(system), has_excluded, has_unknown
        )

    def _library(self, binary: Binary, needed: str) -> Binary | None:
        if needed in binary.providers:
            return binary.providers[needed]
        name = posixpath.basename(needed)
        if relink := binary.entry.relink:  # The base's own plan has given its libraries new names.
            name = relink.needed.get(needed) or name
            if name in self._in_base:
                return self._in_base[name]
        if self._system.supplies(name) or LIBPYTHON.fullmatch(name):
            return None
        return self._unshipped.get(name)
