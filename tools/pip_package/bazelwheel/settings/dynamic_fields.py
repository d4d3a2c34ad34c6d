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

# The fields are grouped by how a text file gives them: as its whole text, or as one item per line.
# The structured fields need a JSON or TOML file, or else an entry_points.txt or a file per extra.
_ONE_LINE = ("description", "license", "requires-python")
_ONE_PER_LINE = (
    "classifiers",
    "dependencies",
    "import-names",
    "import-namespaces",
    "keywords",
    "license-files",
)
_STRUCTURED = (
    "authors",
    "entry-points",
    "gui-scripts",
    "maintainers",
    "optional-dependencies",
    "scripts",
    "urls",
)
_FIELDS = sorted([*_ONE_LINE, *_ONE_PER_LINE, *_STRUCTURED, "readme", "version"])
# The rule's attributes can supply these, so they need no source in pyproject.toml. The attributes
# may even be empty, as they can be in one branch of a select().
_FROM_ATTRIBUTES = ("dependencies", "optional-dependencies")
_SCRIPT_GROUPS = {"console_scripts": "scripts", "gui_scripts": "gui-scripts"}
_STRUCTURED_SUFFIXES = (".json", ".toml")
_ADD_THE_KEY = "Add that key, with the value that it would have in [project]."


@dataclasses.dataclass(frozen=True)
class Variant:
    """The attributes of build_pip_package that change the metadata.

    Unlike pyproject.toml, they can use select(), so each configuration can have its own values.
    """

    distribution: str = ""
    """The name to use instead of the project's own, or an empty string."""
    requires: list[str] = dataclasses.field(default_factory=list)
    extra_requires: dict[str, list[str]] = dataclasses.field(default_factory=dict)


def resolve(
    project: Any,
    pyproject: Path,
    sources: Sequence[FieldSource],
    data: Mapping[str, Path],
    variant: Variant,
) -> dict[str, Any]:
    """Returns the [project] table with every dynamic field filled in, except the version.

    `data` has the files of the rule's `data` attribute, by the names that pyproject.toml uses.
    """
    dynamic = declared(project, pyproject, sources)
    values = [pair for source in sources for pair in _read_source(source, data).items()]
    attributes = {"dependencies": variant.requires, "optional-dependencies": variant.extra_requires}
    values += [(field, value) for field, value in attributes.items() if value]
    resolved: dict[str, Any] = project | {
        "dynamic": [field for field in dynamic if field == "version"]
    }
    for field, value in values:
        # Installers trust a static field without building, so the build must not add to it. A wheel
        # with another name may add requirements, because [project] does not speak for that name.
        if field not in dynamic and not (variant.distribution and field in attributes):
            cause = f"the build gives a value for {field}, which is not dynamic"
            raise BazelwheelError(pyproject, cause, f'Add "{field}" to `dynamic` in [project].')
        _add_value(resolved, field, value, pyproject)
    if variant.distribution:
        resolved["name"] = variant.distribution
    return resolved


def declared(project: Any, pyproject: Path, sources: Sequence[FieldSource]) -> list[str]:
    """Returns the fields that [project] lists as `dynamic`.

    Raises if one of them has no source, or if a source is for a field that is not listed.
    """
    if not isinstance(project, dict):
        remedy = "Add one, with a name and a version."
        raise BazelwheelError(pyproject, "has no [project] table", remedy)
    dynamic = project.get("dynamic", [])
    if not isinstance(dynamic, list) or not all(field in _FIELDS for field in dynamic):
        remedy = f'Write a list such as ["version"], with any of {", ".join(_FIELDS)}.'
        raise BazelwheelError(pyproject, f"project.dynamic is {dynamic!r}", remedy)
    raise_all(list(_mismatches(dynamic, {source.field for source in sources}, pyproject)))
    return dynamic


def input_file(name: str, data: Mapping[str, Path], purpose: str) -> Path:
    """Finds a file that pyproject.toml names among the rule's `data`, or raises.

    `purpose` says in the error what the file is for, such as "readme".
    """
    if file := data.get(posixpath.normpath(name)):
        return file
    raise BazelwheelError(
        f"the {purpose} file {name}",
        "is not among the rule's inputs",
        "List it in `data` of build_pip_package. In pyproject.toml, give its path relative to that"
        " file, or only its base name if it lies outside that folder.",
    )


