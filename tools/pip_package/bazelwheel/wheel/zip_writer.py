"""Writes a zip file from data that is already compressed, which the zipfile module cannot do.

Records follow PKWARE's APPNOTE, sections 4.3 and 4.5.3. All sizes are known in advance, so the
archive needs no data descriptors, which PyPI refuses.

The rebuild of an editable install imports this module, so it may use only the standard library.
"""

import stat
import struct
import time
from typing import BinaryIO, NamedTuple

from bazelwheel.errors import BazelwheelError

# A zip file can store only times from the start of 1980 to the end of 2107.
EARLIEST = 315532800
LATEST = 4354819198

# Some readers treat the 32-bit fields as signed, so zip64 is used from 2 GiB on, as in zipfile.
ZIP64_LIMIT = (1 << 31) - 1
COUNT_LIMIT = (1 << 16) - 1

# A 32-bit field with this value tells the reader to use the zip64 field instead.
_SEE_ZIP64 = 0xFFFFFFFF
_VERSION, _ZIP64_VERSION, _UNIX = 20, 45, 3 << 8
_UTF8_NAME = 1 << 11
_STORED, _DEFLATED = 0, 8
_COPY_SIZE = 1 << 20


class Member(NamedTuple):
    """A compressed file that is ready to be copied into an archive."""

    path: str
    origin: str
    """Where it came from, for messages. For an input of the rule it is "LABEL (SOURCE PATH)"."""
    executable: bool
    size: int
    crc32: int
    sha256: str
    """The hash of its uncompressed contents, encoded as in RECORD."""
    copy_of: str | None = None
    """The path of the input file, if the contents are an unchanged copy of it."""
    deflated: bool = True
    """Whether its bytes are deflated. Otherwise they are stored as they are."""
    offset: int = 0
    """Where its bytes start in the fragment that holds them."""
    compressed_size: int = 0

    @property
    def target(self) -> str:
        """Its origin without the source path, which for an input of the rule is a Bazel label."""
        return self.origin.partition(" (")[0]


def parse_epoch(source_date_epoch: str) -> int:
    """Returns the time stamp for the files of a wheel or sdist, given SOURCE_DATE_EPOCH's value.

    The result is clamped to what a zip file can store. An empty value gives the earliest time.
    """
    text = source_date_epoch.strip()
    try:
        return min(max(int(text or 0), EARLIEST), LATEST)
    except ValueError as error:
        remedy = "Set it to a whole number of seconds since 1970, or unset it."
        raise BazelwheelError("SOURCE_DATE_EPOCH", f"is {text!r}", remedy) from error


class Archive:
    """A zip file that is being written. All its members get the same time stamp."""

    def __init__(self, output: BinaryIO, timestamp: int) -> None:
        self._output = output
        self._directory: list[bytes] = []
        year, month, day, hour, minute, second = time.gmtime(timestamp)[:6]
        self._time = hour << 11 | minute << 5 | second // 2
        self._date = (year - 1980) << 9 | month << 5 | day

    def add(self, member: Member, fragment: BinaryIO) -> None:
        """Appends a member, copying its compressed bytes from the open fragment."""
        name, offset = member.path.encode(), self._output.tell()
        is_large = max(member.size, member.compressed_size) > ZIP64_LIMIT
        zip64_sizes = [member.size, member.compressed_size] if is_large else []
        zip64_offset = [offset] if offset > ZIP64_LIMIT else []
        version = _ZIP64_VERSION if zip64_sizes or zip64_offset else _VERSION
        # The local header and the directory entry have these fields in common.
        shared = struct.pack(
            "<5H3IH",
            version,
            0 if name.isascii() else _UTF8_NAME,
            _DEFLATED if member.deflated else _STORED,
            self._time,
            self._date,
            member.crc32,
            _SEE_ZIP64 if is_large else member.compressed_size,
            _SEE_ZIP64 if is_large else member.size,
            len(name),
        )
        extra = _zip64_extra(zip64_sizes)
        self._output.write(b"PK\3\4" + shared + struct.pack("<H", len(extra)) + name + extra)
        self._copy(member, fragment)

        extra = _zip64_extra(zip64_sizes + zip64_offset)
        mode = stat.S_IFREG | (0o755 if member.executable else 0o644)
        short_offset = _SEE_ZIP64 if zip64_offset else offset
        directory_only = struct.pack("<H6xII", len(extra), mode << 16, short_offset)
        made_by = struct.pack("<H", _UNIX | version)
        self._directory.append(b"PK\1\2" + made_by + shared + directory_only + name + extra)

    def finish(self) -> None:
        """Writes the central directory and the end records, which complete the file."""
        start, count = self._output.tell(), len(self._directory)
        self._output.writelines(self._directory)
        end = self._output.tell()
        size = end - start
        if count >= COUNT_LIMIT or end > ZIP64_LIMIT:
            versions = (_UNIX | _ZIP64_VERSION, _ZIP64_VERSION)
            record = struct.pack("<2H8x4Q", *versions, count, count, size, start)
            self._output.write(b"PK\6\6" + struct.pack("<Q", len(record)) + record)
            self._output.write(b"PK\6\7" + struct.pack("<IQI", 0, end, 1))
        count, size, start = min(count, COUNT_LIMIT), min(size, _SEE_ZIP64), min(start, _SEE_ZIP64)
        self._output.write(b"PK\5\6" + struct.pack("<4x2H2I2x", count, count, size, start))

    def _copy(self, member: Member, fragment: BinaryIO) -> None:
        fragment.seek(member.offset)
        for left in range(member.compressed_size, 0, -_COPY_SIZE):
            self._output.write(fragment.read(min(left, _COPY_SIZE)))


def _zip64_extra(values: list[int]) -> bytes:
    return struct.pack(f"<HH{len(values)}Q", 1, 8 * len(values), *values) if values else b""
