"""The identity of a binary, and the size of its debug info."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel.elf import reader

_LIMIT = 1 << 32
_WARNING_SIZE = _LIMIT * 3 // 4
_CONTRIBUTORS_SHOWN = 5
_NT_GNU_BUILD_ID = 3
_SHF_COMPRESSED = 0x800


def build_id(file: Path) -> str | None:
    if not reader.starts_with(file, reader.MAGIC):
        return None
    with reader.open_elf(file) as elf:
        notes = elf.notes(_NT_GNU_BUILD_ID)
        return next((elf.data[start:end].hex() for start, end in notes), None)


def section_sizes(file: Path) -> dict[str, int]:
    """Of the debug sections, uncompressed: that is what DWARF's offsets count."""
    sizes: dict[str, int] = {}
    with reader.open_elf(file) as elf:
        for section in elf.sections:
            if (name := elf.section_name(section)).startswith(".debug_"):
                is_compressed = section.flags & _SHF_COMPRESSED
                size = elf.unpack("WW", section.offset)[1] if is_compressed else section.size
                sizes[name] = sizes.get(name, 0) + size
    return sizes


def size_warnings(target: str, binary: str, objects: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for name, size in section_sizes(Path(binary)).items():
        if size < _WARNING_SIZE:
            continue
        shares = {owner: _total(name, files) for owner, files in objects.items()}
        largest = sorted(filter(shares.get, shares), key=lambda owner: -shares[owner])
        listing = ", ".join(
            f"{_public(owner)} ({shares[owner] >> 20:,} MiB)"
            for owner in largest[:_CONTRIBUTORS_SHOWN]
        )
        yield (
            f"warning: {name} of {_public(target)} is at {size / _LIMIT:.0%} of the 4 GiB that"
            f" 32-bit DWARF can address. The largest contributors are {listing or 'prebuilt'}\n"
            "  Leave them out of `debug-info` in [tool.bazelwheel], or set `split-dwarf`."
        )


def _total(section: str, objects: Sequence[str]) -> int:
    files = (file for file in map(Path, objects) if reader.starts_with(file, reader.MAGIC))
    return sum(section_sizes(file).get(section, 0) for file in files)


def _public(label: str) -> str:
    return label.removesuffix(".linked.so")
