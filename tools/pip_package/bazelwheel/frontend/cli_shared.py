"""The arguments and the output that several commands have in common."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

AddParser = Callable[..., argparse.ArgumentParser]


def add_project(parser: argparse.ArgumentParser) -> None:
    """Adds the optional argument that names the project's folder."""
    parser.add_argument("project", metavar="DIR", nargs="?", type=Path, default=Path())


def write(text: str) -> None:
    """Writes a result to stdout as UTF-8, in any locale. Bytes that were not UTF-8 pass through."""
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    sys.stdout.flush()
