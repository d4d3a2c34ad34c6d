"""The `bazelwheel` command."""

from bazelwheel.cli.commands import main

__all__ = ["main"]
