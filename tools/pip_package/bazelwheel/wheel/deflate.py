"""One deflate stream from blocks that are compressed side by side."""

import collections
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from isal import isal_zlib
from zlib_ng import zlib_ng

# The output depends on the block size, so it must not follow the number of threads.
BLOCK_SIZE = 1 << 20
_WINDOW = 1 << 15
_RAW = -15
_MAX_THREADS = 16
_ENGINES = {"fast": (isal_zlib, 2), "balanced": (zlib_ng, 6), "small": (zlib_ng, 9)}


def compress_block(block: bytes, preset: str, before: bytes = b"", last: bool = True) -> bytes:
    """A sync flush ends on a byte boundary, so the next block's output can simply follow."""
    engine, level = _ENGINES[preset]
    primed = {"zdict": before[-_WINDOW:]} if before else {}
    compressor = engine.compressobj(level, engine.DEFLATED, _RAW, **primed)
    compressed: bytes = compressor.compress(block)
    ending: bytes = compressor.flush(engine.Z_FINISH if last else engine.Z_SYNC_FLUSH)
    return compressed + ending


def compress(blocks: Iterable[bytes], preset: str) -> Iterator[bytes]:
    """Holds only a few blocks at a time, however long the input is."""
    threads = min(len(os.sched_getaffinity(0)), _MAX_THREADS)
    pending: collections.deque[Future[bytes]] = collections.deque()
    before = b""
    with ThreadPoolExecutor(threads) as pool:
        for block in blocks:
            pending.append(pool.submit(compress_block, block, preset, before, last=False))
            before = block
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    yield compress_block(b"", preset)
