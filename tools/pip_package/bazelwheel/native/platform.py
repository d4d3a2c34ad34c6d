"""The interface that each operating system implements. `build` and `check` both work through it.

Each implementation lives in a package of its own, such as `native.linux`, and is listed in
`registry`.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from bazelwheel.native.gpu_code import Image
from bazelwheel.native.model import (
    Arrangement,
    Binary,
    CompilerRuntime,
    Defect,
    Fault,
    LinkSettings,
    NativeFile,
    Patches,
    Search,
    Symbols,
)
from bazelwheel.wheel.manifest import Relink
from bazelwheel.wheel.tags import Tags


class System(Protocol):
    """What one platform tag promises about the machine that installs the wheel."""

    @property
    def tag(self) -> str:
        """The tag, such as "manylinux_2_28_x86_64"."""

    @property
    def tags(self) -> tuple[str, ...]:
        """The tag with its other spellings, such as "manylinux2014_x86_64"."""

    @property
    def architecture(self) -> str:
        """The processor, as the tag spells it, such as "x86_64"."""

    @property
    def family(self) -> str:
        """What messages call all the tags of this kind, such as "manylinux"."""

    @property
    def minimum(self) -> tuple[str, tuple[int, ...]] | None:
        """The software and version that the tag requires, such as ("glibc", (2, 28)), if any."""

    def supplies(self, library: str) -> bool:
        """Whether every such machine has that library, so that a wheel need not ship it."""

    def accepts(self, binary: Binary) -> bool:
        """Whether the binary is for this operating system, and has code for this processor."""

    def imports(self, module_path: str) -> bool:
        """Whether Python on such a machine accepts the platform part of that file's suffix."""

    def broken_promises(self, binary: Binary, shipped: Collection[str]) -> Iterator[Defect]:
        """Finds what the binary needs beyond the tag and the libraries that `shipped` names."""


class Naming(NamedTuple):
    """How a platform names its shared libraries. `library_names` applies these patterns."""

    varying_suffix: re.Pattern[str]
    """The end of a library's or module's name. The group `suffix` is the part that never varies."""
    c_library: re.Pattern[str]
    driver: re.Pattern[str]
    """The libraries that come with a GPU driver."""
    sanitizer: re.Pattern[str]
    """A sanitizer's own library. The first group is the sanitizer's short name."""
    quoted: re.Pattern[bytes]
    """A library named in Python code. The first group is its name up to the first dot."""
    search_call: re.Pattern[bytes] | None = None
    """Python code that makes the loader search further folders, if the system has such a call."""


class Audit(NamedTuple):
    """The outcome of auditing the binaries of a wheel that can be built."""

    platform_tags: tuple[str, ...]
    warnings: list[Fault]


class Code(Protocol):
    """A binary's machine code, as far as it helps to place an address from a stack trace."""

    @property
    def ranges(self) -> Sequence[range]:
        """The addresses that hold code, counted from where the file is loaded."""

    @property
    def base_address(self) -> int:
        """The address at which the debug info takes the file to be loaded."""

    @property
    def text_address(self) -> int:
        """The start of the main code section, which older versions of gdb list for a library."""

    @property
    def exported(self) -> Mapping[str, range]:
        """The addresses of each exported function. A stripped binary has no other names."""

    def holds(self, address: int) -> bool:
        """Whether there is code at that address."""

    def follows_call(self, address: int) -> bool:
        """Whether a call instruction ends there, as it does at every return address."""


