"""The draft of a migration, which every step fills in before any file is written.

A "field" is a key of [project]. A "source" is a setting of [tool.bazelwheel] that tells the build
where to read a dynamic field from, such as {file = "VERSION"}.
"""

import dataclasses
import re
from pathlib import Path
from typing import Any, NamedTuple

from bazelwheel.migrate import folders
from bazelwheel.migrate.source_tree import SourceTree
from bazelwheel.settings import dynamic_fields, table

GIT_TAGS = "@bazelwheel//tools/pip_package/config:git_tags"
"""The target that a rule needs in its `data` to take the version from git tags."""
LOOKS_LIKE_LICENSE = re.compile(r"(?i)authors|copying|copyright|licen[cs]e|notice|patents")


class InputFile(NamedTuple):
    """A file that pyproject.toml may refer to. A generated file has a label but no path."""

    path: Path | None
    label: str | None = None


@dataclasses.dataclass
class Draft:
    """The contents of the new pyproject.toml and wheel rule, and the notes for the user.

    A field is in at most one of `project`, `sources` and `unresolved`.
    """

    tree: SourceTree
    project: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The fields of [project] that have a value."""
    sources: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The source of each dynamic field, the version included."""
    unresolved: dict[str, str] = dataclasses.field(default_factory=dict)
    """The fields whose value could not be worked out, each with the reason."""
    license_files: list[str] | None = None
    """The licence files of the old wheel, or None if the project does not list any."""
    inputs: dict[str, InputFile] = dataclasses.field(default_factory=dict)
    """The files that pyproject.toml may refer to, keyed by the name that it uses for them."""
    new_files: dict[Path, bytes] = dataclasses.field(default_factory=dict)
    """Files to create with these contents, such as a licence copied from a published wheel."""
    rule: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The attributes of the new build_pip_package target."""
    setuptools: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The keys that [tool.setuptools] needs so that a new [project] leaves the old build alone."""
    left_out: list[str] = dataclasses.field(default_factory=list)
    """Notes on what was not carried over, and so is left for the user to do."""
    remarks: list[str] = dataclasses.field(default_factory=list)
    """Notes on what was carried over in a way that the user might not expect."""

    def set_field(self, field: str, value: Any) -> None:
        """Gives a field a fixed value. An empty value removes the field."""
        self.clear_field(field)
        if value:
            self.project[field] = value

    def set_source(self, field: str, source: dict[str, Any]) -> None:
        """Makes a field dynamic, so that each build reads it from `source`."""
        self.clear_field(field)
        self.sources[field] = source

    def mark_unresolved(self, field: str, reason: str) -> None:
        """Records that a field's value could not be worked out, and why."""
        self.clear_field(field)
        self.unresolved[field] = reason

    def clear_field(self, field: str) -> None:
        """Removes whatever has been recorded about a field."""
        for fields in (self.project, self.sources, self.unresolved):
            fields.pop(field, None)

    def add_input(self, file: Path, label: str | None = None) -> str:
        """Registers an input file, and returns the name that pyproject.toml must use for it.

        The rule knows a file from outside the project's folder by its base name alone.
        """
        is_inside = file.is_relative_to(self.tree.folder)
        name = folders.relative(file, self.tree.folder) if is_inside else file.name
        self.inputs[name] = InputFile(file, label)
        return name

    def add_matching_inputs(self, patterns: list[str]) -> list[str]:
        """Registers the files that match any of the glob patterns, and returns their names."""
        found = (file for pattern in patterns for file in folders.glob(self.tree.folder, pattern))
        return sorted({self.add_input(file) for file in found if self.tree.contains(file)})

    def path_of(self, name: str) -> Path | None:
        """Returns the path of a file that pyproject.toml names, or None if Bazel generates it."""
        return self.inputs.get(name, InputFile(folders.normalize(self.tree.folder / name))).path


def resolve_source(field: str, source: dict[str, Any], files: dict[str, Path]) -> dict[str, Any]:
    """Returns the fields that a build would read from one entry of [tool.bazelwheel.dynamic].

    `files` maps each file name in `source` to its path.
    """
    pyproject = Path("pyproject.toml")
    settings = table.parse({"tool": {"bazelwheel": {"dynamic": {field: source}}}}, pyproject)
    fields = [field, *(["scripts", "gui-scripts"] if field == "entry-points" else [])]
    found = dynamic_fields.resolve(
        {"dynamic": fields}, pyproject, settings.dynamic, files, dynamic_fields.Variant()
    )
    return {name: found[name] for name in fields if found.get(name)}


def source_files(source: dict[str, Any]) -> list[str]:
    """Returns the names of the files that a source reads, including those of each extra."""
    named = source.get("file", [])
    if isinstance(named, str):
        named = [named]
    names = list(named) if isinstance(named, list) else []
    for value in source.values():
        if isinstance(value, dict):
            names += source_files(value)
    return names
