"""Reads the few ELF tables that packaging needs, straight from a memory map.

A general parser builds an object for each symbol, which takes many seconds on a large runtime.
Layouts follow the System V gABI, and the Linux Standard Base for symbol versions.
"""

import contextlib
import enum
import functools
import itertools
import mmap
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from bazelwheel.errors import BazelwheelError

_Record = TypeVar("_Record")

MAGIC = b"\x7fELF"
ET_REL, ET_EXEC, ET_DYN = 1, 2, 3
PT_LOAD, PT_DYNAMIC, PT_INTERP, PT_NOTE, PT_TLS, PT_GNU_STACK = 1, 2, 3, 4, 7, 0x6474E551
PF_X = 1
SHT_SYMTAB, SHT_DYNSYM = 2, 11
# These limits keep a damaged or hostile file from taking unbounded time and memory.
MAX_ROWS = 1 << 22
MAX_DYNAMIC_ENTRIES = 1 << 14
MAX_TEXT_BYTES = 1 << 28
_SHN_XINDEX = 0xFFFF
_VERSION_INDEX_LIMIT = 0x8000

# This maps (e_machine, bits, is little-endian) to the architecture's name in a platform tag.
_ARCHITECTURES = {
    (3, 32, True): "i686",
    (21, 64, False): "ppc64",
    (21, 64, True): "ppc64le",
    (22, 64, False): "s390x",
    (40, 32, True): "armv7l",
    (62, 64, True): "x86_64",
    (183, 64, True): "aarch64",
    (243, 64, True): "riscv64",
    (258, 64, True): "loongarch64",
}


class Tag(enum.IntEnum):
    """The kinds of entry in the dynamic section. The specification prefixes them with DT_."""

    NULL = 0
    NEEDED = 1
    PLTRELSZ = 2
    HASH = 4
    STRTAB = 5
    SYMTAB = 6
    RELA = 7
    RELASZ = 8
    STRSZ = 10
    SONAME = 14
    RPATH = 15
    REL = 17
    RELSZ = 18
    PLTREL = 20
    TEXTREL = 22
    JMPREL = 23
    BIND_NOW = 24
    RUNPATH = 29
    FLAGS = 30
    RELR = 36
    GNU_HASH = 0x6FFFFEF5
    VERSYM = 0x6FFFFFF0
    RELACOUNT = 0x6FFFFFF9
    FLAGS_1 = 0x6FFFFFFB
    VERDEF = 0x6FFFFFFC
    VERNEED = 0x6FFFFFFE


class Segment(NamedTuple):
    """A program header. `size` counts the bytes in the file, and `memory_size` those in memory."""

    type: int
    flags: int
    offset: int
    address: int
    size: int
    memory_size: int
    alignment: int


class Section(NamedTuple):
    """A section header."""

    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int


class Symbol(NamedTuple):
    """An entry of a symbol table. `section` is 0 for an undefined symbol."""

    name: int
    info: int
    section: int


class VersionNeed(NamedTuple):
    """A symbol version that the file needs from a library. Symbols refer to it by `number`."""

    library: int
    name: int
    number: int


