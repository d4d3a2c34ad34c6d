"""Gathers the functions of this package into the `Platform` for macOS."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel.native import unix_layout
from bazelwheel.native.editing import hashed_name
from bazelwheel.native.gpu_code import Image
from bazelwheel.native.macos import audit, debug_info, describe, relink, slices, systems
from bazelwheel.native.model import (
    Arrangement,
    Binary,
    CompilerRuntime,
    Defect,
    Fault,
    NativeFile,
    Search,
)
from bazelwheel.native.platform import Naming, System

_NAMING = Naming(
    # A module ends with .so, which Linux's pattern covers.
    varying_suffix=re.compile(r"(\.\d+)*(?P<suffix>\.dylib)$"),
    c_library=re.compile(r"libsystem_\w+\.dylib"),
    driver=re.compile(r"libcuda\.dylib"),
    sanitizer=re.compile(r"(?:.*/)?libclang_rt\.(asan|lsan|tsan|ubsan)_osx"),
    quoted=re.compile(rb"""["'/](lib[\w+-]{1,100})(?=[.\d]*\.dylib)"""),
)


class MacOS:
    """Implements `Platform`, which says what each method is for."""

    name = describe.SYSTEM
    title = "macOS"
    naming = _NAMING
    build_id_option = "-Wl,-random_uuid"
    needs_llvm = True

    recognizes = staticmethod(slices.recognizes)
    read = staticmethod(describe.read)
    read_symbols = staticmethod(describe.read_symbols)

    def gpu_images(self, file: Path) -> Sequence[Image]:
        return []  # CUDA does not run on macOS.

    def lookup_name(self, library: str) -> str:
        # Only its folder tells the system's libz from one that the wheel ships.
        return (
            library if library.startswith(systems.SYSTEM_FOLDERS) else posixpath.basename(library)
        )

    def places_to_look(self, needed: str, folder: str, searched: Sequence[str]) -> list[str]:
        if needed.startswith(relink.RPATH):
            return [
                unix_layout.folder_at(each, needed.removeprefix(relink.RPATH)) for each in searched
            ]
        return self.search_folders([needed], folder)

    def places_on_machine(self, needed: str, search: Search) -> Iterable[str]:
        def in_variable(name: str) -> list[str]:
            return [each for each in os.environ.get(name, "").split(":") if each]

        searched = [*search.own, *search.inherited]
        if posixpath.isabs(needed):
            named = [needed]
        elif search.folder or needed.startswith(relink.RPATH):
            named = self.places_to_look(needed, search.folder or "", searched)
        else:
            named = []
        usual = in_variable("DYLD_FALLBACK_LIBRARY_PATH") or ["/usr/local/lib"]
        first = [*search.added, *in_variable("DYLD_LIBRARY_PATH")]
        last = usual if search.system is None else search.system
        name = posixpath.basename(needed)
        return [*(f"{each}/{name}" for each in first), *named, *(f"{each}/{name}" for each in last)]

    def search_folders(self, entries: Iterable[str], folder: str) -> list[str]:
        return list(relink.resolved_entries(entries, folder).values())

    def kept_search_folders(self, entries: Iterable[str], folder: str) -> list[str]:
        return list(relink.kept_entries(entries, folder).values())

    def is_python_library(self, name: str) -> bool:
        return bool(audit.PYTHON_LIBRARY.fullmatch(name))

    def must_load_first(self, name: str) -> bool:
        return False

    def grafted_name(self, library: NativeFile, name: str, distribution: str) -> str | None:
        return None if library.entry.role == "library" else hashed_name(library, name)

    def arrange(
        self, shipped: Sequence[NativeFile], distribution: str, packages: Collection[str]
    ) -> Arrangement:
        return unix_layout.relocate_scripts(shipped, distribution)

    def drop_aliases(self, placed: Iterable[NativeFile]) -> list[Fault]:
        return unix_layout.drop_aliases(placed, stem_end=".")

    def owns_tag(self, tag: str) -> bool:
        return bool(systems.TAG.fullmatch(tag))

    def systems(self, tags: Iterable[str]) -> list[System]:
        return list(systems.from_tags(tags))

    def newest_system(self, binaries: Sequence[Binary], limit: str | None = None) -> System:
        # A fat file suits either processor, so a thin one decides.
        thinnest = min((describe.as_mach(each).minimum for each in binaries), key=len)
        processor = min(thinnest)
        return systems.MacSystem(f"macosx_{processor}", processor, thinnest[processor])

    defects = staticmethod(audit.defects)
    fatal_faults = staticmethod(audit.fatal_faults)
    audit = staticmethod(audit.audit)

    def joint_defects(self, loaded: Mapping[str, Binary]) -> Iterator[tuple[str, Defect]]:
        return iter(())

    changes = staticmethod(relink.changes)
    patch = staticmethod(relink.patch)

    def preloading_files(self, distribution: str, library: str) -> dict[str, str]:
        return {}

    build_id = staticmethod(debug_info.build_id)
    debug_section_sizes = staticmethod(debug_info.section_sizes)

    def global_variables(self, file: Path) -> frozenset[str]:
        return frozenset()  # macholib does not read static libraries.

    def compiler_runtime(self, file: Path, is_library_itself: bool) -> CompilerRuntime | None:
        return None  # The C++ library is the system's.

    open_code = staticmethod(debug_info.open_code)
