"""The arguments of setup(), from reading setup.py as it would run on several machines.

[project] holds for every platform and Python. So a requirement that setup.py adds only for some
gets a marker, and any other metadata that differs between them counts as unknown.
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders, project_fields
from bazelwheel.migrate.setuptools.setup_cfg import Find
from bazelwheel.migrate.static import setup_script
from bazelwheel.migrate.static.setup_script import Machine, Reading
from bazelwheel.migrate.static.values import Model, Record, Scope, Unknown, first_unknown

_SYSTEMS = ("linux", "darwin", "win32")
_MINORS = range(15, 5, -1)
MACHINE = Machine(_SYSTEMS[0], _MINORS[0])
_METADATA = {"version", *itertools.chain(*project_fields.ARGUMENTS.values())} - {"name"}
_EXTENSION_LISTS = ["sources", "include_dirs", "define_macros", "undef_macros", "library_dirs"]
_EXTENSION_LISTS += ["libraries", "runtime_library_dirs", "extra_objects", "extra_compile_args"]
_EXTENSION_LISTS += ["extra_link_args", "export_symbols", "swig_opts", "depends"]
_CONTENTS = ("data_files", "ext_modules", "package_data", "packages", "py_modules", "scripts")
_ELSEWHERE = Unknown("the platform or the version of Python")


@dataclasses.dataclass
class Script:
    reading: Reading
    """For Linux and the newest Python that it accepts, with the metadata of all machines."""
    searches: list[Find]
    varies_with_python: list[str]
    """The other arguments that are not the same for every Python."""
    varies_with_import: dict[str, Unknown]
    """The other arguments that change if an optional import fails, each with that import."""


def read(script: Path, workspace: Path) -> Script:
    searches: dict[str, tuple[Find, list[str]]] = {}
    tools = _tools(script.parent, searches)

    def read_on(machine: Machine) -> Reading:
        return setup_script.read(script, workspace, machine, tools)

    machines = [Machine(system, minor) for system in _SYSTEMS for minor in _MINORS]
    readings = {machine: read_on(machine) for machine in machines}
    calls = {m: each.arguments for m, each in readings.items() if each.arguments is not None}
    if not calls:
        return Script(readings[MACHINE], [], [], {})
    machine, first = next(iter(calls.items()))
    on_linux = [calls[each] for each in calls if each.system == machine.system]
    varying = [
        key for key in first if key in _CONTENTS and any(c.get(key) != first[key] for c in on_linux)
    ]
    merged = {
        key: _merged(key, calls) for key in _METADATA if any(key in c for c in calls.values())
    }
    with_variables = read_on(machine._replace(has_variables=True))
    for key, value in (with_variables.arguments or {}).items():
        if key in _METADATA and (missing := first_unknown(value)):
            merged[key] = first_unknown(merged.get(key)) or missing
    finds = [find for find, _ in searches.values()]
    fallbacks = dict(_changed_by_failed_imports(readings, read_on))
    for key in _METADATA & fallbacks.keys():
        optional = fallbacks.pop(key)
        merged[key] = first_unknown(merged.get(key)) or optional
    reading = dataclasses.replace(readings[machine], arguments=first | merged)
    return Script(reading, finds, varying, fallbacks)


def _changed_by_failed_imports(
    readings: Mapping[Machine, Reading], read_on: Callable[[Machine], Reading]
) -> Iterator[tuple[str, Unknown]]:
    """The imports fail one at a time, since the handler of one may end the script."""
    pending = [pair for pair in readings.items() if pair[1].arguments is not None]
    seen: set[Unknown] = set()
    while pending:
        machine, usual = pending.pop(0)
        for optional in usual.optional:
            if optional in seen:
                continue
            seen.add(optional)
            lacking = machine._replace(failing=(*machine.failing, optional))
            other = read_on(lacking)
            if usual.arguments is None or other.arguments is None:
                continue
            pending.append((lacking, other))  # A handler may try another import.
            for key in (*_METADATA, *_CONTENTS):
                if (usual.arguments.get(key) or None) != (other.arguments.get(key) or None):
                    yield key, optional


def _merged(key: str, calls: Mapping[Machine, Mapping[str, Any]]) -> Any:
    values = {machine: call.get(key) for machine, call in calls.items()}
    first = next(iter(values.values()))
    if all(value == first for value in values.values()):
        return first
    if missing := first_unknown(list(values.values())):
        return missing
    try:
        if key == "install_requires":
            return _with_markers(values)
        if key == "extras_require":
            tables = {machine: value or {} for machine, value in values.items()}
            extras = dict.fromkeys(extra for table in tables.values() for extra in table)
            return {e: _with_markers({m: tables[m].get(e) for m in tables}) for e in extras}
    except (AttributeError, TypeError, ValueError):
        pass
    return _ELSEWHERE


def _with_markers(by_machine: Mapping[Machine, Any]) -> list[str]:
    lists = {machine: project_fields.lines(value) for machine, value in by_machine.items()}
    return [
        project_fields.with_marker(
            each, _marker([m for m in lists if each in lists[m]], list(lists))
        )
        for each in dict.fromkeys(itertools.chain(*lists.values()))
    ]


def _marker(chosen: Sequence[Machine], everywhere: Sequence[Machine]) -> str:
    systems, minors = {each.system for each in chosen}, [each.minor for each in chosen]
    oldest, newest = min(minors), max(minors)
    described = [m for m in everywhere if m.system in systems and oldest <= m.minor <= newest]
    if described != chosen:
        raise ValueError("No simple marker describes these machines.")
    others = {each.system for each in everywhere} - systems
    parts = []
    if others:
        parts.append(
            f'sys_platform != "{min(others)}"'
            if systems - {min(systems)}
            else f'sys_platform == "{min(systems)}"'
        )
    if any(each.minor < oldest for each in everywhere):
        parts.append(f'python_version >= "3.{oldest}"')
    if any(each.minor > newest for each in everywhere):
        parts.append(f'python_version < "3.{newest + 1}"')
    return " and ".join(parts)


def extension(name: Any, options: Mapping[str, Any]) -> Record:
    """Every list is there, as in a real Extension, so that a script can append to it."""
    lists = {key: _own_list(options.get(key)) for key in _EXTENSION_LISTS}
    return Record({**options, **lists, "name": name})


def _own_list(value: Any) -> list[Any]:
    return (
        value
        if isinstance(value, list)
        else list(value)
        if isinstance(value, tuple)
        else [value]
        if value
        else []
    )


def _tools(folder: Path, searches: dict[str, tuple[Find, list[str]]]) -> dict[str, Any]:
    def find(namespaces: bool) -> Any:
        def packages(where: Any = ".", exclude: Any = (), include: Any = ("*",)) -> list[str]:
            search = Find([folders.relative(folder / where, folder)], include, exclude, namespaces)
            if repr(search) not in searches:
                searches[repr(search)] = search, search.packages(folder, search.where[0])
            return list(searches[repr(search)][1])

        return packages

    def declare(args: list[Any], kwargs: dict[str, Any], _scope: Scope) -> Record:
        options = dict(zip(("name", *_EXTENSION_LISTS), args, strict=False)) | kwargs
        return extension(options.get("name"), options)

    def declare_pybind11(args: list[Any], kwargs: dict[str, Any], scope: Scope) -> Record:
        record = declare(args, kwargs, scope)
        record.fields["include_dirs"].append(
            Unknown("`pybind11.get_include()` of Pybind11Extension")
        )
        if standard := record.fields.pop("cxx_std", None):
            record.fields["extra_compile_args"].append(
                first_unknown(standard) or f"-std=c++{standard}"
            )
        return record

    def cythonize(args: list[Any], kwargs: dict[str, Any], _scope: Scope) -> list[Any]:
        modules = _own_list(args[0] if args else kwargs.pop("module_list"))
        records = [extension("*", {"sources": [m]}) if isinstance(m, str) else m for m in modules]
        for record in records:
            if isinstance(record, Record):
                record.fields["cythonize"] = kwargs
        return records

    return {
        "Extension": Model(declare),
        "Pybind11Extension": Model(declare_pybind11),
        "cythonize": Model(cythonize),
        "find_namespace_packages": find(namespaces=True),
        "find_packages": find(namespaces=False),
    }
