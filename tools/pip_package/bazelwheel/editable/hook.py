"""Rebuilds an editable install when it is first imported, if its sources have changed.

A copy of this file goes into site-packages, and runs whenever Python starts. So it imports next
to nothing, and bazelwheel only in a child process, from the copy that lies beside it.
"""

import marshal
import os
import sys

_SWITCH = "BAZELWHEEL_REBUILD"
_RUN = """\
import runpy, sys
sys.path.insert(0, sys.argv.pop(1))
runpy.run_module("bazelwheel.actions.rebuild", run_name="__main__")
"""
STATE, FORMAT = "state", 1
Signature = int | None
Watched = dict[str, tuple[list[bytes], list[Signature]]]
Listed = dict[str, tuple[Signature, tuple[str, ...], list[str]]]
State = tuple[Watched, Listed, list[str]]
"""The files of each folder, the folders that a glob reads, and those borrowed from other wheels."""


def signature(path: str | bytes, folder: int | None = None) -> Signature:
    """Every write and rename sets the change time, and no tool can set it back."""
    try:
        status = os.stat(path, dir_fd=folder)
    except OSError:
        return None
    return status.st_ctime_ns + status.st_size


def names_in(folder: str, endings: tuple[str, ...]) -> list[str]:
    """A folder's name ends with a slash. What editors and builds leave about does not count."""
    try:
        names = [entry.name + "/" * entry.is_dir() for entry in os.scandir(folder)]
    except OSError:
        return []
    litter = (".", "#", "__pycache__/", "bazel-", "dist-", "dist/")
    return sorted(
        name
        for name in names
        if name.endswith(endings) and not name.startswith(litter) and not name.endswith("~")
    )


def read_state(home: str) -> State | None:
    """None unless it is there, and so is the folder that it describes."""
    try:
        with open(os.path.join(home, STATE), "rb") as file:
            version, watched, listed, borrowed = marshal.loads(file.read())
    except (EOFError, OSError, ValueError):
        return None
    is_usable = version == FORMAT and os.path.isdir(os.path.join(home, "site"))
    return (watched, listed, borrowed) if is_usable else None


def is_fresh(state: State | None) -> bool:
    """A folder is listed only if it has been touched."""
    return (
        state is not None
        and all(_are_unchanged(folder, *files) for folder, files in state[0].items())
        and all(
            signature(folder) == known or names_in(folder, endings) == names
            for folder, (known, endings, names) in state[1].items()
        )
    )


def _are_unchanged(folder: str, names: list[bytes], known: list[Signature]) -> bool:
    """Looking up a name in an open folder is faster than following a whole path."""
    try:
        descriptor = os.open(folder, os.O_PATH)
    except OSError:
        return not any(known)
    try:
        return [signature(name, descriptor) for name in names] == known
    finally:
        os.close(descriptor)


class Rebuilder:
    """An import finder that finds nothing: it only sees to it that the usual ones can."""

    def __init__(self, name: str, home: str, modules: list[str], bases: list[str], rebuilds: bool):
        self.editable_name, self._home, self._modules = name, home, modules
        self._bases, self._rebuilds, self._is_done = bases, rebuilds, False
        self._site = os.path.join(home, "site")

    def find_spec(self, name: str, *_context: object) -> None:
        if name in self._modules:
            self.refresh()

    def refresh(self) -> None:
        if self._is_done:
            return
        for finder in sys.meta_path:
            if getattr(finder, "editable_name", None) in self._bases:
                finder.refresh()  # type: ignore[attr-defined]
        is_on = os.environ.get(_SWITCH, "1" if self._rebuilds else "0") != "0"
        state = read_state(self._home)
        if not is_fresh(state) if is_on else not os.path.isdir(self._site):
            self._rebuild(is_on)
            state = read_state(self._home)
        for folder in state[2] if state else ():
            self._borrow(folder)
        self._is_done = True

    def _rebuild(self, is_on: bool) -> None:
        if not is_on:
            remedy = f"Install it again, or import it once with {_SWITCH}=1."
            raise ImportError(f"{self.editable_name}: {self._site} is gone\n  {remedy}")
        import subprocess

        here = os.path.dirname(os.path.abspath(__file__))
        code, request = (
            os.path.join(here, "tools", "pip_package"),
            os.path.join(here, "request.json"),
        )
        result = subprocess.run(
            [sys.executable, "-I", "-B", "-c", _RUN, code, request],
            env=os.environ | {_SWITCH: "0"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if result.returncode:
            log = result.stdout.decode(errors="replace")
            raise ImportError(f"{self.editable_name} could not be rebuilt:\n{log}")
        if self._site not in sys.path:
            sys.path.append(self._site)
        sys.path_importer_cache.pop(self._site, None)

    def _borrow(self, folder: str) -> None:
        """Search paths lead from one wheel's folder to another's, as if both were in one place."""
        link = os.path.join(self._site, folder)
        places = (os.path.join(entry, folder) for entry in sys.path if os.path.isabs(entry))
        target = next((at for at in places if not os.path.islink(at) and os.path.isdir(at)), link)
        if os.path.realpath(link) != os.path.realpath(target):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            partial = f"{link}.{os.urandom(8).hex()}"
            os.symlink(target, partial)
            os.replace(partial, link)


def install(name: str, home: str, modules: list[str], bases: list[str], rebuilds: bool) -> None:
    sys.meta_path.insert(0, Rebuilder(name, home, modules, bases, rebuilds))
