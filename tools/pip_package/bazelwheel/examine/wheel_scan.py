"""Reads a wheel once, on all cores, to hash each file and to describe each binary."""

import contextlib
import dataclasses
import hashlib
import itertools
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.native import gpu_code, registry
from bazelwheel.native.model import Binary
from bazelwheel.native.platform import Platform
from bazelwheel.wheel import parallel
from bazelwheel.wheel.record import encoded
from bazelwheel.wheel.zip_reader import UnreadableError, ZipFile

_SITE_PACKAGES_SCHEMES = ("purelib", "platlib")
# A file above this size is decompressed on one thread while another thread hashes it.
_READ_AHEAD_FROM_BYTES = 16 << 20


@dataclasses.dataclass(frozen=True)
class Member:
    """One file of a wheel, with what reading it showed."""

    entry: zipfile.ZipInfo
    sha256: str = ""
    """The hash in the encoding that RECORD uses, or "" if the file could not be read."""
    binary: Binary | None = None
    """Its description, if it is a program or a shared library for a supported platform."""
    fault: UnreadableError | None = None
    """The reason why the file could not be read, or could not be parsed as a binary."""

    @property
    def path(self) -> str:
        """The path in the archive, exactly as it is stored there."""
        return self.entry.orig_filename

    @property
    def size(self) -> int:
        """The size in bytes after decompression."""
        return self.entry.file_size

    @property
    def installed_path(self) -> str:
        """The path relative to site-packages, once installed in a virtual environment on Unix."""
        top, _, rest = self.path.partition("/")
        if not top.endswith(".data"):
            return self.path
        scheme, _, rest = rest.partition("/")
        if scheme in _SITE_PACKAGES_SCHEMES:
            return rest
        return f"../../../{'bin/' if scheme == 'scripts' else ''}{rest}"


def scan(archive: ZipFile, with_exports: bool) -> list[Member]:
    """Returns the archive's files in the order of their paths. A damaged one has a `fault`.

    `with_exports` also collects every symbol that a binary exports, which only `diff` needs.
    """

    def read(entry: zipfile.ZipInfo) -> Member:
        try:
            return _read_member(archive, entry, with_exports)
        except UnreadableError as error:
            return Member(entry, fault=error)

    files = [entry for entry in archive.entries if not entry.orig_filename.endswith("/")]
    # Start the largest file first, so that no core is left working alone at the end.
    files.sort(key=lambda entry: -entry.file_size)
    members = parallel.ordered_map(read, files, lambda entry: entry.file_size, ahead=len(files))
    return sorted(members, key=lambda member: member.path)


def _read_member(archive: ZipFile, entry: zipfile.ZipInfo, with_exports: bool) -> Member:
    chunks, digest = archive.chunks(entry), hashlib.sha256()
    if entry.file_size > _READ_AHEAD_FROM_BYTES:
        chunks = parallel.read_ahead(chunks)
    first = next(chunks, b"")
    if not (platform := registry.of_content(first)):
        for chunk in itertools.chain([first], chunks):
            digest.update(chunk)
        return Member(entry, encoded(digest.digest()))
    with _scratch_file() as file:
        with file.open("wb") as copy:
            for chunk in itertools.chain([first], chunks):
                digest.update(chunk)
                copy.write(chunk)
        try:
            binary = _read_binary(platform, file, with_exports)
            return Member(entry, encoded(digest.digest()), binary)
        except BazelwheelError as error:
            cause = f"is a damaged binary ({error.__cause__})"
            fault = UnreadableError(entry.filename, "binary-damaged", cause)
            return Member(entry, encoded(digest.digest()), fault=fault)


def _read_binary(platform: Platform, file: Path, with_exports: bool) -> Binary | None:
    """Describes a binary. Returns None for one that cannot be loaded, such as an object file."""
    binary = platform.read(file)
    if not (binary and binary.is_linked):
        return None
    symbols, images = platform.read_symbols(file, with_exports), platform.gpu_images(file)
    return dataclasses.replace(binary, symbols=symbols, gpu_code=gpu_code.sizes(images))


@contextlib.contextmanager
def _scratch_file() -> Iterator[Path]:
    """Yields a temporary path with a fixed name, so no name from the archive reaches the disk."""
    # Windows cannot open a NamedTemporaryFile a second time, so the file gets a folder instead.
    with tempfile.TemporaryDirectory(prefix="bazelwheel-") as folder:
        yield Path(folder, "binary")
