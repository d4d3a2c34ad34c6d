"""Finds the faults that lie in a wheel's binaries themselves, whatever its tags say."""

import collections
import posixpath
import re
from collections.abc import Iterator, Sequence

from bazelwheel.examine.findings import Finding, finding
from bazelwheel.examine.importance import Importance, is_test_data
from bazelwheel.examine.loader import Load
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.native import python_abi, registry
from bazelwheel.native.model import Binary

# These are GCC's and Clang's names for a sanitizer's library, perhaps with the hash of a graft.
_SANITIZER_LIBRARY = re.compile(r"lib(?:clang_rt\.)?(asan|hwasan|lsan|msan|tsan|ubsan)[-_.]")


def check_loading(wheel: Wheel, loads: Sequence[Load], importance: Importance) -> Iterator[Finding]:
    """Finds the binaries that the loader or Python will refuse, or that may misbehave."""
    needed = {name for binary in wheel.binaries.values() for name in binary.needed}
    for path, binary in wheel.binaries.items():
        for code, cause, stops_loading in registry.of_binary(binary).defects(path, binary):
            yield finding(code, path, cause, stops_loading and importance.breaks_import(path))
        is_module = path in wheel.modules
        if not binary.is_program and (is_module or posixpath.basename(path) in needed):
            continue
        if fault := python_abi.missing_entry_point(wheel.by_path[path].installed, binary):
            breaks = is_module and importance.breaks_import(path)
            yield finding("not-loadable", path, fault.cause, breaks)
    for load in (each for each in loads if not wheel.binaries[each.root].is_program):
        platform = registry.of_binary(wheel.binaries[load.root])
        loaded = {path: wheel.binaries[path] for path in load.reached}
        for path, (code, cause, stops_loading) in platform.joint_defects(loaded):
            yield finding(
                code, path, cause, stops_loading and not importance.is_optional(load.root)
            )


def check_sanitizers(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    """Gives one finding for each sanitizer, since a build applies it to every binary."""
    paths_by_sanitizer = collections.defaultdict(list)
    for path, binary in wheel.binaries.items():
        for sanitizer in _sanitizers(path, binary):
            paths_by_sanitizer[sanitizer].append(path)
    for sanitizer, paths in sorted(paths_by_sanitizer.items()):
        others = f", as were {len(paths) - 1:,} more" if paths[1:] else ""
        cause = f"was built with {sanitizer}{others}, so the wheel is not for release"
        # All but ubsan must be in the process from its start, which only a .pth file can arrange.
        is_loaded_late = sanitizer != "ubsan" and not _has_start_up_file(wheel)
        libraries = [path for path in paths if not wheel.binaries[path].is_program]
        breaks = is_loaded_late and any(map(importance.breaks_import, libraries))
        yield finding("sanitizer", paths[0], cause, breaks)


def _sanitizers(path: str, binary: Binary) -> set[str]:
    # A sanitizer's own library does not count, since the wheel of a compiler rightly ships it.
    if _SANITIZER_LIBRARY.match(posixpath.basename(path)) or is_test_data(path):
        return set()
    libraries = filter(None, map(_SANITIZER_LIBRARY.match, binary.needed))
    return {library[1] for library in libraries} | binary.symbols.sanitizers


def _has_start_up_file(wheel: Wheel) -> bool:
    return any(re.fullmatch(r"[^/]+\.pth", member.installed) for member in wheel.members)
