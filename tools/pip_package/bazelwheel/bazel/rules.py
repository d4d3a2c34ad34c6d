"""This installation's copy of the rules, in a folder that Bazel can keep using.

Checks [project] before Bazel starts, so that a mistake there is reported at once and alone.
"""

import functools
import hashlib
import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

import bazelwheel
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache, environments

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


class _RelayedError(BazelwheelError):
    """The message that the action printed."""

    def __init__(self, printed: str) -> None:
        Exception.__init__(self, printed.removeprefix("error: ").rstrip())


def precheck(pyproject: Path, progress: cache.Progress) -> None:
    """Runs on the actions' interpreter, which has the libraries. A pass is remembered."""
    code = snapshot()

    def validate(scratch: Path) -> None:
        tools, request = environments.tools(progress), scratch / "request"
        request.write_text(json.dumps(["validate", {"pyproject": str(pyproject)}]))
        result = subprocess.run(
            [
                tools / "bin" / "python",
                "-S",
                "-B",
                "-P",
                "-Xutf8",
                "-m",
                "bazelwheel.frontend.run_action",
                f"@{request}",
            ],
            env={"PYTHONPATH": f"{tools / 'packages'}:{code / 'tools' / 'pip_package'}"},
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        if result.returncode:
            raise _RelayedError(result.stderr)
        request.unlink()

    cache.ensure(cache.folder("valid/project", code.name + pyproject.read_bytes().hex()), validate)
