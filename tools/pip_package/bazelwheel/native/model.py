"""The values that describe compiled code to the rest of bazelwheel, whatever its file format."""

import dataclasses
import filecmp
import fnmatch
import posixpath
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel import module_names
from bazelwheel.wheel.manifest import Entry

_NAMES_SHOWN = 5

Patches = dict[int, bytes]
"""Bytes that replace those of a file as it is read, keyed by their offsets."""


@dataclasses.dataclass(frozen=True)
class Symbols:
    """What the symbol tables of a binary tell `check` and `diff`."""

    python_imports: frozenset[str] = frozenset()
    """The names of CPython's C API that it uses."""
    python_exports: frozenset[str] = frozenset()
    """The names that it defines and that look like CPython's, such as its PyInit function."""
    runtime_exports: frozenset[str] = frozenset()
    """The functions of the C++ run-time library that it defines for other binaries."""
    exports: frozenset[str] = frozenset()
    """Every name that it defines for others. It is empty unless the reader was asked for it."""
    sanitizers: frozenset[str] = frozenset()
    """The sanitizers that it was compiled with, by short names such as "asan"."""
    is_truncated: bool = False
    """Whether the file ends early, even if only parts that the loader ignores are lost."""
    broken_signatures: tuple[str, ...] = ()
    """The processors whose code in the file does not match its signature."""


@dataclasses.dataclass(frozen=True)
class Binary:
    """What one compiled file needs, offers and searches.

    Each platform subclasses it, to add the details that only its own code reads.
    """

    system: str
    """The name of the platform that read it, such as "linux"."""
    architecture: str
    """Its processor, as that platform's tags spell it."""
    is_linked: bool = False
    """Whether it is a program or shared library. If not, the fields below are left empty."""
    is_program: bool = False
    entry_points: frozenset[str] = frozenset()
    """The functions through which Python can import it, such as PyInit_x. A program has none."""
    library_name: str | None = None
    """The name that it declares for itself, which binaries that link to it then ask for."""
    needed: tuple[str, ...] = ()
    """The libraries that it asks the loader for."""
    optional: tuple[str, ...] = ()
    """The libraries that it loads only if they are there."""
    search_path: tuple[str, ...] = ()
    """Where it tells the loader to look for them, in the platform's own notation."""
    shares_search_path: bool = True
    """Whether the libraries that it loads look there too."""
    python_abi: str | None = None
    """The ABI tag of the one CPython that it loads in, if the libraries that it needs tell that."""
    symbols: Symbols = Symbols()
    """The result of `Platform.read_symbols` in `check`, `inspect` and `diff`. A build has none."""
    gpu_code: Mapping[str, int] = dataclasses.field(default_factory=dict, compare=False)
    """The bytes of CUDA code for each architecture. As with `symbols`, a build has none."""


@dataclasses.dataclass(frozen=True)
class RequiredLibrary:
    """A shared library that pip installs as part of another wheel, so that it does not ship."""

    source: str
    """Its path in Bazel's execution root."""
    path: str
    """Its path in site-packages."""
    pin: str
    """The wheel that the build took it from, as NAME==VERSION."""


