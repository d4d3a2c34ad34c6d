"""Faults that lie in the binaries themselves, whatever the tags say."""

import posixpath
from collections.abc import Iterator, Sequence

from bazelwheel.checks.findings import Finding, finding, some, warning
from bazelwheel.checks.importance import Importance
from bazelwheel.linking import importing, loading, search_path
from bazelwheel.reading.loader import Load
from bazelwheel.reading.wheel import Wheel

_RUNTIME_LIBRARIES = ("libstdc++", "libgcc_s", "libc++", "libunwind", "libasan", "libtsan")


def check(wheel: Wheel, loads: Sequence[Load], importance: Importance) -> Iterator[Finding]:
    needed = {name for binary in wheel.binaries.values() for name in binary.facts.needed}
    for path, binary in wheel.binaries.items():
        facts = binary.facts
        # An empty search path is none, but an empty entry in one is the working directory.
        entries = facts.search_path if any(facts.search_path) else ()
        if stray := set(entries) - search_path.reached(entries, "").keys():
            yield warning("search-path", path, f"searches {_telling(stray)}")
        if facts.executable_stack and not facts.is_program:
            cause = "asks for an executable stack"
            yield finding("executable-stack", path, cause, importance.breaks_import(path))
        if refusal := loading.refusal(facts, by_dlopen=not facts.is_program):
            yield finding("not-loadable", path, refusal.cause, importance.breaks_import(path))
        if facts.is_program or not (path in wheel.modules or posixpath.basename(path) in needed):
            installed = wheel.by_path[path].installed
            if refusal := importing.no_entry_point(installed, facts):
                breaks = path in wheel.modules and importance.breaks_import(path)
                yield finding("not-loadable", path, refusal.cause, breaks)
        if binary.text_relocations:
            yield warning("text-relocations", path, "has text relocations")
        is_runtime = posixpath.basename(path).startswith(_RUNTIME_LIBRARIES)
        if binary.runtime_exports and not (is_runtime or facts.is_program):
            yield warning("runtime-symbols", path, f"exports {some(binary.runtime_exports)}")
    yield from _static_tls(wheel, loads, importance)


def _static_tls(wheel: Wheel, loads: Sequence[Load], importance: Importance) -> Iterator[Finding]:
    facts = {path: binary.facts for path, binary in wheel.binaries.items()}
    # Most wheels fit even if everything is loaded at once, and need no second look.
    for load in loads if loading.static_tls_excess(facts) else ():
        if facts[load.root].is_program:
            continue
        if excess := loading.static_tls_excess({path: facts[path] for path in load.reached}):
            breaks = excess.is_certain and not importance.is_optional(load.root)
            yield finding("static-tls", excess.path, excess.cause, breaks)


def _telling(entries: set[str]) -> str:
    """Bazel's are too long to list."""
    first = min(entries, key=lambda entry: ("_solib" not in entry, len(entry), entry))
    more = f" and {len(entries) - 1} more such folders" if len(entries) > 1 else ""
    return (first or "the working directory") + more
