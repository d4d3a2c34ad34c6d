"""The command line and environment that run Bazel in a workspace."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.bazel import defaults
from bazelwheel.bazel.locate import locate
from bazelwheel.provision import environments
from bazelwheel.provision.cache import Progress


def command(
    root: Path, arguments: Sequence[str], progress: Progress
) -> tuple[list[str], dict[str, str]]:
    environments.require_supported_host()
    bazel = locate(root, progress)
    environment = {"BAZELWHEEL_PYTHON": sys.executable, **os.environ, **bazel.environment}
    if arguments[:1] == ["--version"]:  # Bazel takes it only on its own.
        return [bazel.command[0], *arguments], environment
    return [*bazel.command, f"--bazelrc={defaults.bazelrc(root)}", *arguments], environment
