"""Reads the wheel to repair once, on all cores, and checks each file against RECORD.

Only binaries are unpacked. Every other file is later copied as it is, still compressed.
"""

import csv
import dataclasses
import hashlib
import io
import itertools
import zipfile
from collections.abc import Mapping
from pathlib import Path

from bazelwheel.errors import BazelwheelError, raise_all
from bazelwheel.native import registry
from bazelwheel.wheel import parallel, record, zip_reader
from bazelwheel.wheel.zip_writer import Member

_MAX_TEXT_BYTES = 32 << 20
_READ_AHEAD_FROM_BYTES = 16 << 20
_ALGORITHMS = ("sha256", "sha384", "sha512")
# The signatures are those of RECORD, so they do not hold for a repaired wheel.
_NOT_IN_RECORD = ("RECORD", "RECORD.jws", "RECORD.p7s")
_REBUILD = "Build the wheel again."


@dataclasses.dataclass(frozen=True)
class InputWheel:
    """A wheel whose files all match its RECORD."""

    path: Path
    name_and_version: str
    """The start of the names of its dist-info and data folders."""
    members: list[Member]
    """Its files but for WHEEL and RECORD. Their offsets are those in the wheel itself."""
    wheel_file: bytes
    """The contents of WHEEL."""
    unpacked: Mapping[str, Path]
    """The copy on disk of each file that may be a binary, by its path in the archive."""


def read(path: Path, scratch: Path) -> InputWheel:
    """Reads a wheel, and unpacks its binaries below `scratch`. Raises if it is not sound."""
    with zip_reader.opened(path) as archive:
        entries = _files_by_path(archive)
        dist_info = _dist_info(path, entries)
        wheel_file = _small_file(archive, entries[f"{dist_info}/WHEEL"])
        hashes = _recorded_hashes(path, _small_file(archive, entries[f"{dist_info}/RECORD"]))
        for name in _NOT_IN_RECORD:
            entries.pop(f"{dist_info}/{name}", None)
        unlisted = ((name, "is not in RECORD") for name in entries if name not in hashes)
        absent = (
            (name, "is in RECORD, but not in the wheel")
            for name in hashes
            if hashes[name] and name not in entries and not name.startswith(f"{dist_info}/RECORD")
        )
        raise_all([_error(path, *fault) for fault in itertools.chain(unlisted, absent)])

        # Copies are numbered, so that no name from the archive reaches the disk.
        copies = {name: scratch / str(index) for index, name in enumerate(entries)}

        def verify(entry: zipfile.ZipInfo) -> Member:
            name = entry.orig_filename
            return _verified(archive, entry, hashes[name], copies[name])

        # The largest file goes first, so that no core is left working alone at the end.
        ordered = sorted(entries.values(), key=lambda entry: -entry.file_size)
        done = parallel.ordered_map(verify, ordered, lambda it: it.file_size, ahead=len(ordered))
        members = {member.path: member for member in done}
    on_disk = set(scratch.iterdir())
    return InputWheel(
        path=path,
        name_and_version=dist_info.removesuffix(".dist-info"),
        members=[members[name] for name in entries if name != f"{dist_info}/WHEEL"],
        wheel_file=wheel_file,
        unpacked={name: copy for name, copy in copies.items() if copy in on_disk},
    )


def _error(wheel: Path, name: str, cause: str) -> BazelwheelError:
    return BazelwheelError(wheel, f"{name!a} {cause}", _REBUILD)


def _files_by_path(archive: zip_reader.ZipFile) -> dict[str, zipfile.ZipInfo]:
    entries: dict[str, zipfile.ZipInfo] = {}
    for entry in (each for each in archive.entries if not each.orig_filename.endswith("/")):
        name = entry.orig_filename
        if {"", ".", ".."} & set(name.split("/")) or set(name) & {"\\", "\0"} or name[1:2] == ":":
            raise _error(archive.path, name, "is not a plain relative path")
        if entries.setdefault(name, entry) is not entry:
            raise _error(archive.path, name, "is in the archive twice")
    return entries


def _dist_info(wheel: Path, entries: Mapping[str, zipfile.ZipInfo]) -> str:
    tops = {name.partition("/")[0] for name in entries if "/" in name}
    folders = [top for top in tops if top.endswith(".dist-info")]
    if len(folders) != 1:
        raise BazelwheelError(wheel, f"has {len(folders)} dist-info folders, and not one", _REBUILD)
    for name in (f"{folders[0]}/{each}" for each in ("RECORD", "WHEEL")):
        if name not in entries:
            raise _error(wheel, name, "is absent")
    return folders[0]


def _small_file(archive: zip_reader.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.file_size > _MAX_TEXT_BYTES:
        raise _error(archive.path, entry.orig_filename, "is larger than 32 MiB")
    return b"".join(archive.chunks(entry))


def _recorded_hashes(wheel: Path, content: bytes) -> dict[str, str]:
    """Maps each path in RECORD to its hash, which is empty if RECORD gives none."""
    rows = csv.reader(io.StringIO(content.decode("utf-8-sig", "replace"), newline=""))
    try:
        return {path: digest for path, digest, _ in filter(None, rows)}
    except (csv.Error, ValueError) as error:
        raise _error(wheel, "RECORD", f"is malformed in line {rows.line_num}") from error


def _verified(
    archive: zip_reader.ZipFile, entry: zipfile.ZipInfo, recorded: str, copy: Path
) -> Member:
    """Hashes one file, and writes it to `copy` if it may be a binary."""
    name, (algorithm, _, expected) = entry.orig_filename, recorded.partition("=")
    if recorded and algorithm not in _ALGORITHMS:
        raise _error(archive.path, name, f"has a hash that is none of {', '.join(_ALGORITHMS)}")
    digests = {each: hashlib.new(each) for each in {"sha256", algorithm or "sha256"}}
    chunks = archive.chunks(entry)
    if entry.file_size > _READ_AHEAD_FROM_BYTES:
        chunks = parallel.read_ahead(chunks)
    first = next(chunks, b"")
    is_binary = registry.of_content(first) is not None
    with copy.open("wb") if is_binary else io.BytesIO() as output:
        for chunk in itertools.chain([first], chunks):
            for digest in digests.values():
                digest.update(chunk)
            if is_binary:
                output.write(chunk)
    if recorded and record.encoded(digests[algorithm].digest()) != expected.rstrip("="):
        raise _error(archive.path, name, "does not match its hash in RECORD")
    span = archive.span(entry)
    return Member(
        path=name,
        origin=archive.path.name,
        executable=bool(entry.external_attr >> 16 & 0o111),
        size=entry.file_size,
        crc32=entry.CRC,
        sha256=record.encoded(digests["sha256"].digest()),
        deflated=entry.compress_type == zipfile.ZIP_DEFLATED,
        offset=span.start,
        compressed_size=len(span),
    )
