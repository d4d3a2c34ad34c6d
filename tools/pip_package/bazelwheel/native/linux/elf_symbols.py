"""Answers questions about the symbols of an ELF file: what it imports, exports and relocates.

A large runtime exports hundreds of thousands of symbols, so the frequent questions avoid decoding
every name. Exports are found through the hash table, as the loader finds them.
"""

import functools
import mmap
import operator
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from bazelwheel.native.linux.elf import MAGIC, PT_TLS, SHT_SYMTAB, Elf, Symbol, Tag

ARCHIVE_MAGIC = b"!<arch>\n"
_ARCHIVE_HEADER_SIZE = 60
_SHF_WRITE = 1
_DATA_TYPES = (1, 6)  # STT_OBJECT, STT_TLS
_MAX_MATCHES = 1 << 20
# The compiler generates these variables, and it is harmless for each binary to have its own copy.
_COMPILER_STATE = re.compile(r"DW\.ref\.|_ZGV|_ZStL8__ioinit|__dso_handle|__gcov|__odr_asan|\.L")
# In each psABI, this relocation gives a variable's fixed distance from the thread pointer.
_THREAD_POINTER_OFFSET = {"aarch64": 1030, "x86_64": 18}
_RELA_SIZE = 24
_RELA_INFO_AT = 8
_STB_GLOBAL = 1
_FIRST_NAMED_VERSION = 2
_HASH_MASK = 0xFFFFFFFF
_HASH_START = 5381
_POWERS_OF_33 = [pow(33, exponent, _HASH_MASK + 1) for exponent in range(512)]


class Import(NamedTuple):
    """A symbol that a binary expects another one to define."""

    name: str
    version: str | None = None
    library: str | None = None
    """The library in which the linker found that version, if the symbol has one."""


def objects(data: mmap.mmap) -> Iterator[Elf]:
    """Yields the file itself if it is ELF, or its ELF members if it is a static library."""
    if data[: len(MAGIC)] == MAGIC:
        yield Elf(data)
    elif data[: len(ARCHIVE_MAGIC)] == ARCHIVE_MAGIC:
        header = len(ARCHIVE_MAGIC)
        while (start := header + _ARCHIVE_HEADER_SIZE) <= len(data):
            size = abs(int(data[header + 48 : header + 58]))
            if data[start : start + len(MAGIC)] == MAGIC:
                yield Elf(data[start : start + size])
            header = start + size + size % 2


def entry_points(elf: Elf) -> frozenset[str]:
    """Returns the entry points of Python extension modules that the binary defines."""
    symbols = _symbols_with_prefixes(elf, [b"PyInit", b"PyModExport"])
    return frozenset(elf.name(symbol.name) for symbol in symbols if symbol.section)


def imported_among(elf: Elf, names: Collection[str]) -> frozenset[str]:
    """Returns those of `names` that the binary imports. Weak imports are optional and left out."""
    undefined = elf.undefined_symbols() if names else ()
    required = (elf.name(each.name) for _, each in undefined if each.info >> 4 == _STB_GLOBAL)
    return frozenset(name for name in required if name in names)


def needing_version(elf: Elf, version: str) -> list[str]:
    """Returns the names of the symbols that need `version`.

    This reads every symbol, so use it only to explain a failure.
    """
    numbers = {need.number for need in elf.version_needs() if elf.name(need.name) == version}
    return sorted(
        elf.name(symbol.name)
        for index, symbol in enumerate(elf.dynamic_symbols())
        if elf.version_number(index) in numbers
    )


def mutable_variables(elf: Elf) -> set[str]:
    """Returns the writable static variables that an object file or unstripped binary defines."""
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


def static_tls_size(elf: Elf) -> int:
    """Returns how many bytes of thread-local data the binary needs at a fixed place.

    Code compiled with the initial-exec model needs that. One such variable is enough to put all the
    binary's thread-local data there.
    """
    segment, wanted = elf.segment(PT_TLS), _THREAD_POINTER_OFFSET.get(elf.architecture or "")
    if not segment or not wanted:
        return 0
    for start, size in _relocation_tables(elf, _RELA_SIZE):
        for row in elf.rows_with_byte(start, size, _RELA_SIZE, _RELA_INFO_AT, wanted & 0xFF):
            kind, symbol = elf.unpack("II", start + row * _RELA_SIZE + _RELA_INFO_AT)
            # A variable of another library, such as libc's errno, takes no room in this binary.
            if kind == wanted and (not symbol or elf.dynamic_symbol(symbol).section):
                return segment.memory_size
    return 0


