"""Runs one packaging action: python -m bazelwheel.actions NAME ARGUMENTS.json."""

import importlib
import json
import sys
from pathlib import Path

from bazelwheel import console


def main() -> None:
    name, arguments = sys.argv[1:]
    # By name, so that each action pays only for its own imports.
    action = importlib.import_module(f"bazelwheel.actions.{name}")
    action.run(**json.loads(Path(arguments).read_bytes()))


sys.exit(console.exit_status(main))
