"""Reads what the compiler and linker left in an ELF file: debug info and their own versions."""

import re
from pathlib import Path

from bazelwheel.native.linux import elf_symbols
from bazelwheel.native.linux.elf import Elf, mapped, open_elf
from bazelwheel.native.model import CompilerRuntime

_NT_GNU_BUILD_ID = 3
_SHF_COMPRESSED = 0x800
# Exceptions and RTTI bring in the names of the C++ library's own type_info classes.
_NAME_IN_BOTH_LIBRARIES = b"N10__cxxabiv117__class_type_infoE"
_NAME_ONLY_IN_LLVM = b"N10__cxxabiv116__shim_type_infoE"
_LLVM_LIBRARIES = ("libc++", "libomp", "libunwind")
_VERSION_IN_COMMENT = {
    "gcc": rb"GCC: \([^\0]*\) (\d+(?:\.\d+)+)",
    "llvm": rb"clang version (\d+(?:\.\d+)+)",
}


def build_id(file: Path) -> str | None:
    """Returns the GNU build id in hexadecimal, or None if the file has none."""
    with open_elf(file) as elf:
        notes = elf.notes(_NT_GNU_BUILD_ID)
        return next((elf.data[start:end].hex() for start, end in notes), None)


def section_sizes(file: Path) -> dict[str, int]:
    """Returns the uncompressed size of each debug section, which is what DWARF's offsets span."""
    sizes: dict[str, int] = {}
    with open_elf(file) as elf:
        for section in elf.sections:
            if (name := elf.section_name(section)).startswith(".debug_"):
                is_compressed = section.flags & _SHF_COMPRESSED
                size = elf.unpack("WW", section.offset)[1] if is_compressed else section.size
                sizes[name] = sizes.get(name, 0) + size
    return sizes


def global_variables(file: Path) -> frozenset[str]:
    """Returns the names of the writable variables in a binary, object file or static library."""
    with mapped(file) as data:
        return frozenset().union(*map(elf_symbols.mutable_variables, elf_symbols.objects(data)))


def compiler_runtime(file: Path, is_library_itself: bool) -> CompilerRuntime | None:
    """Identifies the compiler's run-time library that the file contains, or that it is.

    A toolchain links these libraries through its own flags, so the build graph does not show them.
    """
    if is_library_itself:
        project = "llvm" if file.name.startswith(_LLVM_LIBRARIES) else "gcc"
    elif _has_constant(file, _NAME_IN_BOTH_LIBRARIES):
        project = "llvm" if _has_constant(file, _NAME_ONLY_IN_LLVM) else "gcc"
    else:
        return None
    versions = re.findall(_VERSION_IN_COMMENT[project], _comments(file))
    newest = max(versions, key=lambda each: list(map(int, each.split(b"."))), default=b"")
    return CompilerRuntime(project, newest.decode())


def _has_constant(file: Path, text: bytes) -> bool:
    """Returns whether the text occurs in the read-only data.

    The search copies nothing, because embedded GPU kernels can make that section very large.
    """
    with open_elf(file) as elf:
        return any(elf.data.find(text, *span) >= 0 for span in _spans(elf, ".rodata"))


def _comments(file: Path) -> bytes:
    with open_elf(file) as elf:
        return b"".join(elf.data[start:end] for start, end in _spans(elf, ".comment"))


def _spans(elf: Elf, name: str) -> list[tuple[int, int]]:
    found = (section for section in elf.sections if elf.section_name(section) == name)
    return [(each.offset, each.offset + each.size) for each in found]
