"""Finds the symbols that nothing will supply when the installed wheel is loaded."""

import collections
import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bazelwheel.native import python_abi
from bazelwheel.native.linux import host_symbols
from bazelwheel.native.linux.describe import as_elf
from bazelwheel.native.linux.elf_symbols import Import
from bazelwheel.native.linux.load_graph import Graph, Scope
from bazelwheel.native.linux.symbol_tables import SymbolTables, referenced
from bazelwheel.native.model import Fault, LinkSettings, NativeFile, listed
from bazelwheel.wheel.tags import Tags

# Clang leaves these symbols to a run-time library that the user preloads.
_SANITIZER = re.compile(r"__((a|df|hwa|l|m|t|ub)san|sanitizer|sancov)_")
# These libraries give every symbol a version. If a binary was linked to one and imports a symbol
# without a version, then that library did not have the symbol.
_ALWAYS_VERSIONED = ("libatomic.so.1", "libgcc_s.so.1", "libstdc++.so.6")
# The names in other system libraries, such as g_* and X*, might as well be the user's own.
_LIBRARIES_WITH_DISTINCT_NAMES = host_symbols.GLIBC_LIBRARIES.union(_ALWAYS_VERSIONED)
_OLDEST_GLIBC_IN_USE = 17
_ALLOW_UNDEFINED_HINT = (
    "If something else supplies it, list it in `allow-undefined` of [tool.bazelwheel]."
)


class _Verdict(NamedTuple):
    """What a missing symbol means. A binary gets one message for each verdict."""

    is_fatal: bool = False
    clause: str = ""
    """The end of the sentence "FILE uses SYMBOL, ...". It is empty if no message is needed."""
    remedy: str = ""
    glibc: int = 0
    """If it is not 0, glibc has the symbol from that minor version on, and the tag must say so."""


class Missing(NamedTuple):
    """What became of the symbols that a wheel's own libraries do not define."""

    faults: list[Fault]
    from_glibc: dict[NativeFile, dict[str, int]]
    """The symbols that each file takes from glibc without a version, and their first glibc 2.N."""


def find(graph: Graph, symbols: SymbolTables, tags: Tags, settings: LinkSettings) -> Missing:
    """Looks for the supplier of every symbol."""
    abi = tags.python if tags.abi == "abi3" else tags.abi
    unresolved = _not_from_own_libraries(graph, symbols)
    missing = [
        (symbol, file, scope)
        for scope in graph.loads
        for file in scope.files
        for symbol in unresolved.get(file, ())
        if not (_is_from_host(symbol, file, scope, abi) or settings.allows_undefined(symbol.name))
    ]
    wanted = {symbol for symbol, _, _ in missing}
    judge = _Judge(graph, symbols.exporters([*graph.installed, *graph.unshipped], wanted), abi)

    verdicts: dict[NativeFile, dict[Import, _Verdict]] = collections.defaultdict(dict)
    for symbol, file, scope in missing:
        # A library that several binaries load has to work below each of them.
        if verdict := judge.verdict(symbol, file, scope):
            verdicts[file][symbol] = max(verdict, verdicts[file].get(symbol, verdict))
    found = Missing([], {})
    for file in filter(verdicts.get, graph.shipped):
        used = {symbol: verdicts[file][symbol] for symbol in referenced(file, verdicts[file])}
        found.from_glibc[file] = {
            symbol.name: verdict.glibc for symbol, verdict in used.items() if verdict.glibc
        }
        found.faults.extend(_grouped(file, used))
    return found


def stable_abi_faults(
    graph: Graph, symbols: SymbolTables, tags: Tags, settings: LinkSettings
) -> Iterator[Fault]:
    """Finds the binaries of an abi3 wheel that use more of CPython than its stable ABI."""
    if tags.abi != "abi3":
        return
    minor = int(tags.python.removeprefix("cp3"))
    for file, imports in symbols.imports.items():
        used = {each.name: each for each in imports if python_abi.PYTHON_NAME.match(each.name)}
        shown = python_abi.outside_stable_abi(file.name, used, minor)
        if not shown:
            continue
        # Other libraries may define such names, as Qt's bindings do for what the ABI lacks.
        scope, wanted = graph.scope(file), [used[name] for name in shown]
        for symbol in symbols.exporters({*graph.installed, *scope.files}, wanted):
            del shown[symbol.name]
        if shown:
            is_excused = scope.has_unknown or all(map(settings.allows_undefined, shown))
            yield python_abi.unstable_fault(file, shown.values(), minor, is_fatal=not is_excused)


def _not_from_own_libraries(graph: Graph, symbols: SymbolTables) -> dict[NativeFile, set[Import]]:
    """Returns the imports of each binary that none of its own libraries exports.

    Each library is opened only once, and is asked for the imports of all its users together.
    """
    libraries = {file: graph.scope(file).files[1:] for file in symbols.imports}
    wanted: dict[NativeFile, set[Import]] = collections.defaultdict(set)
    for file, imports in symbols.imports.items():
        for library in libraries[file]:
            wanted[library] |= imports
    exported = {library: symbols.exported(library, each) for library, each in wanted.items()}
    return {
        file: imports.difference(*(imports & exported[each] for each in libraries[file]))
        for file, imports in symbols.imports.items()
    }


