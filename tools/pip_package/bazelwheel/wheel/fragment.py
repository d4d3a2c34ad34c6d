"""Fragments: files that are compressed already, and wait to be copied into an archive.

A fragment is the compressed bytes, a JSON index, and the index's length in eight bytes. It holds
no zip headers, so it does not depend on the time stamp or on its place in the archive.
"""

import base64
import contextlib
import hashlib
import io
import itertools
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

from zlib_ng import zlib_ng

from bazelwheel.wheel import deflate

_LENGTH_SIZE = 8


class Member(NamedTuple):
    path: str
    origin: str
    """Where it came from, for messages."""
    executable: bool
    deflated: bool
    size: int
    crc32: int
    sha256: str
    """In the encoding of RECORD."""
    offset: int
    compressed_size: int


class Writer:
    def __init__(self, output: BinaryIO, preset: str) -> None:
        self._output = output
        self._preset = preset
        self.members: list[Member] = []

    def add(
        self,
        path: str,
        content: BinaryIO,
        origin: str,
        executable: bool = False,
        patches: Mapping[int, bytes] | None = None,
    ) -> None:
        """Compresses `content`, with `patches` (offset → bytes) laid over it on the way."""
        digest = _Digest()
        blocks = map(digest.update, _blocks(content, patches or {}))
        offset = self._output.tell()
        deflated = self._write(blocks)
        measures = (digest.size, digest.crc32, digest.sha256())
        extent = (offset, self._output.tell() - offset)
        self.members.append(Member(path, origin, executable, deflated, *measures, *extent))

    def add_bytes(self, path: str, content: bytes, origin: str) -> None:
        self.add(path, io.BytesIO(content), origin)

    def _write(self, blocks: Iterator[bytes]) -> bool:
        first, second = next(blocks, b""), next(blocks, None)
        if second is not None:
            whole = itertools.chain([first, second], blocks)
            self._output.writelines(deflate.compress(whole, self._preset))
            return True
        compressed = deflate.compress_block(first, self._preset)
        deflated = len(compressed) < len(first)
        self._output.write(compressed if deflated else first)
        return deflated


@contextlib.contextmanager
def create(fragment: Path, preset: str) -> Iterator[Writer]:
    with fragment.open("wb") as output:
        writer = Writer(output, preset)
        yield writer
        index = json.dumps(writer.members).encode()
        output.write(index + len(index).to_bytes(_LENGTH_SIZE))


def members(fragment: BinaryIO) -> list[Member]:
    fragment.seek(-_LENGTH_SIZE, io.SEEK_END)
    length = int.from_bytes(fragment.read())
    fragment.seek(-_LENGTH_SIZE - length, io.SEEK_END)
    return [Member(*fields) for fields in json.loads(fragment.read(length))]


class _Digest:
    def __init__(self) -> None:
        self.size = 0
        self.crc32 = 0
        self._sha256 = hashlib.sha256()

    def update(self, block: bytes) -> bytes:
        self.size += len(block)
        self.crc32 = zlib_ng.crc32(block, self.crc32)
        self._sha256.update(block)
        return block

    def sha256(self) -> str:
        return base64.urlsafe_b64encode(self._sha256.digest()).rstrip(b"=").decode()


def _blocks(content: BinaryIO, patches: Mapping[int, bytes]) -> Iterator[bytes]:
    start = 0
    while block := content.read(deflate.BLOCK_SIZE):
        for offset, patch in patches.items():
            low, high = max(offset, start), min(offset + len(patch), start + len(block))
            if low < high:
                replacement = patch[low - offset : high - offset]
                block = block[: low - start] + replacement + block[high - start :]
        yield block
        start += len(block)
