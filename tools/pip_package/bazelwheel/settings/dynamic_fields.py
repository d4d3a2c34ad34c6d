"""Fills in the dynamic fields of [project], from files and from the rule's attributes."""

import configparser
import dataclasses
import json
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError, raise_all
from bazelwheel.settings import document
from bazelwheel.settings.table import FieldSource

_ONE_LINE = ("description", "license", "requires-python")
_ONE_PER_LINE = (
    "classifiers",
    "dependencies",
    "import-names",
    "import-namespaces",
    "keywords",
    "license-files",
)
_TABLES = (
    "authors",
    "entry-points",
    "gui-scripts",
    "maintainers",
    "optional-dependencies",
    "scripts",
    "urls",
)
_FIELDS = sorted([*_ONE_LINE, *_ONE_PER_LINE, *_TABLES, "readme", "version"])
# The rule's attributes may be empty in some branch of a select, so these need no other source.
_FROM_ATTRIBUTES = ("dependencies", "optional-dependencies")
_SCRIPT_GROUPS = {"console_scripts": "scripts", "gui_scripts": "gui-scripts"}
_TABLE_SUFFIXES = (".json", ".toml")


@dataclasses.dataclass(frozen=True)
class Variant:
    """The attributes of build_pip_package through which select() reaches the metadata."""

    distribution: str = ""
    requires: list[str] = dataclasses.field(default_factory=list)
    extra_requires: dict[str, list[str]] = dataclasses.field(default_factory=dict)


def declared(project: Any, pyproject: Path, sources: Sequence[FieldSource]) -> list[str]:
    """The fields that `dynamic` lists, after checking that they and `sources` agree."""
    if not isinstance(project, dict):
        raise BazelwheelError(
            pyproject, "has no [project] table", "Add one, with a name and a version."
        )
    fields = project.get("dynamic", [])
    if not isinstance(fields, list) or not all(field in _FIELDS for field in fields):
        remedy = f'Write a list such as ["version"], with any of {", ".join(_FIELDS)}.'
        raise BazelwheelError(pyproject, f"project.dynamic is {fields!r}", remedy)
    raise_all(list(_disagreements(fields, {source.field for source in sources}, pyproject)))
    return fields


def _disagreements(
    fields: list[str], sourced: set[str], pyproject: Path
) -> Iterator[BazelwheelError]:
    for field in sorted(sourced - set(fields)):
        cause = f"[tool.bazelwheel.dynamic] has {field}, which is not dynamic"
        yield BazelwheelError(pyproject, cause, "Add it to `dynamic` in [project].")
    # One entry_points.txt also holds the scripts.
    served = {
        *sourced,
        *_FROM_ATTRIBUTES,
        "version",
        *(_SCRIPT_GROUPS.values() if "entry-points" in sourced else ()),
    }
    for field in sorted(set(fields) - served):
        remedy = f'Write it out, or put {field} = {{ file = "PATH" }} in [tool.bazelwheel.dynamic].'
        yield BazelwheelError(pyproject, f"{field} is dynamic, and has no source", remedy)


def resolve(
    project: Any,
    pyproject: Path,
    sources: Sequence[FieldSource],
    data: Mapping[str, Path],
    variant: Variant,
) -> dict[str, Any]:
    """The [project] table with no dynamic field left but the version."""
    fields = declared(project, pyproject, sources)
    values = [pair for source in sources for pair in _read(source, data).items()]
    attributes = {"dependencies": variant.requires, "optional-dependencies": variant.extra_requires}
    values += [(field, value) for field, value in attributes.items() if value]
    resolved: dict[str, Any] = project | {
        "dynamic": [field for field in fields if field == "version"]
    }
    for field, value in values:
        # Installers trust a static field without asking us, but only for the project's own name.
        if field not in fields and not (variant.distribution and field in attributes):
            cause = f"the build gives {field}, which is not dynamic"
            raise BazelwheelError(pyproject, cause, f'Add "{field}" to `dynamic` in [project].')
        resolved[field] = (
            _joined(resolved[field], value, field, pyproject) if field in resolved else value
        )
    return resolved | ({"name": variant.distribution} if variant.distribution else {})


