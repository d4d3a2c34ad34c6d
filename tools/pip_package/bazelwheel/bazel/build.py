"""Builds a project's wheels or its metadata, and copies the result out of Bazel's output tree.

The command line and the pip backend share this, so both give the same wheel.
"""

import dataclasses
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import events
from bazelwheel.bazel.project import Groups, Project
from bazelwheel.errors import BazelwheelError, UsageError

WHEEL_GROUPS = ("default", "notes")
_SYMBOL_GROUPS = ("symbols", "bazelwheel_symbols_notes")
_METADATA_GROUP = "bazelwheel_metadata"


@dataclasses.dataclass(frozen=True)
class Prepared:
    """A wheel's metadata, which the rule can give without compiling anything."""

    name_and_version: str
    files: Mapping[str, bytes]
    """The contents of each file, by its path inside the dist-info folder."""
    stamp: Mapping[str, str]
    """The workspace status values that the version was made from, if any."""


def build_wheel(project: Project, output: Path, symbols: Path | None = None) -> Path:
    """Builds one wheel into `output`, and its symbol bundle into `symbols` if that is given."""
    for folder in filter(None, (output, symbols)):
        _require_writable(folder)

    def copy_out(groups: Groups) -> Path:
        wheel = the_wheel(project, groups)
        # The wheel appears last, so that there is never a new wheel without its symbols.
        with atomic.replacing(output / wheel.path.name) as copy:
            wheel.copy_to(copy)
            if symbols:
                _copy_symbols(project, groups, symbols)
        return output / wheel.path.name

    return project.build(WHEEL_GROUPS, copy_out, optional=_SYMBOL_GROUPS if symbols else ())


def prepare_metadata(project: Project) -> Prepared:
    """Builds only the wheel's metadata."""
    return project.build([_METADATA_GROUP], _read_prepared)


def the_wheel(project: Project, groups: Groups) -> events.Output:
    """Picks the wheel from a build's outputs, and shows the warnings that were saved with it.

    Bazel itself shows an action's warnings only when the action runs, and not when it is cached.
    """
    wheels = [file for file in groups["default"] if file.path.suffix == ".whl"]
    if len(wheels) != 1:
        remedy = "Set `target` in [tool.bazelwheel] to a build_pip_package rule."
        raise BazelwheelError(project.settings.target, "did not give one wheel", remedy)
    _show_notes(project, groups["notes"])
    return wheels[0]


def _require_writable(folder: Path) -> None:
    """Fails before the build, so that a wrong path does not cost the user a long wait."""
    remedy = "Choose another place for the wheel."
    if folder.exists() and not folder.is_dir():
        raise UsageError(folder, "is not a folder", remedy)
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise BazelwheelError(nearest, "is not a folder that can be written to", remedy)


def _copy_symbols(project: Project, groups: Groups, folder: Path) -> None:
    bundles, notes = (groups.get(name, ()) for name in _SYMBOL_GROUPS)
    _show_notes(project, notes)
    for bundle in (file for file in bundles if file.path.suffix == ".zip"):
        with atomic.replacing(folder / bundle.path.name) as copy:
            bundle.copy_to(copy)
        project.progress(f"Its symbols are in {folder / bundle.path.name}")


def _show_notes(project: Project, notes: Sequence[events.Output]) -> None:
    for file in notes:
        for line in file.read().decode().splitlines():
            project.progress(line)


def _read_prepared(groups: Groups) -> Prepared:
    found = {
        str(file.path).partition(".parts/prepared/")[2]: file.read()
        for file in groups[_METADATA_GROUP]
    }
    stamp = json.loads(found.pop("stamp.json", b"{}"))
    files = {path.partition("/")[2]: data for path, data in sorted(found.items())}
    return Prepared(next(iter(found)).partition(".dist-info/")[0], files, stamp)
