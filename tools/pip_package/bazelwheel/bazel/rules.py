"""Gives Bazel this installation's copy of the rules, in a folder that outlives the command."""

import functools
import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import bazelwheel
from bazelwheel.provision import cache

_PACKAGE = Path(bazelwheel.__file__).parent
_PARTS = (
    "bazelwheel",
    "config",
    "cuda",
    "defs.bzl",
    "deps.bzl",
    "platforms",
    "private",
    "python",
    "sanitizers",
    "toolchains",
)


def snapshot() -> Path:
    """Returns a folder in the cache that holds the rules as a Bazel repository.

    The folder is named by its contents. So each of pip's temporary build environments arrives at
    the same path, and Bazel's cache stays valid from one install to the next.
    """
    files = repository_files()

    def fill(folder: Path) -> None:
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)

    return cache.ensure(cache.folder("rules", _listing()), fill)


@functools.cache
def _listing() -> str:
    files = repository_files().items()
    return "".join(f"{hashlib.sha256(data).hexdigest()} {name}\n" for name, data in files)


@functools.cache
def repository_files() -> Mapping[str, bytes]:
    """Returns the contents of each file of that repository, by its path.

    They come from the installed wheel's `repository` folder, or from the checkout that we run in.
    """
    shipped = _PACKAGE / "repository" / "tools" / "pip_package"
    source = shipped if shipped.is_dir() else _PACKAGE.parent
    # Every command comes here, and with pathlib this would take three times as long.
    paths = [path for part in _PARTS for path in _files_at(os.path.join(source, part))]
    files = {}
    for path in sorted(paths):
        with open(path, "rb", buffering=0) as file:
            files["tools/pip_package" + path.removeprefix(str(source))] = file.readall()
    module = (source.parents[1] / "MODULE.bazel").read_bytes()
    return {"MODULE.bazel": module, "WORKSPACE": b"", "tools/pip_package/BUILD": b"", **files}


def _files_at(path: str) -> Iterator[str]:
    if os.path.isfile(path):
        yield path
    for folder, _, names in os.walk(path):
        if not folder.endswith("__pycache__"):
            # An editor's lock file may be a link that leads nowhere.
            yield from filter(os.path.isfile, (os.path.join(folder, name) for name in names))