@dataclasses.dataclass(eq=False)
class NativeFile:
    """A binary among a wheel's inputs, with what planning has decided about it so far."""

    entry: Entry
    binary: Binary
    path: str | None
    """Its path in the wheel, or None as long as it does not ship."""
    names: set[str]
    """The names by which other binaries may ask the loader for it."""
    new_library_name: str | None = None
    """The name that it will declare in the wheel, if that differs from the one it has."""
    folders: list[str] = dataclasses.field(default_factory=list)
    """The folders that hold its libraries, relative to site-packages."""
    providers: dict[str, "NativeFile"] = dataclasses.field(default_factory=dict)
    """The libraries of this wheel or its base that it loads, by the names that it asks for."""
    renamed: dict[str, str | None] = dataclasses.field(default_factory=dict)
    """Maps the names of needed libraries to their new names. None removes that dependency."""
    from_system: list[str] = dataclasses.field(default_factory=list)
    """The libraries that it takes from the user's machine, as the wheel's tag allows."""
    excluded: dict[str, str] = dataclasses.field(default_factory=dict)
    """The needed libraries that are kept out, each with its folder in site-packages or ""."""
    required: list[RequiredLibrary] = dataclasses.field(default_factory=list)
    """Those of `excluded` that a required wheel supplies."""
    from_base: list[str] = dataclasses.field(default_factory=list)
    """The libraries that it takes from the wheel that this one is a plugin of."""

    @classmethod
    def of(cls, entry: Entry, binary: Binary) -> "NativeFile":
        """Returns the state before planning, in which the file is where the rule put it."""
        names = {posixpath.basename(entry.path or entry.original), binary.library_name}
        return cls(entry, binary, entry.path, {name for name in names if name})

    def __str__(self) -> str:
        return f"{self.path or self.entry.original} ({self.entry.target})"

    @property
    def source(self) -> Path:
        """Its path in Bazel's execution root."""
        return Path(self.entry.source)

    @property
    def name(self) -> str:
        """Its file name in the wheel, or that of its source if it does not ship."""
        return posixpath.basename(self.path or self.entry.original)

    @property
    def folder(self) -> str:
        """Its folder in the wheel."""
        return posixpath.dirname(self.path or "")

    @property
    def is_importable(self) -> bool:
        """Whether it is an extension module that Python finds under its path."""
        name = module_names.name_of(self.path or "")
        return bool(name and self.binary.entry_points & module_names.entry_points(name))

    def with_libraries(self) -> list["NativeFile"]:
        """Returns this file and all that it loads from this wheel or its base."""
        files = [self]
        for file in files:
            files += [library for library in file.providers.values() if library not in files]
        return files

    def outermost_package(self, packages: Collection[str]) -> str | None:
        """Returns the first of these folders that Python imports on its way to the file."""
        parts = self.folder.split("/")
        above = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
        return next((each for each in above if each in packages), None)

    def cannot_reach(self, folder: str) -> BazelwheelError:
        """Returns the error for needing a library in a folder of another install scheme."""
        return BazelwheelError(
            self,
            f"needs a library in {folder}/, and no search path can lead there once it is installed",
            "Put both in a package with `files`, or both in one scheme of `data_files`.",
        )

    def equals(self, other: "NativeFile") -> bool:
        """Returns whether both files have the same contents.

        Comparing paths is not enough, because sandboxes and remote workers turn links into copies.
        """
        if self.binary != other.binary:
            return False
        # filecmp remembers results by size and time, and Bazel's worker outlives the build.
        filecmp.clear_cache()
        return self.source.samefile(other.source) or filecmp.cmp(self.source, other.source, False)


@dataclasses.dataclass(frozen=True)
class LinkSettings:
    """The part of pyproject.toml that decides how binaries are linked.

    It leaves the version out, so that a new version does not link and compress everything again.
    """

    name: str
    """The distribution's name, as it is spelled in file names."""
    newest_system: str | None
    """The newest glibc that the wheel may need, such as "2_28", if the user set one."""
    exclude_libs: Mapping[str, str]
    """Maps patterns of libraries that must not ship to the folder that will hold them, or ""."""
    allow_undefined: Sequence[str]
    """The patterns of the symbols that may stay undefined."""

    def allows_undefined(self, symbol: str) -> bool:
        """Returns whether one of those patterns matches the symbol."""
        return any(fnmatch.fnmatchcase(symbol, glob) for glob in self.allow_undefined)


class Search(NamedTuple):
    """What decides where a loader looks for one binary's libraries on this machine."""

    binary: Binary
    folder: str | None
    """The folder that the binary lies in, or None if it is in a wheel."""
    own: Sequence[str]
    """The folders that its own search path leads to."""
    inherited: Sequence[str]
    """The folders that the binaries which load it hand down."""
    added: Sequence[str]
    """The folders that the user added."""
    system: Sequence[str] | None
    """The folders that the user chose in place of the machine's usual ones, if any."""


class Fault(NamedTuple):
    """Something that the audit of a build found wrong."""

    subject: object
    cause: str
    remedy: str
    is_fatal: bool = False
    """Whether it fails the build. A fault that a working wheel might have is only a warning."""
    is_about_processor: bool = False
    """Whether a newer processor would load the binary, which some projects choose to demand."""

    @property
    def error(self) -> BazelwheelError:
        """The fault as an exception, which is also how a warning is worded."""
        return BazelwheelError(self.subject, self.cause, self.remedy)


@dataclasses.dataclass(frozen=True)
class Arrangement:
    """What it takes, beyond patching them, for a wheel's binaries to find their libraries."""

    launchers: dict[str, str] = dataclasses.field(default_factory=dict)
    """For each script that only starts a program, the path of that program."""
    copies: dict[NativeFile, list[str]] = dataclasses.field(default_factory=dict)
    """The further paths at which a library ships."""
    searching_packages: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    """For each __init__.py that has to tell the loader of some folders, those folders."""
    warnings: list[Fault] = dataclasses.field(default_factory=list)


class Defect(NamedTuple):
    """Something wrong with a binary in a finished wheel. `check` decides how much it matters."""

    code: str
    """The code of the finding, as listed in examine/codes.py."""
    cause: str
    stops_loading: bool = True


class CompilerRuntime(NamedTuple):
    """A compiler's own library, such as its C++ library, which the SBOM has to list."""

    project: str
    """Either "gcc" or "llvm"."""
    version: str
    """The newest version of that project's compiler that the binary names. It may be empty."""


def listed(names: Sequence[str]) -> str:
    """Joins the first few names for a message, and counts the rest.

    Unlike `markup.some`, this keeps the order of the names.
    """
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
