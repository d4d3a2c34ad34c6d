"""What goes where in an sdist.

A front end looks for pyproject.toml at the top. If the project lies deeper in its workspace, the
workspace moves to a folder, and the top gets copies of what a front end reads.
"""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.bazel import setup_files, sources
from bazelwheel.bazel.metadata import Prepared
from bazelwheel.bazel.project import Project
from bazelwheel.errors import BazelwheelError
from bazelwheel.settings import document, sdist_record

_NESTED = Path("workspace")


def collect(project: Project, metadata: Prepared) -> dict[Path, Path | bytes]:
    """Each path in the sdist, and its file or its contents."""
    found, inner = sources.find(project), project.folder.relative_to(project.root)
    for path in sorted(found.outside):
        project.progress(
            f"warning: the repository at {path} is outside the workspace, and so the sdist\n"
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
    """Of the project's own folder only the modules count, or all of it would ship."""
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
