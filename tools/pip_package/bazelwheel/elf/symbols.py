"""Questions about symbols, answered without decoding every name."""

import mmap
import re
from collections.abc import Collection, Iterator

from bazelwheel.elf.reader import MAGIC, SHT_SYMTAB, Elf, Symbol, Tag

ARCHIVE_MAGIC = b"!<arch>\n"
_ARCHIVE_HEADER = 60
_SHF_WRITE = 1
_DATA_TYPES = (1, 6)  # STT_OBJECT, STT_TLS
_MAX_MATCHES = 1 << 20
# What the compiler makes for itself: every binary may have its own.
_COMPILER_STATE = re.compile(r"DW\.ref\.|_ZGV|_ZStL8__ioinit|__dso_handle|__gcov|__odr_asan|\.L")


def entry_points(elf: Elf) -> frozenset[str]:
    """The entry points of Python extension modules that it defines."""
    symbols = _dynamic_named(elf, [b"PyInit", b"PyModExport"])
    return frozenset(elf.name(symbol.name) for symbol in symbols if symbol.section)


def imported_among(elf: Elf, names: Collection[str]) -> set[str]:
    return {elf.name(symbol.name) for _, symbol in elf.undefined_symbols()}.intersection(names)


def needing_version(elf: Elf, version: str) -> list[str]:
    """The symbols that bind to `version`. It reads them all, so keep it for explaining."""
    numbers = {need.number for need in elf.version_needs() if elf.name(need.name) == version}
    return sorted(
        elf.name(symbol.name)
        for index, symbol in enumerate(elf.dynamic_symbols())
        if elf.version_number(index) in numbers
    )


def mutable_variables(elf: Elf) -> set[str]:
    """The variables with static storage that an object file or an unstripped binary defines."""
    writable = {
        index
        for index, section in enumerate(elf.sections)
        if section.flags & _SHF_WRITE and not elf.section_name(section).startswith(".data.rel.ro")
    }
    names = (
        elf.string(elf.sections[table.link].offset + symbol.name)
        for table in elf.sections
        if table.type == SHT_SYMTAB
        for symbol in elf.symbols(table.offset, table.size)
        if symbol.section in writable and symbol.info & 0xF in _DATA_TYPES
    )
    return {name for name in names if not _COMPILER_STATE.match(name)}


def objects(data: mmap.mmap) -> Iterator[Elf]:
    """The file itself if it is ELF, or the ELF members of a static library."""
    if data[: len(MAGIC)] == MAGIC:
        yield Elf(data)
    elif data[: len(ARCHIVE_MAGIC)] == ARCHIVE_MAGIC:
        header = len(ARCHIVE_MAGIC)
        while (start := header + _ARCHIVE_HEADER) <= len(data):
            size = abs(int(data[header + 48 : header + 58]))
            if data[start : start + len(MAGIC)] == MAGIC:
                yield Elf(data[start : start + size])
            header = start + size + size % 2


def _dynamic_named(elf: Elf, prefixes: list[bytes]) -> Iterator[Symbol]:
    """Searches the strings first, since most files hold none of the names."""
    end = elf.strings_at + sum(elf.values(Tag.STRSZ))
    offsets = set()
    for prefix in prefixes:
        found = elf.strings_at - 1
        while (found := elf.data.find(prefix, found + 1, end)) >= 0:
            offsets.add(found - elf.strings_at)
            if len(offsets) > _MAX_MATCHES:
                raise ValueError("its string table is absurd")
    return (
        (symbol for symbol in elf.dynamic_symbols() if symbol.name in offsets)
        if offsets
        else iter(())
    )
