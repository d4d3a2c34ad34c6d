"""The choices that `bazelwheel repair` offers."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.wheel.deflate import Preset
from bazelwheel.wheel.zip_writer import EARLIEST


@dataclasses.dataclass(frozen=True)
class Options:
    """docs/repair.md describes the flag behind each field."""

    folder: Path
    platform_tag: str | None = None
    only_that_tag: bool = False
    updates_tags: bool = True
    libraries_suffix: str = ".libs"
    excluded: Sequence[str] = ()
    added_folders: Sequence[str] = ()
    system_folders: Sequence[str] | None = None
    """The folders to search in place of the machine's usual ones."""
    strips: bool = False
    symbols: Path | None = None
    allows_pure: bool = False
    allows_newer_processor: bool = False
    preset: Preset = "balanced"
    timestamp: int = EARLIEST
