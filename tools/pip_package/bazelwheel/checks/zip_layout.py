"""PyPI takes only a zip file that reads the same from its start as from its directory.

The records are those of PKWARE's APPNOTE, section 4.3.
"""

import collections
import struct
import zipfile
from collections.abc import Iterator

from bazelwheel.checks.findings import Finding, error
from bazelwheel.reading.zip_file import LOCAL_HEADER, ZipFile

_DESCRIPTOR, _UTF8_NAME = 1 << 3, 1 << 11
_ZIP64, _UNICODE_PATH = 0x0001, 0x7075
_SEE_ZIP64 = 0xFFFFFFFF
_DIRECTORY_HEADER_SIZE = 46
_END = struct.Struct("<4s4x2H2IH")
_END64 = struct.Struct("<4sQ12x4Q4s4xQ4x")  # With the locator that follows it.


def check(archive: ZipFile) -> Iterator[Finding]:
    """One finding for each kind of fault, since a writer commits it for every file."""
    faults = collections.defaultdict(list)
    expected: int | None = 0
    for entry in sorted(archive.entries, key=lambda entry: entry.header_offset):
        if expected not in (None, entry.header_offset):
            faults["follows stray data, or overlaps another entry"].append(entry.filename)
        found, expected = _local_header(archive, entry)
        for fault in [*found, *(["has a comment"] if entry.comment else [])]:
            faults[fault].append(entry.filename)
    for fault, names in faults.items():
        others = f", as do {len(names) - 1:,} more" if names[1:] else ""
        yield error("archive-layout", names[0], fault + others)
    if expected not in (None, archive.directory_offset):
        yield error("archive-layout", "", "has stray data before its directory")
    if fault_at_end := _end_fault(archive):
        yield error("archive-layout", "", fault_at_end)


def raw_name(entry: zipfile.ZipInfo) -> bytes:
    return entry.orig_filename.encode("utf-8" if entry.flag_bits & _UTF8_NAME else "cp437")


def _local_header(archive: ZipFile, entry: zipfile.ZipInfo) -> tuple[list[str], int | None]:
    """Its faults, and where the next entry should start."""
    header = archive.at(entry.header_offset, LOCAL_HEADER.size)
    if len(header) < LOCAL_HEADER.size or not header.startswith(b"PK\3\4"):
        return ["has no local header"], None
    _, flags, method, crc, compressed, size, name_size, extra_size = LOCAL_HEADER.unpack(header)
    if flags & _DESCRIPTOR:
        return ["has a data descriptor, from a writer that streams"], None
    start = entry.header_offset + len(header)
    rest = archive.at(start, name_size + extra_size)
    end = start + len(rest) + entry.compress_size
    try:
        size, compressed = _sizes(rest[name_size:], method, size, compressed)
    except (struct.error, ValueError):
        return ["has a malformed zip64 or other extra field"], end
    local = (rest[:name_size], method, crc, compressed, size)
    listed = (raw_name(entry), entry.compress_type, entry.CRC, entry.compress_size, entry.file_size)
    return [] if local == listed else ["has a local header that disagrees with the directory"], end


def _sizes(extra: bytes, method: int, size: int, compressed: int) -> tuple[int, int]:
    fields, offset = {}, 0
    while offset < len(extra):
        kind, length = struct.unpack_from("<2H", extra, offset)
        offset += 4 + length
        if offset > len(extra) or (kind in fields and kind in (_ZIP64, _UNICODE_PATH)):
            raise ValueError
        fields[kind] = extra[offset - length : offset]
    if any(map(is_control, fields.get(_UNICODE_PATH, b"")[5:].decode())):
        raise ValueError
    if not (wide := fields.get(_ZIP64)):
        return size, compressed
    if len(wide) == 8 and method == zipfile.ZIP_STORED:
        wide *= 2
    if len(wide) not in (16, 24, 28):
        raise ValueError
    wide_size, compressed = struct.unpack_from("<2Q", wide)
    return wide_size if size == _SEE_ZIP64 else size, compressed


def is_control(character: str) -> bool:
    return character < " " or character == "\x7f"


def _end_fault(archive: ZipFile) -> str | None:
    size = sum(
        _DIRECTORY_HEADER_SIZE + len(raw_name(entry)) + len(entry.extra) + len(entry.comment)
        for entry in archive.entries
    )
    count, offset = len(archive.entries), archive.directory_offset + size
    truth = (count, count, size, archive.directory_offset)
    tail = archive.at(offset, _END64.size + _END.size).ljust(_END64.size + _END.size, b"\0")
    is_zip64 = tail.startswith(b"PK\6\6")
    if is_zip64 and _END64.unpack_from(tail) != (b"PK\6\6", 44, *truth, b"PK\6\7", offset):
        return "has a malformed zip64 end record"
    start = _END64.size if is_zip64 else 0
    signature, *claims, comment_size = _END.unpack_from(tail, start)
    if signature != b"PK\5\6" or (not is_zip64 and tuple(claims) != truth):
        return "has an end record that disagrees with its directory"
    if offset + start + _END.size + comment_size != archive.size:
        return "has stray data after its end"
    return None
