"""Finds a module of the project in the site folder, even if the sources come first on the path.

The sources come first whenever Python is started in the folder that holds the package, and pytest
also puts that folder first. They lack everything that Bazel built, so the site folder has to win.
"""

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader

from . import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence


class Search:
    """The search for one module, on a path that has the site folder just before the sources."""

    def __init__(self, name: str, path: "Sequence[str] | None", site: str, roots: list[str]):
        parents = name.split(".")[:-1]
        self._name, self._site, self._roots = name, site, roots
        self._source_folders = [os.path.join(root, *parents) for root in roots]
        self._entries = [e for e in (sys.path if path is None else path) if isinstance(e, str)]
        # These entries of the search path are source folders, which would hide the site folder.
        self._source_entries = list(filter(self._is_source, self._entries))
        if self._source_entries:
            first = self._entries.index(self._source_entries[0])
            self._entries.insert(first, os.path.join(site, *parents))
        self._found = PathFinder.find_spec(name, self._entries)

    def finds_other_distribution(self) -> bool:
        """Returns whether another distribution has the module, or shares it as a namespace."""
        # Ignore the source folders, because several projects may keep their sources in one folder.
        installed = [entry for entry in self._entries if entry not in self._source_entries]
        found = PathFinder.find_spec(self._name, installed)
        places = (found.submodule_search_locations or [str(found.origin)]) if found else []
        return not all(map(self._is_installed, places))

    def finds_extension(self) -> bool:
        """Returns whether the module is a compiled extension."""
        return self._found is not None and isinstance(self._found.loader, ExtensionFileLoader)

    def spec(self, stand_ins: dict[str, str]) -> ModuleSpec | None:
        """Returns the module's spec, or None if Python's own search gives the right result."""
        found = self._found
        if found is None:
            return self._find_unshipped()
        if not found.origin or not self._is_installed(found.origin):
            return None
        if source := stand_ins.get(found.origin[len(self._site) + 1 :]):
            # Keep the copy's path as `__file__`, but run the source's code, which may be newer.
            found.loader.get_code = SourceFileLoader(self._name, source).get_code  # type: ignore[union-attr]
        if "pytest" in sys.modules and (
            hidden := PathFinder.find_spec(self._name, self._source_entries)
        ):
            _show_source_to_pytest(found, hidden)
        return found if source or self._source_entries else None

    def _find_unshipped(self) -> ModuleSpec | None:
        """Finds a module that is in the sources but not in the wheel, such as a test.

        It is found only if Python would have found it without this hook.
        """
        if not any(map(self._is_installed, self._entries)):
            return None
        reachable = [
            source
            for root, source in zip(self._roots, self._source_folders, strict=True)
            if any(_is_same(entry, root) for entry in sys.path if isinstance(entry, str))
        ]
        if not reachable or not PathFinder.find_spec(self._name, reachable):
            return None
        # Ask every other finder, because pytest's own must load a test to rewrite its assertions.
        others = (finder for finder in sys.meta_path if not hasattr(finder, "editable_name"))
        specs = (finder.find_spec(self._name, reachable) for finder in others)
        return next(filter(None, specs), None)

    def _is_installed(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self._site}/")

    def _is_source(self, folder: str) -> bool:
        return not self._is_installed(folder) and any(
            _is_same(folder, s) for s in self._source_folders
        )


def _show_source_to_pytest(installed: ModuleSpec, source: ModuleSpec) -> None:
    """Changes a package's spec so that pytest, and only pytest, sees the package among the sources.

    With --pyargs, pytest has already loaded the package's conftest.py from the sources, and fails
    if it meets that module again under the path of the symlink. All other code must see the site
    folder, because that is where the built files are.
    """

    class Spec(ModuleSpec):
        def __getattribute__(self, name: str) -> object:
            if sys._getframe(1).f_globals.get("__name__") == "_pytest.main":
                return getattr(source, name)
            return super().__getattribute__(name)

    if source.origin and source.submodule_search_locations:
        installed.__class__ = Spec


def _is_same(entry: str, folder: str) -> bool:
    try:
        return os.path.samefile(entry or os.curdir, folder)
    except OSError:
        return False
