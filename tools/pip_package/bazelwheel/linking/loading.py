"""What glibc's loader refuses although it finds every library and symbol."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bazelwheel.elf.facts import Facts
from bazelwheel.elf.policy import PACKED_RELOCATIONS
from bazelwheel.linking.faults import Fault, listed
from bazelwheel.linking.graph import Graph, Scope

# glibc keeps this much for all the libraries that a process loads after it has started
# (elf/dl-tls.c). Rounding adds less than 64 bytes, by an amount that depends on the program.
SPARE_STATIC_TLS = 1664
_TLS_ROUNDING = 64
# These are loaded as the process starts, when the loader makes room for any amount.
_PRELOADED = ("libasan", "libhwasan", "liblsan", "libtsan", "libclang_rt.")


class Excess(NamedTuple):
    path: str
    """The binary with the most."""
    cause: str
    is_certain: bool


class Refusal(NamedTuple):
    cause: str
    remedy: str


def static_tls_excess(loaded: Mapping[str, Facts]) -> Excess | None:
    """For binaries, by path, that one dlopen brings in together."""
    sizes = {
        path: facts.static_tls
        for path, facts in loaded.items()
        if facts.static_tls and not posixpath.basename(path).startswith(_PRELOADED)
    }
    total = sum(sizes.values())
    if total <= SPARE_STATIC_TLS:
        return None
    largest, *others = sorted(sizes, key=lambda path: -sizes[path])
    together = f" ({total:,} with {listed(others)})" if others else ""
    cause = (
        f"has {sizes[largest]:,} bytes of initial-exec thread-local data{together},"
        f" and the loader keeps only {SPARE_STATIC_TLS:,} spare"
    )
    return Excess(largest, cause, total >= SPARE_STATIC_TLS + _TLS_ROUNDING)


def refusal(facts: Facts, by_dlopen: bool) -> Refusal | None:
    """Why the loader will not take that file, if it will not."""
    if facts.is_cut_short:
        return Refusal("is cut short", "Build or fetch it again.")
    if not facts.is_for_linux:
        return Refusal("is marked as built for another system than Linux", "Build it for Linux.")
    if by_dlopen and facts.forbids_dlopen:
        return Refusal("is marked as not to be loaded by dlopen", "Link it without -z nodlopen.")
    # glibc asks for the version only of a binary that needs some version, and needs libc.
    versions = {version for _, version in facts.versions}
    is_unmarked = bool(versions) and PACKED_RELOCATIONS not in versions
    if facts.has_packed_relocations and is_unmarked and "libc.so.6" in facts.needed:
        return Refusal(
            f"has packed relocations without {PACKED_RELOCATIONS}, and no glibc can load that",
            "Link it without packed relocations, or for glibc 2.36 with -z pack-relative-relocs.",
        )
    return None


def faults(graph: Graph) -> Iterator[Fault]:
    """A fault is fatal if it stops a module. Any other binary may be data, or be preloaded."""
    for scope in graph.loads:
        root = scope.root
        for binary in filter(graph.ships, scope.binaries):
            if found := refusal(binary.facts, by_dlopen=not root.facts.is_program):
                yield Fault(binary, *found, is_fatal=root.is_importable)
        if not root.facts.is_program:
            yield from _static_tls(scope)


def _static_tls(scope: Scope) -> Iterator[Fault]:
    binaries = {binary.path: binary for binary in scope.binaries if binary.path}
    if excess := static_tls_excess({path: each.facts for path, each in binaries.items()}):
        yield Fault(
            binaries[excess.path],
            excess.cause,
            "Compile it with -ftls-model=global-dynamic and no tls_model attribute, or make that"
            " data smaller. Only a library in LD_PRELOAD may have more.",
            is_fatal=excess.is_certain and scope.root.is_importable,
        )
