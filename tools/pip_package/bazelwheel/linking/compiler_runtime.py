"""Which compiler's run-time library a binary holds, where the build graph cannot say.

A toolchain links these libraries through flags of its own, so only the binary shows them.
"""

import re
from pathlib import Path
from typing import NamedTuple

from bazelwheel.elf import reader

# Exceptions and RTTI bring in the names of the library's own type_info classes.
_ONLY_IN_LLVM = b"N10__cxxabiv116__shim_type_infoE"
_IN_BOTH = b"N10__cxxabiv117__class_type_infoE"
_LLVM_LIBRARIES = ("libc++", "libomp", "libunwind")


class Runtime(NamedTuple):
    project: str
    """Either "gcc" or "llvm"."""
    version: str
    """The newest version of that project's compiler that the binary names. It may be empty."""


def linked_into(file: Path) -> Runtime | None:
    """The C++ library that is linked statically into a binary."""
    if not _has_constant(file, _IN_BOTH):
        return None
    return _with_version("llvm" if _has_constant(file, _ONLY_IN_LLVM) else "gcc", file)


def of_library(file: Path) -> Runtime:
    """For a shared library that was grafted from the toolchain."""
    return _with_version("llvm" if file.name.startswith(_LLVM_LIBRARIES) else "gcc", file)


def _with_version(project: str, file: Path) -> Runtime:
    pattern = (
        rb"clang version (\d+(?:\.\d+)+)"
        if project == "llvm"
        else rb"GCC: \([^\0]*\) (\d+(?:\.\d+)+)"
    )
    versions = [each.decode() for each in re.findall(pattern, _comments(file))]
    return Runtime(
        project, max(versions, key=lambda each: list(map(int, each.split("."))), default="")
    )


def _has_constant(file: Path, text: bytes) -> bool:
    """Searches in place, since a binary with embedded kernels has very large constants."""
    with reader.open_elf(file) as elf:
        return any(elf.data.find(text, *span) >= 0 for span in _spans(elf, ".rodata"))


def _comments(file: Path) -> bytes:
    with reader.open_elf(file) as elf:
        return b"".join(elf.data[start:end] for start, end in _spans(elf, ".comment"))


def _spans(elf: reader.Elf, name: str) -> list[tuple[int, int]]:
    found = (section for section in elf.sections if elf.section_name(section) == name)
    return [(each.offset, each.offset + each.size) for each in found]
