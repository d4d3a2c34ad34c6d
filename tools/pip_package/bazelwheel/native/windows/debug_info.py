"""Reads what the compiler and linker left in a PE file for debuggers."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bazelwheel.native.code_map import CodeMap
from bazelwheel.native.windows import describe

_EXECUTABLE = 0x20000000
_SYMBOL_SIZE = 18
_CODEVIEW = b"RSDS"


def build_id(file: Path) -> str | None:
    """Returns the GUID by which debuggers find the symbols, in hexadecimal and in file order."""
    if not describe.is_pe(file):
        return None
    with describe.opened(file) as pe:
        pe.parse_data_directories([describe.DEBUG])
        for entry in getattr(pe, "DIRECTORY_ENTRY_DEBUG", ()):
            start = entry.struct.PointerToRawData
            if pe.__data__[start : start + 4] == _CODEVIEW:
                return str(pe.__data__[start + 4 : start + 20].hex())
    return None


def section_sizes(file: Path) -> dict[str, int]:
    """Returns the size of each DWARF section."""
    with describe.opened(file) as pe:
        sizes = {_section_name(pe, each): each.Misc_VirtualSize for each in pe.sections}
    return {name: size for name, size in sizes.items() if name.startswith(".debug_")}


@contextlib.contextmanager
def open_code(file: Path) -> Iterator[CodeMap]:
    """Yields the addresses of the file's code and exported functions."""
    with describe.opened(file) as pe:
        ranges = [
            range(each.VirtualAddress, each.VirtualAddress + each.Misc_VirtualSize)
            for each in pe.sections
            if each.Characteristics & _EXECUTABLE
        ]
        code = CodeMap(ranges, pe.OPTIONAL_HEADER.ImageBase, describe.exported(pe))
    yield code


def _section_name(pe: Any, section: Any) -> str:
    """A name of more than eight bytes is in the string table, at the offset after its slash."""
    name = section.Name.rstrip(b"\0")
    if name.startswith(b"/") and name[1:].isdigit():
        header = pe.FILE_HEADER
        table = header.PointerToSymbolTable + _SYMBOL_SIZE * header.NumberOfSymbols
        start = table + int(name[1:])
        name = pe.__data__[start : start + 64].partition(b"\0")[0]
    return str(name.decode(errors="replace"))
