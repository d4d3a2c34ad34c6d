"""Checks [project] before Bazel starts, so that a mistake there is reported at once and alone."""

import json
import subprocess
from pathlib import Path

from bazelwheel.bazel import rules
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache, environments


class _RelayedError(BazelwheelError):
    """The message that the action printed."""

    def __init__(self, printed: str) -> None:
        Exception.__init__(self, printed.removeprefix("error: ").rstrip())


def check(pyproject: Path, progress: cache.Progress) -> None:
    """Runs on the actions' interpreter, which has the libraries. A pass is remembered."""
    code = rules.snapshot()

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
                "bazelwheel.actions",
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
