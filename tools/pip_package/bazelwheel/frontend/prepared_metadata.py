"""The metadata that an installer gets ahead of the wheel, which PEP 517 says must match it."""

import email
import json
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import build
from bazelwheel.bazel.project import Project
from bazelwheel.errors import BazelwheelError
from bazelwheel.frontend import console
from bazelwheel.settings.sdist_record import SdistRecord

Build = Callable[[Path, Sequence[str]], Path]
"""A function that builds a wheel into a folder, given further flags for Bazel."""

# PEP 517 makes the installer keep any further file in the dist-info folder, and hand it back to us.
_STAMP = "bazelwheel-stamp.json"


def write(project: Project, output: Path) -> Path:
    """Writes the project's dist-info folder into `output`, and returns its path."""
    prepared = build.prepare_metadata(project)
    files = dict(prepared.files)
    # An empty stamp is recorded too, since the version would change if the key appeared later.
    if prepared.stamp or (project.settings.version and project.settings.version.stamp):
        files[_STAMP] = json.dumps(prepared.stamp).encode()
    folder = output / f"{prepared.name_and_version}.dist-info"
    for path, content in files.items():
        with atomic.replacing(folder / path) as file:
            file.write(content)
    return folder


def build_to_match(metadata_directory: str | None, output: Path, build: Build) -> Path:
    """Puts a wheel into `output` only if it has the metadata that was prepared, if any was.

    The first attempt is an ordinary build, so that it shares every cached action with other
    builds. The recorded stamp replaces the workspace status only if that attempt differs.
    """
    folder = _dist_info(Path(metadata_directory)) if metadata_directory else None
    if folder is None:
        return build(output, [])
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=output) as scratch:
        wheel = build(Path(scratch), [])
        if _differences(folder, wheel) and (folder / _STAMP).exists():
            console.say("The metadata has changed. Building with the stamp that it was made with.")
            wheel = build(Path(scratch), _stamp_flags(folder / _STAMP))
        if differences := _differences(folder, wheel):
            raise BazelwheelError(
                wheel.name,
                f"differs from the metadata that was prepared for it, in {', '.join(differences)}",
                "The project changed during the build. Run the same command again.",
            )
        return wheel.replace(output / wheel.name)


def _dist_info(given: Path) -> Path | None:
    """Finds the dist-info folder. tox passes its parent, and older installers an empty folder."""
    folders = [given, *given.glob("*.dist-info")]
    return next((folder for folder in folders if (folder / "METADATA").is_file()), None)


def _stamp_flags(file: Path) -> list[str]:
    try:
        stamp = dict(json.loads(file.read_bytes()))
    except (TypeError, ValueError) as error:
        raise BazelwheelError(file, "is damaged", "Prepare the metadata again.") from error
    return SdistRecord(".", stamp).bazel_flags()


def _differences(folder: Path, wheel: Path) -> list[str]:
    """Lists the files that differ. For METADATA it lists the fields instead."""
    licences = (file for file in (folder / "licenses").rglob("*") if file.is_file())
    names = ["METADATA", "entry_points.txt", *(str(file.relative_to(folder)) for file in licences)]
    built_folder = "{}-{}.dist-info/".format(*wheel.name.split("-"))
    found: list[str] = []
    with zipfile.ZipFile(wheel) as archive:
        for name in names:
            files = folder / name, zipfile.Path(archive, built_folder + name)
            before, now = (file.read_bytes() if file.exists() else b"" for file in files)
            if before != now:
                found += (name == "METADATA" and _changed_fields(before, now)) or [name]
    return found


def _changed_fields(*texts: bytes) -> list[str]:
    before, now = (email.message_from_string(text.decode(errors="replace")) for text in texts)
    fields = [key for key in {*before, *now} if before.get_all(key) != now.get_all(key)]
    return sorted(fields) + ["the readme"] * (before.get_payload() != now.get_payload())
