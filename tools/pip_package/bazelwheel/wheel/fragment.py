"""Reads and writes fragments: groups of compressed files, ready to be copied into an archive.

Bazel caches each fragment, so a rebuild packs only the groups that have changed. Within such a
group, the blocks that have not changed are copied from the group's earlier fragment.

A fragment consists of the compressed bytes and two tables in JSON, first of its blocks and then of
its members. Each table is followed by its length in eight bytes. A fragment has no zip headers, so
it depends neither on the time stamp nor on its place in the archive.
"""

import contextlib
import hashlib
import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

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
    key: str
    """Stands for the file's contents up to the end of this block, which decide its output."""
    member: Member | None
    """The file that this block completes, or None if more blocks follow."""


class _Packed(NamedTuple):
    """A block as it goes into a fragment."""

    data: bytes
    deflated: bool


class _Place(NamedTuple):
    """A row of a fragment's table of blocks."""

    offset: int
    size: int
    crc32: int
    deflated: bool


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
    _write(fragment, sources, preset, _NOTHING_EARLIER)


def update_fragment(fragment: Path, sources: Iterable[Source], preset: Preset) -> None:
    """Writes the same bytes as `create_fragment`, reusing what the last call here compressed.

    Bazel deletes an action's outputs before it runs again, so a hard link beside the fragment keeps
    it. In a sandbox or on a remote machine that link is lost, and all is compressed again.
    """
    kept = Path(f"{fragment}.earlier")
    with contextlib.ExitStack() as stack:
        earlier = _NOTHING_EARLIER
        with contextlib.suppress(OSError, ValueError):
            stream = stack.enter_context(kept.open("rb"))
            # If this call fails, the next one starts afresh.
            kept.unlink()
            earlier = _Earlier.read(stream, preset)
        fragment.unlink(missing_ok=True)
        _write(fragment, sources, preset, earlier)
    # Some file systems have no hard links.
    with contextlib.suppress(OSError):
        os.link(fragment, kept)


def compress(output: BinaryIO, sources: Iterable[Source], preset: Preset) -> list[Member]:
    """Writes the compressed sources to `output` with no tables, and returns their members.

    Each source is read to its end before the next is requested, so only one needs to be open.
    """
    return _compress(output, sources, preset, _NOTHING_EARLIER)[0]


def read_members(fragment: Path) -> list[Member]:
    """Returns the members of a fragment file, reading only their table."""
    with fragment.open("rb") as stream:
        stream.seek(0, io.SEEK_END)
        return list(map(Member._make, _table_before(stream)))


def read_content(fragment: BinaryIO, member: Member) -> bytes:
    """Returns the uncompressed bytes of one member of an open fragment file."""
    fragment.seek(member.offset)
    data = fragment.read(member.compressed_size)
    return zlib_ng.decompress(data, wbits=-zlib_ng.MAX_WBITS) if member.deflated else data


class _Earlier(NamedTuple):
    """The blocks of a fragment from an earlier build."""

    stream: BinaryIO
    places: Mapping[str, _Place]

    @classmethod
    def read(cls, stream: BinaryIO, preset: Preset) -> "_Earlier":
        stream.seek(0, io.SEEK_END)
        _table_before(stream)
        rows = _table_before(stream).get(_recipe(preset), {})
        places = {
            key: _Place(int(offset), int(size), crc32, deflated)
            for key, (offset, size, crc32, deflated) in rows.items()
        }
        return cls(stream, places)

    def find(self, block: _Block) -> _Packed | None:
        if not (place := self.places.get(block.key)):
            return None
        self.stream.seek(place.offset)
        data = self.stream.read(place.size)
        # Bazel does not know of the kept file, so nothing else would notice damage to it.
        return _Packed(data, place.deflated) if zlib_ng.crc32(data) == place.crc32 else None


_NOTHING_EARLIER = _Earlier(io.BytesIO(), {})


def _recipe(preset: Preset) -> str:
    """Names all that decides a block's output, apart from the contents of its file."""
    code = hashlib.sha256(Path(__file__).read_bytes() + Path(deflate.__file__).read_bytes())
    return f"{preset} {BLOCK_SIZE} {deflate.library_versions()} {code.hexdigest()}"


def _write(fragment: Path, sources: Iterable[Source], preset: Preset, earlier: _Earlier) -> None:
    with fragment.open("wb") as output:
        members, places = _compress(output, sources, preset, earlier)
        for table in ({_recipe(preset): places}, members):
            text = json.dumps(table).encode()
            output.write(text + len(text).to_bytes(_LENGTH_SIZE))


def _table_before(stream: BinaryIO) -> Any:
    """Reads the table that ends at the stream's position, and moves to its start."""
    end = stream.seek(-_LENGTH_SIZE, io.SEEK_CUR)
    length = int.from_bytes(stream.read(_LENGTH_SIZE))
    start = stream.seek(max(end - length, 0))
    table = json.loads(stream.read(end - start))
    stream.seek(start)
    return table


def _compress(
    output: BinaryIO, sources: Iterable[Source], preset: Preset, earlier: _Earlier
) -> tuple[list[Member], dict[str, _Place]]:
    def pack(pair: tuple[_Block, _Packed | None]) -> tuple[str, Member | None, _Packed]:
        block, found = pair
        return block.key, block.member, found or _packed(block, preset)

    pairs = ((block, earlier.find(block)) for source in sources for block in _blocks(source))
    members: list[Member] = []
    places: dict[str, _Place] = {}
    start = end = 0
    for key, member, (data, deflated) in parallel.ordered_map(pack, pairs, _size):
        places[key] = _Place(end, len(data), zlib_ng.crc32(data), deflated)
        end += output.write(data)
        if member:
            size = end - start
            members.append(member._replace(deflated=deflated, offset=start, compressed_size=size))
            start = end
    return members, places


def _size(pair: tuple[_Block, _Packed | None]) -> int:
    return len(pair[0].data)


def _blocks(source: Source) -> Iterator[_Block]:
    size, crc32, sha256, before = 0, 0, hashlib.sha256(), b""
    while True:
        data = _patched(source.content.read(BLOCK_SIZE), size, source.patches)
        size += len(data)
        crc32 = zlib_ng.crc32(data, crc32)
        sha256.update(data)
        digest = record.encoded(sha256.digest())
        if len(data) < BLOCK_SIZE:
            break
        yield _Block(data, before, f"{digest} and more", None)
        before = data[-deflate.WINDOW :]
    member = Member(
        source.path, source.origin, source.executable, size, crc32, digest, source.copy_of
    )
    yield _Block(data, before, digest, member)


def _patched(data: bytes, start: int, patches: Mapping[int, bytes]) -> bytes:
    """Applies the patches to a block that begins at offset `start` of its file."""
    for offset, patch in patches.items():
        low, high = max(offset, start), min(offset + len(patch), start + len(data))
        if low < high:
            data = data[: low - start] + patch[low - offset : high - offset] + data[high - start :]
    return data


def _packed(block: _Block, preset: Preset) -> _Packed:
    data = deflate.compress_block(block.data, preset, block.before, last=bool(block.member))
    # A file that fits in one block is stored uncompressed if deflate does not make it smaller.
    if block.member and not block.before and len(data) >= len(block.data):
        return _Packed(block.data, deflated=False)
    return _Packed(data, deflated=True)
