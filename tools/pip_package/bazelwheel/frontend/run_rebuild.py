"""Run by an editable install's import hook, to bring its folder up to date."""

import json
import sys
from pathlib import Path

from bazelwheel.bazel.project import Project
from bazelwheel.editable import tree
from bazelwheel.frontend import console


def main() -> None:
    request = json.loads(Path(sys.argv[1]).read_bytes())
    project = Project.open(
        Path(request["folder"]), request["config"], request["flags"], console.say
    )
    tree.refresh(project, Path(request["home"]))


if __name__ == "__main__":
    sys.exit(console.exit_status(main))
