"""Which version of Bazel a workspace asks for, by the rules of Bazelisk."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError
from bazelwheel.settings.document import read_text

DEFAULT = "7.7.1"


class Choice(NamedTuple):
    version: str
    """Whatever Bazelisk takes: "8.7.0", "8.x", "latest", or the path of a program."""
    source: str
    """The file or the variable that says so."""

    @property
    def major(self) -> int | None:
        match = re.match(r"(?:[\w-]+/)?(\d+)(?:\.|$)", self.version)
        return int(match[1]) if match else None


def chosen(root: Path) -> Choice | None:
    """None if nothing speaks. Bazelisk would then take the latest release, and we take DEFAULT."""
    if choice := _setting(root, "USE_BAZEL_VERSION"):
        return choice
    file = root / ".bazelversion"
    if file.is_file() and (words := read_text(file).split()):
        return Choice(words[0], str(file))
    if not (fallback := _setting(root, "USE_BAZEL_FALLBACK_VERSION")):
        return None
    mode, _, version = fallback.version.rpartition(":")
    if mode == "error":
        remedy = f"Write a version such as {DEFAULT} in {file}."
        raise BazelwheelError(fallback.source, "forbids a Bazel that nobody chose", remedy)
    return Choice(version or "latest", fallback.source)


def _setting(root: Path, name: str) -> Choice | None:
    """The environment wins over the workspace's .bazeliskrc, and that over the user's."""
    if value := os.environ.get(name):
        return Choice(value, name)
    for file in (root / ".bazeliskrc", Path(os.path.expanduser("~/.bazeliskrc"))):
        lines = read_text(file).splitlines() if file.is_file() else []
        pairs = (line.partition("=") for line in lines)
        if value := {key.strip(): text.strip() for key, _, text in pairs}.get(name):
            return Choice(value, str(file))
    return None
