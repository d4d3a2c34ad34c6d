"""The values that steps hand to each other, and the one place that turns them into JSON.

Bazel runs each step as an action of its own, so a value has to pass through a file. The rule writes
JSON as well: each step's arguments, and the manifests. None of these files outlives a build.

Three formats are also used outside the pipeline, or are more than JSON, and so have modules of
their own: `wheel.listing`, `wheel.origins` and `wheel.fragment`.
"""

import dataclasses
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel.deflate import Preset
from bazelwheel.wheel.manifest import Entry
from bazelwheel.wheel.zip_writer import parse_epoch

_Value = TypeVar("_Value")

MANIFEST_FORMAT = 1


@dataclasses.dataclass(frozen=True)
class Manifest:
    """One group of files. The rule lists them, and `link` writes them again with its decisions."""

    format: int
    entries: Sequence[Entry]


@dataclasses.dataclass(frozen=True)
class ProjectSummary:
    """What the last steps need to know of pyproject.toml."""

    name: str
    """The distribution's name, with hyphens."""
    version: str
    name_and_version: str
    """The start of the wheel's file name, such as "my_package-1.0"."""
    bases: Sequence[str]
    """The names of the wheels that this one is a plugin of."""
    requirements: Sequence[str]
    """The normalized names of the distributions that it requires, in any extra."""
    max_size: int | None
    """The largest size in bytes that the wheel may have, if there is a limit."""
    notes: Sequence[str]
    """The warnings about the metadata."""


@dataclasses.dataclass(frozen=True)
class Report:
    """The warnings of a step, which a later one shows."""

    notes: Sequence[str]


@dataclasses.dataclass(frozen=True)
class SymbolsReport(Report):
    """The result of packing the symbols of one group of binaries."""

    build_ids: Mapping[str, str]
    """The build id of each binary whose symbols were packed, by its path in the wheel."""


def convert(document: object, kind: Any) -> Any:
    """Turns parsed JSON into a value of the type `kind`, and fails if it has another shape."""
    return msgspec.convert(document, kind, dec_hook=lambda _path_type, text: Path(text))


def read(file: Path, kind: type[_Value]) -> _Value:
    """Reads a value of the type `kind` from a file that `write` or the rule made."""
    # msgspec's own parser would refuse a file name with bytes that are not UTF-8.
    value: _Value = convert(json.loads(file.read_bytes()), kind)
    return value


def write(file: Path, value: object) -> None:
    """Writes a value as JSON."""
    file.write_text(json.dumps(msgspec.to_builtins(value)))


def read_manifest(file: Path) -> Sequence[Entry]:
    """Returns a manifest's entries. Directories among them are not expanded into files."""
    manifest = read(file, Manifest)
    if manifest.format != MANIFEST_FORMAT:
        raise BazelwheelError(
            file,
            f"has format {manifest.format}, not {MANIFEST_FORMAT}",
            "Use the rules and the Python package of one bazelwheel release.",
        )
    return manifest.entries


def write_manifest(file: Path, entries: Iterable[Entry]) -> None:
    """Writes the entries as a manifest."""
    write(file, Manifest(MANIFEST_FORMAT, list(entries)))


def read_preset(file: Path) -> Preset:
    """Reads the compression preset that `write_preset` wrote."""
    preset: Preset = convert(file.read_text(), Preset)
    return preset


def write_preset(file: Path, preset: Preset) -> None:
    """Writes the compression preset as plain text."""
    file.write_text(preset)


def read_timestamp(file: Path) -> int:
    """Returns the time stamp for an archive, from the file that holds SOURCE_DATE_EPOCH."""
    return parse_epoch(file.read_text())


def write_notes(file: Path, notes: Sequence[str]) -> Sequence[str]:
    """Saves warnings for the front end, since Bazel shows no output of an action that was cached.

    Returns the same warnings, so that the step can also have them shown at once.
    """
    file.write_text("".join(f"{line}\n" for line in notes))
    return notes
