"""Reads a Mach-O file into the values that the rest of bazelwheel works with."""

import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path

from bazelwheel.native.macos import signature, slices
from bazelwheel.native.macos.slices import Slice
from bazelwheel.native.model import Binary, Symbols
from bazelwheel.native.python_abi import PYTHON_NAME

SYSTEM = "macos"
UNIVERSAL = "universal2"
Version = tuple[int, int]

_MACOS_PLATFORM = 1
_ENTRY_POINTS = (b"PyInit", b"PyModExport")
_PYTHON_PREFIXES = (b"Py", b"_Py", b"PY_")
_WEAK_REFERENCE, _ANY_LIBRARY = 0x40, 0xFE


@dataclasses.dataclass(frozen=True)
class MachBinary(Binary):
    """A binary for macOS. For a fat file, each list has the entries of all its slices."""

    minimum: Mapping[str, Version] = dataclasses.field(default_factory=dict)
    """For each processor that it has code for, the oldest macOS that this code runs on."""
    unsigned: tuple[str, ...] = ()
    """The processors whose code has no signature."""
    is_cut_short: bool = False


def as_mach(binary: Binary) -> MachBinary:
    """Narrows the type of a binary that has passed through format-neutral code."""
    assert isinstance(binary, MachBinary)
    return binary


def read(file: Path) -> MachBinary | None:
    """Reads the headers. Returns None for any file but a program or library for macOS."""
    with slices.opened(file) as found:
        if not (parts := list(filter(_is_loadable, found))):
            return None
        minimum = {each.processor: _minimum(each) for each in parts}
        is_program = parts[0].kind == slices.EXECUTE
        is_cut_short = any(map(_is_cut_short, parts))
        has_entry_points = not (is_program or is_cut_short)
        symbols = parts[0].symbols(_ENTRY_POINTS) if has_entry_points else ()
        return MachBinary(
            system=SYSTEM,
            architecture=UNIVERSAL if len(minimum) > 1 else parts[0].processor,
            is_linked=True,
            is_program=is_program,
            entry_points=frozenset(each.name for each in symbols if each.is_defined),
            library_name=next(iter(_texts(parts, slices.ID_DYLIB)), None),
            needed=_texts(parts, *slices.NEEDED_DYLIBS),
            search_path=_texts(parts, slices.RPATH),
            minimum=minimum,
            optional=_texts(parts, slices.WEAK_DYLIB),
            unsigned=tuple(
                each.processor for each in parts if not each.find(slices.CODE_SIGNATURE)
            ),
            is_cut_short=is_cut_short,
        )


def read_symbols(file: Path, with_exports: bool) -> Symbols:
    """Walks the symbols of the first slice, and checks the signatures of all."""
    with slices.opened(file) as found:
        parts = list(filter(_is_loadable, found))
        if any(map(_is_cut_short, parts)):
            raise ValueError("it is cut short")
        symbols = list(parts[0].symbols((b"",) if with_exports else _PYTHON_PREFIXES))
        exports = {each.name for each in symbols if each.is_defined}
        imports = {each.name for each in symbols if _is_required(each)}
        return Symbols(
            python_imports=frozenset(filter(PYTHON_NAME.match, imports)),
            python_exports=frozenset(filter(PYTHON_NAME.match, exports)),
            exports=frozenset(exports if with_exports else ()),
            broken_signatures=tuple(each.processor for each in parts if signature.is_broken(each)),
        )


def unbound_imports(file: Path) -> set[str]:
    """Returns the symbols that the linker left for the loader to find in any loaded binary."""
    with slices.opened(file) as parts:
        symbols = (symbol for part in parts for symbol in part.symbols() if _is_required(symbol))
        return {each.name for each in symbols if each.description >> 8 == _ANY_LIBRARY}


def exports(file: Path) -> set[str]:
    """Returns the symbols that the binary defines for others."""
    with slices.opened(file) as parts:
        return {each.name for part in parts for each in part.symbols() if each.is_defined}


def _is_required(symbol: slices.Symbol) -> bool:
    return not (symbol.is_defined or symbol.description & _WEAK_REFERENCE)


def _is_loadable(part: Slice) -> bool:
    systems = {each.fields.platform for each in part.find(slices.BUILD_VERSION)}
    is_for_macos = _MACOS_PLATFORM in systems or not (
        systems or part.find(*slices.VERSION_MIN_OTHERS)
    )
    return is_for_macos and part.kind in (slices.EXECUTE, slices.DYLIB, slices.BUNDLE)


def _minimum(part: Slice) -> Version:
    built = (each.fields for each in part.find(slices.BUILD_VERSION))
    packed = [each.minos for each in built if each.platform == _MACOS_PLATFORM]
    packed += [each.fields.version for each in part.find(slices.VERSION_MIN_MACOSX)]
    newest = int(max(packed, default=0))
    return newest >> 16, newest >> 8 & 0xFF


def _is_cut_short(part: Slice) -> bool:
    segments = (each.fields for each in part.find(slices.SEGMENT_64))
    return any(each.fileoff + each.filesize > part.size for each in segments)


def _texts(parts: Iterable[Slice], *kinds: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.text for part in parts for each in part.find(*kinds)))
