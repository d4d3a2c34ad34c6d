"""Finds a module of the project, also when its sources come first on the search path.

They do whenever Python is started in the folder that holds the package, and pytest puts that
folder first by itself. The sources lack all that Bazel built, so the install has to win.
"""

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader

from . import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence


class Search:
    """The search for one module, in which the installed folder comes just before its sources."""

    def __init__(self, name: str, path: "Sequence[str] | None", site: str, roots: list[str]):
        parents = name.split(".")[:-1]
        self._name, self._site, self._roots = name, site, roots
        self._sources = [os.path.join(root, *parents) for root in roots]
        self._entries = [e for e in (sys.path if path is None else path) if isinstance(e, str)]
        self._hiding = list(filter(self._is_source, self._entries))
        if self._hiding:
            self._entries.insert(self._entries.index(self._hiding[0]), os.path.join(site, *parents))
        self._found = PathFinder.find_spec(name, self._entries)

    def leads_elsewhere(self) -> bool:
        """Whether another distribution has the module, or shares it as a namespace package."""
        # The sources prove nothing, since several projects may keep theirs in one folder.
        installed = [entry for entry in self._entries if entry not in self._hiding]
        found = PathFinder.find_spec(self._name, installed)
        places = (found.submodule_search_locations or [str(found.origin)]) if found else []
        return not all(map(self._is_installed, places))

    def leads_to_extension(self) -> bool:
        return self._found is not None and isinstance(self._found.loader, ExtensionFileLoader)

    def spec(self, stand_ins: dict[str, str]) -> ModuleSpec | None:
        """None if Python's own search gives the right result."""
        found = self._found
        if found is None:
            return self._unshipped()
        if not found.origin or not self._is_installed(found.origin):
            return None
        if source := stand_ins.get(found.origin[len(self._site) + 1 :]):
            # The copy only gives `__file__` its place. The code is that of the source.
            found.loader.get_code = SourceFileLoader(self._name, source).get_code  # type: ignore[union-attr]
        if "pytest" in sys.modules and (hidden := PathFinder.find_spec(self._name, self._hiding)):
            _show_to_pytest(found, hidden)
        return found if source or self._hiding else None

    def _unshipped(self) -> ModuleSpec | None:
        """Finds what is only in the sources, such as tests, if Python would have found it there."""
        if not any(map(self._is_installed, self._entries)):
            return None
        reachable = [
            source
            for root, source in zip(self._roots, self._sources, strict=True)
            if any(_is_same(entry, root) for entry in sys.path if isinstance(entry, str))
        ]
        if not reachable or not PathFinder.find_spec(self._name, reachable):
            return None
        # Every finder is asked, because pytest's has to load a test to explain its assertions.
        others = (finder for finder in sys.meta_path if not hasattr(finder, "editable_name"))
        return next(filter(None, (each.find_spec(self._name, reachable) for each in others)), None)

    def _is_installed(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self._site}/")

    def _is_source(self, folder: str) -> bool:
        return not self._is_installed(folder) and any(_is_same(folder, s) for s in self._sources)


def _show_to_pytest(installed: ModuleSpec, source: ModuleSpec) -> None:
    """Tells pytest alone that a package lies among the sources, as it would without this hook.

    With --pyargs, pytest has by then loaded the package's conftest.py from there, and fails if it
    meets that module again under the path of the link. All other code has to see where the built
    files are.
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
