"""Times random reads of a cloud object that is wholly cached, beside fsspec's block cache."""

import functools
import random
from collections.abc import Iterator
from typing import Any

import cloud_weights
from fsspec.spec import AbstractBufferedFile

import axletree as ax
from benchmarks.runtime.pairing import Pair, in_turns

_SIZE = 64 << 20
_READS = 1000
_LENGTHS = {"100 bytes": 100, "4 KiB": 4 << 10, "256 KiB": 256 << 10}


def compare() -> Iterator[Pair]:
    generator = random.Random(0)
    data = generator.randbytes(_SIZE)
    with cloud_weights.emulated_client() as client:
        ax.io.configure_gcs(client)
        ax.io.write_bytes(cloud_weights.PATH, data)
        files = _fsspec_file(data), ax.io.open(cloud_weights.PATH, "rb")
        for file in files:
            assert file.read() == data
        for label, length in _LENGTHS.items():
            offsets = [generator.randrange(_SIZE - length) for _ in range(_READS)]
            theirs, ours = in_turns(*(functools.partial(_read, f, offsets, length) for f in files))
            yield Pair(
                f"Cached random read of {label}", "fsspec", theirs / _READS, ours / _READS, 1
            )


def _fsspec_file(data: bytes) -> Any:
    """A file of the kind that gcsfs and s3fs use, whose cache has room for all of its blocks."""
    members = {"_fetch_range": lambda _, start, end: data[start:end]}
    file = type("File", (AbstractBufferedFile,), members)
    block_size = ax.io.GcsSettings().block_size
    return file(None, "object", block_size=block_size, cache_type="blockcache", size=len(data))


def _read(file: Any, offsets: list[int], length: int) -> None:
    for offset in offsets:
        file.seek(offset)
        file.read(length)
