"""The hooks only delegate: the wheel is the one that `bazelwheel build` gives."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from bazelwheel import atomic, console
from bazelwheel.backend.config_settings import Options, parse
from bazelwheel.bazel import build, metadata
from bazelwheel.bazel.project import Project
from bazelwheel.editable import wheel as editable
from bazelwheel.sdist import archive as sdist
from bazelwheel.settings import sdist_record

Settings = Mapping[str, object] | None
_UNPACKED_BY = ("build-via-sdist-", "pip-")


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    def work(project: Project, _options: Options) -> Path:
        try:
            return build.build_wheel(project, Path(wheel_directory))
        finally:
            if _is_throwaway_sdist(Path.cwd()):
                project.discard()

    return _run(work, config_settings)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    return _run(lambda project, _: sdist.build(project, Path(sdist_directory)), config_settings)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return _run(
        lambda project, options: editable.build(project, Path(wheel_directory), options.rebuild),
        config_settings,
    )


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    def work(project: Project, _options: Options) -> Path:
        prepared = metadata.prepare(project)
        folder = Path(metadata_directory, f"{prepared.name_and_version}.dist-info")
        for path, content in prepared.files.items():
            with atomic.replacing(folder / path) as file:
                file.write(content)
        return folder

    return _run(work, config_settings)


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def _run(work: Callable[[Project, Options], Path], config_settings: Settings) -> str:
    made: list[Path] = []

    def attempt() -> None:
        options = parse(config_settings, console.say)
        made.append(work(Project.open(Path(), options.config, options.flags, console.say), options))

    if status := console.exit_status(attempt):
        raise SystemExit(status)
    return made[0].name


def _is_throwaway_sdist(folder: Path) -> bool:
    """Front ends unpack into a temporary or a cache folder, which Bazel's server would outlive."""
    temporary = Path(tempfile.gettempdir()).resolve()
    in_cache = any((parent / "CACHEDIR.TAG").exists() for parent in folder.parents)
    is_temporary = any(
        each.parent == temporary and each.name.startswith(_UNPACKED_BY)
        for each in (folder, *folder.parents)
    )
    return bool(sdist_record.read(folder)) and (is_temporary or in_cache)