def _mismatches(
    dynamic: list[str], with_source: set[str], pyproject: Path
) -> Iterator[BazelwheelError]:
    for field in sorted(with_source - set(dynamic)):
        cause = f"[tool.bazelwheel.dynamic] has {field}, which is not dynamic"
        yield BazelwheelError(pyproject, cause, "Add it to `dynamic` in [project].")
    supplied = {*with_source, *_FROM_ATTRIBUTES, "version"}
    if "entry-points" in with_source:
        # An entry_points.txt holds the scripts as well.
        supplied.update(_SCRIPT_GROUPS.values())
    for field in sorted(set(dynamic) - supplied):
        remedy = (
            f'Put {field} = {{ file = "PATH" }} in [tool.bazelwheel.dynamic], or remove it from'
            " `dynamic` and give its value in [project]."
        )
        yield BazelwheelError(pyproject, f"{field} is dynamic, and has no source", remedy)


def _add_value(values: dict[str, Any], field: str, value: Any, file: Path) -> None:
    """Sets a field, or merges the value into the one that it already has."""
    values[field] = _merge(values[field], value, field, file) if field in values else value


def _merge(first: Any, second: Any, field: str, file: Path) -> Any:
    """Merges two lists, or two tables key by key. Raises for any other two values."""
    if isinstance(first, list) and isinstance(second, list):
        return [*first, *(item for item in second if item not in first)]
    if isinstance(first, dict) and isinstance(second, dict) and field in _STRUCTURED:
        shared = {
            key: _merge(first[key], second[key], field, file) for key in first if key in second
        }
        return first | second | shared
    remedy = "Keep either the static value in [project] or the dynamic one."
    raise BazelwheelError(file, f"{field} is given twice", remedy)


def _read_source(source: FieldSource, data: Mapping[str, Path]) -> dict[str, Any]:
    """Returns the fields that the source's files give.

    That is only the source's own field, except that an entry_points.txt may also give scripts.
    """
    texts = [
        (name, document.read_text(input_file(name, data, source.field))) for name in source.files
    ]
    is_text = source.field in (*_ONE_LINE, "readme")
    if is_text and not any(name.endswith(_STRUCTURED_SUFFIXES) for name in source.files):
        return _parse_file(source, source.files[0], "\n".join(text for _, text in texts))
    found: dict[str, Any] = {}
    for name, text in texts:
        for field, value in _parse_file(source, name, text).items():
            try:
                _add_value(found, field, value, Path(name))
            except BazelwheelError as error:
                cause = f"gives a value for {field} that an earlier file gives too"
                raise BazelwheelError(name, cause, "Keep it in one of the files.") from error
    return found


def _parse_file(source: FieldSource, name: str, text: str) -> dict[str, Any]:
    field, extra = source.field, source.extra
    if name.endswith(_STRUCTURED_SUFFIXES):
        value = _value_in_json_or_toml(text, name, field)
        if extra is None:
            return {field: value}
        if not isinstance(value, dict) or extra not in value:
            raise BazelwheelError(name, f"has no key {extra} in {field}", _ADD_THE_KEY)
        return {field: {extra: value[extra]}}
    if extra is not None:
        return {field: {extra: document.lines(text)}}
    if field == "readme":
        type_by_suffix = document.README_TYPES.get(Path(name).suffix.lower(), "text/plain")
        return {field: {"text": text, "content-type": source.content_type or type_by_suffix}}
    if field == "entry-points":
        return _parse_entry_points(text, name)
    if field in _STRUCTURED:
        cause = f"is plain text, and cannot hold {field}, which is a table"
        raise BazelwheelError(name, cause, "Use a .toml or a .json file.")
    return {field: text.strip() if field in _ONE_LINE else document.lines(text)}


def _value_in_json_or_toml(text: str, name: str, field: str) -> Any:
    try:
        table = json.loads(text) if name.endswith(".json") else document.parse(text.encode(), name)
        return table[field]
    except (KeyError, TypeError) as error:
        raise BazelwheelError(name, f"has no key {field}", _ADD_THE_KEY) from error
    except (RecursionError, ValueError) as error:
        raise BazelwheelError(name, f"is not JSON ({error})", "Correct its syntax.") from error


def _parse_entry_points(text: str, name: str) -> dict[str, Any]:
    """Parses an entry_points.txt into the fields entry-points, scripts and gui-scripts."""
    # Unlike in other INI files, names keep their case, and ":", "%" and [DEFAULT] are not special.
    parser = configparser.ConfigParser(delimiters=["="], interpolation=None, default_section="\0")
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(text, name)
    except configparser.Error as error:
        remedy = "Write a [GROUP] line, then lines of NAME = MODULE:OBJECT, as in entry_points.txt."
        raise BazelwheelError(name, f"is malformed ({error})", remedy) from error
    groups = {group: dict(parser[group]) for group in parser.sections()}
    scripts = {
        field: groups.pop(group) for group, field in _SCRIPT_GROUPS.items() if group in groups
    }
    return scripts | {"entry-points": groups}
