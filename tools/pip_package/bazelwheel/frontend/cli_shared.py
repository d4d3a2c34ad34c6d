"""What several commands share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

AddParser = Callable[..., argparse.ArgumentParser]


def add_project(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="DIR", nargs="?", type=Path, default=Path())


def write(text: str) -> None:
    """As UTF-8 in any locale. Bytes that were not UTF-8 come out as they went in."""
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    sys.stdout.flush()
