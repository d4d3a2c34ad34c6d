"""Pieces of a deflate stream that can be made side by side, and then simply joined."""

from isal import isal_zlib
from zlib_ng import zlib_ng

# The output depends on the block size, so it must not follow the number of threads.
BLOCK_SIZE = 1 << 20
WINDOW = 1 << 15
_RAW = -15
# With no dictionary, the matches that ISA-L finds depend on where its state lies in memory. So a
# file starts with a piece too short to hold a match, which then serves as the dictionary.
_OPENING = 16
_ENGINES = {"fast": (isal_zlib, 2), "balanced": (zlib_ng, 6), "small": (zlib_ng, 9)}


def compress(block: bytes, preset: str, before: bytes, last: bool) -> bytes:
    """`before` is the end of the previous block, which this one may refer to."""
    engine, level = _ENGINES[preset]
    if engine is isal_zlib and not before and len(block) > _OPENING:
        opening, rest = block[:_OPENING], block[_OPENING:]
        return compress(opening, preset, b"", last=False) + compress(rest, preset, opening, last)
    primed = {"zdict": before} if before else {}
    compressor = engine.compressobj(level, engine.DEFLATED, _RAW, **primed)
    compressed: bytes = compressor.compress(block)
    # A sync flush ends on a byte boundary, so the next block's output can follow.
    ending: bytes = compressor.flush(engine.Z_FINISH if last else engine.Z_SYNC_FLUSH)
    return compressed + ending
