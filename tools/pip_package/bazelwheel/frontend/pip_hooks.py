"""The hooks that pip, uv and `build` call, as PEP 517 and PEP 660 define them.

They only delegate, so the wheel is the same one that `bazelwheel build` gives.
"""

import dataclasses
import difflib
import shlex
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from bazelwheel.bazel import build, defaults, sdist, target_python
from bazelwheel.bazel.project import Project
from bazelwheel.editable import stub_wheel
from bazelwheel.errors import UsageError
from bazelwheel.frontend import console, prepared_metadata
from bazelwheel.host import Host
from bazelwheel.provision.cache import Progress
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.settings import sdist_record

Settings = Mapping[str, object] | None
"""The values of the installer's `-C KEY=VALUE` options. A key given twice has a list."""

KEYS = {
    "config": "The Bazel config: `release` (the default), `dbg`, or one of the workspace's own.",
    "bazel-flags": "Flags for Bazel, split as a shell would. It may be repeated.",
    "rebuild": "`false` keeps an editable install from rebuilding on import.",
}
# `build` and pip unpack an sdist into a temporary folder whose name starts like this.
_UNPACKED_BY = ("build-via-sdist-", "pip-")


@dataclasses.dataclass(frozen=True)
class Options:
    """The config settings, once they have been checked."""

    config: str
    flags: Sequence[str]
    rebuild: bool


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """Builds the wheel, and returns its file name."""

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
    """Writes the sdist, and returns its file name."""
    return _run(lambda project, _: sdist.build(project, Path(sdist_directory)), config_settings)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """Builds the small wheel of an editable install, and returns its file name."""

    def work(project: Project, options: Options) -> Path:
        return prepared_metadata.build_to_match(
            metadata_directory,
            Path(wheel_directory),
            lambda output, flags: stub_wheel.build(project, output, options.rebuild, flags),
        )

    return _run(work, config_settings)


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    """Writes the dist-info folder without compiling anything, and returns its name."""
    return _run(
        lambda project, _: prepared_metadata.write(project, Path(metadata_directory)),
        config_settings,
    )


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def _run(work: Callable[[Project, Options], Path], config_settings: Settings) -> str:
    made: list[Path] = []

    def attempt() -> None:
        options = _parse_config_settings(config_settings, console.say)
        provisioner = Provisioner(Host.current(), console.say)
        project = Project.open(Path(), options.config, options.flags, provisioner)
        flags = [*target_python.for_installer(project.root), *project.flags]
        made.append(work(dataclasses.replace(project, flags=flags), options))

    if status := console.exit_status(attempt):
        raise SystemExit(status)
    return made[0].name


def _parse_config_settings(settings: Settings, progress: Progress) -> Options:
    values = {
        key: [str(each) for each in value] if isinstance(value, list) else [str(value)]
        for key, value in (settings or {}).items()
    }
    for key in sorted(values.keys() - KEYS.keys()):
        if close := difflib.get_close_matches(key, KEYS, n=1, cutoff=0.8):
            raise UsageError(f"config setting {key}", "is unknown", f"Did you mean {close[0]}?")
        # This is no error, because uv gives the same settings to every package that it builds.
        progress(f"warning: config setting {key} is ignored\n  bazelwheel reads {', '.join(KEYS)}.")

    config, rebuild = values.get("config", ["release"])[-1], values.get("rebuild", ["true"])[-1]
    if not defaults.CONFIG_NAME.fullmatch(config):
        raise UsageError(f"config={config!r}", "names no config", "Give one such as dbg.")
    if rebuild.lower() not in ("true", "false"):
        raise UsageError(f"rebuild={rebuild!r}", "is not a choice", "Give true or false.")
    flags = [word for text in values.get("bazel-flags", ()) for word in _split(text)]
    return Options(config, flags, rebuild.lower() == "true")


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(
            f"bazel-flags={text}", str(error).lower(), "Quote as in a shell."
        ) from error


def _is_throwaway_sdist(folder: Path) -> bool:
    """Whether an installer unpacked this sdist and will delete it, orphaning Bazel's server."""
    temporary = Path(tempfile.gettempdir()).resolve()
    in_cache = any((parent / "CACHEDIR.TAG").exists() for parent in folder.parents)
    is_temporary = any(
        each.parent == temporary and each.name.startswith(_UNPACKED_BY)
        for each in (folder, *folder.parents)
    )
    return bool(sdist_record.read(folder)) and (is_temporary or in_cache)
