"""Builds a project's wheels and copies them out. The command line and the backend share this."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import defaults, events
from bazelwheel.bazel.project import Groups, Project
from bazelwheel.errors import BazelwheelError, UsageError

WHEEL_GROUPS = ("default", "notes")
_ABI3_OR_NONE = re.compile(r"-(?:cp3(\d+)-abi3|py3-none)-[^-]+$")


def build_wheel(project: Project, output: Path) -> Path:
    if output.exists() and not output.is_dir():
        raise UsageError(output, "is not a folder", "Choose another place for the wheel.")

    def copy_out(groups: Groups) -> Path:
        wheel = the_wheel(project, groups)
        with atomic.replacing(output / wheel.path.name) as copy:
            copy.writelines(wheel.chunks())
        return output / wheel.path.name

    return project.build(WHEEL_GROUPS, copy_out)


def build_matrix(
    project: Project, output: Path, pythons: Sequence[str], architectures: Sequence[str]
) -> Iterator[Path]:
    """Oldest Python first, since an abi3 wheel spares the builds for the later ones."""
    for platform in [defaults.platform_flags(each) for each in architectures] or [[]]:
        built: list[Path] = []
        for python in sorted(pythons) or [""]:
            if wheel := next((wheel for wheel in built if _serves(wheel, python)), None):
                project.progress(f"{wheel.name} also serves Python {python}.")
                continue
            choice = [f"{defaults.PYTHON_FLAG}={python}"] if python else []
            flags = [*platform, *choice, *project.flags]
            built.append(build_wheel(dataclasses.replace(project, flags=flags), output))
            yield built[-1]


def the_wheel(project: Project, groups: Groups) -> events.Output:
    """Also repeats its warnings, which Bazel shows only when an action runs."""
    wheels = [file for file in groups["default"] if file.path.suffix == ".whl"]
    if len(wheels) != 1:
        remedy = "Set `target` in [tool.bazelwheel] to a build_pip_package rule."
        raise BazelwheelError(project.settings.target, "did not give one wheel", remedy)
    for notes in groups["notes"]:
        for line in notes.read().decode().splitlines():
            project.progress(line)
    return wheels[0]


def _serves(wheel: Path, python: str) -> bool:
    tags = _ABI3_OR_NONE.search(wheel.name)
    if not tags or not tags[1]:
        return bool(tags)
    return not python.endswith("t") and int(tags[1]) <= int(python.removeprefix("3."))
