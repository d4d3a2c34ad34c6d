"""Builds a project's wheels and copies them out. The command line and the backend share this.

A project's metadata, which the rule gives without compiling anything.
"""

import dataclasses
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import defaults, events, target_python
from bazelwheel.bazel.project import Groups, Project
from bazelwheel.errors import BazelwheelError, UsageError

WHEEL_GROUPS = ("default", "notes")
_SYMBOL_GROUPS = ("symbols", "bazelwheel_symbols_notes")
_ABI3_OR_NONE = re.compile(r"-(?:cp3(\d+)-abi3|py3-none)-[^-]+$")


def build_wheel(project: Project, output: Path, symbols: Path | None = None) -> Path:
    for folder in filter(None, (output, symbols)):
        if folder.exists() and not folder.is_dir():
            raise UsageError(folder, "is not a folder", "Choose another place for the wheel.")
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise BazelwheelError(
                nearest,
                "is no folder that can be written to",
                "Choose another place for the wheel.",
            )

    def copy_out(groups: Groups) -> Path:
        wheel = the_wheel(project, groups)
        # Neither file is replaced until both are whole, and the symbols come first.
        with atomic.replacing(output / wheel.path.name) as copy:
            copy.writelines(wheel.chunks())
            if symbols:
                _copy_symbols(project, groups, symbols)
        return output / wheel.path.name

    return project.build(WHEEL_GROUPS, copy_out, optional=_SYMBOL_GROUPS if symbols else ())


def build_matrix(
    project: Project, output: Path, pythons: Sequence[str], architectures: Sequence[str]
) -> Iterator[Path]:
    """Oldest Python first, since an abi3 wheel spares the builds for the later ones."""
    named = output if output.name not in ("", "..") else output.resolve()
    symbols = Path(f"{named}-symbols")
    for platform in [defaults.platform_flags(each) for each in architectures] or [[]]:
        built: list[Path] = []
        for python in sorted(pythons) or [""]:
            if wheel := next((wheel for wheel in built if _serves(wheel, python)), None):
                project.progress(f"{wheel.name} also serves Python {python}.")
                continue
            choice = target_python.demanding(project.root, python) if python else []
            flags = [*platform, *choice, *project.flags]
            built.append(build_wheel(dataclasses.replace(project, flags=flags), output, symbols))
            yield built[-1]


def the_wheel(project: Project, groups: Groups) -> events.Output:
    """Also repeats its warnings, which Bazel shows only when an action runs."""
    wheels = [file for file in groups["default"] if file.path.suffix == ".whl"]
    if len(wheels) != 1:
        remedy = "Set `target` in [tool.bazelwheel] to a build_pip_package rule."
        raise BazelwheelError(project.settings.target, "did not give one wheel", remedy)
    _repeat(project, groups["notes"])
    return wheels[0]


def _copy_symbols(project: Project, groups: Groups, folder: Path) -> None:
    bundles, notes = (groups.get(name, ()) for name in _SYMBOL_GROUPS)
    _repeat(project, notes)
    for bundle in (file for file in bundles if file.path.suffix == ".zip"):
        with atomic.replacing(folder / bundle.path.name) as copy:
            copy.writelines(bundle.chunks())
        project.progress(f"Its symbols are in {folder / bundle.path.name}")


def _repeat(project: Project, notes: Sequence[events.Output]) -> None:
    for file in notes:
        for line in file.read().decode().splitlines():
            project.progress(line)


def _serves(wheel: Path, python: str) -> bool:
    tags = _ABI3_OR_NONE.search(wheel.name)
    if not tags or not tags[1]:
        return bool(tags)
    return not python.endswith("t") and int(tags[1]) <= int(python.removeprefix("3."))


_GROUP = "bazelwheel_metadata"


@dataclasses.dataclass(frozen=True)
class Prepared:
    name_and_version: str
    files: Mapping[str, bytes]
    """By path in the dist-info folder."""
    stamp: Mapping[str, str]


def prepare_metadata(project: Project) -> Prepared:
    return project.build([_GROUP], _read_prepared)


def _read_prepared(groups: Groups) -> Prepared:
    found = {
        str(file.path).partition(".parts/prepared/")[2]: file.read() for file in groups[_GROUP]
    }
    stamp = json.loads(found.pop("stamp.json", b"{}"))
    files = {path.partition("/")[2]: data for path, data in sorted(found.items())}
    return Prepared(next(iter(found)).partition(".dist-info/")[0], files, stamp)
