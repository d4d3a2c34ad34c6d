"""The build backend that a pyproject.toml names as "bazelwheel.backend" (PEP 517 and 660)."""

from bazelwheel.frontend.pip_hooks import (
    build_editable,
    build_sdist,
    build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]
