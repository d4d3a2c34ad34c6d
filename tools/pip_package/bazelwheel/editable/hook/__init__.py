"""The import hook of an editable install, which runs in the user's Python.

A copy of this package is installed in site-packages under another name, so its modules import each
other by relative names. This module is imported every time Python starts. To keep that fast, it
imports only modules that are loaded already, and the rest only when the project is first imported.
"""

import marshal
import os
import site
import sys

TYPE_CHECKING = False  # Importing `typing` would take longer than the rest of this module.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec

# The names of the site folder and of the stored Layout, inside the home folder of an install.
SITE, LAYOUT = "site", "layout"
Layout = tuple[list[str], list[str], dict[str, str], list[str]]
"""The modules, roots, stand-ins and borrowed folders. `site_folder.Layout` describes each."""


class Finder:
    """The first finder on `sys.meta_path`, which handles imports of the project's modules.

    On the first such import it rebuilds the project if necessary. It also keeps the source folder
    from hiding the site folder, which has the built files.
    """

    def __init__(self, name: str, home: str, layout: Layout, bases: list[str], rebuilds: bool):
        # Do not rename `editable_name` or `refresh`. The hooks of other editable installs use them,
        # and those hooks may come from older releases of bazelwheel.
        self.editable_name = name
        self.site = os.path.abspath(os.path.join(home, SITE))
        self.modules, self.roots, self._stand_ins, self._borrowed = _read_layout(home) or layout
        self._home, self._bases, self._rebuilds, self._is_current = home, bases, rebuilds, False

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, _target: object = None
    ) -> "ModuleSpec | None":
        """Returns the spec of one of the project's modules, or None to leave it to Python."""
        if name.partition(".")[0] not in self.modules:
            return None
        from . import lookup

        search = lookup.Search(name, path, self.site, self.roots)
        if not self._is_current and not search.finds_other_distribution():
            self.refresh()
            if _is_python_starting() and search.finds_extension():
                from . import rebuilding

                rebuilding.warn_if_stale(name, self.editable_name, self._home, self._rebuilds)
            search = lookup.Search(name, path, self.site, self.roots)
        return search.spec(self._stand_ins)

    def refresh(self) -> None:
        """Brings the install and its base wheels up to date, at most once in each process."""
        if self._is_current:
            return
        from . import rebuilding

        # A plugin loads the libraries of its base wheels, so those are brought up to date first.
        for finder in sys.meta_path:
            if getattr(finder, "editable_name", None) in self._bases:
                finder.refresh()  # type: ignore[attr-defined]
        # Never build while Python is starting. Bazel may be what started this Python, and a second
        # build would wait for that Bazel for ever.
        if not _is_python_starting():
            rebuilding.update(self.editable_name, self._home, self._rebuilds)
            if layout := _read_layout(self._home):
                self.modules, self.roots, self._stand_ins, self._borrowed = layout
            self._is_current = True
        rebuilding.link_borrowed_folders(self.site, self._borrowed)


class NewPackageFinder:
    """The last finder on `sys.meta_path`, which is asked only when an import is about to fail.

    The sources may have gained a top-level package or module since the last build. If they have one
    of that name, this finder rebuilds the project and looks again.
    """

    def __init__(self, finder: Finder):
        self._finder = finder

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, _target: object = None
    ) -> "ModuleSpec | None":
        """Returns the spec of a module that is new in the sources, or None."""
        top, finder = name.partition(".")[0], self._finder
        files = (f"{root}/{top}{end}" for root in finder.roots for end in ("/__init__.py", ".py"))
        if top in finder.modules or not any(map(os.path.exists, files)):
            return None
        finder.refresh()
        from importlib.machinery import PathFinder

        return finder.find_spec(name, path) or PathFinder.find_spec(name, path)


def install(name: str, home: str, layout: Layout, bases: list[str], rebuilds: bool) -> None:
    """Adds the finders of one editable install to `sys.meta_path`. Its .pth file calls this.

    `layout` comes from the first build, and is used only if `home` has been deleted. `bases` names
    the distributions that this one is a plugin of. `rebuilds` says whether an import rebuilds when
    BAZELWHEEL_REBUILD is not set.
    """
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
    """Returns whether `site` is still being imported, as it is for .pth files and sitecustomize."""
    return getattr(site.__spec__, "_initializing", False)
