"""Checks the structure of a wheel's zip file.

A zip file can be read in two ways: entry by entry from its start, or through the directory at its
end. PyPI accepts it only if both give the same files. The records are defined in section 4.3 of
PKWARE's APPNOTE.
"""

import collections
import struct
import zipfile
from collections.abc import Iterator

from bazelwheel.examine.findings import RawFinding, error
from bazelwheel.wheel.zip_reader import LOCAL_HEADER, ZipFile

_DATA_DESCRIPTOR_FLAG, _UTF8_NAME_FLAG = 1 << 3, 1 << 11
_ZIP64_FIELD, _UNICODE_PATH_FIELD = 0x0001, 0x7075
# A size with this value means that the real size is in the zip64 field.
_SIZE_IS_IN_ZIP64 = 0xFFFFFFFF
_DIRECTORY_HEADER_SIZE = 46
_END_RECORD = struct.Struct("<4s4x2H2IH")
# This covers the zip64 end record and the locator that follows it.
_ZIP64_END_RECORD = struct.Struct("<4sQ12x4Q4s4xQ4x")


def check(archive: ZipFile) -> Iterator[RawFinding]:
    """Yields one finding for each kind of fault, as a faulty writer repeats it for every file."""
    names_by_fault = collections.defaultdict(list)
    expected_offset: int | None = 0
    for entry in sorted(archive.entries, key=lambda entry: entry.header_offset):
        is_misplaced = expected_offset not in (None, entry.header_offset)
        header_fault, expected_offset = _check_local_header(archive, entry)
        faults = [
            "follows stray data, or overlaps another entry" if is_misplaced else None,
            header_fault,
            "has a comment" if entry.comment else None,
        ]
        for fault in filter(None, faults):
            names_by_fault[fault].append(entry.filename)
    for fault, (first, *others) in names_by_fault.items():
        more = f", as do {len(others):,} more" if others else ""
        yield error("archive-layout", first, fault + more)
    if expected_offset not in (None, archive.directory_offset):
        yield error("archive-layout", "", "has stray data before its directory")
    if end_fault := _end_record_fault(archive):
        yield error("archive-layout", "", end_fault)


def raw_name(entry: zipfile.ZipInfo) -> bytes:
    """Returns an entry's name as the bytes that the archive stores."""
    return entry.orig_filename.encode("utf-8" if entry.flag_bits & _UTF8_NAME_FLAG else "cp437")


def has_control_character(name: str) -> bool:
    """Returns whether a name contains an ASCII control character, which PyPI refuses."""
    return not name.isprintable() and any(each < " " or each == "\x7f" for each in name)


def _check_local_header(archive: ZipFile, entry: zipfile.ZipInfo) -> tuple[str | None, int | None]:
    """Returns the header's fault if it has one, and the next entry's offset if that is known."""
    header = archive.at(entry.header_offset, LOCAL_HEADER.size)
    if len(header) < LOCAL_HEADER.size or not header.startswith(b"PK\3\4"):
        return "has no local header", None
    _, flags, method, crc, compressed, size, name_size, extra_size = LOCAL_HEADER.unpack(header)
    if flags & _DATA_DESCRIPTOR_FLAG:
        return "has a data descriptor, because the zip file was written as a stream", None
    name_offset = entry.header_offset + len(header)
    name_and_extra = archive.at(name_offset, name_size + extra_size)
    name, extra = name_and_extra[:name_size], name_and_extra[name_size:]
    end = name_offset + len(name_and_extra) + entry.compress_size
    try:
        size, compressed = _real_sizes(_extra_fields(extra), method, size, compressed)
    except (struct.error, ValueError):
        return "has a malformed zip64 or other extra field", end
    local = (name, method, crc, compressed, size)
    listed = (raw_name(entry), entry.compress_type, entry.CRC, entry.compress_size, entry.file_size)
    if local != listed:
        return "has a local header that disagrees with the directory", end
    return None, end


def _extra_fields(extra: bytes) -> dict[int, bytes]:
    """Returns a header's extra fields by their ids. Raises ValueError if PyPI would refuse one."""
    fields: dict[int, bytes] = {}
    offset = 0
    while offset < len(extra):
        kind, length = struct.unpack_from("<2H", extra, offset)
        offset += 4 + length
        is_repeated = kind in fields and kind in (_ZIP64_FIELD, _UNICODE_PATH_FIELD)
        if offset > len(extra) or is_repeated:
            raise ValueError
        fields[kind] = extra[offset - length : offset]
    # The path in this field follows one byte of version and four of checksum.
    if has_control_character(fields.get(_UNICODE_PATH_FIELD, b"")[5:].decode()):
        raise ValueError
    return fields


def _real_sizes(
    fields: dict[int, bytes], method: int, size: int, compressed: int
) -> tuple[int, int]:
    """Returns the expanded and the compressed size, from the zip64 field if there is one."""
    if not (zip64 := fields.get(_ZIP64_FIELD)):
        return size, compressed
    # A file that is not compressed may give one number for both sizes.
    if len(zip64) == 8 and method == zipfile.ZIP_STORED:
        zip64 *= 2
    if len(zip64) not in (16, 24, 28):
        raise ValueError
    zip64_size, compressed = struct.unpack_from("<2Q", zip64)
    return zip64_size if size == _SIZE_IS_IN_ZIP64 else size, compressed


def _end_record_fault(archive: ZipFile) -> str | None:
    directory_size = sum(
        _DIRECTORY_HEADER_SIZE + len(raw_name(entry)) + len(entry.extra) + len(entry.comment)
        for entry in archive.entries
    )
    count, offset = len(archive.entries), archive.directory_offset + directory_size
    # An end record gives the count twice: once for this disk and once for all disks.
    actual = (count, count, directory_size, archive.directory_offset)
    tail_size = _ZIP64_END_RECORD.size + _END_RECORD.size
    tail = archive.at(offset, tail_size).ljust(tail_size, b"\0")
    is_zip64 = tail.startswith(b"PK\6\6")
    expected_zip64 = (b"PK\6\6", 44, *actual, b"PK\6\7", offset)
    if is_zip64 and _ZIP64_END_RECORD.unpack_from(tail) != expected_zip64:
        return "has a malformed zip64 end record"
    start = _ZIP64_END_RECORD.size if is_zip64 else 0
    signature, *claimed, comment_size = _END_RECORD.unpack_from(tail, start)
    if signature != b"PK\5\6" or (not is_zip64 and tuple(claimed) != actual):
        return "has an end record that disagrees with its directory"
    if offset + start + _END_RECORD.size + comment_size != archive.size:
        return "has stray data after its end"
    return None
