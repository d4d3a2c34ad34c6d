"""This installation's copy of the rules, in a folder that Bazel can keep using."""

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
    "defs.bzl",
    "deps.bzl",
    "platforms",
    "private",
    "python",
    "sanitizers",
    "toolchains",
)


def snapshot() -> Path:
    """The folder is named by content, so pip's temporary environments all arrive at the same."""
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
    """From the wheel's `repository` folder, or from the checkout that this package is in."""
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
