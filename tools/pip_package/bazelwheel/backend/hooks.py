"""The hooks only delegate: the wheel is the one that `bazelwheel build` gives."""

import dataclasses
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from bazelwheel import console
from bazelwheel.backend import prepared_metadata
from bazelwheel.backend.config_settings import Options, parse
from bazelwheel.bazel import build, target_python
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
            return prepared_metadata.build_to_match(
                metadata_directory,
                Path(wheel_directory),
                lambda output, flags: build.build_wheel(
                    dataclasses.replace(project, flags=[*project.flags, *flags]), output
                ),
            )
        finally:
            if _is_throwaway_sdist(Path.cwd()):
                project.discard()

    return _run(work, config_settings)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    return _run(lambda project, _: sdist.build(project, Path(sdist_directory)), config_settings)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    def work(project: Project, options: Options) -> Path:
        return prepared_metadata.build_to_match(
            metadata_directory,
            Path(wheel_directory),
            lambda output, flags: editable.build(project, output, options.rebuild, flags),
        )

    return _run(work, config_settings)


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    return _run(
        lambda project, _: prepared_metadata.write(project, Path(metadata_directory)),
        config_settings,
    )


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def _run(work: Callable[[Project, Options], Path], config_settings: Settings) -> str:
    made: list[Path] = []

    def attempt() -> None:
        options = parse(config_settings, console.say)
        project = Project.open(Path(), options.config, options.flags, console.say)
        flags = [*target_python.for_installer(project.root), *project.flags]
        made.append(work(dataclasses.replace(project, flags=flags), options))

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
