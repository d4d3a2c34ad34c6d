"""Faults of a single binary."""

import posixpath
from collections.abc import Iterator

from bazelwheel.checks.findings import Finding, finding, some, warning
from bazelwheel.checks.importance import Importance
from bazelwheel.linking import search_path
from bazelwheel.reading.wheel import Wheel

_RUNTIME_LIBRARIES = ("libstdc++", "libgcc_s", "libc++", "libunwind", "libasan", "libtsan")


def check(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    for path, binary in wheel.binaries.items():
        facts = binary.facts
        # An empty search path is none, but an empty entry in one is the working directory.
        entries = facts.search_path if any(facts.search_path) else ()
        if stray := set(entries) - search_path.reached(entries, "").keys():
            yield warning("search-path", path, f"searches {_telling(stray)}")
        if facts.executable_stack and not facts.is_program:
            cause = "asks for an executable stack"
            yield finding("executable-stack", path, cause, importance.breaks_import(path))
        if binary.text_relocations:
            yield warning("text-relocations", path, "has text relocations")
        is_runtime = posixpath.basename(path).startswith(_RUNTIME_LIBRARIES)
        if binary.runtime_exports and not (is_runtime or facts.is_program):
            yield warning("runtime-symbols", path, f"exports {some(binary.runtime_exports)}")


def _telling(entries: set[str]) -> str:
    """Bazel's are too long to list."""
    first = min(entries, key=lambda entry: ("_solib" not in entry, len(entry), entry))
    more = f" and {len(entries) - 1} more such folders" if len(entries) > 1 else ""
    return (first or "the working directory") + more
