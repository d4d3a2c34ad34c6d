"""Reads and writes fragments: groups of compressed files, ready to be copied into an archive.

Bazel caches each fragment, so a rebuild compresses only the groups that have changed.

A fragment consists of the compressed bytes, an index of its members in JSON, and the length of that
index in eight bytes. It has no zip headers, so it depends neither on the time stamp nor on its
place in the archive.
"""

import functools
import hashlib
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

from zlib_ng import zlib_ng

from bazelwheel.wheel import deflate, parallel, record
from bazelwheel.wheel.deflate import Preset
from bazelwheel.wheel.zip_writer import Member

# The compressed bytes depend on the block size, so it must not vary with the number of threads.
BLOCK_SIZE = 1 << 20
_LENGTH_SIZE = 8


class Source(NamedTuple):
    """A file to compress. Its fields mean the same as those of the `Member` that it becomes."""

    path: str
    origin: str
    content: BinaryIO
    executable: bool = False
    patches: Mapping[int, bytes] = {}
    """Bytes that replace those of `content` as it is read, keyed by their offsets."""
    copy_of: str | None = None


class _Block(NamedTuple):
    data: bytes
    before: bytes
    """The end of the previous block of the same file."""
    member: Member | None
    """The file that this block completes, or None if more blocks follow."""


def in_memory(files: Mapping[str, bytes], origin: str) -> Iterator[Source]:
    """Returns a source for each path and its contents."""
    return (Source(path, origin, io.BytesIO(content)) for path, content in files.items())


def on_disk(files: Mapping[str, Path]) -> Iterator[Source]:
    """Yields a source for each path and its file, which is closed when the next is requested."""
    for path, file in files.items():
        with file.open("rb") as content:
            yield Source(path, str(file), content)


def create_fragment(fragment: Path, sources: Iterable[Source], preset: Preset) -> None:
    """Compresses the sources into a new fragment file."""
    with fragment.open("wb") as output:
        index = json.dumps(compress(output, sources, preset)).encode()
        output.write(index + len(index).to_bytes(_LENGTH_SIZE))


def compress(output: BinaryIO, sources: Iterable[Source], preset: Preset) -> list[Member]:
    """Writes the compressed sources to `output` with no index, and returns their members.

    Each source is read to its end before the next is requested, so only one needs to be open.
    """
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


def read_members(fragment: Path) -> list[Member]:
    """Returns the members of a fragment file, reading only its index."""
    with fragment.open("rb") as stream:
        stream.seek(-_LENGTH_SIZE, io.SEEK_END)
        length = int.from_bytes(stream.read())
        stream.seek(-_LENGTH_SIZE - length, io.SEEK_END)
        return list(map(Member._make, json.loads(stream.read(length))))


def read_content(fragment: BinaryIO, member: Member) -> bytes:
    """Returns the uncompressed bytes of one member of an open fragment file."""
    fragment.seek(member.offset)
    data = fragment.read(member.compressed_size)
    return zlib_ng.decompress(data, wbits=-zlib_ng.MAX_WBITS) if member.deflated else data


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
        before = data[-deflate.WINDOW :]
    digest = record.encoded(sha256.digest())
    member = Member(
        source.path, source.origin, source.executable, size, crc32, digest, source.copy_of
    )
    yield _Block(data, before, member)


def _patched(data: bytes, start: int, patches: Mapping[int, bytes]) -> bytes:
    """Applies the patches to a block that begins at offset `start` of its file."""
    for offset, patch in patches.items():
        low, high = max(offset, start), min(offset + len(patch), start + len(data))
        if low < high:
            data = data[: low - start] + patch[low - offset : high - offset] + data[high - start :]
    return data


def _compressed(block: _Block, preset: Preset) -> tuple[bytes, Member | None]:
    data = deflate.compress_block(block.data, preset, block.before, last=bool(block.member))
    # A file that fits in one block is stored uncompressed if deflate does not make it smaller.
    if block.member and not block.before and len(data) >= len(block.data):
        return block.data, block.member._replace(deflated=False)
    return data, block.member
