"""Reads each file of a wheel once, on all cores, for its hash and, of a binary, its tables."""

import contextlib
import dataclasses
import hashlib
import itertools
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.linking import condition, survey
from bazelwheel.linking.condition import Condition
from bazelwheel.reading.zip_file import UnreadableError, ZipFile
from bazelwheel.wheel import parallel
from bazelwheel.wheel.record import encoded

_SITE_PACKAGES = ("purelib", "platlib")
_WORTH_TWO_THREADS = 16 << 20
_OTHER_MAGIC = (b"MZ", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_SOUND = Condition()


@dataclasses.dataclass(frozen=True)
class Member:
    entry: zipfile.ZipInfo
    sha256: str = ""
    """In the encoding of RECORD. Empty if it could not be read."""
    binary: survey.Survey | None = None
    fault: UnreadableError | None = None
    is_for_another_system: bool = False
    """Whether it starts as a binary of Windows or macOS does."""
    condition: Condition = _SOUND

    @property
    def path(self) -> str:
        return self.entry.orig_filename

    @property
    def size(self) -> int:
        return self.entry.file_size

    @property
    def installed(self) -> str:
        """Its path from site-packages, in a virtual environment on Linux."""
        top, _, rest = self.path.partition("/")
        if not top.endswith(".data"):
            return self.path
        scheme, _, rest = rest.partition("/")
        if scheme in _SITE_PACKAGES:
            return rest
        return f"../../../{'bin/' if scheme == 'scripts' else ''}{rest}"


def scan(archive: ZipFile, with_exports: bool) -> list[Member]:
    def read(entry: zipfile.ZipInfo) -> Member:
        try:
            return _read(archive, entry, with_exports)
        except UnreadableError as error:
            return Member(entry, fault=error)

    files = [entry for entry in archive.entries if not entry.orig_filename.endswith("/")]
    files.sort(key=lambda entry: -entry.file_size)  # Or one core would end alone.
    members = parallel.ordered_map(read, files, lambda entry: entry.file_size, ahead=len(files))
    return sorted(members, key=lambda member: member.path)


def _read(archive: ZipFile, entry: zipfile.ZipInfo, with_exports: bool) -> Member:
    chunks, digest = archive.chunks(entry), hashlib.sha256()
    if entry.file_size > _WORTH_TWO_THREADS:
        chunks = parallel.read_ahead(chunks)
    first = next(chunks, b"")
    if not first.startswith(survey.MAGIC):
        for chunk in itertools.chain([first], chunks):
            digest.update(chunk)
        is_other = first.startswith(_OTHER_MAGIC)
        return Member(entry, encoded(digest.digest()), is_for_another_system=is_other)
    with _scratch_file() as file:
        with file.open("wb") as copy:
            for chunk in itertools.chain([first], chunks):
                digest.update(chunk)
                copy.write(chunk)
        try:
            binary = survey.read(file, with_exports)
            found = condition.read(file) if binary else _SOUND
            return Member(entry, encoded(digest.digest()), binary, condition=found)
        except BazelwheelError as error:
            cause = f"is a damaged binary ({error.__cause__})"
            fault = UnreadableError(entry.filename, "binary-damaged", cause)
            return Member(entry, encoded(digest.digest()), fault=fault)


@contextlib.contextmanager
def _scratch_file() -> Iterator[Path]:
    """No name from the archive reaches the file system."""
    with tempfile.NamedTemporaryFile(prefix="bazelwheel-") as file:
        yield Path(file.name)
