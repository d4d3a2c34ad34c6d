"""Cuts the output of a failed tool down to what a report shows, and finds the line at fault."""

import os
import re
from pathlib import Path

from bazelwheel.bazel.graph import is_file

_MAX_BYTES = 1 << 16
_MAX_LINES = 30
_MAX_LINE_LENGTH = 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# This matches `PATH:LINE` at the start of a line or after rustc's "-->" or Bazel's "ERROR:", and
# `File "PATH", line LINE` in a Python traceback.
_LOCATION = re.compile(r'(?m)(?:^|--> |ERROR: |File ")([^:"\n]+)(?::|", line )(\d{1,9})\b')
_RUNFILES_PREFIX = re.compile(r".*\.runfiles/[^/]+/")


def read_tail(file: Path) -> str:
    """Returns the `tail` of a log file, without reading all of a large one."""
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _MAX_BYTES))
        return tail(stream.read(_MAX_BYTES).decode(errors="replace"))


def tail(text: str) -> str:
    """Returns the last lines of a log, without colours and with long lines cut short."""
    lines = without_colours(text).strip().splitlines()
    return "\n".join(line[:_MAX_LINE_LENGTH] for line in lines[-_MAX_LINES:])


def without_colours(text: str) -> str:
    """Removes the escape sequences that set a terminal's colours or move its cursor."""
    return _COLOUR.sub("", text)


def first_location(log: str, root: Path) -> tuple[Path, int] | None:
    """Returns the first source file below `root` that the log names, and the line in it.

    The path is relative to `root`. Bazel's own outputs are skipped.
    """
    for name, line in _LOCATION.findall(log):
        path = Path(os.path.relpath(root / _RUNFILES_PREFIX.sub("", name), root))
        if is_file(root, path) and not path.parts[0].startswith("bazel-"):
            return path, int(line)
    return None
