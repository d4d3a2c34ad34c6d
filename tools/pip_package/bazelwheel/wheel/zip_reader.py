"""Reads a zip file that may be damaged or hostile, with limits on every size that it declares.

The standard zipfile module parses the central directory. ISA-L, which is faster than zlib,
decompresses the data.
"""

import contextlib
import io
import os
import struct
import threading
import zipfile
from collections.abc import Iterator
from pathlib import Path

from isal import igzip_lib, isal_zlib

from bazelwheel.errors import BazelwheelError

MAX_DIRECTORY_BYTES = 32 << 20
MAX_EXPANDED_BYTES = 32 << 30
# PyPI refuses an archive that expands by more than this ratio, once it expands beyond this size.
MAX_RATIO, RATIO_APPLIES_FROM = 50, 64 << 20

LOCAL_HEADER = struct.Struct("<4s2x2H4x3I2H")
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_CHUNK_SIZE = 1 << 18
_ENCRYPTED = 1


class UnreadableError(BazelwheelError):
    """An archive or one of its files cannot be read. `check` reports this under `code`."""

    def __init__(self, subject: object, code: str, cause: str) -> None:
        super().__init__(subject, cause, "Fetch or build the wheel again.")
        self.code, self.cause = code, cause


class _BoundedFile(io.FileIO):
    """Refuses huge reads, since zipfile reads the whole directory at once whatever its size."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MAX_DIRECTORY_BYTES:
            raise UnreadableError(self.name, "over-limit", "has a directory of more than 32 MiB")
        return super().read(size)


class ZipFile:
    """An open zip file that several threads may read at once. `opened` creates one."""

    def __init__(self, path: Path, file: io.FileIO) -> None:
        self.path, self._file = path, file
        # Threads share the file's position, and Windows has no os.pread to read without moving it.
        self._position_lock = threading.Lock()
        self.size = os.fstat(file.fileno()).st_size
        try:
            with zipfile.ZipFile(file) as archive:
                self.entries, self.directory_offset = archive.infolist(), archive.start_dir
        except (zipfile.BadZipFile, struct.error, OSError, RuntimeError, ValueError) as error:
            cause = f"is not a zip file, or is cut short ({error})"
            raise UnreadableError(path, "archive-unreadable", cause) from error
        self._refuse_expansion()

    def at(self, offset: int, size: int) -> bytes:
        """Returns up to `size` raw bytes from `offset`, or none if that is outside the file."""
        if not 0 <= offset < self.size:
            return b""
        with self._position_lock:
            self._file.seek(offset)
            return self._file.read(size)

    def chunks(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        """Yields an entry's decompressed contents, and never more than its declared size.

        Raises UnreadableError at the end if the size or the checksum is wrong.
        """
        size = checksum = 0
        for chunk in self._decoded(entry):
            size, checksum = size + len(chunk), isal_zlib.crc32(chunk, checksum)
            if size > entry.file_size:
                break
            yield chunk
        if (size, checksum) != (entry.file_size, entry.CRC):
            raise self._damaged(entry, "does not match the size or checksum in the archive")

    def _decoded(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        if entry.compress_type not in METHODS or entry.flag_bits & _ENCRYPTED:
            cause = "is encrypted, or neither stored nor deflated"
            raise UnreadableError(entry.filename, "archive-method", cause)
        if entry.compress_type == zipfile.ZIP_STORED:
            yield from self._raw(entry)
            return
        inflater = isal_zlib.decompressobj(-15)
        try:
            for data in self._raw(entry):
                while not inflater.eof and (chunk := inflater.decompress(data, _CHUNK_SIZE * 8)):
                    yield chunk
                    data = inflater.unconsumed_tail
                if inflater.eof:
                    return
        except igzip_lib.IsalError as error:  # type: ignore[misc]  # Its stub is wrong.
            raise self._damaged(entry, f"cannot be decompressed ({error})") from error

    def span(self, entry: zipfile.ZipInfo) -> range:
        """Returns the offsets of an entry's compressed bytes."""
        header = self.at(entry.header_offset, LOCAL_HEADER.size)
        if len(header) < LOCAL_HEADER.size or not header.startswith(b"PK\3\4"):
            raise self._damaged(entry, "is not where the archive's directory says")
        *_, name_size, extra_size = LOCAL_HEADER.unpack(header)
        start = entry.header_offset + len(header) + name_size + extra_size
        return range(start, min(start + entry.compress_size, self.size))

    def _raw(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        span = self.span(entry)
        for offset in span[::_CHUNK_SIZE]:
            yield self.at(offset, min(_CHUNK_SIZE, span.stop - offset))

    def _damaged(self, entry: zipfile.ZipInfo, cause: str) -> UnreadableError:
        return UnreadableError(entry.filename, "archive-damaged", cause)

    def _refuse_expansion(self) -> None:
        expanded = sum(entry.file_size for entry in self.entries)
        if expanded > max(RATIO_APPLIES_FROM, MAX_RATIO * self.size):
            cause = f"expands {expanded // self.size:,} times, to {expanded:,} bytes"
            raise UnreadableError(self.path, "archive-expansion", cause)
        if expanded > MAX_EXPANDED_BYTES:
            raise UnreadableError(self.path, "over-limit", "expands to more than 32 GiB")
        if sum(entry.compress_size for entry in self.entries) > self.size:
            cause = "has entries that overlap, or that run past its end"
            raise UnreadableError(self.path, "archive-unreadable", cause)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[ZipFile]:
    """Opens a zip file. Raises UnreadableError if it is not one or expands beyond the limits."""
    with _BoundedFile(path) as file:
        yield ZipFile(path, file)
