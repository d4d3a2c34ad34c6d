"""Reads the fat binaries in which CUDA's compilers embed GPU code in a library or a program.

NVIDIA publishes only the outer header, in fatbinary_section.h. The tests compare what this module
reads with what cuobjdump lists.
"""

import collections
import mmap
import re
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from bazelwheel import markup

_MAGIC = struct.pack("<I", 0xBA55ED50)
# This has the size of the header, and then the size of the images that follow it.
_HEADER = struct.Struct("<6xHQ")
# This has an image's kind, the sizes of its header and its code, its architecture, and its flags.
_IMAGE = struct.Struct("<H2xIQ12xI8xQ")
_KINDS = {1: "compute", 2: "sm", 8: "lto"}
# Code that ends in "a" runs on one architecture alone, and code that ends in "f" on one family.
_SUFFIXES = {1 << 20: "a", 1 << 21: "f"}


class Image(NamedTuple):
    """One source file's code for one architecture."""

    architecture: str
    """As nvcc spells it: "sm_90" for SASS, "compute_90" for PTX, and "lto_90" for NVVM's IR."""
    start: int
    end: int


def images(data: bytes | mmap.mmap, start: int, end: int) -> Iterator[Image]:
    """Yields the images between two offsets of a file. What makes no sense is skipped."""
    start, end = min(start, len(data)), min(end, len(data))
    while 0 <= (start := data.find(_MAGIC, start, end)) <= end - _HEADER.size:
        header_size, size = _HEADER.unpack_from(data, start)
        first = start + max(header_size, _HEADER.size)
        start = min(first + size, end)
        yield from _images_of_one_source(data, first, start)


def _images_of_one_source(data: bytes | mmap.mmap, start: int, end: int) -> Iterator[Image]:
    while start + _IMAGE.size <= end:
        kind, header_size, size, number, flags = _IMAGE.unpack_from(data, start)
        after = start + header_size + size
        if header_size < _IMAGE.size or after > end:
            return
        if kind in _KINDS:
            suffix = "".join(letter for flag, letter in _SUFFIXES.items() if flags & flag)
            yield Image(f"{_KINDS[kind]}_{number}{suffix}", start, after)
        start = after


def sizes(found: Iterable[Image]) -> dict[str, int]:
    """Returns how many of a file's bytes each architecture takes."""
    totals: collections.Counter[str] = collections.Counter()
    for image in found:
        totals[image.architecture] += image.end - image.start
    return dict(sorted(totals.items(), key=lambda pair: sort_key(pair[0])))


def compressed_sizes(file: Path, found: Iterable[Image]) -> collections.Counter[str]:
    """Estimates how many bytes each architecture adds to a wheel that holds the file."""
    totals: collections.Counter[str] = collections.Counter()
    with file.open("rb") as stream:
        for architecture, start, end in found:
            stream.seek(start)
            totals[architecture] += len(zlib.compress(stream.read(end - start)))
    return totals


def sort_key(architecture: str) -> tuple[bool, str, int, str]:
    """Puts SASS first, and each kind in the order of its numbers."""
    kind, number, suffix = re.split(r"_(\d+)", architecture)
    return kind != "sm", kind, int(number), suffix


def serves_future_gpus(architecture: str) -> bool:
    """Returns whether a driver can compile that code for every later GPU."""
    return architecture.startswith("compute_") and architecture[-1].isdigit()


def costs(totals: Mapping[str, int]) -> str:
    """Lists the architectures with their sizes for a message, the largest first."""
    ordered = sorted(totals, key=lambda name: (-totals[name], sort_key(name)))
    return ", ".join(f"{name} {markup.size(totals[name])}" for name in ordered)
