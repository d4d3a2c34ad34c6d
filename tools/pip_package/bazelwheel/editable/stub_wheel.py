"""The small wheel that pip installs in place of the real one."""

import dataclasses
import hashlib
import io
import json
import stat
import sys
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from bazelwheel import atomic
from bazelwheel.bazel import rules
from bazelwheel.bazel.project import Project
from bazelwheel.editable import hook, tree
from bazelwheel.editable.tree import is_for_installer
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache
from bazelwheel.wheel import record

# Each install keeps the code that made it. So a change to what a home holds needs a new number,
# which gives new installs another folder than the old ones.
_HOME_FORMAT = 2
_CHUNK_SIZE = 1 << 20


def build(project: Project, output: Path, rebuilds: bool, first_flags: Sequence[str]) -> Path:
    """`first_flags` are for this build alone, and the rebuilds on import go without them."""
    request = {"folder": str(project.folder), "config": project.config, "flags": project.flags}
    recipe = [_HOME_FORMAT, request, sys.version_info[:2], sys.abiflags]
    home = cache.folder("editable", json.dumps(recipe))
    if "\n" in str(home):
        raise BazelwheelError(ascii(str(home)), "has a line break", "Set BAZELWHEEL_CACHE.")
    first = dataclasses.replace(project, flags=[*project.flags, *first_flags])
    return tree.create(first, home, lambda built: write(built, home, request, rebuilds, output))


def write(
    built: tree.Built, home: Path, request: Mapping[str, object], rebuilds: bool, output: Path
) -> Path:
    """The real wheel's metadata, scripts, headers and data, with the hook in place of the rest."""
    dist_info = "{}-{}.dist-info".format(*built.wheel_name.split("-"))
    own = _hook_files(built, home, request, rebuilds)
    # importlib.metadata.packages_distributions() reads this, or else RECORD, which has no module.
    modules = built.layout.modules(home / hook.SITE)
    own[f"{dist_info}/top_level.txt"] = "".join(f"{name}\n" for name in modules).encode()
    executables = {file.path for file in built.listing.files if file.executable}
    record_path = f"{dist_info}/RECORD"

    with atomic.replacing(output / built.wheel_name) as stream, zipfile.ZipFile(stream, "w") as new:
        rows = [_add(new, path, io.BytesIO(data), len(data)) for path, data in own.items()]
        for entry in built.archive.infolist():
            if is_for_installer(path := entry.filename) and path != record_path:
                with built.archive.open(entry) as content:
                    rows.append(_add(new, path, content, entry.file_size, path in executables))
        new.writestr(zipfile.ZipInfo(record_path), record.text(rows, record_path))
    return output / built.wheel_name


def _hook_files(
    built: tree.Built, home: Path, request: Mapping[str, object], rebuilds: bool
) -> dict[str, bytes]:
    name, site = built.wheel_name.partition("-")[0], home / hook.SITE
    package = f"_{name}_editable"
    layout = built.layout.for_hook(site)
    arguments = (name.replace("_", "-"), str(home), layout, built.listing.bases, rebuilds)
    # Type checkers follow the first line, and Python runs the second too.
    start = f"{site}\nimport {package}; {package}.install{arguments!a}\n"
    modules = sorted(Path(hook.__file__).parent.glob("*.py"))
    return {
        f"{package}.pth": start.encode(),
        **{f"{package}/{module.name}": module.read_bytes() for module in modules},
        f"{package}/request.json": json.dumps({"home": str(home), **request}).encode(),
        # pip deletes the environment that this code runs in.
        **{f"{package}/{path}": data for path, data in rules.repository_files().items()},
    }


def _add(
    archive: zipfile.ZipFile, path: str, content: IO[bytes], size: int, executable: bool = False
) -> tuple[str, str, int]:
    """Gives the file's row in RECORD."""
    entry, digest = zipfile.ZipInfo(path), hashlib.sha256()
    entry.external_attr = (stat.S_IFREG | (0o755 if executable else 0o644)) << 16
    entry.file_size = size  # zipfile decides by this whether the entry needs zip64.
    with archive.open(entry, "w") as stream:
        while chunk := content.read(_CHUNK_SIZE):
            digest.update(chunk)
            stream.write(chunk)
    return path, record.encoded(digest.digest()), size
