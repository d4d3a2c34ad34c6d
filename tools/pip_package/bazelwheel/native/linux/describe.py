"""Reads an ELF file into the values that the rest of bazelwheel works with."""

import dataclasses
import itertools
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.native import gpu_code
from bazelwheel.native.linux import elf_symbols, manylinux
from bazelwheel.native.linux.elf import (
    ET_DYN,
    ET_EXEC,
    ET_REL,
    MAGIC,
    PF_X,
    PT_GNU_STACK,
    PT_INTERP,
    Elf,
    Section,
    Tag,
    aligned,
    mapped,
    open_elf,
    starts_with,
)
from bazelwheel.native.model import Binary, Symbols
from bazelwheel.native.python_abi import PYTHON_NAME

SYSTEM = "linux"

_DF_TEXTREL, _DF_BIND_NOW = 0x4, 0x8
_DF_1_NOW, _DF_1_NOOPEN, _DF_1_PIE = 0x1, 0x40, 0x08000000
_STB_GLOBAL, _STT_FUNC = 1, 2
_SHN_ABS = 0xFFF1
_OS_ABI_AT = 7
_LINUX_OS_ABIS = (0, 3)
_NT_GNU_PROPERTY = 5
_X86_ISA_1_NEEDED = 0xC0008002
# Unless all exports are wanted, only the symbols that start like these are worth decoding.
_PREFIXES_OF_INTEREST = (b"Py", b"_Py", b"PY_", b"__cxa_", b"__gxx_", b"_Unwind_", b"_ZNS", b"_ZSt")
# These parts of the C++ library have state. Its templates and helpers are harmless to export.
_STATEFUL_RUNTIME = re.compile(
    r"__cxa_(throw|begin_catch|get_globals)$|__gxx_|_Unwind_|_ZNSt(6locale|8ios_base)|_ZSt9terminate"
)
# Instrumented code calls these functions, whether the sanitizer's library is shared or linked in.
_SANITIZER_HOOK = re.compile(rb"__(?:(asan|hwasan|msan|tsan)_init\0|(ubsan)_handle_)")


@dataclasses.dataclass(frozen=True)
class ElfBinary(Binary):
    """A binary, with the details that decide whether glibc's loader accepts it."""

    versions: tuple[tuple[str, str], ...] = ()
    """The symbol versions that it needs, as pairs such as ("libc.so.6", "GLIBC_2.17")."""
    restricted_imports: frozenset[str] = frozenset()
    """The symbols that it uses and that some manylinux policy forbids."""
    has_executable_stack: bool = False
    x86_level: int = 1
    """The N of x86-64-vN that the loader demands of the processor."""
    static_tls: int = 0
    """The number of bytes of initial-exec thread-local data."""
    binds_now: bool = False
    """Whether the loader looks for its functions at once, and not at the first call of each."""
    forbids_dlopen: bool = False
    has_packed_relocations: bool = False
    has_text_relocations: bool = False
    is_for_linux: bool = True
    """Whether its header allows Linux. Other systems, such as FreeBSD, use ELF too."""
    is_cut_short: bool = False
    """Whether the file ends before a part that the loader maps."""


def as_elf(binary: Binary) -> ElfBinary:
    """Narrows the type of a binary that has passed through format-neutral code."""
    assert isinstance(binary, ElfBinary)
    return binary


def read(file: Path) -> ElfBinary | None:
    """Reads the headers of an ELF file, or of the first object in a static library.

    Returns None for any other file, and for a processor that manylinux does not cover. Code for a
    GPU or a DSP is often ELF too, but is only data to the host.
    """
    if not (starts_with(file, MAGIC) or starts_with(file, elf_symbols.ARCHIVE_MAGIC)):
        return None
    with mapped(file) as data:
        elf = next(elf_symbols.objects(data), None)
        if not elf or not elf.architecture:
            return None
        if elf.type not in (ET_DYN, ET_EXEC):
            return ElfBinary(SYSTEM, elf.architecture) if elf.type == ET_REL else None
        return _read_linked(elf, elf.architecture)


def read_symbols(file: Path, with_exports: bool) -> Symbols:
    """Walks the dynamic symbols of a linked binary."""
    imports, exports, runtime = set(), set(), set()
    with open_elf(file) as elf:
        for offset, info, section in elf.dynamic_symbols():
            start = elf.strings_at + offset
            if not (with_exports or elf.data[start : start + 8].startswith(_PREFIXES_OF_INTEREST)):
                continue
            binding, kind, name = info >> 4, info & 0xF, elf.name(offset)
            if not section and binding == _STB_GLOBAL and PYTHON_NAME.match(name):
                imports.add(name)
            elif section not in (0, _SHN_ABS) and binding:
                exports.add(name)
                if (binding, kind) == (_STB_GLOBAL, _STT_FUNC) and _STATEFUL_RUNTIME.match(name):
                    runtime.add(name)
        return Symbols(
            python_imports=frozenset(imports),
            python_exports=frozenset(filter(PYTHON_NAME.match, exports)),
            runtime_exports=frozenset(runtime),
            exports=frozenset(exports if with_exports else ()),
            sanitizers=frozenset(_sanitizers(elf)),
            is_truncated=_has_lost_sections(elf),
        )


