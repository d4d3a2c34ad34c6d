"""Which libraries the loader brings in with each binary, once the wheel is installed.

The imports of the wheel's binaries, and where they are defined.
"""

import collections
import dataclasses
import fnmatch
import functools
import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence

from bazelwheel.native.linux import elf_symbols, host_symbols
from bazelwheel.native.linux.elf import open_elf
from bazelwheel.native.linux.elf_symbols import Import
from bazelwheel.native.linux.host_symbols import LIBPYTHON
from bazelwheel.native.model import NativeFile
from bazelwheel.native.platform import System


@dataclasses.dataclass(frozen=True)
class Scope:
    """A binary with all that it needs, directly or not. Each may use the symbols of any other."""

    root: NativeFile
    files: Sequence[NativeFile]
    system: frozenset[str]
    """The libraries of manylinux's list. They include the interpreter's, unless it is a program."""
    has_excluded: bool
    """Whether another wheel or the machine supplies a library, perhaps in another version."""
    has_unknown: bool
    """Whether a library is not among the inputs, so that it may define anything."""


class Graph:
    """The binaries of a wheel whose libraries have been resolved."""

    def __init__(
        self, inputs: Sequence[NativeFile], base: Sequence[NativeFile], system: System
    ) -> None:
        linked = [file for file in inputs if file.binary.is_linked]
        self.shipped = [file for file in inputs if file.path]
        self.unshipped = [file for file in linked if not file.path]
        self.base = base
        self.installed = [file for file in (*linked, *base) if file.path]
        self._needed = {library for each in self.shipped for library in each.providers.values()}
        self._system, self._own = system, set(self.shipped)
        self._in_base = {file.name: file for file in base}
        self._unshipped = {name: file for file in self.unshipped for name in file.names}
        self.scope = functools.cache(self._scope)

    @functools.cached_property
    def loads(self) -> list[Scope]:
        """The scope of each module, and of each other binary that nothing in the wheel needs."""
        linked = [file for file in self.shipped if file.binary.is_linked]
        found = [
            self.scope(each) for each in linked if each.is_importable or each not in self._needed
        ]
        reached = {file for scope in found for file in scope.files}
        # Libraries that need each other in a circle have no root.
        return found + [self.scope(file) for file in linked if file not in reached]

    def ships(self, file: NativeFile) -> bool:
        return file in self._own

    def _scope(self, root: NativeFile) -> Scope:
        files, seen, outside = [root], {root}, set()
        for file in files:
            for needed in file.binary.needed:
                library = self._library(file, needed)
                if not library:
                    outside.add(posixpath.basename(needed))
                elif library not in seen:
                    seen.add(library)
                    files.append(library)
        system = set(filter(self._system.supplies, outside))
        excluded = [name for name in outside - system if not LIBPYTHON.fullmatch(name)]
        has_unknown = bool(excluded) or not all(map(host_symbols.is_described, system))
        if root.binary.is_program:
            has_unknown |= any(map(LIBPYTHON.fullmatch, outside))
        else:
            system |= host_symbols.INTERPRETER_LIBRARIES
        has_excluded = has_unknown or not all(file.path for file in files)
        return Scope(root, files, host_symbols.with_dependencies(system), has_excluded, has_unknown)

    def _library(self, file: NativeFile, needed: str) -> NativeFile | None:
        if needed in file.providers:
            return file.providers[needed]
        name = posixpath.basename(needed)
        if relink := file.entry.relink:  # The base's own plan has given its libraries new names.
            name = relink.needed.get(needed) or name
            if name in self._in_base:
                return self._in_base[name]
        if self._system.supplies(name) or LIBPYTHON.fullmatch(name):
            return None
        return self._unshipped.get(name)


class SymbolTables:
    def __init__(self, shipped: Iterable[NativeFile]) -> None:
        self.imports = {file: _imports(file) for file in shipped if file.binary.is_linked}
        self._finder = elf_symbols.Finder()

    def exported(self, file: NativeFile, wanted: Collection[Import]) -> set[Import]:
        if not wanted:
            return set()
        with open_elf(file.source) as elf:
            return self._finder.exported_among(elf, wanted)

    def exporters(
        self, files: Iterable[NativeFile], wanted: Collection[Import]
    ) -> Mapping[Import, list[NativeFile]]:
        """Those of `files` that export each symbol. The list is empty where none does."""
        found = collections.defaultdict(list)
        for file in files:
            for symbol in self.exported(file, wanted):
                found[symbol].append(file)
        return found


def bound(file: NativeFile, symbols: Collection[Import]) -> set[Import]:
    """Leaves out the symbols that a linker listed though nothing in the binary refers to them."""
    if not symbols:
        return set()
    with open_elf(file.source) as elf:
        return elf_symbols.bound_among(elf, symbols)


def is_allowed(symbol: str, globs: Iterable[str]) -> bool:
    """Whether `allow-undefined` names it."""
    return any(fnmatch.fnmatchcase(symbol, glob) for glob in globs)


def _imports(file: NativeFile) -> set[Import]:
    """Without those that the linker found in a versioned library which the wheel does not hold.

    The version is a promise that the library has the symbol, and the tag is chosen to keep it.
    """
    with open_elf(file.source) as elf:
        found = elf_symbols.imports(elf)
    return {each for each in found if not each.library or each.library in file.providers}
