"""Compresses blocks of a file independently, so that their outputs join into one deflate stream.

This is what lets all cores work on a single large file.
"""

from typing import Literal

from isal import ISAL_VERSION, isal_zlib
from zlib_ng import zlib_ng

Preset = Literal["fast", "balanced", "small"]
"""A value of the `compression` setting."""

WINDOW = 1 << 15
"""The number of bytes that deflate can refer back to."""

_LIBRARY_AND_LEVEL = {"fast": (isal_zlib, 2), "balanced": (zlib_ng, 6), "small": (zlib_ng, 9)}
# Negative window bits ask for a raw stream, without zlib's header and checksum.
_RAW_STREAM = -15
# Without a dictionary, the matches that ISA-L finds depend on where its state lies in memory. To
# keep the output reproducible, a file starts with a piece that is too short to hold a match. That
# piece then serves as the dictionary for the rest.
_OPENING_SIZE = 16


def library_versions() -> str:
    """Returns the versions of the compressors, since another may give other bytes."""
    return f"{ISAL_VERSION} {zlib_ng.ZLIBNG_VERSION}"


def compress_block(block: bytes, preset: Preset, before: bytes, last: bool) -> bytes:
    """Returns one compressed block, which can be appended to the output for the previous block.

    `before` is the end of the previous block, which this one may refer back to. It is empty for a
    file's first block. `last` ends the stream.
    """
    library, level = _LIBRARY_AND_LEVEL[preset]
    if library is isal_zlib and not before and len(block) > _OPENING_SIZE:
        opening, rest = block[:_OPENING_SIZE], block[_OPENING_SIZE:]
        compressed_opening = compress_block(opening, preset, b"", last=False)
        return compressed_opening + compress_block(rest, preset, opening, last)
    dictionary = {"zdict": before} if before else {}
    compressor = library.compressobj(level, library.DEFLATED, _RAW_STREAM, **dictionary)
    compressed: bytes = compressor.compress(block)
    # A sync flush ends on a byte boundary, so the next block's output can follow.
    ending: bytes = compressor.flush(library.Z_FINISH if last else library.Z_SYNC_FLUSH)
    return compressed + ending
