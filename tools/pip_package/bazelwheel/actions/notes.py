"""An action's warnings."""

from collections.abc import Sequence
from pathlib import Path

from bazelwheel import console


def publish(lines: Sequence[str], file: str) -> None:
    """Also in a file, since Bazel shows nothing of an action that it finds in a cache."""
    Path(file).write_text("".join(f"{line}\n" for line in lines))
    for line in lines:
        console.say(line)
