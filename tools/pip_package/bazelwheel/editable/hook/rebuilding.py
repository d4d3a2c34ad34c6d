"""Brings an editable install up to date from inside the user's Python.

The build runs in a child process, from the copy of bazelwheel that is installed beside this module.
"""

import os
import sys

from . import SITE, state

_REBUILD_VARIABLE = "BAZELWHEEL_REBUILD"
_CHILD_PROGRAM = """\
import runpy, sys
sys.path.insert(0, sys.argv.pop(1))
runpy.run_module("bazelwheel.frontend.run_rebuild", run_name="__main__")
"""


def update(name: str, home: str, rebuilds: bool) -> None:
    """Rebuilds the install if it is stale and rebuilding is turned on.

    Raises ImportError if the build fails, or if the site folder is missing and is not rebuilt.
    """
    site = os.path.abspath(os.path.join(home, SITE))
    if _needs_rebuilding(home, rebuilds):
        _rebuild(name, site)
    elif not os.path.isdir(site):
        remedy = f"Install it again, or import it once with {_REBUILD_VARIABLE}=1."
        raise ImportError(
            f"{name}: the folder of this editable install, {site}, is gone\n  {remedy}"
        )


def warn_if_stale(module: str, name: str, home: str, rebuilds: bool) -> None:
    """Warns if `module` needs a rebuild, which cannot be done while Python is starting."""
    if _needs_rebuilding(home, rebuilds):
        print(
            f"warning: {module} may be out of date, because it was imported while Python was"
            f" starting, and nothing is rebuilt at that point\n  Install {name} again.",
            file=sys.stderr,
        )


def link_borrowed_folders(site: str, folders: list[str]) -> None:
    """Makes a symlink in the site folder to each folder of another wheel that this one needs.

    A binary finds another wheel's libraries by a relative search path, which assumes that both
    wheels are installed in the same folder.
    """
    for folder in folders:
        link = os.path.join(site, folder)
        candidates = (os.path.join(entry, folder) for entry in sys.path if os.path.isabs(entry))
        real = (path for path in candidates if not os.path.islink(path) and os.path.isdir(path))
        target = next(real, link)
        if os.path.realpath(link) != os.path.realpath(target):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            partial = f"{link}.{os.urandom(8).hex()}"
            os.symlink(target, partial)
            os.replace(partial, link)


def _needs_rebuilding(home: str, rebuilds: bool) -> bool:
    is_on = os.environ.get(_REBUILD_VARIABLE, "1" if rebuilds else "0") != "0"
    return is_on and not state.is_fresh(home)


def _rebuild(name: str, site: str) -> None:
    import importlib
    import subprocess

    here = os.path.dirname(os.path.abspath(__file__))
    code, request = os.path.join(here, "tools", "pip_package"), os.path.join(here, "request.json")
    result = subprocess.run(
        [sys.executable, "-I", "-B", "-c", _CHILD_PROGRAM, code, request],
        env=os.environ | {_REBUILD_VARIABLE: "0"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if result.returncode:
        log = result.stdout.decode(errors="replace")
        raise ImportError(f"{name} could not be rebuilt:\n{log}")
    if site not in sys.path:
        sys.path.append(site)
    importlib.invalidate_caches()
