"""What several commands share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from bazelwheel import console
from bazelwheel.provision import environments

AddParser = Callable[..., argparse.ArgumentParser]


def add_project(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="DIR", nargs="?", type=Path, default=Path())


def load_reading_libraries() -> None:
    """They are locked and fetched on first use, so that a build environment stays small."""
    sys.path.insert(0, str(environments.libraries("reading", console.say)))


def write(text: str) -> None:
    """As UTF-8 in any locale. Bytes that were not UTF-8 come out as they went in."""
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
