"""Builds a project's wheel with Bazel and copies it out. The CLI and the backend share this."""

import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import events, invoke, workspace
from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.provision.cache import Progress
from bazelwheel.settings import document, model

_NOTES_GROUP = "notes"
_BAZEL_USAGE_STATUS = 2
_ATTEMPTS = 3
_WANTED = r".*\.(dist(/.*)?|parts/notes\.txt)"


def build_wheel(
    project: Path, output: Path, config: str, flags: Sequence[str], progress: Progress
) -> Path:
    target = _target(project)
    if output.exists() and not output.is_dir():
        raise UsageError(output, "is not a folder", "Choose another place for the wheel.")
    for _ in range(_ATTEMPTS):
        groups = _build(project, target, [f"--config={config}", *flags], progress)
        try:
            return _copy_out(target, groups, output, progress)
        except events.OutputReplacedError:
            progress("The wheel was gone or changed before it could be copied.")
    raise BazelwheelError(
        target,
        f"was built {_ATTEMPTS} times, and its wheel could not be read as Bazel reported it",
        "Let other builds in this workspace end.",
    )


def _copy_out(
    target: str, groups: Mapping[str, Sequence[events.Output]], output: Path, progress: Progress
) -> Path:
    wheels = [file for file in groups.get("default", ()) if file.path.suffix == ".whl"]
    if len(wheels) != 1 or _NOTES_GROUP not in groups:
        raise BazelwheelError(
            target,
            "did not give one wheel",
            "Set `target` in [tool.bazelwheel] to a build_pip_package rule.",
        )
    # Bazel shows an action's words only when it runs, not when its result is cached.
    for notes in groups[_NOTES_GROUP]:
        for line in b"".join(notes.chunks()).decode().splitlines():
            progress(line)
    destination = output / wheels[0].path.name
    with atomic.replacing(destination) as copy:
        copy.writelines(wheels[0].chunks())
    return destination


def _target(project: Path) -> str:
    pyproject = project / "pyproject.toml"
    if not pyproject.is_file():
        remedy = "Name the project's folder, or start one with `bazelwheel init`."
        raise UsageError(pyproject, "does not exist", remedy)
    return model.parse(document.read(pyproject), pyproject).target


def _build(
    project: Path, target: str, flags: Sequence[str], progress: Progress
) -> dict[str, list[events.Output]]:
    root = workspace.require(project)
    with tempfile.TemporaryDirectory() as scratch:
        events_file = Path(scratch, "events.json")
        reporting = [
            f"--build_event_json_file={events_file}",
            f"--output_groups=+{_NOTES_GROUP}",
            f"--remote_download_regex={_WANTED}",  # Even with --remote_download_minimal.
        ]
        arguments = ["build", "--show_result=0", *flags, *reporting, "--", target]
        command, environment = invoke.command(root, arguments, progress)
        status = subprocess.call(command, cwd=project, env=environment, stdout=sys.stderr)
        if status == _BAZEL_USAGE_STATUS:
            raise UsageError("Bazel", "refused its options", "Correct the one that it names above.")
        if status:
            raise BazelwheelError(target, "did not build", "Bazel's reasons are above.")
        return events.output_groups(events_file)
