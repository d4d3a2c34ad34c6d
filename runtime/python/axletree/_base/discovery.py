"""Finding the plugins that are installed, when they are first needed."""

import importlib
import os
import threading
import warnings
from collections.abc import Callable
from typing import TypeAlias

from axletree import _core

Path: TypeAlias = str | os.PathLike[str]

_lock = threading.RLock()
_searched: set[str] = set()


def load_installed(group: str, load: Callable[[Path], object]) -> None:
    """Each entry point of the group names the path of a library. One that fails only warns."""
    with _lock:
        if group in _searched or os.environ.get("AXLETREE_PLUGINS") == "0":
            return
        _searched.add(group)
        # It takes longer to import than all of axletree.
        for entry in importlib.import_module("importlib.metadata").entry_points(group=group):
            try:
                load(entry.load())
            except Exception as error:
                warnings.warn(f"the plugin {entry.name!r} did not load: {error}", stacklevel=2)


def load_optimizer(path: Path, /) -> None:
    """Load a graph optimizer. It applies to each function or run that has yet to be executed."""
    _core.load_optimizer(os.fsencode(os.path.abspath(path)))


def load_installed_optimizers() -> None:
    load_installed("axletree.optimizers", load_optimizer)
