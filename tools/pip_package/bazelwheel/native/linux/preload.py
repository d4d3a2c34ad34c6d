"""Makes an installed wheel start Python with its sanitizer, which must be loaded first."""

_MODULE = '''\
"""Starts this Python again with a sanitizer loaded first. bazelwheel wrote this file."""

import os
import sys

_LIBRARY = {library!r}
_SAVED = "BAZELWHEEL_BEFORE_PRELOAD"
_PRIVATE = ("LD_LIBRARY_PATH", "LD_PRELOAD")


def _restart():
    # LD_PRELOAD cannot hold a path with a space.
    folder, name = os.path.split(os.path.join(os.path.dirname(__file__), _LIBRARY))
    before = [os.environ.get(key, "") for key in _PRIVATE]
    os.environ[_SAVED] = "\\n".join(before)
    for key, ours, theirs in zip(_PRIVATE, (folder, name), before):
        os.environ[key] = f"{{ours}}:{{theirs}}" if theirs else ours
    # CPython does not free everything at exit. A later option wins.
    os.environ["ASAN_OPTIONS"] = "detect_leaks=0:" + os.environ.get("ASAN_OPTIONS", "")
    os.environ.setdefault("PYTHONMALLOC", "malloc")
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _spare_children():
    for key, value in zip(_PRIVATE, os.environ.pop(_SAVED).split("\\n")):
        os.environ[key] = value
        if not value:
            del os.environ[key]


def _is_loaded():
    with open("/proc/self/maps", "rb") as maps:
        return os.path.basename(_LIBRARY).partition(".")[0].encode() + b".so" in maps.read()


if _SAVED in os.environ:
    _spare_children()
elif sys.orig_argv and not _is_loaded():
    _restart()
'''


def files(distribution: str, library: str) -> dict[str, str]:
    """Returns the files, by path, that restart Python with `library` preloaded.

    One is a .pth file. Python runs those as it starts, when nothing is lost by starting again.
    """
    module = f"_{distribution}_sanitizer"
    return {
        f"{module}.pth": f"import {module}\n",
        f"{module}.py": _MODULE.format(library=library),
    }
