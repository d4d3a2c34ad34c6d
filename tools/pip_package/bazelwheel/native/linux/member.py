"""Gathers the functions of this package into the `Platform` for Linux."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from bazelwheel.native import unix_layout
from bazelwheel.native.editing import hashed_name
from bazelwheel.native.linux import (
    audit,
    debug_info,
    describe,
    elf,
    host_symbols,
    load_faults,
    machine_code,
    manylinux,
    preload,
    relink,
    systems,
)
from bazelwheel.native.model import Arrangement, Binary, Defect, Fault, NativeFile, Search
from bazelwheel.native.platform import Naming, System
from bazelwheel.wheel.manifest import Relink

_NAMING = Naming(
    varying_suffix=re.compile(r"(\.cpython-[\w-]+|\.abi3)?(?P<suffix>\.so)(\.\d+)*$"),
    c_library=re.compile(r"lib(c|pthread)[-.]"),
    driver=re.compile(r"lib(cuda|nvidia-[\w-]+|nvcuvid|OpenCL|EGL|OpenGL|vulkan|ze_loader)\.so"),
    # These are GCC's and Clang's names for a sanitizer's library, with or without a graft's hash.
    sanitizer=re.compile(r"lib(?:clang_rt\.)?(asan|hwasan|lsan|msan|tsan|ubsan)[-_.]"),
    quoted=re.compile(rb"""["'/](lib[\w+-]{1,100})(?=\.so|\.?["'{*%])"""),
)
# The provisioned compilers give their shared C++ library a hash, so that no binary needs patchelf.
_HASHED_RUNTIME = re.compile(r"lib(std)?c\+\+-[0-9a-f]{8}\.so")


class Linux:
    """Implements `Platform`, which says what each method is for."""

    name = describe.SYSTEM
    title = "Linux"
    naming = _NAMING
    build_id_option = "-Wl,--build-id"
    needs_llvm = False

    def __init__(self, is_musl: bool = False) -> None:
        """With `is_musl`, a build is for musl whatever its binaries link to."""
        self._is_musl = is_musl

    def recognizes(self, start: bytes) -> bool:
        return start.startswith(elf.MAGIC)

    read = staticmethod(describe.read)
    read_symbols = staticmethod(describe.read_symbols)
    gpu_images = staticmethod(describe.gpu_images)

    def lookup_name(self, library: str) -> str:
        # A library that declares no name is asked for by the path that the linker was given.
        return posixpath.basename(library)

    def places_to_look(self, needed: str, folder: str, searched: Sequence[str]) -> list[str]:
        if "/" in needed:
            return self.search_folders([needed], folder)
        return [f"{each}/{needed}" for each in searched]

    def places_on_machine(self, needed: str, search: Search) -> Iterable[str]:
        if "/" in needed:
            relative = self.search_folders([needed], search.folder) if search.folder else []
            return [needed] if posixpath.isabs(needed) else relative
        is_musl = self._is_musl or systems.needs_musl(search.binary)
        variables, usual = manylinux.loader_folders(is_musl, search.system)
        chosen = [*search.added, *variables]
        # An RPATH comes before the variables, and a RUNPATH after them. musl treats both alike.
        if is_musl:
            folders = [*chosen, *search.own, *search.inherited, *usual]
        elif search.binary.shares_search_path:
            folders = [*search.own, *search.inherited, *chosen, *usual]
        else:
            folders = [*chosen, *search.own, *usual]
        return [f"{folder}/{needed}" for folder in folders]

    def search_folders(self, entries: Iterable[str], folder: str) -> list[str]:
        return list(relink.resolved_entries(entries, folder).values())

    def kept_search_folders(self, entries: Iterable[str], folder: str) -> list[str]:
        return list(relink.kept_entries(entries, folder).values())

    def is_python_library(self, name: str) -> bool:
        return bool(host_symbols.LIBPYTHON.fullmatch(name))

    def must_load_first(self, name: str) -> bool:
        return name.startswith(("libasan.so", "libtsan.so"))

    def grafted_name(self, library: NativeFile, name: str, distribution: str) -> str | None:
        # The loader knows libraries by name, so a hash keeps another wheel's copy from being used.
        # A sanitizer keeps its name, because it checks that name and a process can have only one.
        if (self._is_musl or systems.needs_musl(library.binary)) and systems.PART_OF_MUSL.match(
            name
        ):
            return hashed_name(library, name)
        keeps_name = self.must_load_first(name) or _HASHED_RUNTIME.match(name)
        return None if library.entry.role == "library" or keeps_name else hashed_name(library, name)

    def arrange(
        self, shipped: Sequence[NativeFile], distribution: str, packages: Collection[str]
    ) -> Arrangement:
        return unix_layout.relocate_scripts(shipped, distribution)

    def drop_aliases(self, placed: Iterable[NativeFile]) -> list[Fault]:
        return unix_layout.drop_aliases(placed, stem_end=".so")

    def owns_tag(self, tag: str) -> bool:
        return bool(systems.TAG.fullmatch(tag))

    def systems(self, tags: Iterable[str]) -> list[System]:
        return list(systems.from_tags(tags))

    def newest_system(self, binaries: Sequence[Binary], limit: str | None = None) -> System:
        architecture = binaries[0].architecture
        needs_glibc = any("libc.so.6" in each.needed for each in binaries)
        if self._is_musl or (any(map(systems.needs_musl, binaries)) and not needs_glibc):
            return systems.with_musl(architecture)
        untagged = systems.LinuxSystem(f"linux_{architecture}", architecture, None)
        return systems.up_to(architecture, limit)[-1] if limit else untagged

    fatal_faults = staticmethod(audit.fatal_faults)
    audit = staticmethod(audit.audit)

    def defects(self, path: str, binary: Binary) -> Iterator[Defect]:
        return load_faults.defects(path, describe.as_elf(binary))

    def joint_defects(self, loaded: Mapping[str, Binary]) -> Iterator[tuple[str, Defect]]:
        return load_faults.static_tls_defects(loaded)

    def changes(self, file: NativeFile) -> Relink:
        entries = relink.rewrite_search_path(file.binary.search_path, file.folder, file.folders)
        return Relink(entries, file.new_library_name, file.renamed)

    patch = staticmethod(relink.patch)
    preloading_files = staticmethod(preload.files)

    build_id = staticmethod(debug_info.build_id)
    debug_section_sizes = staticmethod(debug_info.section_sizes)
    global_variables = staticmethod(debug_info.global_variables)
    compiler_runtime = staticmethod(debug_info.compiler_runtime)
    open_code = staticmethod(machine_code.opened)
