"""Reads a PE file, through pefile, into the values that the rest of bazelwheel works with."""

import contextlib
import dataclasses
import mmap
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError
from bazelwheel.native import gpu_code
from bazelwheel.native.model import Binary, Symbols
from bazelwheel.native.python_abi import PYTHON_NAME

SYSTEM = "windows"
MAGIC = b"MZ"
# These are positions in the table of data directories.
EXPORTS, IMPORTS, CERTIFICATE, DEBUG, LOAD_CONFIG, BOUND_IMPORTS, DOT_NET = 0, 1, 4, 6, 10, 11, 14
MAX_SYMBOLS = 1 << 20

_PROCESSORS = {0x14C: "x86", 0x8664: "amd64", 0xAA64: "arm64"}
_IS_DLL = 0x2000
_HAS_ONLY_IL = 0x1
_HEADER_OFFSET_AT = 0x3C
_ENTRY_POINT = re.compile(rb"PyInit|PyModExport")
_PYTHON_DLL = re.compile(r"python(3\d+t?)(_d)?\.dll")


@dataclasses.dataclass(frozen=True)
class PeBinary(Binary):
    """A binary for Windows. Its library names are in lower case, since the loader ignores case."""

    is_cut_short: bool = False
    """Whether the file ends before one of its sections does."""


@contextlib.contextmanager
def opened(file: Path) -> Iterator[Any]:
    """Yields pefile's view of the headers. Whatever goes wrong in the block means it is damaged."""
    import pefile  # It is slow to import, and most wheels have no such file.

    # pefile would silently drop the libraries that follow the first 8,192 imported names.
    pefile.MAX_IMPORT_SYMBOLS = MAX_SYMBOLS
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            yield pefile.PE(data=data, fast_load=True, max_symbol_exports=MAX_SYMBOLS)
        except (BazelwheelError, OSError):
            raise
        except Exception as error:  # pefile lets errors of many kinds through.
            cause = f"is a damaged binary for Windows ({error})"
            raise BazelwheelError(file, cause, "Build or fetch it again.") from error


def is_pe(file: Path) -> bool:
    """Returns whether the file has the signature to which the first bytes of a PE file point."""
    with file.open("rb") as stream:
        start = stream.read(_HEADER_OFFSET_AT + 4)
        stream.seek(int.from_bytes(start[_HEADER_OFFSET_AT:], "little"))
        return start.startswith(MAGIC) and stream.read(4) == b"PE\0\0"


def read(file: Path) -> PeBinary | None:
    """Reads the headers of a PE file.

    Returns None for any other file, for a .NET assembly, and for a DLL with only resources. Those
    two serve every processor.
    """
    if not is_pe(file):
        return None
    with opened(file) as pe:
        architecture = _PROCESSORS.get(pe.FILE_HEADER.Machine)
        if not architecture or _has_no_machine_code(pe):
            return None
        is_program = not pe.FILE_HEADER.Characteristics & _IS_DLL
        needed = tuple(dict.fromkeys(map(name_of_import, imports(pe, names_only=True))))
        pythons = [found[1] for found in map(_PYTHON_DLL.fullmatch, needed) if found]
        ends = (each.PointerToRawData + each.SizeOfRawData for each in pe.sections)
        is_short = len(pe.sections) < pe.FILE_HEADER.NumberOfSections
        return PeBinary(
            system=SYSTEM,
            architecture=architecture,
            is_linked=True,
            is_program=is_program,
            entry_points=frozenset() if is_program else _entry_points(pe),
            library_name=None if is_program else _declared_name(pe),
            needed=needed,
            # The loader searches the folder of the file that a process or Python asks it to load.
            search_path=(".",),
            python_abi=f"cp{pythons[0]}" if pythons else None,
            is_cut_short=is_short or max(ends, default=0) > len(pe.__data__),
        )


def gpu_images(file: Path) -> list[gpu_code.Image]:
    """Finds the GPU code that CUDA's run-time library will load."""
    with opened(file) as pe:
        # The name of a section holds only eight characters of ".nv_fatbin".
        section = next((each for each in pe.sections if each.Name == b".nv_fatb"), None)
        start, size = (section.PointerToRawData, section.SizeOfRawData) if section else (0, 0)
        return list(gpu_code.images(pe.__data__, start, start + size))


def read_symbols(file: Path, with_exports: bool) -> Symbols:
    """Reads the names that the binary imports from CPython, and those that it exports."""
    with opened(file) as pe:
        from_python = (each for each in imports(pe) if name_of_import(each).startswith("python3"))
        used = {_text(symbol.name or b"") for each in from_python for symbol in each.imports}
        exports = set(exported(pe)) if with_exports or _may_be_module(pe) else set()
        return Symbols(
            python_imports=frozenset(filter(PYTHON_NAME.match, used)),
            python_exports=frozenset(filter(PYTHON_NAME.match, exports)),
            exports=frozenset(exports if with_exports else ()),
        )


def imports(pe: Any, names_only: bool = False) -> list[Any]:
    """Returns pefile's entry for each DLL that loads with the binary. Delayed ones are left out."""
    pe.parse_data_directories([IMPORTS], import_dllnames_only=names_only)
    return list(getattr(pe, "DIRECTORY_ENTRY_IMPORT", ()))


def name_of_import(entry: Any) -> str:
    """Returns the name of the DLL in one of the results of `imports`."""
    return _text(entry.dll).lower()


def exported(pe: Any) -> dict[str, int]:
    """Returns the address of each exported name, counted from where the file is loaded."""
    pe.parse_data_directories([EXPORTS])
    table = getattr(pe, "DIRECTORY_ENTRY_EXPORT", None)
    return {_text(each.name): each.address for each in table.symbols if each.name} if table else {}


def directory(pe: Any, index: int) -> Any:
    """Returns an entry of the table of data directories, or None if it is absent or empty."""
    found = pe.OPTIONAL_HEADER.DATA_DIRECTORY[index : index + 1]
    return found[0] if found and found[0].VirtualAddress else None


def _has_no_machine_code(pe: Any) -> bool:
    if header := directory(pe, DOT_NET):
        return bool((pe.get_dword_at_rva(header.VirtualAddress + 16) or 0) & _HAS_ONLY_IL)
    is_used = directory(pe, IMPORTS) or directory(pe, EXPORTS)
    return not (is_used or pe.OPTIONAL_HEADER.AddressOfEntryPoint)


def _declared_name(pe: Any) -> str | None:
    table = directory(pe, EXPORTS)
    address = table and pe.get_dword_at_rva(table.VirtualAddress + 12)
    return _text(pe.get_string_at_rva(address, 256) or b"").lower() or None if address else None


def _may_be_module(pe: Any) -> bool:
    """Looks for an entry point without decoding the exports, of which a library has thousands."""
    return bool(directory(pe, EXPORTS) and _ENTRY_POINT.search(pe.__data__))


def _entry_points(pe: Any) -> frozenset[str]:
    names = exported(pe) if _may_be_module(pe) else ()
    return frozenset(name for name in names if _ENTRY_POINT.match(name.encode()))


def _text(name: bytes) -> str:
    return name.decode(errors="replace")
