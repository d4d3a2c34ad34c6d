"""Questions about symbols, answered without decoding every name.

What the loader's relocations refer to.

What a binary imports, and whether it exports a name, found the way that the loader finds them.

A large runtime exports hundreds of thousands of symbols, so nothing here walks them all in Python.
"""

import functools
import mmap
import operator
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from bazelwheel.native.linux.elf import MAGIC, PT_TLS, SHT_SYMTAB, Elf, Symbol, Tag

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


def imported_among(elf: Elf, names: Collection[str]) -> frozenset[str]:
    """Gives those of `names` that the binary cannot do without. A weak import is optional."""
    undefined = elf.undefined_symbols() if names else ()
    required = (elf.name(each.name) for _, each in undefined if each.info >> 4 == _STB_GLOBAL)
    return frozenset(name for name in required if name in names)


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


# The relocation that gives a variable's fixed distance from the thread pointer, in each psABI.
_THREAD_POINTER_OFFSET = {"aarch64": 1030, "x86_64": 18}
_RELA_SIZE = 24
_INFO_AT = 8


def relocated_symbols(elf: Elf) -> set[int]:
    """The indexes of the dynamic symbols that the loader has to find."""
    uses_addends = bool(elf.values(Tag.RELA)) or elf.values(Tag.PLTREL) == [Tag.RELA]
    layout, shift = elf.layout("WWW" if uses_addends else "WW"), 32 if elf.bits == 64 else 8
    return {
        row[1] >> shift
        for start, size in _tables(elf, layout.size)
        for row in elf.records(layout, start, size)
    }


def static_tls_size(elf: Elf) -> int:
    """The bytes of thread-local data that it needs at a fixed place, as initial-exec code does.

    One such variable is enough to put all the thread-local data of the binary there.
    """
    segment, wanted = elf.segment(PT_TLS), _THREAD_POINTER_OFFSET.get(elf.architecture or "")
    if not segment or not wanted:
        return 0
    for start, size in _tables(elf, _RELA_SIZE):
        for row in elf.rows_with_byte(start, size, _RELA_SIZE, _INFO_AT, wanted & 0xFF):
            kind, symbol = elf.unpack("II", start + row * _RELA_SIZE + _INFO_AT)
            # A variable of another library, such as libc's errno, takes none of its own room.
            if kind == wanted and (not symbol or elf.dynamic_symbol(symbol).section):
                return segment.memory_size
    return 0


def _tables(elf: Elf, row_size: int) -> Iterator[tuple[int, int]]:
    """Offsets and sizes, without the relative relocations that lead a table and are most of it."""
    for table, size, relative in (
        (Tag.RELA, Tag.RELASZ, sum(elf.values(Tag.RELACOUNT))),
        (Tag.REL, Tag.RELSZ, 0),
        (Tag.JMPREL, Tag.PLTRELSZ, 0),
    ):
        skipped = relative * row_size
        if (left := sum(elf.values(size)) - skipped) > 0 and (start := elf.table(table)):
            yield start + skipped, left


_STB_GLOBAL = 1
_FIRST_NAMED_VERSION = 2
_HASH_MASK = 0xFFFFFFFF
_HASH_START = 5381
_POWERS_OF_33 = [pow(33, exponent, _HASH_MASK + 1) for exponent in range(512)]


class Import(NamedTuple):
    name: str
    version: str | None = None
    library: str | None = None
    """The library in which the linker found that version."""


def imports(elf: Elf) -> dict[Import, int]:
    """The symbols that must come from elsewhere, each with its index. Weak ones may stay absent."""
    needs = {
        need.number: (elf.name(need.name), elf.name(need.library)) for need in elf.version_needs()
    }
    return {
        Import(elf.name(symbol.name), *needs.get(elf.version_number(index), ())): index
        for index, symbol in elf.undefined_symbols()
        if symbol.info >> 4 == _STB_GLOBAL
    }


def bound_among(elf: Elf, wanted: Collection[Import]) -> set[Import]:
    """Those that a relocation refers to. The loader never looks for the others."""
    used = relocated_symbols(elf)
    return {each for each, index in imports(elf).items() if each in wanted and index in used}


class Finder:
    """Looks up imports in binaries, and hashes each name only once."""

    def __init__(self) -> None:
        self._hash = functools.cache(_gnu_hash)

    def exported_among(self, elf: Elf, wanted: Iterable[Import]) -> set[Import]:
        versions = {number: elf.name(name) for number, name in elf.defined_versions()}
        found = set()
        for each, index in self._candidates(elf, wanted):
            symbol = elf.dynamic_symbol(index)
            if not symbol.section or elf.name(symbol.name) != each.name:
                continue
            if not each.version or not versions:
                found.add(each)
            elif (number := elf.version_number(index)) >= _FIRST_NAMED_VERSION:
                if versions.get(number) == each.version:
                    found.add(each)
            elif each.version in versions.values():
                found.add(each)
        return found

    def _candidates(self, elf: Elf, wanted: Iterable[Import]) -> Iterator[tuple[Import, int]]:
        """Each import with the indexes of the symbols that may have its name."""
        table = elf.table(Tag.GNU_HASH)
        if table is None:
            yield from _by_reading_all(elf, wanted)
            return
        bucket_count, first_index, filter_words = elf.unpack("III", table)
        buckets = table + 16 + filter_words * elf.bits // 8
        chains = buckets + 4 * (bucket_count - first_index)
        word, data = elf.layout("I").unpack_from, elf.data
        for each in wanted if bucket_count else ():
            hashed = self._hash(each.name)
            (index,) = word(data, buckets + 4 * (hashed % bucket_count))
            while index:
                # The lowest bit marks the end of a bucket, and the rest are the symbol's hash.
                (chained,) = word(data, chains + 4 * index)
                if chained | 1 == hashed | 1:
                    yield each, index
                index = 0 if chained & 1 else index + 1


def _by_reading_all(elf: Elf, wanted: Iterable[Import]) -> Iterator[tuple[Import, int]]:
    indexes: dict[str, list[int]] = {}
    for index, symbol in enumerate(elf.dynamic_symbols()):
        indexes.setdefault(elf.name(symbol.name), []).append(index)
    return ((each, index) for each in wanted for index in indexes.get(each.name, ()))


def _gnu_hash(name: str) -> int:
    """For each byte, hash = hash * 33 + byte. As a sum of products, that loop runs in C."""
    data, hashed, step = name.encode(errors="surrogateescape"), _HASH_START, len(_POWERS_OF_33) - 1
    for start in range(0, len(data), step):
        part = data[start : start + step]
        products = map(operator.mul, part[::-1], _POWERS_OF_33)
        hashed = (hashed * _POWERS_OF_33[len(part)] + sum(products)) & _HASH_MASK
    return hashed