def imports(elf: Elf) -> dict[Import, int]:
    """Maps each symbol that the binary needs from elsewhere to its index. Weak ones are skipped."""
    needs = {
        need.number: (elf.name(need.name), elf.name(need.library)) for need in elf.version_needs()
    }
    return {
        Import(elf.name(symbol.name), *needs.get(elf.version_number(index), ())): index
        for index, symbol in elf.undefined_symbols()
        if symbol.info >> 4 == _STB_GLOBAL
    }


def referenced_among(elf: Elf, wanted: Collection[Import]) -> set[Import]:
    """Returns those of `wanted` that a relocation refers to. The loader looks up no others."""
    used = _relocated_symbols(elf)
    return {each for each, index in imports(elf).items() if each in wanted and index in used}


class ExportFinder:
    """Looks up imports among the exports of binaries, hashing each name only once."""

    def __init__(self) -> None:
        self._hash = functools.cache(_gnu_hash)

    def exported_among(self, elf: Elf, wanted: Iterable[Import]) -> set[Import]:
        """Returns those of `wanted` that the binary exports with a suitable version."""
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
        """Pairs each import with the index of every symbol that may have its name."""
        table = elf.table(Tag.GNU_HASH)
        if table is None:
            yield from _candidates_without_hash_table(elf, wanted)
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


def _symbols_with_prefixes(elf: Elf, prefixes: list[bytes]) -> Iterator[Symbol]:
    """Yields the dynamic symbols whose names start with one of the prefixes.

    The string table is searched first, since most files hold no such name.
    """
    end = elf.strings_at + sum(elf.values(Tag.STRSZ))
    offsets = set()
    for prefix in prefixes:
        found = elf.strings_at - 1
        while (found := elf.data.find(prefix, found + 1, end)) >= 0:
            offsets.add(found - elf.strings_at)
            if len(offsets) > _MAX_MATCHES:
                raise ValueError("its string table has implausibly many entry points")
    if offsets:
        yield from (symbol for symbol in elf.dynamic_symbols() if symbol.name in offsets)


def _relocated_symbols(elf: Elf) -> set[int]:
    """Returns the indexes of the dynamic symbols that the loader has to find."""
    uses_addends = bool(elf.values(Tag.RELA)) or elf.values(Tag.PLTREL) == [Tag.RELA]
    layout, shift = elf.layout("WWW" if uses_addends else "WW"), 32 if elf.bits == 64 else 8
    return {
        row[1] >> shift
        for start, size in _relocation_tables(elf, layout.size)
        for row in elf.records(layout, start, size)
    }


def _relocation_tables(elf: Elf, row_size: int) -> Iterator[tuple[int, int]]:
    """Yields the file offset and size of each relocation table.

    The relative relocations at the start of a table are left out. They make up most of it, and
    refer to no symbol.
    """
    for table, size, relative in (
        (Tag.RELA, Tag.RELASZ, sum(elf.values(Tag.RELACOUNT))),
        (Tag.REL, Tag.RELSZ, 0),
        (Tag.JMPREL, Tag.PLTRELSZ, 0),
    ):
        skipped = relative * row_size
        if (left := sum(elf.values(size)) - skipped) > 0 and (start := elf.table(table)):
            yield start + skipped, left


def _candidates_without_hash_table(
    elf: Elf, wanted: Iterable[Import]
) -> Iterator[tuple[Import, int]]:
    indexes: dict[str, list[int]] = {}
    for index, symbol in enumerate(elf.dynamic_symbols()):
        indexes.setdefault(elf.name(symbol.name), []).append(index)
    return ((each, index) for each in wanted for index in indexes.get(each.name, ()))


def _gnu_hash(name: str) -> int:
    """Returns the hash by which DT_GNU_HASH files a name.

    It is defined as `hash = hash * 33 + byte` for each byte. Written as a sum of products, that
    loop runs in C.
    """
    data, hashed, step = name.encode(errors="surrogateescape"), _HASH_START, len(_POWERS_OF_33) - 1
    for start in range(0, len(data), step):
        part = data[start : start + step]
        products = map(operator.mul, part[::-1], _POWERS_OF_33)
        hashed = (hashed * _POWERS_OF_33[len(part)] + sum(products)) & _HASH_MASK
    return hashed
