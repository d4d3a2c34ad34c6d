"""What packaging has to know about one binary."""

import dataclasses
import itertools
from pathlib import Path

from bazelwheel.elf import reader, relocations, symbols
from bazelwheel.elf.reader import Elf, Tag

_DF_BIND_NOW = 0x8
_DF_1_NOW, _DF_1_NOOPEN, _DF_1_PIE = 0x1, 0x40, 0x08000000
_OS_ABI_AT = 7
_LINUX_OS_ABIS = (0, 3)
_NT_GNU_PROPERTY = 5
_X86_ISA_1_NEEDED = 0xC0008002


@dataclasses.dataclass(frozen=True)
class Facts:
    architecture: str
    is_linked: bool = False
    """False for an object file or a static library, of which nothing more is read."""
    is_program: bool = False
    entry_points: frozenset[str] = frozenset()
    """The functions such as PyInit_x that it exports. A program has none."""
    soname: str | None = None
    needed: tuple[str, ...] = ()
    search_path: tuple[str, ...] = ()
    versions: tuple[tuple[str, str], ...] = ()
    """Pairs such as ("libc.so.6", "GLIBC_2.17")."""
    executable_stack: bool = False
    x86_level: int = 1
    static_tls: int = 0
    """The bytes of initial-exec thread-local data."""
    binds_now: bool = False
    """Whether the loader looks for its functions at once, and not at the first call of each."""
    forbids_dlopen: bool = False
    has_packed_relocations: bool = False
    is_for_linux: bool = True
    is_cut_short: bool = False

    @property
    def is_module(self) -> bool:
        return bool(self.entry_points)


def read(path: Path) -> Facts | None:
    """None for anything but a binary for a processor that manylinux covers.

    Code for a GPU or a DSP is often ELF too, and is only data to the host.
    """
    if not any(reader.starts_with(path, magic) for magic in (reader.MAGIC, symbols.ARCHIVE_MAGIC)):
        return None
    with reader.mapped(path) as data:
        elf = next(symbols.objects(data), None)
        if not elf or not elf.architecture:
            return None
        if elf.type not in (reader.ET_DYN, reader.ET_EXEC):
            return Facts(elf.architecture) if elf.type == reader.ET_REL else None
        return _linked(elf, elf.architecture)


def _linked(elf: Elf, architecture: str) -> Facts:
    is_program = _is_program(elf)
    # The loader ignores RPATH beside a RUNPATH.
    search_path = elf.names(Tag.RUNPATH) or elf.names(Tag.RPATH)
    return Facts(
        architecture=architecture,
        is_linked=True,
        is_program=is_program,
        entry_points=frozenset() if is_program else symbols.entry_points(elf),
        soname=next(iter(elf.names(Tag.SONAME)), None),
        needed=tuple(elf.names(Tag.NEEDED)),
        search_path=tuple(search_path[0].split(":")) if search_path else (),
        versions=tuple(
            (elf.name(need.library), elf.name(need.name)) for need in elf.version_needs()
        ),
        executable_stack=_has_executable_stack(elf, is_program),
        x86_level=_x86_level(elf) if architecture == "x86_64" else 1,
        static_tls=0 if is_program else relocations.static_tls_size(elf),
        binds_now=bool(elf.values(Tag.BIND_NOW))
        or elf.has_flag(Tag.FLAGS, _DF_BIND_NOW)
        or elf.has_flag(Tag.FLAGS_1, _DF_1_NOW),
        forbids_dlopen=elf.has_flag(Tag.FLAGS_1, _DF_1_NOOPEN),
        # A static program applies its own relocations, and needs nothing of the loader.
        has_packed_relocations=bool(elf.values(Tag.RELR))
        and (not is_program or bool(elf.segment(reader.PT_INTERP))),
        is_for_linux=elf.data[_OS_ABI_AT] in _LINUX_OS_ABIS,
        is_cut_short=elf.is_cut_short,
    )


def _is_program(elf: Elf) -> bool:
    if elf.type == reader.ET_EXEC or elf.has_flag(Tag.FLAGS_1, _DF_1_PIE):
        return True
    # Old linkers do not flag a PIE, and a few libraries have an interpreter.
    return bool(elf.segment(reader.PT_INTERP)) and not elf.values(Tag.SONAME)


def _has_executable_stack(elf: Elf, is_program: bool) -> bool:
    if stack := elf.segment(reader.PT_GNU_STACK):
        return bool(stack.flags & reader.PF_X)
    # On x86 a library that does not say gets one.
    return not is_program and elf.architecture in ("i686", "x86_64")


def _x86_level(elf: Elf) -> int:
    """The N of x86-64-vN that the loader will insist on (x86-64 psABI, program properties)."""
    for offset, end in itertools.islice(elf.notes(_NT_GNU_PROPERTY), 1):
        while offset < end:
            name, length = elf.unpack("II", offset)
            if not name:
                break
            if name == _X86_ISA_1_NEEDED:
                return max(1, elf.unpack("I", offset + 8)[0].bit_length())
            offset += 8 + reader.aligned(length, 8)
    return 1
