"""Finds the symbols that nothing will supply when the installed wheel is loaded."""

import collections
import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bazelwheel.elf.lookup import Import
from bazelwheel.linking import host_symbols
from bazelwheel.linking.binary import Binary
from bazelwheel.linking.faults import Fault, listed
from bazelwheel.linking.graph import Graph, Scope
from bazelwheel.linking.symbol_tables import SymbolTables, bound, is_allowed
from bazelwheel.wheel.tags import Tags

# Clang leaves these to a run-time library that the user preloads.
_SANITIZER = re.compile(r"__((a|df|hwa|l|m|t|ub)san|sanitizer|sancov)_")
# These give every symbol a version, so they lacked a name that has none when a binary was linked.
_ALWAYS_VERSIONED = ("libatomic.so.1", "libgcc_s.so.1", "libstdc++.so.6")
# The names in other system libraries, such as g_* and X*, might as well be the user's own.
_RECOGNISABLE = host_symbols.GLIBC_LIBRARIES.union(_ALWAYS_VERSIONED)
_OLDEST_GLIBC_IN_USE = 17
_ESCAPE = "If it arrives in another way, list it in `allow-undefined` of [tool.bazelwheel]."


class _Verdict(NamedTuple):
    """What a missing symbol means. The symbols of a binary that share one share a message."""

    is_fatal: bool = False
    clause: str = ""
    remedy: str = ""
    glibc: int = 0
    """If it is not 0, glibc has the symbol from that minor version on, and the tag must say so."""


def faults(
    graph: Graph, symbols: SymbolTables, tags: Tags, allowed: Sequence[str]
) -> Iterator[Fault]:
    """It also notes on each binary the glibc that its unversioned symbols call for."""
    abi = tags.python if tags.abi == "abi3" else tags.abi
    left = _not_from_own_libraries(graph, symbols)
    missing = [
        (symbol, binary, scope)
        for scope in graph.loads
        for binary in scope.binaries
        for symbol in left.get(binary, ())
        if not (_is_from_host(symbol, binary, scope, abi) or is_allowed(symbol.name, allowed))
    ]
    wanted = {symbol for symbol, _, _ in missing}
    judge = _Judge(graph, symbols.exporters([*graph.installed, *graph.unshipped], wanted), abi)

    verdicts: dict[Binary, dict[Import, _Verdict]] = collections.defaultdict(dict)
    for symbol, binary, scope in missing:
        # A library that several binaries load has to work below each of them.
        if verdict := judge.verdict(symbol, binary, scope):
            verdicts[binary][symbol] = max(verdict, verdicts[binary].get(symbol, verdict))
    for binary in filter(verdicts.get, graph.shipped):
        used = {symbol: verdicts[binary][symbol] for symbol in bound(binary, verdicts[binary])}
        binary.unversioned_glibc = {
            symbol.name: verdict.glibc for symbol, verdict in used.items() if verdict.glibc
        }
        yield from _grouped(binary, used)


def _not_from_own_libraries(graph: Graph, symbols: SymbolTables) -> dict[Binary, set[Import]]:
    """Each library is opened once, and asked for all that the binaries above it import."""
    libraries = {binary: graph.scope(binary).binaries[1:] for binary in symbols.imports}
    wanted: dict[Binary, set[Import]] = collections.defaultdict(set)
    for binary, imports in symbols.imports.items():
        for library in libraries[binary]:
            wanted[library] |= imports
    exported = {library: symbols.exported(library, each) for library, each in wanted.items()}
    return {
        binary: imports.difference(*(imports & exported[each] for each in libraries[binary]))
        for binary, imports in symbols.imports.items()
    }


def _is_from_host(symbol: Import, binary: Binary, scope: Scope, abi: str) -> bool:
    """False for glibc's symbols, since whether the host has those depends on the tag."""
    name = symbol.name
    if symbol.version or host_symbols.first_glibc(name, scope.system):
        return False
    if not scope.root.facts.is_program:
        if host_symbols.python_exports(name, abi):
            return True
        if host_symbols.some_python_exports(name):
            return False
    if scope.has_unknown:
        return True
    lacking = {library for library, _ in binary.facts.versions if library in _ALWAYS_VERSIONED}
    return not (scope.system - lacking).isdisjoint(host_symbols.likely_libraries(name))


