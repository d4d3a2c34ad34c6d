"""Reads each file of a wheel once, on all cores, for its hash and, of a binary, its tables.

An open wheel: its name, its files and its metadata, each as far as it can be made out.
"""

import contextlib
import dataclasses
import functools
import hashlib
import itertools
import posixpath
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from packaging import metadata, utils
from packaging.requirements import InvalidRequirement, Requirement
from packaging.tags import Tag

from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.native import registry
from bazelwheel.native.model import Binary
from bazelwheel.native.platform import Platform, System
from bazelwheel.wheel import module_names, origins, parallel, zip_reader
from bazelwheel.wheel.record import encoded
from bazelwheel.wheel.zip_reader import UnreadableError, ZipFile

_SITE_PACKAGES = ("purelib", "platlib")
_WORTH_TWO_THREADS = 16 << 20


@dataclasses.dataclass(frozen=True)
class Member:
    entry: zipfile.ZipInfo
    sha256: str = ""
    """In the encoding of RECORD. Empty if it could not be read."""
    binary: Binary | None = None
    fault: UnreadableError | None = None
    is_for_another_system: bool = False
    """Whether it starts as a binary of Windows or macOS does."""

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
            return _read_member(archive, entry, with_exports)
        except UnreadableError as error:
            return Member(entry, fault=error)

    files = [entry for entry in archive.entries if not entry.orig_filename.endswith("/")]
    files.sort(key=lambda entry: -entry.file_size)  # Or one core would end alone.
    members = parallel.ordered_map(read, files, lambda entry: entry.file_size, ahead=len(files))
    return sorted(members, key=lambda member: member.path)


def _read_member(archive: ZipFile, entry: zipfile.ZipInfo, with_exports: bool) -> Member:
    chunks, digest = archive.chunks(entry), hashlib.sha256()
    if entry.file_size > _WORTH_TWO_THREADS:
        chunks = parallel.read_ahead(chunks)
    first = next(chunks, b"")
    if not (platform := registry.of_content(first)):
        for chunk in itertools.chain([first], chunks):
            digest.update(chunk)
        is_other = bool(registry.unsupported_system(first))
        return Member(entry, encoded(digest.digest()), is_for_another_system=is_other)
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
    """Gives None for a file that no loader would load, such as an object file."""
    binary = platform.read(file)
    if not (binary and binary.is_linked):
        return None
    return dataclasses.replace(binary, symbols=platform.read_symbols(file, with_exports))


@contextlib.contextmanager
def _scratch_file() -> Iterator[Path]:
    """Gives a file with a name of our own, so that no name from the archive reaches the disk."""
    # Windows cannot open a NamedTemporaryFile a second time, so the file gets a folder instead.
    with tempfile.TemporaryDirectory(prefix="bazelwheel-") as folder:
        yield Path(folder, "binary")


MAX_TEXT_BYTES = 32 << 20
MAX_METADATA_BYTES = 2 << 20


