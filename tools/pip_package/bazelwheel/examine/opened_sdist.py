"""Reads an sdist's list of entries and its PKG-INFO in one pass, without unpacking anything.

The archive is untrusted, so the amount that is read and kept in memory is limited.
"""

import dataclasses
import gzip
import posixpath
import tarfile
import zlib
from pathlib import Path
from typing import NamedTuple

from bazelwheel.examine.opened_wheel import MAX_METADATA_BYTES
from bazelwheel.wheel.zip_reader import UnreadableError

SUFFIXES = (".tar.gz", ".zip")
MAX_ENTRIES = 250_000
MAX_EXPANDED_BYTES = 4 << 30
MAX_NAME_BYTES = 32 << 20
MAX_HEADER_BYTES = 32 << 10
_CHUNK_SIZE = 1 << 20
# A damaged header can make tarfile raise any of these, and not only its own TarError.
_DAMAGE_ERRORS = (
    *(tarfile.TarError, gzip.BadGzipFile, zlib.error),
    *(EOFError, LookupError, OverflowError, RecursionError, ValueError),
)


class Entry(NamedTuple):
    """One file, folder or link in an sdist."""

    path: str
    link_target: str | None
    """Where it leads, relative to the top of the archive, or None if it is not a link."""
    is_sparse: bool
    is_device: bool


@dataclasses.dataclass
class Sdist:
    """What the checks need to know about an sdist."""

    entries: list[Entry] = dataclasses.field(default_factory=list)
    metadata_path: str = ""
    """The path of the PKG-INFO nearest to the top. Vendored projects may have deeper ones."""
    metadata_text: bytes | None = None
    """The contents of that file, or None if there is none or it is too large."""


class _BoundedStream(gzip.GzipFile):
    """A gzip stream that limits how much is read from it.

    Without it, tarfile would read an extended header into memory, however large that claims to be.
    """

    allowance = MAX_HEADER_BYTES
    """How many more bytes may be read before the caller grants more."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= self.allowance:
            raise _over_limit(self.name, "has an entry with more than 32 KiB of headers")
        self.allowance -= size
        return super().read(size)


def read(path: Path) -> Sdist:
    """Reads an sdist. Raises `UnreadableError` if it is damaged or over a limit."""
    try:
        with _BoundedStream(path) as stream, tarfile.TarFile(fileobj=stream) as archive:
            sdist = _scan(path, stream, archive)
            _read_to_checksum(path, stream)
    except _DAMAGE_ERRORS as problem:
        cause = f"is not a gzipped tar file, or is cut short ({problem})"
        raise UnreadableError(path, "archive-unreadable", cause) from problem
    return sdist


def _scan(path: Path, stream: _BoundedStream, archive: tarfile.TarFile) -> Sdist:
    sdist, name_bytes = Sdist(), 0
    while info := archive.next():
        name_bytes += len(info.name) + len(info.linkname)
        if len(sdist.entries) == MAX_ENTRIES or name_bytes > MAX_NAME_BYTES:
            raise _over_limit(path, f"has more than {MAX_ENTRIES:,} entries, or 32 MiB of names")
        # tarfile is about to skip to `archive.offset`, which means decompressing all before it.
        if not stream.tell() <= archive.offset <= MAX_EXPANDED_BYTES:
            raise _over_limit(path, "claims to expand to more than 4 GiB")
        sdist.entries.append(Entry(info.name, _link_target(info), info.issparse(), info.isdev()))
        if _is_nearest_metadata(info, sdist.metadata_path):
            stream.allowance = MAX_METADATA_BYTES
            is_readable = info.size <= MAX_METADATA_BYTES and not info.issparse()
            sdist.metadata_path = info.name
            sdist.metadata_text = stream.read(info.size) if is_readable else None
        stream.allowance = MAX_HEADER_BYTES
        # tarfile would keep every entry in memory, each with a copy of all global headers so far.
        archive.members.clear()  # type: ignore[attr-defined]
        archive.pax_headers = {}
    return sdist


def _read_to_checksum(path: Path, stream: _BoundedStream) -> None:
    """Reads what follows the last entry, because gzip verifies its checksum only at the end."""
    stream.allowance = MAX_EXPANDED_BYTES
    while stream.read(_CHUNK_SIZE):
        if stream.tell() > MAX_EXPANDED_BYTES - _CHUNK_SIZE:
            raise _over_limit(path, "expands to more than 4 GiB")


def _is_nearest_metadata(info: tarfile.TarInfo, nearest_so_far: str) -> bool:
    is_nearest = not nearest_so_far or info.name.count("/") <= nearest_so_far.count("/")
    return info.isfile() and posixpath.basename(info.name) == "PKG-INFO" and is_nearest


def _link_target(info: tarfile.TarInfo) -> str | None:
    if not (info.issym() or info.islnk()):
        return None
    start = posixpath.dirname(info.name) if info.issym() else ""
    return posixpath.normpath(posixpath.join(start, info.linkname))


def _over_limit(path: object, cause: str) -> UnreadableError:
    return UnreadableError(path, "over-limit", cause)
