"""The two things that setting a compiler up takes: editing its files, and running it."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from bazelwheel.errors import BazelwheelError


def rewrite(file: Path, edit: Callable[[bytes], bytes]) -> None:
    """Replaces a file by an edited copy. The old one may be a hard link into the package cache."""
    text = file.read_bytes()
    file.unlink()
    file.write_bytes(edit(text))


def run(tool: Path, *arguments: str | Path, cwd: Path | None = None) -> str:
    """Runs a tool where the user's variables and the time cannot reach it. Returns its output."""
    environment = {"PATH": os.defpath, "SOURCE_DATE_EPOCH": "0"}
    result = subprocess.run(
        [tool, *arguments], cwd=cwd, env=environment, capture_output=True, errors="replace"
    )
    if result.returncode:
        cause = f"failed while bazelwheel set a compiler up: {result.stderr.strip()[-2000:]}"
        raise BazelwheelError(tool.name, cause, "Check the free disk space and memory.")
    return result.stdout
