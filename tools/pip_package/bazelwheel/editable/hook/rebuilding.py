"""Brings an editable install up to date. bazelwheel runs in a child, from a copy beside this."""

import os
import sys

from . import SITE, state

_SWITCH = "BAZELWHEEL_REBUILD"
_RUN = """\
import runpy, sys
sys.path.insert(0, sys.argv.pop(1))
runpy.run_module("bazelwheel.frontend.run_rebuild", run_name="__main__")
"""


def update(name: str, home: str, rebuilds: bool) -> None:
    site = os.path.abspath(os.path.join(home, SITE))
    if _needs_rebuilding(home, rebuilds):
        _rebuild(name, site)
    elif not os.path.isdir(site):
        remedy = f"Install it again, or import it once with {_SWITCH}=1."
        raise ImportError(f"{name}: {site} is gone\n  {remedy}")


def warn_if_stale(module: str, name: str, home: str, rebuilds: bool) -> None:
    if _needs_rebuilding(home, rebuilds):
        print(
            f"warning: {module} may be out of date, as it was imported while Python started,"
            f" when nothing is rebuilt\n  Install {name} again.",
            file=sys.stderr,
        )


def borrow(site: str, folders: list[str]) -> None:
    """Search paths lead from one wheel's folder to another's, as if both were in one place."""
    for folder in folders:
        link = os.path.join(site, folder)
        places = (os.path.join(entry, folder) for entry in sys.path if os.path.isabs(entry))
        target = next((at for at in places if not os.path.islink(at) and os.path.isdir(at)), link)
        if os.path.realpath(link) != os.path.realpath(target):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            partial = f"{link}.{os.urandom(8).hex()}"
            os.symlink(target, partial)
            os.replace(partial, link)


def _needs_rebuilding(home: str, rebuilds: bool) -> bool:
    is_on = os.environ.get(_SWITCH, "1" if rebuilds else "0") != "0"
    return is_on and not state.is_fresh(home)


def _rebuild(name: str, site: str) -> None:
    import importlib
    import subprocess

    here = os.path.dirname(os.path.abspath(__file__))
    code, request = os.path.join(here, "tools", "pip_package"), os.path.join(here, "request.json")
    result = subprocess.run(
        [sys.executable, "-I", "-B", "-c", _RUN, code, request],
        env=os.environ | {_SWITCH: "0"},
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
