"""Writes and verifies the hashes in a code signature.

macOS on arm64 kills a process that runs a page of code whose hash is absent or wrong. An ad-hoc
signature has only those hashes, and no certificate. This writes the kind that linkers do, with the
layout of Apple's <kern/cs_blobs.h>. Neither macholib nor LIEF looks inside a signature.
"""

import hashlib
import struct
from collections.abc import Iterator
from typing import BinaryIO

from bazelwheel.native.editing import aligned
from bazelwheel.native.macos import slices
from bazelwheel.native.macos.slices import Slice

_SIGNATURE_MAGIC, _DIRECTORY_MAGIC = 0xFADE0CC0, 0xFADE0C02
_VERSION_WITH_EXECUTABLE_SEGMENT = 0x20400
_AD_HOC_BY_LINKER = 0x20002
_PAGE_BITS, _SHA256, _HASH_SIZE = 12, 2, 32
_ALGORITHMS = {1: "sha1", 2: "sha256", 3: "sha256", 4: "sha384"}
_MAX_PARTS = 64
# A signature starts with a magic, its size, the number of its parts, and the kind and place of
# each part.
_INDEX = struct.Struct(">III II 4x")
_DIRECTORY_START = struct.Struct(">IIIIIIIII BBBB")
_DIRECTORY_END = struct.Struct(">24x QQQ")


def size_for(code_size: int, identifier: bytes) -> int:
    """Returns the size of the signature of that many bytes."""
    return _hashes_start(identifier) + _page_count(code_size) * _HASH_SIZE


def create(code: BinaryIO, code_size: int, identifier: bytes, part: Slice) -> bytes:
    """Returns the signature of the next `code_size` bytes of `code`, which are `part` as edited."""
    size, hashes_start = size_for(code_size, identifier), _hashes_start(identifier)
    identifier_at = _DIRECTORY_START.size + _DIRECTORY_END.size
    text = part.segment(b"__TEXT")
    span = (text.fields.fileoff, text.fields.filesize) if text else (0, 0)
    start = _DIRECTORY_START.pack(
        *(
            _DIRECTORY_MAGIC,
            size - _INDEX.size,
            _VERSION_WITH_EXECUTABLE_SEGMENT,
            _AD_HOC_BY_LINKER,
        ),
        *(hashes_start - _INDEX.size, identifier_at, 0, _page_count(code_size), code_size),
        *(_HASH_SIZE, _SHA256, 0, _PAGE_BITS),
    )
    index = _INDEX.pack(_SIGNATURE_MAGIC, size, 1, 0, _INDEX.size)
    headers = index + start + _DIRECTORY_END.pack(*span, part.kind == slices.EXECUTE) + identifier
    page = 1 << _PAGE_BITS
    pages = (code.read(min(page, code_size - at)) for at in range(0, code_size, page))
    return headers.ljust(hashes_start, b"\0") + b"".join(
        hashlib.sha256(each).digest() for each in pages
    )


def is_broken(part: Slice) -> bool:
    """Returns whether the slice has a signature that is malformed or that its bytes contradict."""
    for command in (each.fields for each in part.find(slices.CODE_SIGNATURE)):
        try:
            directories = list(_directories(part.read(command.dataoff, command.datasize)))
            return not (
                directories and all(_matches(part, each, command.dataoff) for each in directories)
            )
        except struct.error:
            return True
    return False


def _directories(signature: bytes) -> Iterator[bytes]:
    """Yields the signature's tables of hashes. It has one for each hash function."""
    magic, _size, count = struct.unpack_from(">III", signature)
    for index in range(min(count, _MAX_PARTS) if magic == _SIGNATURE_MAGIC else 0):
        _kind, start = struct.unpack_from(">II", signature, 12 + 8 * index)
        if struct.unpack_from(">I", signature, start) == (_DIRECTORY_MAGIC,):
            yield signature[start:]


def _matches(part: Slice, directory: bytes, signature_start: int) -> bool:
    *_, at, _, _, count, limit, size, algorithm, _, bits = _DIRECTORY_START.unpack_from(directory)
    page = 1 << bits if bits else limit
    is_whole = 0 < limit == signature_start and count == -(-limit // page)
    if not (is_whole and size and algorithm in _ALGORITHMS):
        return False
    for index, start in enumerate(range(0, limit, page)):
        digest = hashlib.new(_ALGORITHMS[algorithm], part.read(start, min(page, limit - start)))
        if digest.digest()[:size] != directory[at + index * size : at + (index + 1) * size]:
            return False
    return True


def _hashes_start(identifier: bytes) -> int:
    headers = _INDEX.size + _DIRECTORY_START.size + _DIRECTORY_END.size
    return aligned(headers + len(identifier) + 1, 16)


def _page_count(code_size: int) -> int:
    return aligned(code_size, 1 << _PAGE_BITS) >> _PAGE_BITS
