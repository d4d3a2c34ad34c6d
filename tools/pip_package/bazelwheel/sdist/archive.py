"""Writes an sdist whose bytes depend on nothing but its files."""

import gzip
import io
import os
import re
import stat
import tarfile
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import metadata
from bazelwheel.bazel.project import Project
from bazelwheel.sdist import contents
from bazelwheel.settings import document
from bazelwheel.wheel import epoch


def build(project: Project, output: Path) -> Path:
    timestamp = epoch.parse(os.environ.get("SOURCE_DATE_EPOCH", ""))
    prepared = metadata.prepare(project)
    files = contents.collect(project, prepared)
    _warn_if_renamed(project, prepared)
    sdist = output / f"{prepared.name_and_version}.tar.gz"
    with (
        atomic.replacing(sdist) as stream,
        gzip.GzipFile("", "wb", fileobj=stream, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w|", format=tarfile.PAX_FORMAT) as archive,
    ):
        for path, content in sorted(files.items()):
            _add(archive, f"{prepared.name_and_version}/{path}", content, timestamp)
    return sdist


def _warn_if_renamed(project: Project, prepared: metadata.Prepared) -> None:
    built = prepared.name_and_version.partition("-")[0]
    name = document.read(project.folder / "pyproject.toml").get("project", {}).get("name", built)
    if re.sub(r"[-_.]+", "_", name).lower() != built:
        project.progress(
            f"warning: the sdist is named {built}, and its pyproject.toml says {name}\n"
            "  Installers may refuse it. To publish an sdist of this variant, give it a"
            " pyproject.toml of its own."
        )


def _add(archive: tarfile.TarFile, name: str, content: Path | bytes, timestamp: int) -> None:
    info = tarfile.TarInfo(name)
    info.mtime = timestamp
    if isinstance(content, bytes):
        info.size = len(content)
        archive.addfile(info, io.BytesIO(content))
        return
    with content.open("rb") as file:
        status = os.fstat(file.fileno())
        info.size, info.mode = status.st_size, 0o755 if status.st_mode & stat.S_IXUSR else 0o644
        archive.addfile(info, file)