def _joined(first: Any, second: Any, field: str, pyproject: Path) -> Any:
    if isinstance(first, list) and isinstance(second, list):
        return [*first, *(item for item in second if item not in first)]
    if isinstance(first, dict) and isinstance(second, dict) and field in _TABLES:
        shared = {
            key: _joined(first[key], second[key], field, pyproject)
            for key in first
            if key in second
        }
        return first | second | shared
    raise BazelwheelError(
        pyproject, f"{field} is given twice", "Keep the static or the dynamic one."
    )


def input_file(name: str, data: Mapping[str, Path], purpose: str) -> Path:
    """Finds a file that pyproject.toml names among the rule's `data`."""
    if file := data.get(posixpath.normpath(name)):
        return file
    raise BazelwheelError(
        f"the {purpose} file {name}",
        "is not among the rule's inputs",
        "List it in `data` of build_pip_package. Give its path from pyproject.toml, or its"
        " base name if it lies outside that folder.",
    )


def _read(source: FieldSource, data: Mapping[str, Path]) -> dict[str, Any]:
    """The value of the source's field, and of the scripts if it is an entry_points.txt."""
    texts = [
        (name, document.read_text(input_file(name, data, source.field))) for name in source.files
    ]
    is_prose = source.field in (*_ONE_LINE, "readme")
    if is_prose and not any(name.endswith(_TABLE_SUFFIXES) for name in source.files):
        return _parse(source, source.files[0], "\n".join(text for _, text in texts))
    found: dict[str, Any] = {}
    for name, text in texts:
        for field, value in _parse(source, name, text).items():
            try:
                found[field] = (
                    _joined(found[field], value, field, Path(name)) if field in found else value
                )
            except BazelwheelError as error:
                cause = f"gives a value for {field} that an earlier file gives too"
                raise BazelwheelError(name, cause, "Keep it in one of the files.") from error
    return found


def _parse(source: FieldSource, name: str, text: str) -> dict[str, Any]:
    field, extra = source.field, source.extra
    if name.endswith(_TABLE_SUFFIXES):
        value = _from_table(text, name, field)
        if extra is None:
            return {field: value}
        if not isinstance(value, dict) or extra not in value:
            cause = f"has no key {extra} in {field}"
            raise BazelwheelError(name, cause, "Write it there as in [project].")
        return {field: {extra: value[extra]}}
    if extra is not None:
        return {field: {extra: document.lines(text)}}
    if field == "readme":
        usual = document.README_TYPES.get(Path(name).suffix.lower(), "text/plain")
        return {field: {"text": text, "content-type": source.content_type or usual}}
    if field == "entry-points":
        return _entry_points(text, name)
    if field in _TABLES:
        raise BazelwheelError(
            name, f"cannot hold {field}, which is a table", "Use a .toml or a .json file."
        )
    return {field: text.strip() if field in _ONE_LINE else document.lines(text)}


def _from_table(text: str, name: str, field: str) -> Any:
    try:
        return (
            json.loads(text) if name.endswith(".json") else document.parse(text.encode(), name)
        )[field]
    except (KeyError, TypeError) as error:
        raise BazelwheelError(
            name, f"has no key {field}", "Write it there as in [project]."
        ) from error
    except (RecursionError, ValueError) as error:
        raise BazelwheelError(name, f"is not JSON ({error})", "Correct it.") from error


def _entry_points(text: str, name: str) -> dict[str, Any]:
    parser = configparser.ConfigParser(delimiters=["="], interpolation=None, default_section="\0")
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(text, name)
    except configparser.Error as error:
        raise BazelwheelError(
            name, f"is malformed ({error})", "Write it like entry_points.txt."
        ) from error
    groups = {group: dict(parser[group]) for group in parser.sections()}
    scripts = {
        field: groups.pop(group) for group, field in _SCRIPT_GROUPS.items() if group in groups
    }
    return scripts | {"entry-points": groups}
