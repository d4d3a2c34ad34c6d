"""Runs packaging actions: one, given as @FILE, or many, as Bazel's persistent worker."""

import importlib
import json
import sys
from pathlib import Path

from bazelwheel import console
from bazelwheel.actions import worker


def perform(request: str) -> int:
    name, arguments = json.loads(request)
    # By name, so that each action pays only for its own imports.
    action = importlib.import_module(f"bazelwheel.actions.{name}")
    return console.exit_status(lambda: action.run(**arguments))


if sys.argv[1] == "--persistent_worker":
    worker.serve(perform)
sys.exit(perform(Path(sys.argv[1].removeprefix("@")).read_text("utf-8", "surrogateescape")))
