"""Gathers the functions of this package into the `Platform` for Windows."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel.errors import raise_all
from bazelwheel.native import python_abi
from bazelwheel.native.editing import hashed_name
from bazelwheel.native.model import (
    Arrangement,
    Binary,
    CompilerRuntime,
    Defect,
    Fault,
    LinkSettings,
    NativeFile,
    Search,
)
from bazelwheel.native.platform import Audit, Naming, System
from bazelwheel.native.windows import debug_info, describe, layout, relink
from bazelwheel.native.windows.systems import TAGS, WindowsSystem
from bazelwheel.wheel.manifest import Relink
from bazelwheel.wheel.tags import Tags

_NAMING = Naming(
    varying_suffix=re.compile(r"(?i)(\.cp3\d+t?-win\w+)?(?P<suffix>\.dll|\.pyd)$"),
    c_library=re.compile(r"ucrtbase\.dll"),
    # Beside the drivers, this has Microsoft's redistributable libraries, which most machines have.
    driver=re.compile(
        r"(nvcuda|nvml|opencl|vulkan-1|ze_loader|(concrt|mfcm?|msvc[pr]|vc[a-z]+)1\w+)\.dll"
    ),
    sanitizer=re.compile(r"clang_rt\.(asan)_dynamic"),
    quoted=re.compile(rb"""["'/\\]([\w+-]{1,100})(?=\.dll)"""),
    search_call=re.compile(
        rb"""add_dll_directory|(Add|Set)DllDirectory|(C|Win)DLL\(|LoadLibrary|\[["']PATH["']\]"""
    ),
)


class Windows:
    """Implements `Platform`, which says what each method is for."""

    name = describe.SYSTEM
    title = "Windows"
    naming = _NAMING
    build_id_option = "-Wl,--build-id"
    needs_llvm = True

    def recognizes(self, start: bytes) -> bool:
        return start.startswith(describe.MAGIC)

    read = staticmethod(describe.read)
    read_symbols = staticmethod(describe.read_symbols)
    gpu_images = staticmethod(describe.gpu_images)

    def lookup_name(self, library: str) -> str:
        return library.lower()

    def places_to_look(self, needed: str, folder: str, searched: Sequence[str]) -> list[str]:
        return [f"{each}/{needed}" for each in searched]

    def places_on_machine(self, needed: str, search: Search) -> Iterator[str]:
        usual = os.get_exec_path() if search.system is None else search.system
        for folder in filter(os.path.isdir, [*search.own, *search.added, *usual]):
            # This machine may tell cases apart, and Windows does not.
            names = (name for name in sorted(os.listdir(folder)) if name.lower() == needed.lower())
            yield from (os.path.join(folder, name) for name in names)

    def search_folders(self, entries: Iterable[str], folder: str) -> list[str]:
        return [folder]

    kept_search_folders = search_folders

    def is_python_library(self, name: str) -> bool:
        return False  # Here a module has to link to it.

    def must_load_first(self, name: str) -> bool:
        return False

    def grafted_name(self, library: NativeFile, name: str, distribution: str) -> str:
        # A process has one DLL of each name, whichever folder it is in. The distribution counts
        # too, because two wheels may give the same DLL different libraries.
        return hashed_name(library, name, salt=distribution)

    def arrange(
        self, shipped: Sequence[NativeFile], distribution: str, packages: Collection[str]
    ) -> Arrangement:
        return layout.arrange(shipped, packages)

    def drop_aliases(self, placed: Iterable[NativeFile]) -> list[Fault]:
        return []

    def owns_tag(self, tag: str) -> bool:
        return tag in TAGS.values()

    def systems(self, tags: Iterable[str]) -> list[System]:
        wanted = set(tags)
        return [WindowsSystem(processor) for processor, tag in TAGS.items() if tag in wanted]

    def newest_system(self, binaries: Sequence[Binary], limit: str | None = None) -> System:
        return WindowsSystem(min(binaries, key=lambda each: each.is_program).architecture)

    def audit(
        self,
        files: Sequence[NativeFile],
        base: Sequence[NativeFile],
        tags: Tags,
        settings: LinkSettings,
        newest: System,
    ) -> Audit:
        shipped = [file for file in files if file.path]
        symbols = {file: self.read_symbols(file.source, False) for file in shipped}
        faults = list(python_abi.stable_abi_faults(symbols, tags, settings))
        # A name outside the stable ABI also brings in the DLL of one Python, and says more.
        faults = faults or list(_other_pythons(shipped, tags))
        faults += [*_name_clashes(shipped), *_hidden_by_system(files)]
        raise_all([fault.error for fault in faults if fault.is_fatal])
        return Audit((newest.tag,), faults)

    def fatal_faults(self, shipped: Sequence[NativeFile], system: System) -> Iterator[Fault]:
        for file in shipped:
            for defect in self.defects(file.name, file.binary):
                yield Fault(file, defect.cause, "Build or fetch it again.")

    def defects(self, path: str, binary: Binary) -> Iterator[Defect]:
        if isinstance(binary, describe.PeBinary) and binary.is_cut_short:
            yield Defect("not-loadable", "is cut short")

    def joint_defects(self, loaded: Mapping[str, Binary]) -> Iterator[tuple[str, Defect]]:
        return iter(())

    def changes(self, file: NativeFile) -> Relink:
        renamed = {old: new for old, new in file.renamed.items() if new and new.lower() != old}
        return Relink([], None, dict(renamed))

    patch = staticmethod(relink.patch)

    def preloading_files(self, distribution: str, library: str) -> dict[str, str]:
        return {}

    build_id = staticmethod(debug_info.build_id)
    debug_section_sizes = staticmethod(debug_info.section_sizes)

    def global_variables(self, file: Path) -> frozenset[str]:
        return frozenset()  # pefile reads neither object files nor symbol tables.

    def compiler_runtime(self, file: Path, is_library_itself: bool) -> CompilerRuntime | None:
        return None

    open_code = staticmethod(debug_info.open_code)


def _other_pythons(shipped: Sequence[NativeFile], tags: Tags) -> Iterator[Fault]:
    for file in shipped:
        if (abi := file.binary.python_abi) not in (None, tags.abi):
            yield Fault(
                file,
                f"links to the DLL of {abi}, and the wheel is for {tags.python}-{tags.abi}",
                "Link it to the target Python's library, or to python3.lib for the stable ABI.",
                is_fatal=file.is_importable,
            )


def _hidden_by_system(files: Sequence[NativeFile]) -> Iterator[Fault]:
    from_system = {name for file in files for name in file.from_system}
    for file in files:
        if file.entry.built and not file.path and file.name.lower() in from_system:
            cause = "has the name of a DLL of Windows, which would be loaded in its place"
            yield Fault(file, cause, "Rename it, or list it in `graft`.", is_fatal=True)


def _name_clashes(shipped: Sequence[NativeFile]) -> Iterator[Fault]:
    first_by_name: dict[str, NativeFile] = {}
    for library in (each for file in shipped for each in file.providers.values()):
        first = first_by_name.setdefault(library.name.lower(), library)
        if not first.equals(library):
            cause = f"differs from {first}, and a process loads only one {library.name}"
            remedy = "Give one of them another file name in `files` of build_pip_package."
            yield Fault(library, cause, remedy, is_fatal=True)
