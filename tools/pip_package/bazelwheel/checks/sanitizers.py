"""Binaries that were built with a sanitizer, and so are for finding bugs and not for release."""

import collections
import posixpath
import re
from collections.abc import Iterator

from bazelwheel.checks.findings import Finding, finding
from bazelwheel.checks.importance import Importance, is_test_data
from bazelwheel.reading.members import Member
from bazelwheel.reading.wheel import Wheel

# GCC's and Clang's names for the run-time libraries, perhaps with the hash of a graft.
_RUNTIME = re.compile(r"lib(?:clang_rt\.)?(asan|hwasan|lsan|msan|tsan|ubsan)[-_.]")


def check(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    """One finding for each sanitizer, since a build applies it to every binary."""
    paths_by_sanitizer = collections.defaultdict(list)
    for member in wheel.members:
        for sanitizer in _sanitizers(member):
            paths_by_sanitizer[sanitizer].append(member.path)
    for sanitizer, paths in sorted(paths_by_sanitizer.items()):
        others = f", as were {len(paths) - 1:,} more" if paths[1:] else ""
        cause = f"was built with {sanitizer}{others}, so the wheel is not for release"
        # All but ubsan must be in the process from its start, which only a .pth file can arrange.
        is_loaded_late = sanitizer != "ubsan" and not _has_start_up_file(wheel)
        libraries = [path for path in paths if not wheel.binaries[path].facts.is_program]
        breaks = is_loaded_late and any(map(importance.breaks_import, libraries))
        yield finding("sanitizer", paths[0], cause, breaks)


def _sanitizers(member: Member) -> set[str]:
    """A run-time library itself has none, since the wheel of a compiler rightly ships it."""
    is_runtime = _RUNTIME.match(posixpath.basename(member.path))
    if not member.binary or is_runtime or is_test_data(member.path):
        return set()
    runtimes = filter(None, map(_RUNTIME.match, member.binary.facts.needed))
    return {runtime[1] for runtime in runtimes} | member.condition.sanitizers


def _has_start_up_file(wheel: Wheel) -> bool:
    return any(re.fullmatch(r"[^/]+\.pth", member.installed) for member in wheel.members)