class _Judge:
    """Decides what it means that a binary's own libraries do not define a symbol."""

    def __init__(self, graph: Graph, exporters: Mapping[Import, list[Binary]], abi: str) -> None:
        self._exporters, self._abi = exporters, abi
        # Python code may load any of these with RTLD_GLOBAL, which offers its symbols to all.
        loadable = [graph.scope(each) for each in graph.installed if not each.facts.is_program]
        self._system = {library for scope in loadable for library in scope.system}
        self._has_excluded = any(scope.has_excluded for scope in loadable)

    def verdict(self, symbol: Import, binary: Binary, scope: Scope) -> _Verdict | None:
        """For when the root of `scope` is loaded first, and brings in `binary`. None if fine."""
        exporters = self._exporters[symbol]
        if any(exporter in scope.binaries for exporter in exporters):
            return None
        installed = [exporter for exporter in exporters if exporter.path]
        if not symbol.version and (glibc := host_symbols.first_glibc(symbol.name, scope.system)):
            return _from_glibc(glibc, may_be_elsewhere=bool(installed) or scope.has_unknown)
        if scope.root.facts.is_program:
            # A program that binds lazily runs until it calls the function.
            is_fatal = binary.facts.binds_now and not scope.has_excluded
        elif scope.root.is_importable:
            is_offered = any(not exporter.facts.is_program for exporter in installed)
            is_fatal = not (is_offered or self._may_arrive(symbol, scope))
        elif installed:
            return None  # It is likely a plugin, which takes symbols from whatever loads it.
        else:
            is_fatal = False
        return _Verdict(is_fatal, *self._explained(symbol, binary, scope))

    def _may_arrive(self, symbol: Import, scope: Scope) -> bool:
        """Whether a library that the wheel does not hold might define it after all."""
        if symbol.version:
            return False
        if host_symbols.some_python_exports(symbol.name):
            return scope.has_unknown
        is_linked_elsewhere = bool(self._system & set(host_symbols.likely_libraries(symbol.name)))
        return self._has_excluded or is_linked_elsewhere or bool(_SANITIZER.match(symbol.name))

    def _explained(self, symbol: Import, binary: Binary, scope: Scope) -> tuple[str, str]:
        name = symbol.name
        if symbol.library:
            return (
                f"which {binary.providers[symbol.library]} lacks",
                "Ship the version of that library that it was linked against.",
            )
        if exporters := self._exporters[symbol]:
            return f"but does not link to {exporters[0]}, which has that", "Link it to that file."
        if host_symbols.PYTHON_NAME.match(name) and not scope.root.facts.is_program:
            return (
                f"which CPython 3.{self._abi.removeprefix('cp3')} does not have",
                "Use what that Python offers, and compile against its headers.",
            )
        if _SANITIZER.match(name):
            return "which a sanitizer defines", "Link it with the same -fsanitize option."
        unlinked = set(host_symbols.likely_libraries(name)) - scope.system
        if libraries := unlinked & _RECOGNISABLE:
            option = min(libraries).replace("lib", "-l", 1).partition(".so")[0]
            return f"but does not link to {min(libraries)}", f"Add {option} to its `linkopts`."
        return (
            "which no library that it loads defines",
            "Add the library that defines it to `deps`, or ship a version that has it.",
        )


def _from_glibc(minor: int, may_be_elsewhere: bool) -> _Verdict | None:
    if not may_be_elsewhere:
        return _Verdict(glibc=minor)
    # Libraries often bring their own stand-in for a new function, so the tag stays as it is.
    if minor <= _OLDEST_GLIBC_IN_USE:
        return None
    clause = f"which glibc supplies to it only from 2.{minor} on"
    return _Verdict(False, clause, "Link it to a library that defines it, or do without it.")


def _grouped(binary: Binary, verdicts: Mapping[Import, _Verdict]) -> Iterator[Fault]:
    groups = collections.defaultdict(list)
    for symbol, verdict in verdicts.items():
        if verdict.clause:
            groups[verdict].append(_shown(symbol))
    for (is_fatal, clause, remedy, _), names in sorted(groups.items()):
        cause = f"uses {listed(sorted(names))}, {clause}"
        yield Fault(binary, cause, f"{remedy} {_ESCAPE}", is_fatal)


def _shown(symbol: Import) -> str:
    """A C++ name is also shown as it stands, since `allow-undefined` matches that form."""
    shown = f"{symbol.name}@{symbol.version}" if symbol.version else symbol.name
    with contextlib.suppress(ImportError, ValueError):
        import pycxxfilt  # It needs the machine's libstdc++, which a remote worker may lack.

        # Without this test, the C function `f` would be read as the type `float`.
        if symbol.name.startswith(("_Z", "_R")) and (readable := pycxxfilt.demangle(symbol.name)):
            return f"{readable} [{shown}]"
    return shown
