"""Writes an sdist, whose bytes depend on nothing but the files in it.

An installer looks for pyproject.toml at the top of an sdist. If the project lies deeper in its
workspace, the workspace moves into a subfolder, and the top gets copies of what installers read.
"""

import glob
import gzip
import io
import os
import re
import stat
import tarfile
from collections.abc import Iterator
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import setup_files, sources
from bazelwheel.bazel.build import Prepared, prepare_metadata
from bazelwheel.bazel.project import Project
from bazelwheel.errors import BazelwheelError
from bazelwheel.settings import document, sdist_record
from bazelwheel.wheel import zip_writer

_NESTED = Path("workspace")


def build(project: Project, output: Path) -> Path:
    """Writes the project's sdist into the folder `output`, and returns its path."""
    timestamp = zip_writer.parse_epoch(os.environ.get("SOURCE_DATE_EPOCH", ""))
    prepared = prepare_metadata(project)
    files = _collect_contents(project, prepared)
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


def _warn_if_renamed(project: Project, prepared: Prepared) -> None:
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


def _collect_contents(project: Project, metadata: Prepared) -> dict[Path, Path | bytes]:
    """Maps each path in the sdist to the file to copy, or to its bytes."""
    found, inner = sources.find(project), project.folder.relative_to(project.root)
    for path in sorted(found.outside):
        project.progress(
            f"warning: the repository at {path} is outside the workspace, so the sdist lacks it\n"
            "  Move it into the workspace, or fetch it by URL."
        )
    for_front_end = [inner / "pyproject.toml", *_in_tree_backend(project)]
    files = found.files.union(for_front_end, _included(project))
    top = _NESTED if inner.parts else Path()
    record = sdist_record.SdistRecord((top / inner).as_posix(), metadata.stamp)
    licenses = {
        Path(path).relative_to("licenses"): data
        for path, data in metadata.files.items()
        if path.startswith("licenses/")
    }
    return {
        **licenses,
        **{file.relative_to(inner): project.root / file for file in for_front_end},
        **{top / file: project.root / file for file in files},
        Path("PKG-INFO"): metadata.files["METADATA"],
        Path(sdist_record.NAME): record.encode(),
    }


def _in_tree_backend(project: Project) -> Iterator[Path]:
    """Yields the files of `backend-path`. From the project's own folder it takes only modules."""
    table = document.read(project.folder / "pyproject.toml").get("build-system", {})
    for entry in table.get("backend-path", ()):
        folder = _in_workspace(project, entry, "backend-path")
        if project.root / folder == project.folder:
            yield from (file.relative_to(project.root) for file in project.folder.glob("*.py"))
        else:
            yield from setup_files.files_below(project.root, folder)


def _included(project: Project) -> Iterator[Path]:
    for pattern in project.settings.sdist_include:
        _in_workspace(project, pattern, "sdist-include")
        matches = glob.glob(pattern, root_dir=project.folder, recursive=True)
        if not matches:
            remedy = "Give a pattern relative to pyproject.toml."
            raise BazelwheelError("sdist-include", f"{pattern!r} matches no file", remedy)
        for path in (_in_workspace(project, match, "sdist-include") for match in matches):
            if (
                path.parts[:1]
                and path.parts[0].startswith("bazel-")
                and (project.root / path.parts[0]).is_symlink()
            ):
                continue
            if (project.root / path).is_dir():
                yield from setup_files.files_below(project.root, path)
            elif "__pycache__" not in path.parts:
                yield path


def _in_workspace(project: Project, path: str, setting: str) -> Path:
    resolved = Path(os.path.normpath(project.folder / path))
    if not resolved.is_relative_to(project.root):
        remedy = "An sdist holds only files of the workspace."
        raise BazelwheelError(setting, f"{path!r} leads out of the workspace", remedy)
    return resolved.relative_to(project.root)
