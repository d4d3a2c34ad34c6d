"""PyPI takes only a zip file that reads the same from its start as from its directory.

The records are those of PKWARE's APPNOTE, section 4.3.

The files of a wheel, whatever they hold: names, damage, sizes and copies.

RECORD against the archive.
"""

import collections
import csv
import hashlib
import io
import itertools
import posixpath
import re
import struct
import zipfile
from collections.abc import Iterator

from bazelwheel import markup
from bazelwheel.examine import opened_wheel
from bazelwheel.examine.findings import Finding, error, finding, warning
from bazelwheel.examine.importance import is_test_data
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.markup import some
from bazelwheel.wheel.record import encoded
from bazelwheel.wheel.zip_reader import LOCAL_HEADER, ZipFile

_DESCRIPTOR, _UTF8_NAME = 1 << 3, 1 << 11
_ZIP64, _UNICODE_PATH = 0x0001, 0x7075
_SEE_ZIP64 = 0xFFFFFFFF
_DIRECTORY_HEADER_SIZE = 46
_END = struct.Struct("<4s4x2H2IH")
_END64 = struct.Struct("<4sQ12x4Q4s4xQ4x")  # With the locator that follows it.


def check_zip_layout(archive: ZipFile) -> Iterator[Finding]:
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


PYPI_LIMIT = 100 << 20
_LARGE = 1 << 20
_MAX_PATH = 4096
_MAX_NAME = 255
_SCHEMES = ("data", "headers", "platlib", "purelib", "scripts")
_ESCAPING = re.compile(r"^([/\\]|[A-Za-z]:)|(^|[/\\])\.\.([/\\]|$)")
_LOADABLE = re.compile(r"\.so(\.\d+)*$")


def check_files(wheel: Wheel, max_size: int | None) -> Iterator[Finding]:
    yield from _names(wheel)
    yield from _collisions(wheel)
    for member in wheel.members:
        if fault := member.fault:
            # Debuggers and parsers ship broken binaries as test data.
            is_loadable = _LOADABLE.search(member.path) and not is_test_data(member.path)
            is_data = fault.code == "binary-damaged" and not is_loadable
            yield finding(fault.code, member.path, fault.cause, breaks=not is_data)
    yield from _copies(wheel)
    yield from upload_size(wheel.archive.size)
    if max_size is not None and wheel.archive.size > max_size:
        cause = f"has {wheel.archive.size:,} bytes, and its budget is {max_size:,}"
        yield error("size-budget", "", cause)


def upload_size(size: int) -> Iterator[Finding]:
    if size > PYPI_LIMIT:
        yield warning("size-pypi", "", f"has {size:,} bytes, over PyPI's 100 MiB")


def escapes(path: str) -> bool:
    return bool(_ESCAPING.search(path))


def _names(wheel: Wheel) -> Iterator[Finding]:
    counts = collections.Counter(entry.orig_filename for entry in wheel.archive.entries)
    for path, count in counts.items():
        if count > 1:
            yield error("archive-duplicate", path, f"is in the archive {count} times")
    for entry in wheel.archive.entries:
        path = entry.orig_filename
        if escapes(path):
            yield error("path-unsafe", path, "would be written outside the environment")
        if not path.isprintable() and any(map(is_control, path)):
            yield error("path-invalid", path, "holds a control character")
        elif raw_name(entry) != path.encode():
            yield error("path-invalid", path, "is not marked as UTF-8")
        elif not 0 < len(path) <= _MAX_PATH or max(map(len, path.encode().split(b"/"))) > _MAX_NAME:
            yield error("path-invalid", path[:_MAX_PATH], "is empty, or too long to install")
    for path in wheel.by_path:
        top, *rest = path.split("/", 2)
        if top.endswith(".data") and rest and (rest[0] not in _SCHEMES or len(rest) < 2):
            yield error("data-folder", path, "is in no install scheme")


def _collisions(wheel: Wheel) -> Iterator[Finding]:
    # In this order whatever lies below a name comes straight after it.
    paths = sorted(wheel.by_path, key=lambda path: path.replace("/", "\0"))
    for path, following in itertools.pairwise(paths):
        if following.startswith(f"{path}/"):
            yield error("path-collision", path, "is both a file and a folder")
    by_place: dict[str, str] = {}
    for member in wheel.members:
        if (first := by_place.setdefault(member.installed, member.path)) != member.path:
            yield warning("path-collision", member.path, f"is installed over {first}")
    by_case: dict[str, str] = {}
    for path in paths:
        if (first := by_case.setdefault(path.casefold(), path)) != path:
            yield warning("path-collision", path, f"differs only by case from {first}")


def _copies(wheel: Wheel) -> Iterator[Finding]:
    by_hash = collections.defaultdict(list)
    for member in wheel.members:
        if member.size >= _LARGE and member.sha256:
            by_hash[member.sha256].append(member)
    for first, *others in by_hash.values():
        if others:
            wasted = markup.size(sum(member.entry.compress_size for member in others))
            folder = posixpath.dirname(first.path)
            names = some([member.path.removeprefix(f"{folder}/") for member in others])
            yield warning("duplicate-file", first.path, f"equals {names}, which adds {wasted}")


# The wheel specification asks for SHA-256 or better.
_OTHER_ALGORITHMS = ("sha384", "sha512", "sha3_256", "sha3_384", "sha3_512", "blake2b", "blake2s")


def check_record(wheel: Wheel) -> Iterator[Finding]:
    own = f"{wheel.dist_info}/RECORD"
    if (data := wheel.read(own)) is None:
        yield error("record-missing", own, "is absent, damaged or larger than 32 MiB")
        return
    try:
        rows = csv.reader(io.StringIO(data.decode(), newline=""))
        listed = {path.replace("\\", "/"): rest for path, *rest in rows}
    except (csv.Error, ValueError) as problem:
        yield error("record-missing", own, f"is not CSV in UTF-8 with no empty line ({problem})")
        return
    for path in sorted(listed.keys() - wheel.by_path.keys()):
        yield error("record-mismatch", path, "is in RECORD, and not in the archive")
    for path, member in wheel.by_path.items():
        if path not in listed and path not in (f"{own}.jws", f"{own}.p7s"):
            yield error("record-mismatch", path, "is not in RECORD")
        elif path in listed and path != own and (cause := _mismatch(wheel, member, listed[path])):
            yield error("record-mismatch", path, cause)


def _mismatch(wheel: Wheel, member: opened_wheel.Member, fields: list[str]) -> str | None:
    if len(fields) != 2:
        return "has a line in RECORD that is not path, hash and size"
    (algorithm, _, claimed), size = fields[0].partition("="), fields[1]
    if size and size != str(member.size):
        return f"has {member.size} bytes, and RECORD says {size}"
    if algorithm not in ("sha256", *_OTHER_ALGORITHMS):
        return "has no hash in RECORD, or one weaker than SHA-256"
    if member.sha256 and _digest(wheel, member, algorithm) != claimed.rstrip("="):
        return "has not the hash that RECORD gives"
    return None


def _digest(wheel: Wheel, member: opened_wheel.Member, algorithm: str) -> str:
    if algorithm == "sha256":
        return member.sha256
    digest = hashlib.new(algorithm)
    for chunk in wheel.archive.chunks(member.entry):
        digest.update(chunk)
    return encoded(digest.digest())
