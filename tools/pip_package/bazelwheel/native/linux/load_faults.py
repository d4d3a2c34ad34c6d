"""Finds why glibc's loader would refuse or mishandle a binary that lacks no library or symbol."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bazelwheel.markup import some
from bazelwheel.native.linux import relink
from bazelwheel.native.linux.describe import ElfBinary, as_elf
from bazelwheel.native.linux.load_graph import Graph, Scope
from bazelwheel.native.linux.manylinux import PACKED_RELOCATIONS
from bazelwheel.native.model import Binary, Defect, Fault, listed

# glibc keeps this many bytes of thread-local data for all the libraries that a process loads after
# it has started (elf/dl-tls.c). Rounding adds less than 64 more, depending on the program.
SPARE_STATIC_TLS = 1664
_TLS_ROUNDING = 64
# These libraries are loaded as the process starts, when the loader makes room for any amount.
_PRELOADED = ("libasan", "libhwasan", "liblsan", "libtsan", "libclang_rt.")
# These are the compiler's own libraries, so they are meant to export its run-time functions.
_RUNTIME_LIBRARIES = ("libstdc++", "libgcc_s", "libc++", "libunwind", "libasan", "libtsan")


class _Refusal(NamedTuple):
    cause: str
    remedy: str


def loader_faults(graph: Graph) -> Iterator[Fault]:
    """Finds the loader's objections to the binaries of a build.

    A fault is fatal only if it stops an extension module from loading. Any other binary may be only
    data, or may be preloaded.
    """
    for scope in graph.loads:
        root = scope.root
        for file in filter(graph.ships, scope.files):
            if found := _refusal(as_elf(file.binary), by_dlopen=not root.binary.is_program):
                yield Fault(file, *found, is_fatal=root.is_importable)
        if not root.binary.is_program:
            yield from _static_tls_faults(scope)


def defects(path: str, binary: ElfBinary) -> Iterator[Defect]:
    """Finds the loader's objections to one binary of a finished wheel, whichever tool built it."""
    # An empty search path is no search path, but an empty entry in one is the working directory.
    entries = binary.search_path if any(binary.search_path) else ()
    if stray := set(entries) - relink.kept_entries(entries, "").keys():
        yield Defect("search-path", f"searches {_summarize_folders(stray)}", stops_loading=False)
    if binary.has_executable_stack and not binary.is_program:
        yield Defect("executable-stack", "asks for an executable stack")
    if refusal := _refusal(binary, by_dlopen=not binary.is_program):
        yield Defect("not-loadable", refusal.cause)
    if binary.has_text_relocations:
        yield Defect("text-relocations", "has text relocations", stops_loading=False)
    exported = binary.symbols.runtime_exports
    is_runtime = posixpath.basename(path).startswith(_RUNTIME_LIBRARIES)
    if exported and not (is_runtime or binary.is_program):
        yield Defect("runtime-symbols", f"exports {some(exported)}", stops_loading=False)


def static_tls_defects(loaded: Mapping[str, Binary]) -> Iterator[tuple[str, Defect]]:
    """Yields a defect if the binaries that one dlopen loads need too much static TLS together.

    The defect is attributed to the binary that needs the most.
    """
    sizes = {
        path: size
        for path, binary in loaded.items()
        if (size := as_elf(binary).static_tls)
        and not posixpath.basename(path).startswith(_PRELOADED)
    }
    total = sum(sizes.values())
    if total <= SPARE_STATIC_TLS:
        return
    largest, *others = sorted(sizes, key=lambda path: -sizes[path])
    together = f" ({total:,} with {listed(others)})" if others else ""
    cause = (
        f"has {sizes[largest]:,} bytes of initial-exec thread-local data{together},"
        f" and the loader keeps only {SPARE_STATIC_TLS:,} spare"
    )
    yield largest, Defect("static-tls", cause, total >= SPARE_STATIC_TLS + _TLS_ROUNDING)


def _static_tls_faults(scope: Scope) -> Iterator[Fault]:
    files = {file.path: file for file in scope.files if file.path}
    for path, defect in static_tls_defects({path: file.binary for path, file in files.items()}):
        yield Fault(
            files[path],
            defect.cause,
            "Compile it with -ftls-model=global-dynamic and no tls_model attribute, or make that"
            " data smaller. Only a library in LD_PRELOAD may have more.",
            is_fatal=defect.stops_loading and scope.root.is_importable,
        )


def _refusal(binary: ElfBinary, by_dlopen: bool) -> _Refusal | None:
    """Returns the reason why the loader will not take that file, if there is one."""
    if binary.is_cut_short:
        return _Refusal("is cut short", "Build or fetch it again.")
    if not binary.is_for_linux:
        return _Refusal("is marked as built for another system than Linux", "Build it for Linux.")
    if by_dlopen and binary.forbids_dlopen:
        return _Refusal("is marked as not to be loaded by dlopen", "Link it without -z nodlopen.")
    # glibc insists on this version only in a binary that needs libc and has some version needs.
    versions = {version for _, version in binary.versions}
    is_unmarked = bool(versions) and PACKED_RELOCATIONS not in versions
    if binary.has_packed_relocations and is_unmarked and "libc.so.6" in binary.needed:
        return _Refusal(
            f"has packed relocations without {PACKED_RELOCATIONS}, and no glibc can load that",
            "Link it without packed relocations, or for glibc 2.36 with -z pack-relative-relocs.",
        )
    return None


def _summarize_folders(entries: set[str]) -> str:
    """Names one folder and counts the rest, because those that Bazel adds are too long to list."""
    first = min(entries, key=lambda entry: ("_solib" not in entry, len(entry), entry))
    more = f" and {len(entries) - 1} more such folders" if len(entries) > 1 else ""
    return (first or "the working directory") + more
