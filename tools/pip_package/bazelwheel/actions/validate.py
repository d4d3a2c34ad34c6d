"""Finds the mistakes in [project] that show without the build graph, before Bazel is started."""

from pathlib import Path

from packaging.version import Version

from bazelwheel.settings import document, dynamic, model, version
from bazelwheel.wheel import metadata


def run(pyproject: str) -> None:
    file = Path(pyproject)
    table = document.read(file)
    if "project" not in table:
        return  # The rule may read another pyproject.toml.
    settings = model.parse(table, file)
    is_dynamic = "version" in dynamic.declared(table["project"], file, settings.dynamic)
    version.check_source(table, file, settings.version)

    # Which files the rule can read is in its `data`, so the fields that name one have to wait.
    project = {key: value for key, value in table["project"].items() if not _names_file(key, value)}
    project["dynamic"] = ["version"] * is_dynamic
    metadata.read({"project": project}, file, {}, Version("0") if is_dynamic else None)


def _names_file(key: str, value: object) -> bool:
    if isinstance(value, dict):
        return key in ("license", "readme") and "file" in value
    return (key, type(value)) in (("license-files", list), ("readme", str))