def _is_from_host(symbol: Import, file: NativeFile, scope: Scope, abi: str) -> bool:
    """Returns whether Python, a system library or an unknown library supplies the symbol.

    The answer is False for glibc's symbols, since whether the host has those depends on the tag.
    """
    name = symbol.name
    if symbol.version or host_symbols.first_glibc(name, scope.system):
        return False
    if not scope.root.binary.is_program:
        if host_symbols.python_exports(name, abi):
            return True
        if host_symbols.some_python_exports(name):
            return False
    if scope.has_unknown or (scope.has_musl and host_symbols.musl_exports(name)):
        return True
    lacking = {
        library for library, _ in as_elf(file.binary).versions if library in _ALWAYS_VERSIONED
    }
    return not (scope.system - lacking).isdisjoint(host_symbols.likely_libraries(name))


class _Judge:
    """Decides what it means that a binary's own libraries do not define a symbol."""

    def __init__(
        self, graph: Graph, exporters: Mapping[Import, list[NativeFile]], abi: str
    ) -> None:
        self._exporters, self._abi = exporters, abi
        # Python code may load any of these with RTLD_GLOBAL, which offers its symbols to all.
        loadable = [graph.scope(each) for each in graph.installed if not each.binary.is_program]
        self._system = {library for scope in loadable for library in scope.system}
        self._has_excluded = any(scope.has_excluded for scope in loadable)

    def verdict(self, symbol: Import, file: NativeFile, scope: Scope) -> _Verdict | None:
        """Judges a symbol of `file` for the case that the root of `scope` is loaded first.

        Returns None if there is nothing to report.
        """
        exporters = self._exporters[symbol]
        if any(exporter in scope.files for exporter in exporters):
            return None
        installed = [exporter for exporter in exporters if exporter.path]
        if not symbol.version and (glibc := host_symbols.first_glibc(symbol.name, scope.system)):
            return _from_glibc(glibc, may_be_elsewhere=bool(installed) or scope.has_unknown)
        if scope.root.binary.is_program:
            # A program that binds lazily runs until it calls the function.
            is_fatal = as_elf(file.binary).binds_now and not scope.has_excluded
        elif scope.root.is_importable:
            is_offered = any(not exporter.binary.is_program for exporter in installed)
            is_fatal = not (is_offered or self._may_come_from_outside(symbol, scope))
        elif installed:
            return None  # It is likely a plugin, which takes symbols from whatever loads it.
        else:
            is_fatal = False
        return _Verdict(is_fatal, *self._clause_and_remedy(symbol, file, scope))

    def _may_come_from_outside(self, symbol: Import, scope: Scope) -> bool:
        """Whether a library that the wheel does not hold might define it after all."""
        if symbol.version:
            return False
        if host_symbols.some_python_exports(symbol.name):
            return scope.has_unknown
        is_linked_elsewhere = bool(self._system & set(host_symbols.likely_libraries(symbol.name)))
        return self._has_excluded or is_linked_elsewhere or bool(_SANITIZER.match(symbol.name))

    def _clause_and_remedy(self, symbol: Import, file: NativeFile, scope: Scope) -> tuple[str, str]:
        name = symbol.name
        if symbol.library:
            return (
                f"which {file.providers[symbol.library]} lacks",
                "Ship the version of that library that it was linked against.",
            )
        if exporters := self._exporters[symbol]:
            return f"but does not link to {exporters[0]}, which defines it", "Link it to that file."
        if python_abi.PYTHON_NAME.match(name) and not scope.root.binary.is_program:
            return (
                f"which CPython 3.{self._abi.removeprefix('cp3')} does not have",
                "Use what that Python offers, and compile against its headers.",
            )
        if _SANITIZER.match(name):
            return "which a sanitizer defines", "Link it with the same -fsanitize option."
        unlinked = set(host_symbols.likely_libraries(name)) - scope.system
        if scope.has_musl and unlinked & host_symbols.GLIBC_LIBRARIES:
            return "which glibc has and musl does not", "Do without it on musl."
        if not scope.has_musl and (libraries := unlinked & _LIBRARIES_WITH_DISTINCT_NAMES):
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
    clause = f"which glibc has only from version 2.{minor} on"
    return _Verdict(False, clause, "Link it to a library that defines it, or do without it.")


def _grouped(file: NativeFile, verdicts: Mapping[Import, _Verdict]) -> Iterator[Fault]:
    """Yields one fault for each group of symbols that have the same verdict."""
    groups = collections.defaultdict(list)
    for symbol, verdict in verdicts.items():
        if verdict.clause:
            groups[verdict].append(_shown(symbol))
    for (is_fatal, clause, remedy, _), names in sorted(groups.items()):
        cause = f"uses {listed(sorted(names))}, {clause}"
        yield Fault(file, cause, f"{remedy} {_ALLOW_UNDEFINED_HINT}", is_fatal)


def _shown(symbol: Import) -> str:
    """Formats a symbol for a message.

    A C++ name is shown both demangled and mangled, since `allow-undefined` matches the latter.
    """
    shown = f"{symbol.name}@{symbol.version}" if symbol.version else symbol.name
    with contextlib.suppress(ImportError, ValueError):
        import pycxxfilt  # It needs the machine's libstdc++, which a remote worker may lack.

        # Without this test, the C function `f` would be read as the type `float`.
        if symbol.name.startswith(("_Z", "_R")) and (readable := pycxxfilt.demangle(symbol.name)):
            return f"{readable} [{shown}]"
    return shown
