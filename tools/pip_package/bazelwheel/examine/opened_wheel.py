"""Opens a wheel, and gives access to its files, tags, metadata and extension modules.

The wheel may be damaged or malformed. A part that cannot be parsed then comes back empty, and the
checks report why.
"""

import contextlib
import functools
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path

from packaging import metadata, utils
from packaging.requirements import InvalidRequirement, Requirement
from packaging.tags import Tag

from bazelwheel.errors import UsageError
from bazelwheel.examine.wheel_scan import Member, scan
from bazelwheel.native import registry
from bazelwheel.native.model import Binary
from bazelwheel.native.platform import System
from bazelwheel.wheel import module_names, origins, zip_reader

MAX_TEXT_BYTES = 32 << 20
MAX_METADATA_BYTES = 2 << 20
MAX_SOURCE_BYTES = 2 << 20
MAX_TOTAL_SOURCE_BYTES = 256 << 20


class Wheel:
    """An open wheel whose files have all been hashed. Paths are those in the archive."""

    def __init__(self, archive: zip_reader.ZipFile, with_exports: bool) -> None:
        self.archive, self.path = archive, archive.path
        self.members = scan(archive, with_exports)
        self.by_path = {member.path: member for member in self.members}
        self.binaries = self._without_foreign_helpers(
            {member.path: member.binary for member in self.members if member.binary}
        )

    def read(self, path: str, limit: int = MAX_TEXT_BYTES) -> bytes | None:
        """Returns a file's contents, or None if it is absent, damaged or over `limit` bytes."""
        member = self.by_path.get(path)
        if not member or not member.sha256 or member.size > limit:
            return None
        return b"".join(self.archive.chunks(member.entry))

    @functools.cached_property
    def tags(self) -> frozenset[Tag]:
        """The tags in the wheel's file name. There are none if that name is malformed."""
        try:
            return utils.parse_wheel_filename(self.path.name)[3]
        except ValueError:
            return frozenset()

    @functools.cached_property
    def systems(self) -> list[System]:
        """The oldest system of each kind that the platform tags promise to run on."""
        return registry.systems(tag.platform for tag in self.tags)

    @functools.cached_property
    def top_folders(self) -> set[str]:
        """The names of the folders at the top of the archive."""
        return {member.path.partition("/")[0] for member in self.members if "/" in member.path}

    @functools.cached_property
    def library_names(self) -> set[str]:
        """Every name by which a binary might ask for one of this wheel's libraries."""
        declared = {
            self.lookup_name(path, each.library_name or "") for path, each in self.binaries.items()
        }
        return declared | {self.lookup_name(path) for path in self.binaries}

    @functools.cached_property
    def needed_libraries(self) -> set[str]:
        """The names of all libraries that its binaries need, whether or not it ships them."""
        found = self.binaries.items()
        return {self.lookup_name(path, name) for path, binary in found for name in binary.needed}

    @functools.cached_property
    def gpu_code(self) -> dict[str, Mapping[str, int]]:
        """For each binary with CUDA code, the bytes that each architecture takes."""
        return {path: each.gpu_code for path, each in self.binaries.items() if each.gpu_code}

    def lookup_name(self, binary: str, library: str | None = None) -> str:
        """Returns a library's name as that binary's loader compares it, or else its own name."""
        name = posixpath.basename(binary) if library is None else library
        return registry.of_binary(self.binaries[binary]).lookup_name(name)

    @functools.cached_property
    def python_sources(self) -> list[bytes]:
        """The contents of its Python files, as far as they are within the limits."""
        sources, bytes_left = [], MAX_TOTAL_SOURCE_BYTES
        for path in (each for each in self.by_path if each.endswith(".py")):
            if source := self.read(path, min(bytes_left, MAX_SOURCE_BYTES)):
                sources.append(source)
                bytes_left -= len(source)
        return sources

    @functools.cached_property
    def dist_info_folders(self) -> list[str]:
        """The names of all its dist-info folders. A valid wheel has exactly one."""
        return sorted(top for top in self.top_folders if top.endswith(".dist-info"))

    @property
    def expected_dist_info(self) -> str:
        """The name that the dist-info folder should have, going by the wheel's file name."""
        return "-".join(self.path.stem.split("-")[:2]) + ".dist-info"

    @property
    def dist_info(self) -> str:
        """The dist-info folder to read. It is the expected one, unless only others exist."""
        expected, found = self.expected_dist_info, self.dist_info_folders
        return found[0] if found and expected not in found else expected

    @functools.cached_property
    def metadata_text(self) -> bytes | None:
        """The contents of METADATA, or None if it is absent, damaged or too large."""
        return self.read(f"{self.dist_info}/METADATA", MAX_METADATA_BYTES)

    @functools.cached_property
    def metadata(self) -> metadata.RawMetadata:
        """The fields of METADATA, which have not been validated."""
        return parse_metadata(self.metadata_text or b"")

    @functools.cached_property
    def requirements(self) -> list[Requirement]:
        """The entries of Requires-Dist, without those that are malformed."""
        parsed = []
        for text in self.metadata.get("requires_dist", ()):
            with contextlib.suppress(InvalidRequirement, RecursionError):
                parsed.append(Requirement(text))
        return parsed

    @functools.cached_property
    def origins(self) -> origins.Origins | None:
        """The record of each file's Bazel target. Only a wheel that bazelwheel built has one."""
        data = self.read(f"{self.dist_info}/{origins.NAME}")
        return origins.Origins.parse(data) if data else None

    @functools.cached_property
    def named_like_modules(self) -> dict[str, str]:
        """Maps each path that looks like an extension module to the name that would import it."""
        return {
            member.path: name
            for member in self.members
            if (name := module_names.name_of(member.installed_path))
        }

    @functools.cached_property
    def modules(self) -> dict[str, str]:
        """Maps the path of each real extension module, which has an entry point, to its name."""
        return {
            path: name
            for path, name in self.named_like_modules.items()
            if path in self.binaries
            and self.binaries[path].symbols.python_exports & module_names.entry_points(name)
        }

    @functools.cached_property
    def false_modules(self) -> list[Member]:
        """The files that are named as extension modules, but are no supported kind of binary.

        Damaged files are left out, and so are names that a plain library could have.
        """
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
        """Maps the path of each damaged file, and of each absent required one, to what is wrong."""
        required = (f"{self.dist_info}/{name}" for name in ("METADATA", "RECORD", "WHEEL"))
        found = {path: "is absent" for path in required if path not in self.by_path}
        for member in self.false_modules:
            found[member.path] = "is named as an extension module, but is not a binary"
        for member in self.members:
            if member.fault:
                found[member.path] = member.fault.cause
            elif member.binary and member.binary.symbols.is_truncated:
                found[member.path] = "is a damaged binary (its sections are cut off)"
        return found

    def _without_foreign_helpers(self, binaries: dict[str, Binary]) -> dict[str, Binary]:
        """Leaves out what is for another system than the wheel, and is only data to it.

        Many wheels hold a helper for each system, or pip's launchers for Windows. A module is
        never data, and neither is anything in a wheel that has no binary for its own system.
        """
        own = {each.name for tag in self.tags if (each := registry.of_tag(tag.platform))}
        # In a pure wheel, a binary for Linux most likely got there by mistake.
        own = own or {"linux"}
        if self.systems and own.isdisjoint(each.system for each in binaries.values()):
            return binaries
        return {
            path: binary
            for path, binary in binaries.items()
            if binary.system in own or path in self.named_like_modules
        }


@contextlib.contextmanager
def opened(path: Path, with_exports: bool = False) -> Iterator[Wheel]:
    """Opens and scans a wheel. Raises `UnreadableError` if the archive cannot be read at all.

    `with_exports` also collects every symbol that its binaries export.
    """
    require_file(path)
    if path.name.endswith(".tar.gz"):
        raise UsageError(path, "is an sdist, which only `check` reads", "Name a wheel.")
    with zip_reader.opened(path) as archive:
        if not archive.entries:
            cause = "is damaged: it is a zip file with nothing in it"
            raise zip_reader.UnreadableError(path, "archive-unreadable", cause)
        yield Wheel(archive, with_exports)


def require_file(path: Path) -> None:
    """Raises `UsageError` unless the path is an existing file."""
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise UsageError(path, cause, "Name a wheel, such as one in dist/.")


def parse_metadata(text: bytes) -> metadata.RawMetadata:
    """Returns the fields of a METADATA or PKG-INFO file, or none if it cannot be parsed."""
    try:
        return metadata.parse_email(text)[0]
    except (AssertionError, RecursionError, ValueError):
        # The parser is one for email, and raises these if the text claims to have MIME parts.
        return {}
