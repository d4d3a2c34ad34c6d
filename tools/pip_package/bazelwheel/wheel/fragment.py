"""Fragments: files that are compressed already, and wait to be copied into an archive.

A fragment is the compressed bytes, a JSON index, and the index's length in eight bytes. It holds
no zip headers, so it does not depend on the time stamp or on its place in the archive.

Pieces of a deflate stream that can be made side by side, and then simply joined.
"""

import functools
import hashlib
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

from isal import isal_zlib
from zlib_ng import zlib_ng

from bazelwheel.wheel import parallel, record

_LENGTH_SIZE = 8


class Source(NamedTuple):
    path: str
    origin: str
    """Where it came from, for messages."""
    content: BinaryIO
    executable: bool = False
    patches: Mapping[int, bytes] = {}
    """Bytes to lay over the content at these offsets."""
    copy_of: str | None = None
    """The input file, if the content is just that."""


class Member(NamedTuple):
    path: str
    origin: str
    executable: bool
    size: int
    crc32: int
    sha256: str
    """In the encoding of RECORD."""
    copy_of: str | None = None
    deflated: bool = True
    offset: int = 0
    compressed_size: int = 0


class _Block(NamedTuple):
    data: bytes
    before: bytes
    ends: Member | None
    """On a file's last block."""


def in_memory(files: Mapping[str, bytes], origin: str) -> Iterator[Source]:
    return (Source(path, origin, io.BytesIO(content)) for path, content in files.items())


def on_disk(files: Mapping[str, Path]) -> Iterator[Source]:
    for path, file in files.items():
        with file.open("rb") as content:
            yield Source(path, str(file), content)


def create(fragment: Path, sources: Iterable[Source], preset: str) -> None:
    with fragment.open("wb") as output:
        index = json.dumps(compress(output, sources, preset)).encode()
        output.write(index + len(index).to_bytes(_LENGTH_SIZE))


def compress(output: BinaryIO, sources: Iterable[Source], preset: str) -> list[Member]:
    """Reads each source to its end before it takes the next, so they can be opened in turn."""
    blocks = (block for source in sources for block in _blocks(source))
    work = functools.partial(_compressed, preset=preset)
    written: list[Member] = []
    start = end = 0
    for data, member in parallel.ordered_map(work, blocks, lambda block: len(block.data)):
        end += output.write(data)
        if member:
            written.append(member._replace(offset=start, compressed_size=end - start))
            start = end
    return written


def members(fragment: Path) -> list[Member]:
    with fragment.open("rb") as stream:
        stream.seek(-_LENGTH_SIZE, io.SEEK_END)
        length = int.from_bytes(stream.read())
        stream.seek(-_LENGTH_SIZE - length, io.SEEK_END)
        return list(map(Member._make, json.loads(stream.read(length))))


def _blocks(source: Source) -> Iterator[_Block]:
    size, crc32, sha256, before = 0, 0, hashlib.sha256(), b""
    while True:
        data = _patched(source.content.read(BLOCK_SIZE), size, source.patches)
        size += len(data)
        crc32 = zlib_ng.crc32(data, crc32)
        sha256.update(data)
        if len(data) < BLOCK_SIZE:
            break
        yield _Block(data, before, None)
        before = data[-WINDOW:]
    digest = record.encoded(sha256.digest())
    path, origin, _, executable, _, copy_of = source
    member = Member(path, origin, executable, size, crc32, digest, copy_of)
    yield _Block(data, before, member)


def _patched(data: bytes, start: int, patches: Mapping[int, bytes]) -> bytes:
    for offset, patch in patches.items():
        low, high = max(offset, start), min(offset + len(patch), start + len(data))
        if low < high:
            data = data[: low - start] + patch[low - offset : high - offset] + data[high - start :]
    return data


def _compressed(block: _Block, preset: str) -> tuple[bytes, Member | None]:
    data = _compress_block(block.data, preset, block.before, last=bool(block.ends))
    if block.ends and not block.before and len(data) >= len(block.data):
        return block.data, block.ends._replace(deflated=False)
    return data, block.ends


# The output depends on the block size, so it must not follow the number of threads.
BLOCK_SIZE = 1 << 20
WINDOW = 1 << 15
_RAW = -15
# With no dictionary, the matches that ISA-L finds depend on where its state lies in memory. So a
# file starts with a piece too short to hold a match, which then serves as the dictionary.
_OPENING = 16
_ENGINES = {"fast": (isal_zlib, 2), "balanced": (zlib_ng, 6), "small": (zlib_ng, 9)}


def _compress_block(block: bytes, preset: str, before: bytes, last: bool) -> bytes:
    """`before` is the end of the previous block, which this one may refer to."""
    engine, level = _ENGINES[preset]
    if engine is isal_zlib and not before and len(block) > _OPENING:
        opening, rest = block[:_OPENING], block[_OPENING:]
        return _compress_block(opening, preset, b"", last=False) + _compress_block(
            rest, preset, opening, last
        )
    primed = {"zdict": before} if before else {}
    compressor = engine.compressobj(level, engine.DEFLATED, _RAW, **primed)
    compressed: bytes = compressor.compress(block)
    # A sync flush ends on a byte boundary, so the next block's output can follow.
    ending: bytes = compressor.flush(engine.Z_FINISH if last else engine.Z_SYNC_FLUSH)
    return compressed + ending
