"""Run by repository rules on the host's Python: a JSON request in, a link to a folder out."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from bazelwheel.frontend import console
from bazelwheel.provision import environments

_KINDS: dict[str, Callable[..., Path]] = {
    "conda": environments.conda_packages,
    "gcc": environments.gcc,
    "pypi": environments.pypi_wheel,
    "pypi_tools": environments.pypi_tools,
    "python": environments.python,
    "stub_generators": environments.stub_generators,
    "tools": environments.tools,
}


def main() -> None:
    request = json.loads(sys.argv[1])
    folder = _KINDS[request.pop("kind")](**request, progress=console.say)
    Path(sys.argv[2]).symlink_to(folder)


if __name__ == "__main__":
    sys.exit(console.exit_status(main))
