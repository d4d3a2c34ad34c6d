"""Finds the faults in a wheel's binaries that do not depend on the wheel's tags."""

import collections
import posixpath
import re
from collections.abc import Iterator, Sequence

from bazelwheel.examine.findings import RawFinding, finding
from bazelwheel.examine.importance import Importance, is_test_data
from bazelwheel.examine.loader import Load
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.native import library_names, python_abi, registry
from bazelwheel.native.model import Binary


def check_loading(
    wheel: Wheel, loads: Sequence[Load], importance: Importance
) -> Iterator[RawFinding]:
    """Finds the binaries that the loader or Python will refuse, or that may misbehave."""
    for path, binary in wheel.binaries.items():
        for code, cause, stops_loading in registry.of_binary(binary).defects(path, binary):
            yield finding(code, path, cause, stops_loading and importance.breaks_import(path))
        is_module = path in wheel.modules
        is_needed = wheel.lookup_name(path) in wheel.needed_libraries
        if not binary.is_program and (is_module or is_needed):
            continue
        if fault := python_abi.missing_entry_point(wheel.by_path[path].installed_path, binary):
            is_error = is_module and importance.breaks_import(path)
            yield finding("not-loadable", path, fault.cause, is_error)
    # Some faults appear only when one import loads several binaries together.
    for load in (each for each in loads if not wheel.binaries[each.root].is_program):
        platform = registry.of_binary(wheel.binaries[load.root])
        loaded = {path: wheel.binaries[path] for path in load.reached}
        for path, (code, cause, stops_loading) in platform.joint_defects(loaded):
            is_error = stops_loading and not importance.is_optional(load.root)
            yield finding(code, path, cause, is_error)


def check_sanitizers(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    """Yields one finding for each sanitizer in use, since a build applies it to every binary."""
    paths_by_sanitizer = collections.defaultdict(list)
    for path, binary in wheel.binaries.items():
        for sanitizer in _sanitizers(path, binary):
            paths_by_sanitizer[sanitizer].append(path)
    for sanitizer, paths in sorted(paths_by_sanitizer.items()):
        others = f", as were {len(paths) - 1:,} more" if paths[1:] else ""
        cause = f"was built with {sanitizer}{others}, so the wheel is not for release"
        # Every sanitizer but ubsan must be loaded as the process starts. Only a .pth file can
        # arrange that from inside a wheel.
        is_loaded_late = sanitizer != "ubsan" and not _has_pth_file(wheel)
        libraries = [path for path in paths if not wheel.binaries[path].is_program]
        is_error = is_loaded_late and any(map(importance.breaks_import, libraries))
        yield finding("sanitizer", paths[0], cause, is_error)


def _sanitizers(path: str, binary: Binary) -> set[str]:
    sanitizer_of = library_names.sanitizer_of_library
    # A sanitizer's own library does not count, since a wheel that holds a compiler must ship it.
    if sanitizer_of(posixpath.basename(path)) or is_test_data(path):
        return set()
    linked = set(filter(None, map(sanitizer_of, binary.needed)))
    return linked | binary.symbols.sanitizers


def _has_pth_file(wheel: Wheel) -> bool:
    return any(re.fullmatch(r"[^/]+\.pth", member.installed_path) for member in wheel.members)
