"""Collects what a wheel's binaries import, and finds the files that export those symbols."""

import collections
from collections.abc import Collection, Iterable, Mapping

from bazelwheel.native.linux import elf_symbols
from bazelwheel.native.linux.elf import open_elf
from bazelwheel.native.linux.elf_symbols import Import
from bazelwheel.native.model import NativeFile


class SymbolTables:
    """Holds the `imports` of each binary that ships, and looks up exports on demand."""

    def __init__(self, shipped: Iterable[NativeFile]) -> None:
        self.imports = {file: _imports(file) for file in shipped if file.binary.is_linked}
        self._finder = elf_symbols.ExportFinder()

    def exported(self, file: NativeFile, wanted: Collection[Import]) -> set[Import]:
        """Returns those of `wanted` that the file exports."""
        if not wanted:
            return set()
        with open_elf(file.source) as elf:
            return self._finder.exported_among(elf, wanted)

    def exporters(
        self, files: Iterable[NativeFile], wanted: Collection[Import]
    ) -> Mapping[Import, list[NativeFile]]:
        """Maps each wanted symbol to the files that export it. The list is empty if none does."""
        found = collections.defaultdict(list)
        for file in files:
            for symbol in self.exported(file, wanted):
                found[symbol].append(file)
        return found


def referenced(file: NativeFile, symbols: Collection[Import]) -> set[Import]:
    """Returns the symbols that the binary really uses. A linker may list others as well."""
    if not symbols:
        return set()
    with open_elf(file.source) as elf:
        return elf_symbols.referenced_among(elf, symbols)


def _imports(file: NativeFile) -> set[Import]:
    """Returns a binary's imports, except the versioned ones from libraries outside the wheel.

    Such a version is a promise that the library has the symbol, and the wheel's tag is chosen to
    keep that promise.
    """
    with open_elf(file.source) as elf:
        found = elf_symbols.imports(elf)
    return {each for each in found if not each.library or each.library in file.providers}
