"""Needed libraries that the loader will not find once the wheel is installed."""

import collections
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

from bazelwheel.examine.findings import Finding, finding, warning
from bazelwheel.examine.importance import Importance
from bazelwheel.examine.loader import Load, Loader, Need
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.markup import some
from bazelwheel.native import registry

# No wheel may ship these.
_DRIVERS = re.compile(r"lib(cuda|nvidia-[\w-]+|nvcuvid|OpenCL|EGL|OpenGL|vulkan|ze_loader)\.so")
_TOOLING = re.compile(r'extra == "(dev|doc|lint|test)')
_SHORTEST_WORD = 3


def check(
    wheel: Wheel, loader: Loader, loads: Sequence[Load], importance: Importance
) -> Iterator[Finding]:
    suppliers = _Suppliers(wheel, loader, loads, importance)
    # The module whose import suffers most decides, and a library that suffers nowhere is fine.
    verdicts: dict[Need, tuple[bool, bool]] = {}
    for load in loads:
        unmet = [need for need in load.needs if not (need.provider or suppliers.is_system(need))]
        is_borrowed = suppliers.has_requirement_for(unmet)
        for need in unmet:
            is_lost = not (is_borrowed or suppliers.may_supply(need))
            breaks = not importance.is_optional(load.root)
            verdicts[need] = max(verdicts.get(need, (False, False)), (is_lost, breaks))
        yield from _not_libraries(wheel, load, importance)
    grouped = collections.defaultdict(set)
    for need, (is_lost, breaks) in verdicts.items():
        platform = registry.of_binary(wheel.binaries[need.binary])
        if platform.is_python_library(need.library) and need.library not in wheel.library_names:
            grouped["library-libpython", need.binary, breaks].add(need.library)
        else:
            code = "library-missing" if is_lost else "library-elsewhere"
            grouped[code, need.binary, breaks].add(need.library)
    for (code, binary, breaks), names in grouped.items():
        yield _explained(wheel, code, binary, names, breaks)


def _not_libraries(wheel: Wheel, load: Load, importance: Importance) -> Iterator[Finding]:
    for provider in (wheel.by_path[need.provider] for need in load.needs if need.provider):
        if not (provider.binary or provider.fault):
            cause = "is needed as a library and is none; a zip tool may store a link as its text"
            breaks = not importance.is_optional(load.root)
            yield finding("binary-damaged", provider.path, cause, breaks)


def _explained(wheel: Wheel, code: str, binary: str, names: set[str], breaks: bool) -> Finding:
    if code == "library-libpython":
        return finding(code, binary, f"links to {some(names)}", breaks)
    if code == "library-elsewhere":
        return warning(code, binary, f"needs {some(names)}, and does not find it in this wheel")
    where = (
        "its search path does not reach" if names <= wheel.library_names else "is not in the wheel"
    )
    return finding(code, binary, f"needs {some(names)}, which {where}", breaks)


class _Suppliers:
    """Who else might load a library."""

    def __init__(
        self, wheel: Wheel, loader: Loader, loads: Sequence[Load], importance: Importance
    ) -> None:
        self._wheel, self._loader, self._importance = wheel, loader, importance
        self._systems = {each.architecture: each for each in wheel.systems}
        self._outside = set(wheel.origins.outside_libraries if wheel.origins else ())
        self._loaded_by_modules = {
            need.library
            for load in loads
            for need in load.needs
            if need.provider and load.root in wheel.modules
        }
        names = (each.name for each in wheel.requirements if not _TOOLING.search(str(each.marker)))
        self._required = {word for name in names for word in _words(name)}

    def is_system(self, need: Need) -> bool:
        binary = self._wheel.binaries[need.binary]
        fallback = registry.of_binary(binary).newest_system(binary.architecture)
        if self._systems and binary.architecture not in self._systems:
            return True  # It is data here, and the check of tags speaks of it.
        return self._systems.get(binary.architecture, fallback).supplies(need.library)

    def has_requirement_for(self, unmet: Collection[Need]) -> bool:
        """Going by names. A package that brings one library usually brings its fellows."""
        folders = (each for need in unmet for each in self._loader.searched(need.binary))
        tops = {each.partition("/")[0] for each in folders} - self._wheel.top_folders
        libraries = {
            posixpath.basename(need.library).removeprefix("lib")
            for need in unmet
            if need.library not in self._wheel.library_names
        }
        words = (_words(name.partition(".")[0])[:1] for name in {*tops, *libraries})
        return any(self._required.intersection(each) for each in words)

    def may_supply(self, need: Need) -> bool:
        name = need.library
        if name in self._outside or name in self._loaded_by_modules or _DRIVERS.match(name):
            return True
        return self._importance.is_named_in_code(name)


def _words(name: str) -> list[str]:
    return [word for word in re.split(r"[-_.]", name.lower()) if len(word) >= _SHORTEST_WORD]
