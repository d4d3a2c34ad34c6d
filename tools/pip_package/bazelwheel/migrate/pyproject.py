"""Writes the text of a new pyproject.toml, or lists the changes that an existing one needs."""

import dataclasses
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import pyproject_metadata
import tomlkit

from bazelwheel.migrate import project_fields
from bazelwheel.migrate.draft import Draft

_FIELD_ORDER = ("name", "version", "dynamic", *project_fields.SETUP_ARGUMENTS)
_KEYS_WITH_OWN_TABLE = {
    "dynamic",
    "optional-dependencies",
    "urls",
    *project_fields.ENTRY_POINT_FIELDS,
}
_FIELD_FOR_ATTRIBUTE = {"requires": "dependencies", "extra_requires": "optional-dependencies"}
_MAX_INLINE_LIST_LENGTH = 70


@dataclasses.dataclass(frozen=True)
class Change:
    """An edit for the user to make in an existing pyproject.toml."""

    table: str
    """The dotted name of the table to edit, or "" if `text` holds whole tables to append."""
    text: str = ""
    """The lines to set or add."""
    removed: tuple[str, ...] = ()
    """The keys to remove from the table."""


def drop_invalid(draft: Draft) -> None:
    """Marks each field whose value breaks the packaging standards as unresolved.

    setuptools reads [project] too, so writing such a field would also break the old build.
    """
    for field, value in list(draft.project.items()):
        if field in ("license-files", "readme") or (isinstance(value, dict) and "file" in value):
            continue
        table = {"name": "a", "version": "0", field: value}
        try:
            with warnings.catch_warnings(action="ignore"):
                pyproject_metadata.StandardMetadata.from_pyproject({"project": table})
        except (pyproject_metadata.ConfigurationError, ValueError) as error:
            draft.mark_unresolved(field, f"its value is not valid ({str(error).splitlines()[0]})")


def project_table(draft: Draft) -> dict[str, Any]:
    """Returns the contents of [project], with its keys in the conventional order.

    An unresolved field is listed in `dynamic`. setuptools then goes on computing it, while a build
    with bazelwheel stops until the user fills it in.
    """
    dynamic = {*draft.sources, *draft.unresolved}
    dynamic |= {
        field for attribute, field in _FIELD_FOR_ATTRIBUTE.items() if draft.rule.get(attribute)
    }
    if "entry-points" in draft.sources:
        dynamic |= set(project_fields.ENTRY_POINT_FIELDS)
    table = draft.project | ({"dynamic": sorted(dynamic)} if dynamic else {})
    order = [*_FIELD_ORDER[: _FIELD_ORDER.index("authors")], "license-files", *_FIELD_ORDER, *table]
    return {key: table[key] for key in order if key in table}


def settings_table(draft: Draft, target: str) -> dict[str, Any]:
    """Returns the contents of [tool.bazelwheel], leaving out settings that have their default."""
    sources = dict(draft.sources)
    table = {
        "target": target if target != ":wheel" else None,
        "version": sources.pop("version", None),
    }
    return {key: value for key, value in (table | {"dynamic": sources}).items() if value}


def text(tables: Mapping[str, Mapping[str, Any]]) -> str:
    """Returns the TOML text of `tables`, which are keyed by dotted name."""
    return "\n".join(block for name in tables for block in _blocks(name, tables[name]))


def changes(existing: Mapping[str, Any], tables: Mapping[str, Mapping[str, Any]]) -> list[Change]:
    """Returns the edits that give the `existing` document the contents of `tables`."""
    found: list[Change] = []
    for name, wanted in tables.items():
        table: Any = existing
        for key in name.split("."):
            table = table.get(key) if isinstance(table, dict) else None
        found += _table_changes(name, table, wanted, removes_others=name == "project")
    additions = "\n".join(change.text for change in found if not change.table)
    return [each for each in found if each.table] + ([Change("", additions)] if additions else [])


def _table_changes(
    name: str, table: Any, wanted: Mapping[str, Any], removes_others: bool
) -> Iterator[Change]:
    if not isinstance(table, dict):
        yield Change("", text({name: wanted}))
        return
    differing = {
        key: value for key, value in wanted.items() if not _is_same(key, table.get(key), value)
    }
    subtables = {key for key in differing if _has_own_table(name, key, wanted[key])}
    lines = "".join(_line(key, value) for key, value in differing.items() if key not in subtables)
    removed = tuple(key for key in table if removes_others and key not in wanted and table[key])
    if lines or removed:
        yield Change(name, lines, removed)
    for key in sorted(subtables):
        yield from _table_changes(
            f"{name}.{_key(key)}", table.get(key), wanted[key], removes_others
        )


def _is_same(key: str, old: Any, new: Any) -> bool:
    if key == "dynamic" and isinstance(old, list):
        old = sorted(map(str, old))
    return bool(old == new)


def _has_own_table(parent: str, key: str, value: Any) -> bool:
    is_top = parent in ("project", "tool.bazelwheel") and key in _KEYS_WITH_OWN_TABLE
    return isinstance(value, dict) and (is_top or parent == "project.entry-points")


def _blocks(name: str, table: Mapping[str, Any]) -> Iterator[str]:
    subtables = [key for key in table if _has_own_table(name, key, table[key])]
    lines = "".join(_line(key, value) for key, value in table.items() if key not in subtables)
    if lines or not subtables:
        yield f"[{name}]\n{lines}"
    for key in subtables:
        yield from _blocks(f"{name}.{_key(key)}", table[key])


def _key(key: str) -> str:
    return tomlkit.key(key).as_string()


def _line(key: str, value: Any) -> str:
    written = _inline(value)
    if isinstance(value, list) and len(written) > _MAX_INLINE_LIST_LENGTH:
        written = "[\n" + "".join(f"  {_inline(item)},\n" for item in value) + "]"
    return f"{_key(key)} = {written}\n"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(key)} = {_inline(value[key])}' for key in value)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    # A marker is easier to read without a backslash before each of its quotes.
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return tomlkit.string(value, literal=True).as_string()
    return str(tomlkit.item(value).as_string())
