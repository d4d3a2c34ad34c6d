"""The imports of the wheel's binaries, and where they are defined."""

import collections
import fnmatch
from collections.abc import Collection, Iterable, Mapping

from bazelwheel.elf import lookup
from bazelwheel.elf.lookup import Import
from bazelwheel.elf.reader import open_elf
from bazelwheel.linking.binary import Binary


class SymbolTables:
    def __init__(self, shipped: Iterable[Binary]) -> None:
        self.imports = {binary: _imports(binary) for binary in shipped if binary.facts.is_linked}
        self._finder = lookup.Finder()

    def exported(self, binary: Binary, wanted: Collection[Import]) -> set[Import]:
        if not wanted:
            return set()
        with open_elf(binary.source) as elf:
            return self._finder.exported_among(elf, wanted)

    def exporters(
        self, binaries: Iterable[Binary], wanted: Collection[Import]
    ) -> Mapping[Import, list[Binary]]:
        """Those of `binaries` that export each symbol. The list is empty where none does."""
        found = collections.defaultdict(list)
        for binary in binaries:
            for symbol in self.exported(binary, wanted):
                found[symbol].append(binary)
        return found


def bound(binary: Binary, symbols: Collection[Import]) -> set[Import]:
    """Leaves out the symbols that a linker listed though nothing in the binary refers to them."""
    if not symbols:
        return set()
    with open_elf(binary.source) as elf:
        return lookup.bound_among(elf, symbols)


def is_allowed(symbol: str, globs: Iterable[str]) -> bool:
    """Whether `allow-undefined` names it."""
    return any(fnmatch.fnmatchcase(symbol, glob) for glob in globs)


def _imports(binary: Binary) -> set[Import]:
    """Without those that the linker found in a versioned library which the wheel does not hold.

    The version is a promise that the library has the symbol, and the tag is chosen to keep it.
    """
    with open_elf(binary.source) as elf:
        found = lookup.imports(elf)
    return {each for each in found if not each.library or each.library in binary.providers}
