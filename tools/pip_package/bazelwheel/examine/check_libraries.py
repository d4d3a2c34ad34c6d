"""Finds the libraries that a wheel's binaries need and that will be missing once it is installed.

A library that the loader does not find may still be loaded in another way, for example by a
package that the wheel requires. Such a library gets only a warning.
"""

import collections
import dataclasses
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from bazelwheel.examine import check_cuda
from bazelwheel.examine.findings import RawFinding, finding, warning
from bazelwheel.examine.importance import Importance
from bazelwheel.examine.loader import Load, Loader, Need
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.markup import some
from bazelwheel.native import library_names, nvidia, registry
from bazelwheel.native.platform import Platform

# Users do not install these extras, so what they require cannot supply a library.
_DEVELOPMENT_EXTRA = re.compile(r'extra == "(dev|doc|lint|test)')
_MIN_WORD_LENGTH = 3


class _Verdict(NamedTuple):
    """How bad it is that the loader does not find a library. A greater tuple is worse."""

    is_missing: bool
    """Whether nothing else is likely to load the library either."""
    breaks_import: bool


def check(
    wheel: Wheel, loader: Loader, loads: Sequence[Load], importance: Importance
) -> Iterator[RawFinding]:
    """Reports each binary that needs libraries which neither the wheel nor the system supplies."""
    loads = [_with_lookup_names(wheel, load) for load in loads]
    suppliers = _OtherSuppliers(wheel, loader, loads, importance)
    # Several loads may reach the same binary, and the one that fares worst decides.
    verdicts: dict[Need, _Verdict] = {}
    for load in loads:
        unmet = [need for need in load.needs if not (need.provider or suppliers.system_has(need))]
        is_from_requirement = suppliers.requirement_may_have(unmet)
        for need in (each for each in unmet if not suppliers.is_left_to_cuda_check(each)):
            verdict = _Verdict(
                is_missing=not (is_from_requirement or suppliers.may_be_loaded_already(need)),
                breaks_import=not importance.is_optional(load.root),
            )
            verdicts[need] = max(verdicts.get(need, verdict), verdict)
        yield from _providers_that_are_not_binaries(wheel, load, importance)
    grouped = collections.defaultdict(set)
    for need, verdict in verdicts.items():
        grouped[_code(wheel, need, verdict), need.binary, verdict.breaks_import].add(need.library)
    for (code, binary, breaks_import), libraries in grouped.items():
        yield _as_finding(wheel, code, binary, libraries, breaks_import)


def _with_lookup_names(wheel: Wheel, load: Load) -> Load:
    needs = [
        need._replace(library=wheel.lookup_name(need.binary, need.library)) for need in load.needs
    ]
    return dataclasses.replace(load, needs=needs)


def _providers_that_are_not_binaries(
    wheel: Wheel, load: Load, importance: Importance
) -> Iterator[RawFinding]:
    for provider in (wheel.by_path[need.provider] for need in load.needs if need.provider):
        if not (provider.binary or provider.fault):
            cause = (
                "is needed as a library, but is not one;"
                " a zip tool may have stored a symbolic link as a text file"
            )
            is_error = not importance.is_optional(load.root)
            yield finding("binary-damaged", provider.path, cause, is_error)


def _code(wheel: Wheel, need: Need, verdict: _Verdict) -> str:
    is_python = _platform(wheel, need).is_python_library(need.library)
    if is_python and need.library not in wheel.library_names:
        return "library-libpython"
    return "library-missing" if verdict.is_missing else "library-elsewhere"


def _as_finding(
    wheel: Wheel, code: str, binary: str, libraries: set[str], is_error: bool
) -> RawFinding:
    names = some(libraries)
    if code == "library-libpython":
        return finding(code, binary, f"links to {names}", is_error)
    if code == "library-elsewhere":
        return warning(code, binary, f"needs {names}, and does not find it in this wheel")
    is_shipped = libraries <= wheel.library_names
    reason = "its search path does not reach" if is_shipped else "is not in the wheel"
    return finding(code, binary, f"needs {names}, which {reason}", is_error)


class _OtherSuppliers:
    """Guesses what else could supply a library that the loader does not find in the wheel."""

    def __init__(
        self, wheel: Wheel, loader: Loader, loads: Sequence[Load], importance: Importance
    ) -> None:
        self._wheel, self._loader, self._importance = wheel, loader, importance
        self._left_out_on_purpose = set(
            map(posixpath.basename, wheel.origins.outside_libraries if wheel.origins else ())
        )
        self._loaded_by_modules = {
            need.library
            for load in loads
            for need in load.needs
            if need.provider and load.root in wheel.modules
        }
        self._requirement_words = {
            word
            for requirement in wheel.requirements
            if not _DEVELOPMENT_EXTRA.search(str(requirement.marker))
            for word in _words(requirement.name)
        }

    def system_has(self, need: Need) -> bool:
        """Returns whether every system that the wheel's tags cover has the library."""
        binary = self._wheel.binaries[need.binary]
        tagged = self._wheel.systems or [registry.of_binary(binary).newest_system([binary])]
        # A binary that no system accepts is never loaded, and `check_tags` reports it.
        return all(each.supplies(need.library) for each in tagged if each.accepts(binary))

    def requirement_may_have(self, unmet: Collection[Need]) -> bool:
        """Returns whether a requirement is named like one of the libraries or searched folders.

        One match excuses them all, because the package that has libtorch also has libc10.
        """
        folders = (each for need in unmet for each in self._loader.search_folders(need.binary))
        other_packages = {each.partition("/")[0] for each in folders} - self._wheel.top_folders
        names = {each.partition(".")[0] for each in other_packages}
        for need in unmet:
            if need.library not in self._wheel.library_names:
                names.add(library_names.short_library_name(need.library))
        first_words = {word for name in names for word in _words(name)[:1]}
        return bool(first_words & self._requirement_words)

    def is_left_to_cuda_check(self, need: Need) -> bool:
        """Returns whether it is NVIDIA's, and is either not required or sought in their folders."""
        if not nvidia.wheel_of(need.library) or need.library in self._wheel.library_names:
            return False
        folders = self._loader.search_folders(need.binary)
        is_sought = any(nvidia.is_folder_of(each, need.library) for each in folders)
        return is_sought or not check_cuda.is_required(self._wheel, need.library)

    def may_be_loaded_already(self, need: Need) -> bool:
        """Returns whether the build, a driver, another module or Python code accounts for it."""
        return (
            need.library in self._left_out_on_purpose
            or need.library in self._loaded_by_modules
            or library_names.is_driver_library(need.library)
            or check_cuda.is_required(self._wheel, need.library)
            or self._importance.is_named_in_code(need.library)
        )


def _platform(wheel: Wheel, need: Need) -> Platform:
    return registry.of_binary(wheel.binaries[need.binary])


def _words(name: str) -> list[str]:
    return [word for word in re.split(r"[-_.]", name.lower()) if len(word) >= _MIN_WORD_LENGTH]