class Wheel:
    def __init__(self, archive: zip_reader.ZipFile, with_exports: bool) -> None:
        self.archive, self.path = archive, archive.path
        self.members = scan(archive, with_exports)
        self.by_path = {member.path: member for member in self.members}
        self.binaries = {member.path: member.binary for member in self.members if member.binary}

    @functools.cached_property
    def tags(self) -> frozenset[Tag]:
        """From the file's name. Empty if that is malformed."""
        try:
            return utils.parse_wheel_filename(self.path.name)[3]
        except ValueError:
            return frozenset()

    @functools.cached_property
    def systems(self) -> list[System]:
        """The oldest system of each kind that its platform tags promise to run on."""
        return registry.systems(tag.platform for tag in self.tags)

    @functools.cached_property
    def top_folders(self) -> set[str]:
        return {member.path.partition("/")[0] for member in self.members if "/" in member.path}

    @functools.cached_property
    def library_names(self) -> set[str]:
        """Every name by which one of its libraries might be asked for."""
        declared = {binary.library_name or "" for binary in self.binaries.values()}
        return declared | set(map(posixpath.basename, self.binaries))

    @functools.cached_property
    def dist_info_folders(self) -> list[str]:
        return sorted(top for top in self.top_folders if top.endswith(".dist-info"))

    @property
    def expected_dist_info(self) -> str:
        return "-".join(self.path.stem.split("-")[:2]) + ".dist-info"

    @property
    def dist_info(self) -> str:
        expected, found = self.expected_dist_info, self.dist_info_folders
        return found[0] if found and expected not in found else expected

    def read(self, path: str, limit: int = MAX_TEXT_BYTES) -> bytes | None:
        """None for a file that is absent, damaged or too large."""
        member = self.by_path.get(path)
        if not member or not member.sha256 or member.size > limit:
            return None
        return b"".join(self.archive.chunks(member.entry))

    @functools.cached_property
    def metadata_text(self) -> bytes | None:
        return self.read(f"{self.dist_info}/METADATA", MAX_METADATA_BYTES)

    @functools.cached_property
    def metadata(self) -> metadata.RawMetadata:
        """Not validated."""
        return parse_metadata(self.metadata_text or b"")

    @functools.cached_property
    def requirements(self) -> list[Requirement]:
        parsed = []
        for text in self.metadata.get("requires_dist", ()):
            with contextlib.suppress(InvalidRequirement, RecursionError):
                parsed.append(Requirement(text))
        return parsed

    @functools.cached_property
    def origins(self) -> origins.Origins | None:
        data = self.read(f"{self.dist_info}/{origins.NAME}")
        return origins.Origins.parse(data) if data else None

    @functools.cached_property
    def named_like_modules(self) -> dict[str, str]:
        return {
            member.path: name
            for member in self.members
            if (name := module_names.name_of(member.installed))
        }

    @functools.cached_property
    def modules(self) -> dict[str, str]:
        """The name of each extension module, by its path."""
        return {
            path: name
            for path, name in self.named_like_modules.items()
            if path in self.binaries
            and self.binaries[path].symbols.python_exports & module_names.entry_points(name)
        }

    @functools.cached_property
    def false_modules(self) -> list[Member]:
        """Whole files that are named as only a module would be, and are no binary for Linux."""
        named = (self.by_path[path] for path in self.named_like_modules)
        return [
            member
            for member in named
            if not (
                member.binary or member.fault or module_names.is_named_like_library(member.path)
            )
        ]

    @functools.cached_property
    def damage(self) -> dict[str, str]:
        """What is wrong with each file that is not whole, or that every wheel must have."""
        required = (f"{self.dist_info}/{name}" for name in ("METADATA", "RECORD", "WHEEL"))
        found = {path: "is absent" for path in required if path not in self.by_path}
        for member in self.false_modules:
            if not member.is_for_another_system:
                found[member.path] = "is named as an extension module, and is no binary"
        for member in self.members:
            if member.fault:
                found[member.path] = member.fault.cause
            elif member.binary and member.binary.symbols.is_truncated:
                found[member.path] = "is a damaged binary (its sections are cut off)"
        return found


@contextlib.contextmanager
def opened(path: Path, with_exports: bool = False) -> Iterator[Wheel]:
    require_file(path)
    if path.name.endswith(".tar.gz"):
        raise UsageError(path, "is an sdist, which only `check` reads", "Name a wheel.")
    with zip_reader.opened(path) as archive:
        if not archive.entries:
            cause = "is damaged: it is a zip file with nothing in it"
            raise zip_reader.UnreadableError(path, "archive-unreadable", cause)
        yield Wheel(archive, with_exports)


def parse_metadata(text: bytes) -> metadata.RawMetadata:
    try:
        return metadata.parse_email(text)[0]
    except (AssertionError, RecursionError, ValueError):  # Its parser takes MIME parts apart.
        return {}


def require_file(path: Path) -> None:
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise UsageError(path, cause, "Name a wheel, such as one in dist/.")
