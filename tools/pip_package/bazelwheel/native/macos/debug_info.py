"""Reads what the linker and dsymutil left in a Mach-O file for debuggers. Only one slice counts."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bazelwheel.native.code_map import CodeMap
from bazelwheel.native.macos import slices

_HAS_INSTRUCTIONS = 0x80000400


def build_id(file: Path) -> str | None:
    """Returns the UUID in hexadecimal, or None if the file has none."""
    with slices.opened(file) as parts:
        return next(
            (each.raw[8:24].hex() for part in parts for each in part.find(slices.UUID)), None
        )


def section_sizes(file: Path) -> dict[str, int]:
    """Returns the size of each DWARF section, under the name that ELF gives it."""
    with slices.opened(file) as parts:
        sizes = {each.sectname.rstrip(b"\0"): int(each.size) for each in _sections(parts)}
    return {f".{name[2:].decode()}": sizes[name] for name in sizes if name.startswith(b"__debug_")}


@contextlib.contextmanager
def open_code(file: Path) -> Iterator[CodeMap]:
    """Yields the addresses of the file's code and functions."""
    with slices.opened(file) as parts:
        text = parts[0].segment(b"__TEXT")
        base = int(text.fields.vmaddr) if text else 0
        ranges = [
            range(each.addr - base, each.addr - base + each.size)
            for each in _sections(parts)
            if each.flags & _HAS_INSTRUCTIONS
        ]
        symbols = parts[0].symbols(local=True)
        code = CodeMap(
            ranges, base, {each.name: each.address - base for each in symbols if each.is_defined}
        )
    yield code


def _sections(parts: list[slices.Slice]) -> list[Any]:
    return [
        each
        for part in parts[:1]
        for segment in part.find(slices.SEGMENT_64)
        for each in segment.rest
    ]
