"""The part of an editable install that runs in the user's Python.

A copy of this package goes into site-packages under another name, so its modules import each
other by relative names. This module runs whenever Python starts. It imports only what is loaded
by then, and leaves the rest until something from the project is imported.
"""

import marshal
import os
import site
import sys

TYPE_CHECKING = False  # Importing `typing` would take longer than all the rest.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec

SITE, LAYOUT = "site", "layout"
Layout = tuple[list[str], list[str], dict[str, str], list[str]]
"""The modules, roots, stand-ins and borrowed folders, which editable/layout.py describes."""


class Finder:
    """Is asked first about every import. It rebuilds, and keeps the sources from hiding that."""

    def __init__(self, name: str, home: str, layout: Layout, bases: list[str], rebuilds: bool):
        # The hooks of other installs, also of older releases, use `editable_name` and `refresh`.
        self.editable_name = name
        self.site = os.path.abspath(os.path.join(home, SITE))
        self.modules, self.roots, self._stand_ins, self._borrowed = _read_layout(home) or layout
        self._home, self._bases, self._rebuilds, self._is_current = home, bases, rebuilds, False

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, _target: object = None
    ) -> "ModuleSpec | None":
        if name.partition(".")[0] not in self.modules:
            return None
        from . import lookup

        search = lookup.Search(name, path, self.site, self.roots)
        if not self._is_current and not search.leads_elsewhere():
            self.refresh()
            if _is_python_starting() and search.leads_to_extension():
                from . import rebuilding

                rebuilding.warn_if_stale(name, self.editable_name, self._home, self._rebuilds)
            search = lookup.Search(name, path, self.site, self.roots)
        return search.spec(self._stand_ins)

    def refresh(self) -> None:
        if self._is_current:
            return
        from . import rebuilding

        for finder in sys.meta_path:
            if getattr(finder, "editable_name", None) in self._bases:
                finder.refresh()  # type: ignore[attr-defined]
        # Bazel itself runs this Python, which would wait for that Bazel for ever if it built too.
        if not _is_python_starting():
            rebuilding.update(self.editable_name, self._home, self._rebuilds)
            if layout := _read_layout(self._home):
                self.modules, self.roots, self._stand_ins, self._borrowed = layout
            self._is_current = True
        rebuilding.borrow(self.site, self._borrowed)


class NewPackageFinder:
    """Is asked last, when an import is about to fail. The sources may have a new package."""

    def __init__(self, finder: Finder):
        self._finder = finder

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, _target: object = None
    ) -> "ModuleSpec | None":
        top, finder = name.partition(".")[0], self._finder
        files = (f"{root}/{top}{end}" for root in finder.roots for end in ("/__init__.py", ".py"))
        if top in finder.modules or not any(map(os.path.exists, files)):
            return None
        finder.refresh()
        from importlib.machinery import PathFinder

        return finder.find_spec(name, path) or PathFinder.find_spec(name, path)


def install(name: str, home: str, layout: Layout, bases: list[str], rebuilds: bool) -> None:
    """`layout` is that of the first build, and serves only if `home` has been deleted."""
    # In a virtual environment, some versions of Python run each .pth file twice.
    if any(getattr(finder, "editable_name", None) == name for finder in sys.meta_path):
        return
    finder = Finder(name, home, layout, bases, rebuilds)
    sys.meta_path.insert(0, finder)
    sys.meta_path.append(NewPackageFinder(finder))
    site.addsitedir(finder.site)  # This runs the wheel's own .pth files.


def _read_layout(home: str) -> Layout | None:
    try:
        with open(os.path.join(home, LAYOUT), "rb") as file:
            modules, roots, stand_ins, borrowed = marshal.loads(file.read())
    except (EOFError, OSError, ValueError):
        return None
    return modules, roots, stand_ins, borrowed


def _is_python_starting() -> bool:
    """The .pth files and `sitecustomize` run while the `site` module is being imported."""
    return getattr(site.__spec__, "_initializing", False)