class Elf:
    """One ELF file, whose tables are parsed on demand.

    Names in the records are offsets into a string table, as they are in the file. `name` and
    `section_name` decode them.
    """

    def __init__(self, data: bytes | mmap.mmap) -> None:
        self.data = data
        self.bits = {1: 32, 2: 64}[data[4]]
        self._order = {1: "<", 2: ">"}[data[5]]
        header = self.unpack("HHIWWWIHHHHHH", 16)
        self.type, machine, _, _, self._segments_at, self._sections_at = header[:6]
        self._segment_size, self._segment_count = header[8:10]
        self._section_size, self._section_count, self._section_names = header[10:]
        self.architecture = _ARCHITECTURES.get((machine, self.bits, self._order == "<"))
        self._symbol = self.layout("IBxH16x" if self.bits == 64 else "I8xBxH")
        self._half_word = self.layout("H")
        # The total of decoded text is limited, since many entries may point to one long string.
        self._text_left = min(MAX_TEXT_BYTES, (1 << 20) + 16 * len(data))

    def layout(self, fields: str) -> struct.Struct:
        """Compiles a struct format in this file's byte order. W stands for the file's word."""
        return struct.Struct(self._order + fields.replace("W", "Q" if self.bits == 64 else "I"))

    def unpack(self, fields: str, offset: int) -> tuple[int, ...]:
        """Returns the values at a file offset. `fields` is a format as for `layout`."""
        return self.layout(fields).unpack_from(self.data, offset)

    def string(self, offset: int) -> str:
        """Returns the NUL-terminated string at a file offset."""
        end = self.data.find(b"\0", offset, offset + self._text_left)
        if end < 0:
            raise ValueError("a string has no end, or its names are implausibly long")
        self._text_left -= end - offset
        return self.data[offset:end].decode(errors="surrogateescape")

    @functools.cached_property
    def segments(self) -> list[Segment]:
        """The program headers."""
        # 32-bit and 64-bit files store the same fields in different orders.
        fields = "IIWWWWWW" if self.bits == 64 else "IWWWWWIW"
        order = (0, 1, 2, 3, 5, 6, 7) if self.bits == 64 else (0, 6, 1, 2, 4, 5, 7)
        rows = self._rows(fields, self._segments_at, self._segment_size, self._segment_count)
        return [Segment(*(row[column] for column in order)) for row in rows]

    @functools.cached_property
    def sections(self) -> list[Section]:
        """The section headers. The loader does not need them, so there may be none."""
        if not self._sections_at:
            return []
        # Counts that overflow the header are kept in the first section.
        count = self._section_count or Section(*self.unpack("IIWWWWI", self._sections_at)).size
        rows = self._rows("IIWWWWI", self._sections_at, self._section_size, count)
        return [Section(*row) for row in rows]

    def section_name(self, section: Section) -> str:
        """Returns the name of a section, such as ".text"."""
        names = self.sections[0].link if self._section_names == _SHN_XINDEX else self._section_names
        return self.string(self.sections[names].offset + section.name)

    def segment(self, kind: int) -> Segment | None:
        """Returns the first segment of that type, if there is one."""
        return next((segment for segment in self.segments if segment.type == kind), None)

    @property
    def is_cut_short(self) -> bool:
        """Whether the file ends before the end of a segment that the loader maps."""
        ends = (load.offset + load.size for load in self.segments if load.type == PT_LOAD)
        return max(ends, default=0) > len(self.data)

    @functools.cached_property
    def dynamic(self) -> list[tuple[int, int]]:
        """The dynamic section's (tag, value) pairs, up to its terminator."""
        segment = self.segment(PT_DYNAMIC)
        size = self.layout("WW").size
        rows = self._rows("WW", segment.offset, size, segment.size // size) if segment else ()
        entries: list[tuple[int, int]] = []
        for tag, value in rows:
            if tag == Tag.NULL:
                break
            if len(entries) == MAX_DYNAMIC_ENTRIES:
                raise ValueError("its dynamic section has no end")
            entries.append((tag, value))
        return entries

    def values(self, tag: Tag) -> list[int]:
        """Returns the values of all dynamic entries with that tag."""
        return [value for found, value in self.dynamic if found == tag]

    def has_flag(self, tag: Tag, flag: int) -> bool:
        """Returns whether a dynamic entry with that tag has the flag set."""
        return any(flags & flag for flags in self.values(tag))

    def table(self, tag: Tag) -> int | None:
        """Returns the file offset of the table that a dynamic entry points to, if any."""
        for address in self.values(tag):
            for load in self.segments:
                if load.type == PT_LOAD and 0 <= address - load.address < load.size:
                    return address - load.address + load.offset
            raise ValueError(f"its {tag.name} table lies outside the file")
        return None

    @functools.cached_property
    def strings_at(self) -> int:
        """The file offset of the dynamic string table."""
        return self.table(Tag.STRTAB) or 0

    def name(self, offset: int) -> str:
        """Returns the string at that offset of the dynamic string table."""
        return self.string(self.strings_at + offset)

    def names(self, tag: Tag) -> list[str]:
        """Returns the strings that the dynamic entries with that tag refer to."""
        return [self.name(offset) for offset in self.values(tag)]

    def notes(self, kind: int) -> Iterator[tuple[int, int]]:
        """Yields the start and end offsets of the contents of each GNU note of that type."""
        return (span for found, span in _limited(self._gnu_notes()) if found == kind)

    def _gnu_notes(self) -> Iterator[tuple[int | None, tuple[int, int]]]:
        for segment in (segment for segment in self.segments if segment.type == PT_NOTE):
            offset, step = segment.offset, 8 if segment.alignment == 8 else 4
            while offset + 12 <= segment.offset + segment.size:
                name_size, size, kind = self.unpack("III", offset)
                start = offset + aligned(12 + name_size, step)
                is_gnu = self.data[offset + 12 : offset + 16] == b"GNU\0"
                yield kind if is_gnu else None, (start, start + size)
                offset = start + aligned(size, step)

    def version_needs(self) -> Iterator[VersionNeed]:
        """Yields the symbol versions that the file needs from its libraries."""
        return _limited(self._version_needs())

    def _version_needs(self) -> Iterator[VersionNeed]:
        for need in self._chain(self.table(Tag.VERNEED), link_at=12):
            library, first = self.unpack("II", need + 4)
            for version in self._chain(need + first, link_at=12):
                number, name = self.unpack("HI", version + 6)
                yield VersionNeed(library, name, number)

    def version_name_offsets(self) -> Iterator[int]:
        """Yields the string offset of every name in the version definitions, parents included."""
        for definition in self._chain(self.table(Tag.VERDEF), link_at=16):
            (first,) = self.unpack("I", definition + 12)
            for version in self._chain(definition + first, link_at=4):
                yield self.unpack("I", version)[0]

    def defined_versions(self) -> Iterator[tuple[int, int]]:
        """Yields the number and the name of each symbol version that the file defines."""
        for definition in self._chain(self.table(Tag.VERDEF), link_at=16):
            number, first = self.unpack("H6xI", definition + 4)
            yield number, self.unpack("I", definition + first)[0]

    def version_number(self, index: int) -> int:
        """Returns the number of a dynamic symbol's version. 0 and 1 mean that it has none."""
        if self._versions_at is None:
            return 0
        number: int = self._half_word.unpack_from(self.data, self._versions_at + 2 * index)[0]
        return number % _VERSION_INDEX_LIMIT  # The top bit marks a version that is not the default.

    @functools.cached_property
    def _versions_at(self) -> int | None:
        return self.table(Tag.VERSYM)

    def symbols(self, offset: int, size: int) -> Iterator[Symbol]:
        """Yields the entries of the symbol table that has that file offset and size in bytes."""
        return map(Symbol._make, self.records(self._symbol, offset, size))

    def dynamic_symbol(self, index: int) -> Symbol:
        """Returns the dynamic symbol with that index."""
        offset = self._dynamic_symbol_table[0] + index * self._symbol.size
        return Symbol._make(self._symbol.unpack_from(self.data, offset))

    def undefined_symbols(self) -> Iterator[tuple[int, Symbol]]:
        """Yields the index and the entry of each dynamic symbol that the file does not define."""
        # Only the rows in which the low byte of st_shndx is zero need to be unpacked.
        low_byte = (6 if self.bits == 64 else 14) + (self._order == ">")
        offset, size = self._dynamic_symbol_table
        for index in self.rows_with_byte(offset, size, self._symbol.size, low_byte, 0):
            if not (symbol := self.dynamic_symbol(index)).section:
                yield index, symbol

    def dynamic_symbols(self) -> Iterator[Symbol]:
        """Yields every entry of the dynamic symbol table."""
        return self.symbols(*self._dynamic_symbol_table)

    def dynamic_ranges(self) -> Iterator[range]:
        """Yields the addresses that each dynamic symbol covers, in the order of the table."""
        layout = self.layout("8xQQ" if self.bits == 64 else "4xII4x")
        rows = self.records(layout, *self._dynamic_symbol_table)
        return (range(address, address + size) for address, size in rows)

    def records(self, layout: struct.Struct, offset: int, size: int) -> Iterator[tuple[int, ...]]:
        """Unpacks each row of the table that has that file offset and size in bytes."""
        return layout.iter_unpack(self.data[offset : _table_end(offset, size, layout.size)])

    def rows_with_byte(
        self, offset: int, size: int, row_size: int, column: int, value: int
    ) -> Iterator[int]:
        """Yields the index of each row of a table that has the byte `value` at offset `column`.

        No row is unpacked, which makes this fast on very large tables.
        """
        values = self.data[offset + column : _table_end(offset, size, row_size) : row_size]
        row = -1
        while (row := values.find(value, row + 1)) >= 0:
            yield row

    @functools.cached_property
    def _dynamic_symbol_table(self) -> tuple[int, int]:
        """The file offset of the dynamic symbol table, and its size in bytes."""
        start = self.table(Tag.SYMTAB)
        if start is None:
            return 0, 0
        for section in () if self._lacks_only_section_headers() else self.sections:
            if section.type == SHT_DYNSYM:
                return start, section.size
        # Without section headers nothing records the size, so it ends where the next table starts.
        others = (Tag.STRTAB, Tag.HASH, Tag.GNU_HASH, Tag.VERSYM, Tag.VERDEF, Tag.VERNEED)
        offsets = [self.table(tag) or 0 for tag in (*others, Tag.RELA, Tag.REL, Tag.JMPREL)]
        return start, min((offset for offset in offsets if offset > start), default=start) - start

    def _lacks_only_section_headers(self) -> bool:
        """Returns whether the file was cut off after its segments, so that it still loads."""
        return not self.is_cut_short and len(self.data) <= self._sections_at

    def _rows(self, fields: str, start: int, step: int, count: int) -> Iterator[tuple[int, ...]]:
        layout = self.layout(fields)
        if count and (step < layout.size or start + step * count > len(self.data)):
            raise ValueError("a table lies outside the file")
        if count > MAX_ROWS:
            raise ValueError("a table is implausibly long")
        return (layout.unpack_from(self.data, start + step * row) for row in range(count))

    def _chain(self, offset: int | None, link_at: int) -> Iterator[int]:
        """Yields the offsets of records that hold the distance to the next at `link_at`."""
        for _ in range(_VERSION_INDEX_LIMIT):
            if offset is None:
                return
            yield offset
            (step,) = self.unpack("I", offset + link_at)
            offset = offset + step if step else None
        raise ValueError("a version table has no end")


def aligned(size: int, step: int) -> int:
    """Rounds `size` up to a multiple of `step`."""
    return -(-size // step) * step


def _table_end(offset: int, size: int, row_size: int) -> int:
    if size // row_size > MAX_ROWS * 4:
        raise ValueError("a table is implausibly long")
    return offset + size - size % row_size


def _limited(records: Iterator[_Record]) -> Iterator[_Record]:
    """Yields the records, but raises if there are implausibly many.

    In a damaged file chains can overlap, so that the count grows with the square of its size.
    """
    yield from itertools.islice(records, _VERSION_INDEX_LIMIT)
    if next(records, None):
        raise ValueError("a chain of records has no end")


def starts_with(path: Path, magic: bytes) -> bool:
    """Returns whether the file starts with these bytes."""
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


@contextlib.contextmanager
def mapped(path: Path) -> Iterator[mmap.mmap]:
    """Maps a file into memory. A parsing error in the block is reported as a damaged binary."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            yield data
        except (struct.error, LookupError, OverflowError, ValueError) as error:
            raise BazelwheelError(
                path,
                f"is a damaged binary ({error})",
                "Build or fetch it again, or leave it out of the wheel.",
            ) from error


@contextlib.contextmanager
def open_elf(path: Path) -> Iterator[Elf]:
    """Opens an ELF file. The result can be used only inside the `with` block."""
    with mapped(path) as data:
        yield Elf(data)
