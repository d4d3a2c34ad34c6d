"""Reads a binary's machine code, to tell whether an address in a stack trace can belong to it."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.native.linux.elf import PF_X, PT_LOAD, Elf, open_elf

_LONGEST_CALL_BYTES = 7
# These are the masks and values of the instructions BL, BLR, and BLR with pointer authentication.
_AARCH64_CALLS = ((0xFC000000, 0x94000000), (0xFFFFFC1F, 0xD63F0000), (0xFEFFF800, 0xD63F0800))


class ElfCode:
    """Implements `platform.Code` for an ELF file for x86-64 or aarch64."""

    def __init__(self, elf: Elf) -> None:
        self._elf = elf
        self._segments = [
            segment for segment in elf.segments if segment.type == PT_LOAD and segment.flags & PF_X
        ]
        self.ranges = [range(each.address, each.address + each.size) for each in self._segments]

    @property
    def text_address(self) -> int:
        """The address of the .text section, or 0 if there is none."""
        sections = self._elf.sections
        return next((s.address for s in sections if self._elf.section_name(s) == ".text"), 0)

    @functools.cached_property
    def exported(self) -> dict[str, range]:
        """The addresses of each exported symbol. A stripped binary has no other names."""
        symbols = zip(self._elf.dynamic_symbols(), self._elf.dynamic_ranges(), strict=True)
        return {self._elf.name(symbol.name): span for symbol, span in symbols if symbol.section}

    base_address = 0

    def holds(self, address: int) -> bool:
        """Returns whether there is code at that address."""
        return any(address in each for each in self.ranges)

    def follows_call(self, address: int) -> bool:
        """Returns whether the bytes before the address look like a call instruction.

        That is true of every return address, and by chance of a few other addresses.
        """
        before = self._before(address)
        if self._elf.architecture == "aarch64":
            word = int.from_bytes(before[-4:], "little")
            return any(word & mask == value for mask, value in _AARCH64_CALLS)
        return any(_is_x86_call(before[start:]) for start in range(len(before) - 1))

    def _before(self, address: int) -> bytes:
        for segment in self._segments:
            if 0 < (distance := address - segment.address) <= segment.size:
                end = segment.offset + distance
                return self._elf.data[end - min(distance, _LONGEST_CALL_BYTES) : end]
        return b""


@contextlib.contextmanager
def opened(file: Path) -> Iterator[ElfCode]:
    """Opens the machine code of an ELF file."""
    with open_elf(file) as elf:
        yield ElfCode(elf)


def _is_x86_call(code: bytes) -> bool:
    """Whether these bytes are one CALL without its prefixes: E8 and an offset, or FF /2."""
    if code[0] == 0xE8:
        return len(code) == 5
    mode, operation, register = code[1] >> 6, code[1] >> 3 & 7, code[1] & 7
    if code[0] != 0xFF or operation != 2:
        return False
    has_index = mode != 3 and register == 4
    base = code[2] & 7 if has_index and len(code) > 2 else register
    displacement = (4 if base == 5 else 0, 1, 4, 0)[mode]
    return len(code) == 2 + has_index + displacement
