"""Writes the new names of the DLLs that a binary needs.

A name is only referred to by its address, so a longer one can go anywhere in the image. It goes in
the padding at the end of a section, which takes no copy of the file. Failing that, the last section
is made longer.
"""

import shutil
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bazelwheel.native import editing
from bazelwheel.native.editing import aligned
from bazelwheel.native.model import Patches
from bazelwheel.native.windows import describe
from bazelwheel.wheel.manifest import Relink

_DISCARDABLE, _READABLE = 0x02000000, 0x40000000


def patch(source: Path, changes: Relink, strip: str | None, scratch: Path) -> tuple[Path, Patches]:
    """Strips a binary if `strip` names the tool, and gives it the new names of its DLLs."""
    with describe.opened(source) as pe:
        # Microsoft's linker keeps the symbols in another file, and its toolchain has no strip.
        has_symbols, stamp = pe.FILE_HEADER.PointerToSymbolTable, pe.FILE_HEADER.TimeDateStamp
    is_stripped = bool(strip and has_symbols)
    if strip and is_stripped:
        source = editing.stripped(source, [strip, "--strip-all"], scratch)
    if not (is_stripped or changes.needed):
        return source, {}
    with describe.opened(source) as pe:
        # strip writes the current time. The loader reads the checksum only of a driver.
        patches = _field(pe.FILE_HEADER, "TimeDateStamp", stamp)
        patches |= _field(pe.OPTIONAL_HEADER, "CheckSum", 0)
        renamed = [
            (entry.struct, f"{new}\0".encode())
            for entry in describe.imports(pe, names_only=True)
            if (new := changes.needed.get(describe.name_of_import(entry)))
        ]
        if not renamed:
            return source, patches
        patches |= _without_stale_parts(pe)
        if (in_padding := _names_in_padding(pe, renamed)) is not None:
            return source, patches | in_padding
        return _with_longer_last_section(pe, source, renamed, patches, scratch / "relinked")


def _field(structure: Any, name: str, value: int) -> Patches:
    """Returns the patch that sets a 32-bit field of one of pefile's structures."""
    return {structure.get_field_absolute_offset(name): struct.pack("<I", value)}


def _without_stale_parts(pe: Any) -> Patches:
    """Drops the signature, the addresses bound to the old DLLs, and any limit on the search."""
    patches: Patches = {}
    for index in (describe.CERTIFICATE, describe.BOUND_IMPORTS):
        if entry := describe.directory(pe, index):
            patches[entry.get_file_offset()] = bytes(entry.sizeof())
    pe.parse_data_directories([describe.LOAD_CONFIG])
    config = getattr(getattr(pe, "DIRECTORY_ENTRY_LOAD_CONFIG", None), "struct", None)
    if config and getattr(config, "DependentLoadFlags", 0):
        patches[config.get_field_absolute_offset("DependentLoadFlags")] = bytes(2)
    return patches


def _names_in_padding(pe: Any, renamed: list[tuple[Any, bytes]]) -> Patches | None:
    """Returns the patches that put every name in some padding, or None if they do not all fit."""
    used = {
        index: section.Misc_VirtualSize
        for index, section in enumerate(pe.sections)
        if section.Misc_VirtualSize
        and section.Characteristics & (_READABLE | _DISCARDABLE) == _READABLE
    }
    patches: Patches = {}
    for descriptor, name in renamed:
        fitting = (index for index in used if used[index] + len(name) <= _room(pe, index))
        if (index := next(fitting, None)) is None:
            return None
        section, start = pe.sections[index], used[index]
        used[index] += len(name)
        patches[section.PointerToRawData + start] = name
        patches |= _field(descriptor, "Name", section.VirtualAddress + start)
        patches |= _field(section, "Misc_VirtualSize", used[index])
    return patches


def _room(pe: Any, index: int) -> int:
    """Returns the size to which a section can grow, both in the file and in memory."""
    section = pe.sections[index]
    in_memory = aligned(section.Misc_VirtualSize, pe.OPTIONAL_HEADER.SectionAlignment)
    return int(min(section.SizeOfRawData, in_memory))


def _with_longer_last_section(
    pe: Any,
    source: Path,
    renamed: list[tuple[Any, bytes]],
    patches: Mapping[int, bytes],
    copy: Path,
) -> tuple[Path, Patches]:
    header, last = pe.OPTIONAL_HEADER, pe.sections[-1]
    end = max(each.PointerToRawData + each.SizeOfRawData for each in pe.sections)
    # A section with no bytes in the file gets its first ones where those of the others end.
    start = last.PointerToRawData if last.SizeOfRawData else end
    changed, size = dict(patches), max(last.Misc_VirtualSize, end - start)
    added = bytearray(size - (end - start))
    for descriptor, name in renamed:
        changed |= _field(descriptor, "Name", last.VirtualAddress + size)
        added += name
        size += len(name)
    raw_size = aligned(size, header.FileAlignment)
    added += bytes(raw_size - size)
    for structure, field, value in (
        (last, "PointerToRawData", start),
        (last, "SizeOfRawData", raw_size),
        (last, "Misc_VirtualSize", size),
        (last, "Characteristics", last.Characteristics & ~_DISCARDABLE | _READABLE),
        (header, "SizeOfImage", aligned(last.VirtualAddress + size, header.SectionAlignment)),
    ):
        changed |= _field(structure, field, value)
    if (symbols := pe.FILE_HEADER.PointerToSymbolTable) >= end:
        changed |= _field(pe.FILE_HEADER, "PointerToSymbolTable", symbols + len(added))
    shutil.copyfile(source, copy)
    editing.apply({end: bytes(added) + pe.__data__[end:]}, copy)
    return copy, changed
