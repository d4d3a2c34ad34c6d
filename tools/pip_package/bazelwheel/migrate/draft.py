"""What has been worked out so far. Nothing is written until it is complete."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

from bazelwheel.migrate import folders
from bazelwheel.migrate.source_tree import Tree
from bazelwheel.settings import dynamic_fields, table

GIT_TAGS = "@bazelwheel//tools/pip_package/config:git_tags"


class Input(NamedTuple):
    """A file that pyproject.toml may name. A generated one has only a label."""

    path: Path | None
    label: str | None = None


@dataclasses.dataclass
class Plan:
    tree: Tree
    project: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The fields of [project] that have a value."""
    sources: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The setting of each field that bazelwheel reads from elsewhere, the version included."""
    unread: dict[str, str] = dataclasses.field(default_factory=dict)
    """For each field that has neither, the reason."""
    license_files: list[str] | None = None
    """None if the project relies on the usual names."""
    inputs: dict[str, Input] = dataclasses.field(default_factory=dict)
    """By the name that pyproject.toml has for each."""
    new_files: dict[Path, bytes] = dataclasses.field(default_factory=dict)
    rule: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The attributes of build_pip_package."""
    setuptools: dict[str, Any] = dataclasses.field(default_factory=dict)
    """What [tool.setuptools] needs so that a new [project] does not change the old build."""
    left_out: list[str] = dataclasses.field(default_factory=list)
    """What was not carried over, and so is left for the user to do."""
    remarks: list[str] = dataclasses.field(default_factory=list)
    """What was carried over in a way that the user might not expect."""

    def put(self, field: str, value: Any) -> None:
        self.forget(field)
        if value:
            self.project[field] = value

    def read_from(self, field: str, source: dict[str, Any]) -> None:
        self.forget(field)
        self.sources[field] = source

    def leave_open(self, field: str, reason: str) -> None:
        self.forget(field)
        self.unread[field] = reason

    def forget(self, field: str) -> None:
        for fields in (self.project, self.sources, self.unread):
            fields.pop(field, None)

    def name_for(self, file: Path, label: str | None = None) -> str:
        """The rule knows a file from outside the project's folder by its base name."""
        is_inside = file.is_relative_to(self.tree.folder)
        name = folders.relative(file, self.tree.folder) if is_inside else file.name
        self.inputs[name] = Input(file, label)
        return name

    def path_of(self, name: str) -> Path | None:
        return self.inputs.get(name, Input(folders.normal(self.tree.folder / name))).path


def value_from(field: str, source: dict[str, Any], files: dict[str, Path]) -> dict[str, Any]:
    """The fields that a build would get from this entry of [tool.bazelwheel.dynamic]."""
    pyproject = Path("pyproject.toml")
    settings = table.parse({"tool": {"bazelwheel": {"dynamic": {field: source}}}}, pyproject)
    fields = [field, *(["scripts", "gui-scripts"] if field == "entry-points" else [])]
    found = dynamic_fields.resolve(
        {"dynamic": fields}, pyproject, settings.dynamic, files, dynamic_fields.Variant()
    )
    return {name: found[name] for name in fields if found.get(name)}


def names_in(source: dict[str, Any]) -> list[str]:
    """The files that a source names, with those of each extra."""
    named = source.get("file", [])
    own = [named] if isinstance(named, str) else named if isinstance(named, list) else []
    tables = (each for each in source.values() if isinstance(each, dict))
    return [*own, *(name for table in tables for name in names_in(table))]
