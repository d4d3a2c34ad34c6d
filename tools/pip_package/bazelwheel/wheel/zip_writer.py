"""The time that every file in a wheel or an sdist is given.

Writes a zip file from data that is compressed already, which zipfile cannot do.

Records follow PKWARE's APPNOTE, sections 4.3 and 4.5.3. Sizes are known beforehand, so there are
no data descriptors, which PyPI refuses.
"""

import stat
import struct
import time
from typing import BinaryIO

from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel.fragment import Member

EARLIEST = 315532800  # 1980-01-01: a zip file can say nothing earlier,
LATEST = 4354819198  # and nothing after 2107.


def parse_epoch(source_date_epoch: str) -> int:
    text = source_date_epoch.strip()
    try:
        return min(max(int(text or 0), EARLIEST), LATEST)
    except ValueError as error:
        remedy = "Set it to a whole number of seconds since 1970, or unset it."
        raise BazelwheelError("SOURCE_DATE_EPOCH", f"is {text!r}", remedy) from error


# Some readers take the 32-bit fields as signed, so zip64 starts where zipfile starts it.
ZIP64_LIMIT = (1 << 31) - 1
COUNT_LIMIT = (1 << 16) - 1

_SEE_ZIP64 = 0xFFFFFFFF
_VERSION, _ZIP64_VERSION, _UNIX = 20, 45, 3 << 8
_UTF8_NAME = 1 << 11
_STORED, _DEFLATED = 0, 8
_COPY_SIZE = 1 << 20


class Archive:
    def __init__(self, output: BinaryIO, timestamp: int) -> None:
        self._output = output
        self._directory: list[bytes] = []
        year, month, day, hour, minute, second = time.gmtime(timestamp)[:6]
        self._time = hour << 11 | minute << 5 | second // 2
        self._date = (year - 1980) << 9 | month << 5 | day

    def add(self, member: Member, fragment: BinaryIO) -> None:
        name, offset = member.path.encode(), self._output.tell()
        is_large = max(member.size, member.compressed_size) > ZIP64_LIMIT
        wide_sizes = [member.size, member.compressed_size] if is_large else []
        wide_offset = [offset] if offset > ZIP64_LIMIT else []
        version = _ZIP64_VERSION if wide_sizes or wide_offset else _VERSION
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
        extra = _zip64_extra(wide_sizes)
        self._output.write(b"PK\3\4" + shared + struct.pack("<H", len(extra)) + name + extra)
        self._copy(member, fragment)

        extra = _zip64_extra(wide_sizes + wide_offset)
        mode = stat.S_IFREG | (0o755 if member.executable else 0o644)
        place = struct.pack("<H6xII", len(extra), mode << 16, _SEE_ZIP64 if wide_offset else offset)
        made_by = struct.pack("<H", _UNIX | version)
        self._directory.append(b"PK\1\2" + made_by + shared + place + name + extra)

    def finish(self) -> None:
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
