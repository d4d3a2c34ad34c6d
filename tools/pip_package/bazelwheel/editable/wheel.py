"""The small wheel that pip installs in place of the real one."""

import hashlib
import json
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import rules
from bazelwheel.bazel.project import Project
from bazelwheel.editable import hook, tree
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache
from bazelwheel.wheel import record


def build(project: Project, output: Path, rebuilds: bool) -> Path:
    request = {"folder": str(project.folder), "config": project.config, "flags": project.flags}
    home = cache.folder("editable", json.dumps([request, sys.version_info[:2], sys.abiflags]))
    if "\n" in str(home):
        raise BazelwheelError(ascii(str(home)), "has a line break", "Set BAZELWHEEL_CACHE.")
    built = tree.create(project, home)

    name = built.wheel_name.partition("-")[0]
    package = f"_{name}_editable"
    modules = sorted(
        {file.path.partition("/")[0].partition(".")[0] for file in built.listing.files}
    )
    arguments = (name.replace("_", "-"), str(home), modules, built.listing.bases, rebuilds)
    # Type checkers follow the first line, and Python runs the second too.
    start = f"{home / 'site'}\nimport {package}; {package}.install{arguments!a}\n"
    files = {
        f"{package}.pth": start.encode(),
        f"{package}/__init__.py": Path(hook.__file__).read_bytes(),
        f"{package}/request.json": json.dumps({"home": str(home), **request}).encode(),
        # pip deletes the environment that this code runs in.
        **{f"{package}/{path}": data for path, data in rules.repository_files().items()},
    }
    _write(output / built.wheel_name, files | dict(built.dist_info))
    return output / built.wheel_name


def _write(wheel: Path, files: Mapping[str, bytes]) -> None:
    *names, own_path = files
    rows = (
        (name, record.encoded(hashlib.sha256(files[name]).digest()), len(files[name]))
        for name in names
    )
    with atomic.replacing(wheel) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, data in {**files, own_path: record.text(rows, own_path).encode()}.items():
            archive.writestr(zipfile.ZipInfo(name), data)
