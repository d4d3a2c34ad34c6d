"""Gathers the functions of this package into the `Platform` for Linux."""

import re
from collections.abc import Iterable, Iterator, Mapping

from bazelwheel.native.linux import (
    audit,
    debug_info,
    describe,
    elf,
    host_symbols,
    load_faults,
    machine_code,
    preload,
    relink,
    sonames,
    systems,
)
from bazelwheel.native.model import Binary, Defect, NativeFile
from bazelwheel.native.platform import Naming, System

_NAMING = Naming(
    varying_suffix=re.compile(r"(\.cpython-[\w-]+|\.abi3)?(?P<suffix>\.so)(\.\d+)*$"),
    c_library=re.compile(r"lib(c|pthread)[-.]"),
    driver=re.compile(r"lib(cuda|nvidia-[\w-]+|nvcuvid|OpenCL|EGL|OpenGL|vulkan|ze_loader)\.so"),
    # These are GCC's and Clang's names for a sanitizer's library, with or without a graft's hash.
    sanitizer=re.compile(r"lib(?:clang_rt\.)?(asan|hwasan|lsan|msan|tsan|ubsan)[-_.]"),
    quoted=re.compile(rb"""["'/](lib[\w+-]{1,100})(?=\.so|\.?["'{*%])"""),
)


class Linux:
    """Implements `Platform`, which says what each method is for."""

    name = describe.SYSTEM
    title = "Linux"
    naming = _NAMING
    build_id_option = "-Wl,--build-id"

    def recognizes(self, start: bytes) -> bool:
        return start.startswith(elf.MAGIC)

    read = staticmethod(describe.read)
    read_symbols = staticmethod(describe.read_symbols)

    def search_folders(self, entries: Iterable[str], folder: str) -> list[str]:
        return list(relink.resolved_entries(entries, folder).values())

    def kept_search_folders(self, entries: Iterable[str], folder: str) -> list[str]:
        return list(relink.kept_entries(entries, folder).values())

    def is_python_library(self, name: str) -> bool:
        return bool(host_symbols.LIBPYTHON.fullmatch(name))

    def must_load_first(self, name: str) -> bool:
        return name.startswith(("libasan.so", "libtsan.so"))

    drop_aliases = staticmethod(sonames.drop_aliases)

    def owns_tag(self, tag: str) -> bool:
        return bool(systems.TAG.fullmatch(tag))

    def systems(self, tags: Iterable[str]) -> list[System]:
        return list(systems.from_tags(tags))

    def newest_system(self, architecture: str, limit: str | None = None) -> System:
        untagged = systems.LinuxSystem(f"linux_{architecture}", architecture, None)
        return systems.up_to(architecture, limit)[-1] if limit else untagged

    def is_system_library(self, name: str, architecture: str) -> bool:
        is_musl = bool(systems.MUSL_LIBRARY.fullmatch(name))
        return is_musl or self.newest_system(architecture).supplies(name)

    fatal_faults = staticmethod(audit.fatal_faults)
    audit = staticmethod(audit.audit)

    def defects(self, path: str, binary: Binary) -> Iterator[Defect]:
        return load_faults.defects(path, describe.as_elf(binary))

    def joint_defects(self, loaded: Mapping[str, Binary]) -> Iterator[tuple[str, Defect]]:
        return load_faults.static_tls_defects(loaded)

    def new_search_path(self, file: NativeFile) -> list[str]:
        return relink.rewrite_search_path(file.binary.search_path, file.folder, file.folders)

    patch = staticmethod(relink.patch)
    preloading_files = staticmethod(preload.files)

    build_id = staticmethod(debug_info.build_id)
    debug_section_sizes = staticmethod(debug_info.section_sizes)
    global_variables = staticmethod(debug_info.global_variables)
    compiler_runtime = staticmethod(debug_info.compiler_runtime)
    open_code = staticmethod(machine_code.opened)
