"""The program that repository rules run to fill a folder of the cache.

Its first argument is a request in JSON, from private/provision.bzl. The second is the path at which
it leaves a link to the folder.
"""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bazelwheel import target
from bazelwheel.frontend import console
from bazelwheel.host import Host
from bazelwheel.provision.provisioner import Provisioner


def main() -> None:
    request, provisioner = json.loads(sys.argv[1]), Provisioner(Host.current(), console.say)
    provisioner.bootstrap()
    Path(sys.argv[2]).symlink_to(_provision(provisioner, request))


def _provision(provisioner: Provisioner, request: Mapping[str, Any]) -> Path:
    match request:
        case {"kind": "conda", "packages": packages}:
            return provisioner.conda_packages(packages)
        case {"kind": "gcc", "target": name, "glibc": glibc}:
            return provisioner.gcc(target.named(name), glibc)
        case {"kind": "libraries", "target": name}:
            return provisioner.libraries(target.named(name))
        case {"kind": "llvm"}:
            return provisioner.llvm()
        case {"kind": "locked_wheels", "target": name, "python": python, "wanted": wanted}:
            chosen = target.named(name).with_python(python)
            return provisioner.locked_wheels(wanted, Path(request["lock"]), chosen)
        case {"kind": "nvcc", "major": major}:
            return provisioner.nvcc(major)
        case {"kind": "mingw", "target": name}:
            return provisioner.mingw(target.named(name))
        case {"kind": "sysroot", "target": name}:
            return provisioner.sysroot(target.named(name))
        case {"kind": "sdist", "requirement": requirement, "hashes": hashes}:
            return provisioner.pypi_sdist(requirement, hashes)
        case {"kind": "packaging_tools"}:
            return provisioner.packaging_tools()
        case {"kind": "pypi", "target": name, "python": python, "requirement": requirement}:
            chosen = target.named(name).with_python(python)
            return provisioner.pypi_wheel(requirement, request["hashes"], chosen)
        case {"kind": "pypi_tools", "requirements": requirements}:
            return provisioner.pypi_tools(Path(requirements))
        case {"kind": "python", "target": name, "python": python}:
            return provisioner.python(target.named(name).with_python(python))
        case {"kind": "stub_generators"}:
            return provisioner.stub_generators()
    raise ValueError(f"unknown request: {request}")


if __name__ == "__main__":
    sys.exit(console.exit_status(main))