class Platform(Protocol):
    """One operating system: its binary format, its loader and its wheel tags."""

    name: str
    """The name in `Binary.system` and `Target.system`, such as "linux"."""
    title: str
    """The name for messages, such as "Linux"."""
    naming: Naming
    build_id_option: str
    """The linker option that gives a binary a build id, for messages."""
    needs_llvm: bool
    """Whether only LLVM's tools read its debug info. Otherwise the smaller binutils do."""

    # Reading a binary.

    def recognizes(self, start: bytes) -> bool:
        """Whether a file that starts with these bytes may be one of its programs or libraries."""

    def read(self, file: Path) -> Binary | None:
        """Reads the headers. Returns None for a file that is only data on this platform."""

    def read_symbols(self, file: Path, with_exports: bool) -> Symbols:
        """Walks the symbol table of a linked binary, which takes much longer than `read`."""

    def gpu_images(self, file: Path) -> Sequence[Image]:
        """Finds the CUDA code that is embedded in a linked binary."""

    # Searching for what it needs.

    def lookup_name(self, library: str) -> str:
        """Returns a needed name or a file name in the form in which two of them can be compared."""

    def places_to_look(self, needed: str, folder: str, searched: Sequence[str]) -> list[str]:
        """Returns the paths that the loader tries, for a binary in `folder` with those folders."""

    def places_on_machine(self, needed: str, search: Search) -> Iterable[str]:
        """Returns the files of this machine that the loader would try, in order, for `repair`."""

    def search_folders(self, entries: Iterable[str], folder: str) -> list[str]:
        """Returns the folders that a search path leads to, for a binary that lies in `folder`."""

    def kept_search_folders(self, entries: Iterable[str], folder: str) -> list[str]:
        """Returns what `search_folders` does, without the entries for Bazel's output tree."""

    def is_python_library(self, name: str) -> bool:
        """Whether that library is CPython itself, which a module must not link to."""

    def must_load_first(self, name: str) -> bool:
        """Whether that library is a sanitizer that works only if the process starts with it."""

    def grafted_name(self, library: NativeFile, name: str, distribution: str) -> str | None:
        """Returns a name that no other wheel's library has, or None if it keeps its name."""

    def arrange(
        self, shipped: Sequence[NativeFile], distribution: str, packages: Collection[str]
    ) -> Arrangement:
        """Moves or copies files, where patching alone cannot lead a binary to its libraries.

        `packages` are the folders in which the wheel has an __init__.py.
        """

    def drop_aliases(self, placed: Iterable[NativeFile]) -> list[Fault]:
        """Keeps one copy of a library that has several names, since a wheel cannot hold links."""

    # Auditing, and deriving tags.

    def owns_tag(self, tag: str) -> bool:
        """Whether a wheel with that platform tag is for this platform."""

    def systems(self, tags: Iterable[str]) -> list[System]:
        """Returns the oldest system of each kind that these platform tags cover."""

    def newest_system(self, binaries: Sequence[Binary], limit: str | None = None) -> System:
        """Returns the newest system that a wheel of these may be for, up to the glibc `limit`."""

    def audit(
        self,
        files: Sequence[NativeFile],
        base: Sequence[NativeFile],
        tags: Tags,
        settings: LinkSettings,
        newest: System,
    ) -> Audit:
        """Finds the oldest platform tags that the resolved files allow. Raises if no tag fits."""

    def fatal_faults(self, shipped: Sequence[NativeFile], system: System) -> Iterator[Fault]:
        """Finds the binaries that no wheel may hold, wherever their libraries come from."""

    def defects(self, path: str, binary: Binary) -> Iterator[Defect]:
        """Finds what is wrong with one binary of a finished wheel, whatever its tags say."""

    def joint_defects(self, loaded: Mapping[str, Binary]) -> Iterator[tuple[str, Defect]]:
        """Finds what goes wrong only when one import loads all of these, given by their paths."""

    # Patching.

    def changes(self, file: NativeFile) -> Relink:
        """Returns the changes with which the file finds its libraries once it is installed."""

    def patch(
        self, source: Path, changes: Relink, strip: str | None, scratch: Path
    ) -> tuple[Path, Patches]:
        """Returns the file to compress and the patches to apply to it. `source` is not changed.

        `strip` is the program to strip it with, if any. Copies go in the folder `scratch`.
        """

    def preloading_files(self, distribution: str, library: str) -> dict[str, str]:
        """Returns the text files, by path, that make Python start with a sanitizer loaded."""

    # Reading what the compiler left for debuggers.

    def build_id(self, file: Path) -> str | None:
        """Returns the identifier that ties a stripped binary to its symbols."""

    def debug_section_sizes(self, file: Path) -> Mapping[str, int]:
        """Returns the uncompressed size of each DWARF section, by names such as ".debug_line"."""

    def global_variables(self, file: Path) -> frozenset[str]:
        """Returns the writable variables of an object file, a static library or a binary."""

    def compiler_runtime(self, file: Path, is_library_itself: bool) -> CompilerRuntime | None:
        """Identifies the compiler's library that is linked into the file, or that the file is."""

    def open_code(self, file: Path) -> AbstractContextManager[Code]:
        """Opens a binary's machine code."""
