"""The hooks only delegate: the wheel is the one that `bazelwheel build` gives."""

from collections.abc import Mapping
from pathlib import Path

from bazelwheel import console
from bazelwheel.bazel import build


class UnsupportedOperation(Exception):  # noqa: N818 (PEP 517 gives the name.)
    """Tells the front end to build the wheel straight from the source tree."""


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, object] | None = None,
    metadata_directory: str | None = None,
) -> str:
    built: list[Path] = []
    status = console.exit_status(
        lambda: built.append(
            build.build_wheel(Path(), Path(wheel_directory), "release", [], console.say)
        )
    )
    if status:
        raise SystemExit(status)
    return built[0].name


def build_sdist(sdist_directory: str, config_settings: Mapping[str, object] | None = None) -> str:
    raise UnsupportedOperation("bazelwheel builds no sdists. Ask for the wheel, with --wheel.")
