"""The text of a new pyproject.toml, or the changes that an existing one needs."""

import dataclasses
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import pyproject_metadata
import tomlkit

from bazelwheel.migrate import project_fields
from bazelwheel.migrate.draft import Plan

_ORDER = ("name", "version", "dynamic", *project_fields.ARGUMENTS)
_OWN_TABLE = {"dynamic", "optional-dependencies", "urls", *project_fields.ENTRY_POINT_FIELDS}
_FIELD_FOR = {"requires": "dependencies", "extra_requires": "optional-dependencies"}
_MAX_LINE = 70


@dataclasses.dataclass(frozen=True)
class Change:
    table: str
    """Empty for whole tables to add at the end."""
    text: str = ""
    removed: tuple[str, ...] = ()


def drop_invalid(plan: Plan) -> None:
    """A field that breaks the standard would stop the old build too, so it is not written."""
    for field, value in list(plan.project.items()):
        if field in ("license-files", "readme") or (isinstance(value, dict) and "file" in value):
            continue
        table = {"name": "a", "version": "0", field: value}
        try:
            with warnings.catch_warnings(action="ignore"):
                pyproject_metadata.StandardMetadata.from_pyproject({"project": table})
        except (pyproject_metadata.ConfigurationError, ValueError) as error:
            plan.leave_open(field, f"its value is not valid ({str(error).splitlines()[0]})")


def project_table(plan: Plan) -> dict[str, Any]:
    """A field without a value is dynamic: setuptools then keeps its own, and a build here stops."""
    dynamic = {*plan.sources, *plan.unread}
    dynamic |= {field for attribute, field in _FIELD_FOR.items() if plan.rule.get(attribute)}
    dynamic |= set(project_fields.ENTRY_POINT_FIELDS) if "entry-points" in plan.sources else set()
    table = plan.project | ({"dynamic": sorted(dynamic)} if dynamic else {})
    order = [*_ORDER[: _ORDER.index("authors")], "license-files", *_ORDER, *table]
    return {key: table[key] for key in order if key in table}


def settings_table(plan: Plan, target: str) -> dict[str, Any]:
    sources = dict(plan.sources)
    table = {
        "target": target if target != ":wheel" else None,
        "version": sources.pop("version", None),
    }
    return {key: value for key, value in (table | {"dynamic": sources}).items() if value}


def text(tables: Mapping[str, Mapping[str, Any]]) -> str:
    """`tables` goes by dotted name."""
    return "\n".join(block for name in tables for block in _blocks(name, tables[name]))


def changes(existing: Mapping[str, Any], tables: Mapping[str, Mapping[str, Any]]) -> list[Change]:
    found: list[Change] = []
    for name, wanted in tables.items():
        table: Any = existing
        for key in name.split("."):
            table = table.get(key) if isinstance(table, dict) else None
        found += _changes(name, table, wanted, is_complete=name == "project")
    additions = "\n".join(change.text for change in found if not change.table)
    return [each for each in found if each.table] + ([Change("", additions)] if additions else [])


def _changes(
    name: str, table: Any, wanted: Mapping[str, Any], is_complete: bool
) -> Iterator[Change]:
    if not isinstance(table, dict):
        yield Change("", text({name: wanted}))
        return
    differing = {
        key: value for key, value in wanted.items() if not _is_same(key, table.get(key), value)
    }
    inner = {key for key in differing if _is_table(name, key, wanted[key])}
    lines = "".join(_line(key, value) for key, value in differing.items() if key not in inner)
    removed = tuple(key for key in table if is_complete and key not in wanted and table[key])
    if lines or removed:
        yield Change(name, lines, removed)
    for key in sorted(inner):
        yield from _changes(f"{name}.{_key(key)}", table.get(key), wanted[key], is_complete)


def _is_same(key: str, old: Any, new: Any) -> bool:
    if key == "dynamic" and isinstance(old, list):
        old = sorted(map(str, old))
    return bool(old == new)


def _is_table(parent: str, key: str, value: Any) -> bool:
    is_top = parent in ("project", "tool.bazelwheel") and key in _OWN_TABLE
    return isinstance(value, dict) and (is_top or parent == "project.entry-points")


def _blocks(name: str, table: Mapping[str, Any]) -> Iterator[str]:
    inner = [key for key in table if _is_table(name, key, table[key])]
    lines = "".join(_line(key, value) for key, value in table.items() if key not in inner)
    if lines or not inner:
        yield f"[{name}]\n{lines}"
    for key in inner:
        yield from _blocks(f"{name}.{_key(key)}", table[key])


def _key(key: str) -> str:
    return tomlkit.key(key).as_string()


def _line(key: str, value: Any) -> str:
    written = _inline(value)
    if isinstance(value, list) and len(written) > _MAX_LINE:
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
