"""Opens a Mach-O file through macholib. A fat file has one slice for each processor."""

import contextlib
import dataclasses
import io
import mmap
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bazelwheel.errors import BazelwheelError

# These are the kinds of load commands, from Apple's <mach-o/loader.h>.
SYMTAB, DYSYMTAB, ID_DYLIB, SEGMENT_64, UUID, CODE_SIGNATURE = 0x2, 0xB, 0xD, 0x19, 0x1B, 0x1D
VERSION_MIN_MACOSX, BUILD_VERSION, RPATH = 0x24, 0x32, 0x8000001C
WEAK_DYLIB = 0x80000018
NEEDED_DYLIBS = (0xC, 0x8000001F, 0x80000023)
"""The commands that load, re-export or load upward a library without which the binary fails."""
VERSION_MIN_OTHERS = (0x25, 0x2F, 0x30)
HEADER_SIZE = 32
EXECUTE, DYLIB, BUNDLE = 0x2, 0x6, 0x8

_THIN_MAGIC = b"\xcf\xfa\xed\xfe"
_FAT_MAGIC = (b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf")
# A Java class starts like a fat file, but has its version of 45 or more in place of this count.
_MAX_SLICES = 20
_MAX_COMMANDS_SIZE = 16 << 20
_PROCESSORS = {0x01000007: "x86_64", 0x0100000C: "arm64"}
_STABS, _KIND, _IN_SECTION, _INDIRECT, _EXTERNAL = 0xE0, 0x0E, 0x0E, 0x0A, 0x01


class Command(NamedTuple):
    """One load command."""

    kind: int
    raw: bytes
    fields: Any
    """macholib's view of its fixed part."""
    rest: Any
    """The sections of a segment."""

    @property
    def text(self) -> str:
        """The path that a command for a library or a search path holds."""
        start = int.from_bytes(self.raw[8:12], "little")
        return self.raw[start:].partition(b"\0")[0].decode(errors="replace")


class Symbol(NamedTuple):
    """One row of a symbol table."""

    name: str
    """Its name in C, without the underscore that Mach-O puts first."""
    is_defined: bool
    description: int
    """Its flags. For an undefined symbol, the high byte numbers the library that has it."""
    address: int


@dataclasses.dataclass(frozen=True)
class Slice:
    """The code for one processor. Offsets count from `start`."""

    data: mmap.mmap
    """The whole file."""
    start: int
    size: int
    processor: str
    kind: int
    commands: Sequence[Command]

    def read(self, offset: int, size: int) -> bytes:
        """Returns some bytes of the slice."""
        return self.data[self.start + offset : self.start + min(offset + size, self.size)]

    def find(self, *kinds: int) -> list[Command]:
        """Returns the commands of those kinds."""
        return [each for each in self.commands if each.kind in kinds]

    def segment(self, name: bytes) -> Command | None:
        """Returns the command of the segment with that name."""
        found = self.find(SEGMENT_64)
        return next((each for each in found if each.fields.segname.rstrip(b"\0") == name), None)

    def symbols(
        self, prefixes: tuple[bytes, ...] = (b"",), local: bool = False
    ) -> Iterator[Symbol]:
        """Yields the external symbols whose names start so, and with `local` the others too."""
        starts = tuple(b"_" + prefix for prefix in prefixes)
        for table in (each.fields for each in self.find(SYMTAB)[:1]):
            names = self.read(table.stroff, table.strsize)
            rows = struct.iter_unpack("<IBBHQ", self.read(table.symoff, 16 * table.nsyms))
            for at, flags, _section, description, address in rows:
                if (
                    (local or flags & _EXTERNAL)
                    and not flags & _STABS
                    and names.startswith(starts, at)
                ):
                    name = names[at + 1 : names.find(b"\0", at, at + 4096)].decode(errors="replace")
                    yield Symbol(
                        name, flags & _KIND in (_IN_SECTION, _INDIRECT), description, address
                    )


def is_fat(start: bytes) -> bool:
    """Returns whether a file that starts with these bytes is a fat one."""
    return start.startswith(_FAT_MAGIC) and 0 < int.from_bytes(start[4:8]) < _MAX_SLICES


def recognizes(start: bytes) -> bool:
    """Returns whether a file that starts with these bytes is a fat or a 64-bit Mach-O file."""
    return start.startswith(_THIN_MAGIC) or is_fat(start)


@contextlib.contextmanager
def opened(file: Path) -> Iterator[list[Slice]]:
    """Yields the slices for arm64 and x86-64. What goes wrong in the block means it is damaged."""
    with file.open("rb") as stream:
        if not recognizes(stream.read(8)):
            yield []
            return
        with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
            try:
                yield list(filter(None, (_slice(data, *span) for span in _spans(data))))
            except (OSError, ValueError, OverflowError, struct.error) as error:
                if isinstance(error, OSError) and error.errno:
                    raise  # macholib's own errors have no number.
                cause = f"is a damaged binary for macOS ({error})"
                raise BazelwheelError(file, cause, "Build or fetch it again.") from error


def _spans(data: mmap.mmap) -> list[tuple[int, int]]:
    from macholib import mach_o  # It is slow to import, and most wheels have no such file.

    if not is_fat(data[:8]):
        return [(0, len(data))]
    table = io.BytesIO(data[8:4096])
    row = mach_o.fat_arch if data[:4] == _FAT_MAGIC[0] else mach_o.fat_arch64
    rows = [row.from_fileobj(table) for _ in range(int.from_bytes(data[4:8]))]
    if any(each.offset + each.size > len(data) for each in rows):
        raise ValueError("it is cut short")
    return [(int(each.offset), int(each.size)) for each in rows]


def _slice(data: mmap.mmap, start: int, size: int) -> Slice | None:
    from macholib import MachO, mach_o

    if data[start : start + 4] != _THIN_MAGIC:
        return None
    header = mach_o.mach_header_64.from_str(data[start : start + HEADER_SIZE], _endian_="<")
    if not (processor := _PROCESSORS.get(header.cputype)):
        return None
    if header.sizeofcmds > _MAX_COMMANDS_SIZE or header.ncmds > header.sizeofcmds // 8:
        raise ValueError("its load commands are too large")
    # macholib would copy every section into memory, so it is shown only the headers.
    head = data[start : start + HEADER_SIZE + header.sizeofcmds]
    parsed = MachO.MachOHeader(
        None, io.BytesIO(head), 0, 1 << 64, header.magic, mach_o.mach_header_64, "<", True
    )
    commands, offset = [], HEADER_SIZE
    for command, fields, rest in parsed.commands:
        commands.append(
            Command(int(command.cmd), head[offset : offset + command.cmdsize], fields, rest)
        )
        offset += command.cmdsize
    return Slice(data, start, size, processor, int(header.filetype), commands)