def gpu_images(file: Path) -> list[gpu_code.Image]:
    """Finds the GPU code that CUDA's run-time library will load."""
    with open_elf(file) as elf:
        if _has_lost_sections(elf):
            return []
        found = (each for each in elf.sections if _is_named(elf, each, ".nv_fatbin"))
        section = next(found, None)
        start, size = (section.offset, section.size) if section else (0, 0)
        return list(gpu_code.images(elf.data, start, start + size))


def _is_named(elf: Elf, section: Section, name: str) -> bool:
    # The loader ignores the names of sections, so damage to them is no fault of the binary.
    try:
        return elf.section_name(section) == name
    except (IndexError, OverflowError, ValueError):
        return False


def _read_linked(elf: Elf, architecture: str) -> ElfBinary:
    is_program, needed = _is_program(elf), tuple(elf.names(Tag.NEEDED))
    # The loader ignores an RPATH that stands beside a RUNPATH.
    search_path = elf.names(Tag.RUNPATH) or elf.names(Tag.RPATH)
    # A static program applies its own relocations, and needs nothing of the loader.
    uses_loader = not is_program or bool(elf.segment(PT_INTERP))
    restricted = manylinux.restricted_symbols(architecture, needed)
    return ElfBinary(
        system=SYSTEM,
        architecture=architecture,
        is_linked=True,
        is_program=is_program,
        entry_points=frozenset() if is_program else elf_symbols.entry_points(elf),
        library_name=next(iter(elf.names(Tag.SONAME)), None),
        needed=needed,
        search_path=tuple(search_path[0].split(":")) if search_path else (),
        shares_search_path=not elf.values(Tag.RUNPATH),
        versions=tuple(
            (elf.name(need.library), elf.name(need.name)) for need in elf.version_needs()
        ),
        restricted_imports=elf_symbols.imported_among(elf, restricted),
        has_executable_stack=_has_executable_stack(elf, is_program),
        x86_level=_x86_level(elf) if architecture == "x86_64" else 1,
        static_tls=0 if is_program else elf_symbols.static_tls_size(elf),
        binds_now=_binds_now(elf),
        forbids_dlopen=elf.has_flag(Tag.FLAGS_1, _DF_1_NOOPEN),
        has_packed_relocations=bool(elf.values(Tag.RELR)) and uses_loader,
        has_text_relocations=bool(elf.values(Tag.TEXTREL)) or elf.has_flag(Tag.FLAGS, _DF_TEXTREL),
        is_for_linux=elf.data[_OS_ABI_AT] in _LINUX_OS_ABIS,
        is_cut_short=elf.is_cut_short,
    )


def _is_program(elf: Elf) -> bool:
    if elf.type == ET_EXEC or elf.has_flag(Tag.FLAGS_1, _DF_1_PIE):
        return True
    # Old linkers do not flag a position-independent program, and a few libraries name a loader.
    return bool(elf.segment(PT_INTERP)) and not elf.values(Tag.SONAME)


def _binds_now(elf: Elf) -> bool:
    return (
        bool(elf.values(Tag.BIND_NOW))
        or elf.has_flag(Tag.FLAGS, _DF_BIND_NOW)
        or elf.has_flag(Tag.FLAGS_1, _DF_1_NOW)
    )


def _has_executable_stack(elf: Elf, is_program: bool) -> bool:
    if stack := elf.segment(PT_GNU_STACK):
        return bool(stack.flags & PF_X)
    # On x86, a library that says nothing about its stack is given an executable one.
    return not is_program and elf.architecture in ("i686", "x86_64")


def _x86_level(elf: Elf) -> int:
    """Reads the level from the program properties, as the x86-64 psABI defines them."""
    for offset, end in itertools.islice(elf.notes(_NT_GNU_PROPERTY), 1):
        while offset < end:
            name, length = elf.unpack("II", offset)
            if not name:
                break
            if name == _X86_ISA_1_NEEDED:
                return max(1, elf.unpack("I", offset + 8)[0].bit_length())
            offset += 8 + aligned(length, 8)
    return 1


def _sanitizers(elf: Elf) -> Iterator[str]:
    end = elf.strings_at + max(elf.values(Tag.STRSZ), default=0)
    # One search of all the names spares nearly every binary a walk through its symbols.
    if not _SANITIZER_HOOK.search(elf.data, elf.strings_at, end):
        return
    for offset, info, _ in elf.dynamic_symbols():
        # A weak reference only asks whether a sanitizer happens to be in the process.
        is_strong = info >> 4 == _STB_GLOBAL
        if is_strong and (hook := _SANITIZER_HOOK.match(elf.data, elf.strings_at + offset)):
            yield (hook[1] or hook[2]).decode()


def _has_lost_sections(elf: Elf) -> bool:
    try:
        _ = elf.sections
    except (struct.error, ValueError):
        return True
    return False
