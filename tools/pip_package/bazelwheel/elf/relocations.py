"""What the loader's relocations refer to."""

from collections.abc import Iterator

from bazelwheel.elf.reader import PT_TLS, Elf, Tag

# The relocation that gives a variable's fixed distance from the thread pointer, in each psABI.
_THREAD_POINTER_OFFSET = {"aarch64": 1030, "x86_64": 18}
_RELA_SIZE = 24
_INFO_AT = 8


def symbols(elf: Elf) -> set[int]:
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
