"""The program that an editable install's import hook runs to bring the install up to date.

It runs on the user's Python from a copy of bazelwheel, whose dependencies are not installed there.
"""

import json
import sys
from pathlib import Path

from bazelwheel.bazel.project import Project
from bazelwheel.editable import tree
from bazelwheel.frontend import console
from bazelwheel.host import Host
from bazelwheel.provision.provisioner import Provisioner


def main() -> None:
    request = json.loads(Path(sys.argv[1]).read_bytes())
    provisioner = Provisioner(Host.current(), console.say)
    provisioner.bootstrap()
    project = Project.open(
        Path(request["folder"]), request["config"], request["flags"], provisioner
    )
    tree.refresh(project, Path(request["home"]))


if __name__ == "__main__":
    sys.exit(console.exit_status(main))
