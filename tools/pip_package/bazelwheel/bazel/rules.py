"""Gives Bazel this installation's copy of the rules, in a folder that outlives the command."""

import functools
import hashlib
from collections.abc import Mapping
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
    listing = "".join(
        f"{hashlib.sha256(data).hexdigest()} {name}\n" for name, data in files.items()
    )

    def fill(folder: Path) -> None:
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)

    return cache.ensure(cache.folder("rules", listing), fill)


@functools.cache
def repository_files() -> Mapping[str, bytes]:
    """Returns the contents of each file of that repository, by its path.

    They come from the installed wheel's `repository` folder, or from the checkout that we run in.
    """
    shipped = _PACKAGE / "repository" / "tools" / "pip_package"
    source = shipped if shipped.is_dir() else _PACKAGE.parent
    found = (file for part in _PARTS for file in (source / part, *(source / part).rglob("*")))
    files = {
        f"tools/pip_package/{file.relative_to(source)}": file.read_bytes()
        for file in sorted(found)
        if file.is_file() and file.parent.name != "__pycache__"
    }
    module = (source.parents[1] / "MODULE.bazel").read_bytes()
    return {"MODULE.bazel": module, "WORKSPACE": b"", "tools/pip_package/BUILD": b"", **files}
