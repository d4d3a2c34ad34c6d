"""Leads a wheel's binaries to the libraries of the wheels that it requires.

A search path serves if pip puts both wheels in one folder. For the case that it does not, the
package that holds a module loads those libraries by their full paths first.
"""

import collections
import posixpath
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from bazelwheel.native.model import Fault, NativeFile, RequiredLibrary, listed
from bazelwheel.native.platform import Platform


class RequiredLibraries:
    """The libraries of all required wheels in the build graph."""

    def __init__(self, platform: Platform, libraries: Iterable[RequiredLibrary]) -> None:
        self._platform = platform
        self._by_name = collections.defaultdict(list)
        for library in libraries:
            self._by_name[platform.lookup_name(posixpath.basename(library.path))].append(library)

    def named(self, needed: str) -> list[RequiredLibrary]:
        """Returns the libraries that a binary may mean by that name."""
        return self._by_name.get(self._platform.lookup_name(needed), [])

    def loading_packages(
        self, shipped: Sequence[NativeFile], packages: Collection[str]
    ) -> tuple[dict[str, list[str]], list[Fault]]:
        """Returns the libraries that each __init__.py has to load, and warnings.

        `packages` are the folders in which the wheel has an __init__.py.
        """
        wanted: dict[str, list[RequiredLibrary]] = collections.defaultdict(list)
        faults = []
        for file in (each for each in shipped if not each.binary.is_program):
            libraries = [each for loaded in file.with_libraries() for each in loaded.required]
            if libraries and (package := file.outermost_package(packages)):
                wanted[f"{package}/__init__.py"] += libraries
            elif libraries and file.is_importable:
                names = listed(sorted({posixpath.basename(each.path) for each in libraries}))
                cause = f"finds {names} only if pip installs both wheels in the same folder"
                faults.append(Fault(file, cause, "Put it in a package with an __init__.py."))
        return {file: self._in_load_order(each) for file, each in wanted.items()}, faults

    def _in_load_order(self, libraries: Iterable[RequiredLibrary]) -> list[str]:
        """Returns the paths of the libraries and of all that they need, each after its needs."""
        seen, paths = set(), []

        def visit(library: RequiredLibrary) -> None:
            if library.path in seen:
                return
            seen.add(library.path)
            binary = self._platform.read(Path(library.source))
            for found in filter(None, map(self.named, binary.needed if binary else ())):
                visit(next((each for each in found if each.pin == library.pin), found[0]))
            paths.append(library.path)

        for library in libraries:
            visit(library)
        return paths


def libraries_by_pin(shipped: Iterable[NativeFile]) -> dict[str, list[str]]:
    """Maps each wheel that has to be required, as NAME==VERSION, to the libraries needed of it."""
    names = collections.defaultdict(set)
    for library in (each for file in shipped for each in file.required):
        names[library.pin].add(posixpath.basename(library.path))
    return {pin: sorted(names[pin]) for pin in sorted(names)}
