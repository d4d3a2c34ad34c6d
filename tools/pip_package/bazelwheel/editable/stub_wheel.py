"""Makes the small wheel that pip installs for an editable install, in place of the real wheel.

It has the real wheel's metadata, scripts, headers and data. Instead of the project's modules it has
an import hook, which finds them in the site folder and rebuilds them when the sources change.
"""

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
from bazelwheel.editable.site_folder import is_for_installer
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache
from bazelwheel.wheel import record

# Raise this number when the contents of a home folder change. Each install keeps running the copy
# of bazelwheel that made it, so old and new installs must not share a home. The number is part of
# the key that names the folder.
_HOME_FORMAT = 2
_CHUNK_SIZE = 1 << 20


def build(project: Project, output: Path, rebuilds: bool, first_flags: Sequence[str]) -> Path:
    """Builds the project, writes its stub wheel into the folder `output`, and returns that file.

    `rebuilds` says whether an import rebuilds by default. `first_flags` are Bazel flags for this
    build only, which later rebuilds do not get.
    """
    request = {"folder": str(project.folder), "config": project.config, "flags": project.flags}
    key = [_HOME_FORMAT, request, sys.version_info[:2], sys.abiflags]
    home = cache.folder("editable", json.dumps(key))
    if "\n" in str(home):
        raise BazelwheelError(
            ascii(str(home)),
            "has a line break, so a .pth file cannot name it",
            "Set BAZELWHEEL_CACHE to a folder whose path has none.",
        )
    first_build = dataclasses.replace(project, flags=[*project.flags, *first_flags])
    return tree.create(
        first_build, home, lambda built: write(built, home, request, rebuilds, output)
    )


def write(
    built: tree.BuiltWheel, home: Path, request: Mapping[str, object], rebuilds: bool, output: Path
) -> Path:
    """Writes the stub wheel for a built wheel into the folder `output`, and returns that file.

    `request` holds the folder, config and flags with which the hook will rebuild the project.
    """
    dist_info = "{}-{}.dist-info".format(*built.wheel_name.split("-"))
    added = _hook_files(built, home, request, rebuilds)
    # importlib.metadata.packages_distributions() reads top_level.txt. Without that file it would
    # fall back on RECORD, which lists none of the project's modules.
    modules = built.layout.modules(home / hook.SITE)
    added[f"{dist_info}/top_level.txt"] = "".join(f"{name}\n" for name in modules).encode()
    executables = {file.path for file in built.listing.files if file.executable}
    record_path = f"{dist_info}/RECORD"

    with atomic.replacing(output / built.wheel_name) as stream, zipfile.ZipFile(stream, "w") as new:
        rows = [_add(new, path, io.BytesIO(data), len(data)) for path, data in added.items()]
        for entry in built.archive.infolist():
            if is_for_installer(path := entry.filename) and path != record_path:
                with built.archive.open(entry) as content:
                    rows.append(_add(new, path, content, entry.file_size, path in executables))
        new.writestr(zipfile.ZipInfo(record_path), record.text(rows, record_path))
    return output / built.wheel_name


def _hook_files(
    built: tree.BuiltWheel, home: Path, request: Mapping[str, object], rebuilds: bool
) -> dict[str, bytes]:
    """Returns the contents of the import hook's files, by their paths in the stub wheel."""
    name, site = built.wheel_name.partition("-")[0], home / hook.SITE
    package = f"_{name}_editable"
    layout = built.layout.for_hook(site)
    arguments = (name.replace("_", "-"), str(home), layout, built.listing.bases, rebuilds)
    # The first line adds the site folder to the path, which type checkers understand too. The
    # second line installs the hook, and only Python runs it.
    pth_text = f"{site}\nimport {package}; {package}.install{arguments!a}\n"
    modules = sorted(Path(hook.__file__).parent.glob("*.py"))
    return {
        f"{package}.pth": pth_text.encode(),
        **{f"{package}/{module.name}": module.read_bytes() for module in modules},
        f"{package}/request.json": json.dumps({"home": str(home), **request}).encode(),
        # Rebuilds need their own copy of bazelwheel, because pip deletes the build environment.
        **{f"{package}/{path}": data for path, data in rules.repository_files().items()},
    }


def _add(
    archive: zipfile.ZipFile, path: str, content: IO[bytes], size: int, executable: bool = False
) -> tuple[str, str, int]:
    """Writes one file into the archive, and returns its row for RECORD."""
    entry, digest = zipfile.ZipInfo(path), hashlib.sha256()
    entry.external_attr = (stat.S_IFREG | (0o755 if executable else 0o644)) << 16
    entry.file_size = size  # zipfile uses the size to decide whether the entry needs zip64.
    with archive.open(entry, "w") as stream:
        while chunk := content.read(_CHUNK_SIZE):
            digest.update(chunk)
            stream.write(chunk)
    return path, record.encoded(digest.digest()), size
