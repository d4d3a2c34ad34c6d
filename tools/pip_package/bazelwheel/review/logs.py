"""The useful part of a tool's output."""

import os
import re
from pathlib import Path

from bazelwheel.bazel.labels import is_file

_MAX_BYTES = 1 << 16
_LINES, _WIDTH = 30, 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_PLACE = re.compile(r'(?m)(?:^|--> |ERROR: |File ")([^:"\n]+)(?::|", line )(\d{1,9})\b')


def plain(text: str) -> str:
    return _COLOUR.sub("", text)


def tail(text: str) -> str:
    return "\n".join(line[:_WIDTH] for line in plain(text).strip().splitlines()[-_LINES:])


def read(file: Path) -> str:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _MAX_BYTES))
        return tail(stream.read(_MAX_BYTES).decode(errors="replace"))


def place(log: str, root: Path) -> tuple[Path, int] | None:
    """The first line that it names of a file below `root`."""
    for name, line in _PLACE.findall(log):
        path = Path(os.path.relpath(root / re.sub(r".*\.runfiles/[^/]+/", "", name), root))
        if is_file(root, path) and not path.parts[0].startswith("bazel-"):
            return path, int(line)
    return None
