"""Finds the arguments of setup() by interpreting setup.py for several systems and Pythons.

[project] applies to every platform and Python. So a requirement that setup.py adds for only some of
them gets a marker, and any other metadata that differs between them counts as unknown.
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders, project_fields
from bazelwheel.migrate.setuptools.setup_cfg import PackageSearch
from bazelwheel.migrate.static import setup_script
from bazelwheel.migrate.static.setup_script import Machine, Reading
from bazelwheel.migrate.static.values import Record, Scope, StandIn, Unknown, first_unknown

_SYSTEMS = ("linux", "darwin", "win32")
_PYTHON_MINORS = range(15, 5, -1)
DEFAULT_MACHINE = Machine(_SYSTEMS[0], _PYTHON_MINORS[0])
_METADATA_ARGUMENTS = {"version", *itertools.chain(*project_fields.SETUP_ARGUMENTS.values())} - {
    "name"
}
# These are in the order of Extension's positional parameters, after the name.
_EXTENSION_LIST_ARGUMENTS = [
    "sources",
    "include_dirs",
    "define_macros",
    "undef_macros",
    "library_dirs",
]
_EXTENSION_LIST_ARGUMENTS += [
    "libraries",
    "runtime_library_dirs",
    "extra_objects",
    "extra_compile_args",
]
_EXTENSION_LIST_ARGUMENTS += ["extra_link_args", "export_symbols", "swig_opts", "depends"]
_CONTENT_ARGUMENTS = (
    "data_files",
    "ext_modules",
    "package_data",
    "packages",
    "py_modules",
    "scripts",
)
_DIFFERS_BY_MACHINE = Unknown("the platform or the version of Python")


@dataclasses.dataclass
class SetupCall:
    """The call of setup(), merged from the readings for all machines."""

    reading: Reading
    """The reading for Linux and the newest Python that setup.py accepts, with merged metadata."""
    searches: list[PackageSearch]
    """The searches for packages that the script makes."""
    varies_with_python: list[str]
    """The arguments about the wheel's contents that differ between versions of Python."""
    varies_with_import: dict[str, Unknown]
    """Maps an argument about the wheel's contents to the optional import that decides it."""


def read(script: Path, workspace: Path) -> SetupCall:
    """Interprets a setup.py without running it, and returns what it passes to setup()."""
    searches: dict[str, tuple[PackageSearch, list[str]]] = {}
    stand_ins = _stand_ins(script.parent, searches)

    def read_on(machine: Machine) -> Reading:
        return setup_script.read(script, workspace, machine, stand_ins)

    machines = [Machine(system, minor) for system in _SYSTEMS for minor in _PYTHON_MINORS]
    readings = {machine: read_on(machine) for machine in machines}
    calls = {m: each.arguments for m, each in readings.items() if each.arguments is not None}
    if not calls:
        return SetupCall(readings[DEFAULT_MACHINE], [], [], {})
    machine, first = next(iter(calls.items()))
    on_linux = [calls[each] for each in calls if each.system == machine.system]
    varying = [
        key
        for key in first
        if key in _CONTENT_ARGUMENTS and any(c.get(key) != first[key] for c in on_linux)
    ]
    merged = {
        key: _merge_across_machines(key, calls)
        for key in _METADATA_ARGUMENTS
        if any(key in c for c in calls.values())
    }
    # Metadata that depends on an environment variable is unknown.
    with_environment = read_on(machine._replace(has_environment=True))
    for key, value in (with_environment.arguments or {}).items():
        if key in _METADATA_ARGUMENTS and (missing := first_unknown(value)):
            merged[key] = first_unknown(merged.get(key)) or missing
    finds = [find for find, _ in searches.values()]
    import_dependent = dict(_changed_by_failed_imports(readings, read_on))
    for key in _METADATA_ARGUMENTS & import_dependent.keys():
        optional = import_dependent.pop(key)
        merged[key] = first_unknown(merged.get(key)) or optional
    reading = dataclasses.replace(readings[machine], arguments=first | merged)
    return SetupCall(reading, finds, varying, import_dependent)


def _changed_by_failed_imports(
    readings: Mapping[Machine, Reading], read_on: Callable[[Machine], Reading]
) -> Iterator[tuple[str, Unknown]]:
    """Yields each argument that changes when an optional import fails, with that import.

    The imports are made to fail one at a time, because the handler of one may end the script.
    """
    pending = [pair for pair in readings.items() if pair[1].arguments is not None]
    seen: set[Unknown] = set()
    while pending:
        machine, usual = pending.pop(0)
        for optional in usual.optional_imports:
            if optional in seen:
                continue
            seen.add(optional)
            lacking = machine._replace(failing_imports=(*machine.failing_imports, optional))
            other = read_on(lacking)
            if usual.arguments is None or other.arguments is None:
                continue
            pending.append((lacking, other))  # A handler may try another import.
            for key in (*_METADATA_ARGUMENTS, *_CONTENT_ARGUMENTS):
                if (usual.arguments.get(key) or None) != (other.arguments.get(key) or None):
                    yield key, optional


def _merge_across_machines(key: str, calls: Mapping[Machine, Mapping[str, Any]]) -> Any:
    """Returns one value of the argument `key` that holds for all machines, or an Unknown."""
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
            return {
                extra: _with_markers({machine: tables[machine].get(extra) for machine in tables})
                for extra in extras
            }
    except (AttributeError, TypeError, ValueError):
        pass
    return _DIFFERS_BY_MACHINE


def _with_markers(by_machine: Mapping[Machine, Any]) -> list[str]:
    """Returns the requirements of all machines, each with a marker for where it is needed."""
    lists = {machine: project_fields.as_lines(value) for machine, value in by_machine.items()}
    marked = []
    for requirement in dict.fromkeys(itertools.chain(*lists.values())):
        needed_on = [machine for machine in lists if requirement in lists[machine]]
        marked.append(project_fields.with_marker(requirement, _marker(needed_on, list(lists))))
    return marked


def _marker(chosen: Sequence[Machine], everywhere: Sequence[Machine]) -> str:
    """Returns a marker that is true on exactly the `chosen` machines, or raises ValueError."""
    systems, minors = {each.system for each in chosen}, [each.minor for each in chosen]
    oldest, newest = min(minors), max(minors)
    described = [m for m in everywhere if m.system in systems and oldest <= m.minor <= newest]
    if described != chosen:
        raise ValueError("No simple marker describes these machines.")
    others = {each.system for each in everywhere} - systems
    parts = []
    if others:
        # There are three systems, so either one is chosen or one is left out.
        if len(systems) == 1:
            parts.append(f'sys_platform == "{min(systems)}"')
        else:
            parts.append(f'sys_platform != "{min(others)}"')
    if any(each.minor < oldest for each in everywhere):
        parts.append(f'python_version >= "3.{oldest}"')
    if any(each.minor > newest for each in everywhere):
        parts.append(f'python_version < "3.{newest + 1}"')
    return " and ".join(parts)


def extension(name: Any, options: Mapping[str, Any]) -> Record:
    """Returns the stand-in for an Extension object.

    Every list attribute exists, as in a real Extension, so that a script can append to it.
    """
    lists = {key: _as_list(options.get(key)) for key in _EXTENSION_LIST_ARGUMENTS}
    return Record({**options, **lists, "name": name})


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, tuple):
        return list(value)
    return [value] if value else []


def _stand_ins(
    folder: Path, searches: dict[str, tuple[PackageSearch, list[str]]]
) -> dict[str, Any]:
    """Returns imitations of the functions of setuptools, Cython and pybind11, by name.

    `searches` records each search for packages, and caches its result for the other machines.
    """

    def find(namespaces: bool) -> Any:
        def packages(where: Any = ".", exclude: Any = (), include: Any = ("*",)) -> list[str]:
            search = PackageSearch(
                [folders.relative(folder / where, folder)], include, exclude, namespaces
            )
            if repr(search) not in searches:
                searches[repr(search)] = search, search.packages(folder, search.where[0])
            return list(searches[repr(search)][1])

        return packages

    def declare(args: list[Any], kwargs: dict[str, Any], _scope: Scope) -> Record:
        options = dict(zip(("name", *_EXTENSION_LIST_ARGUMENTS), args, strict=False)) | kwargs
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
        modules = _as_list(args[0] if args else kwargs.pop("module_list"))
        records = [extension("*", {"sources": [m]}) if isinstance(m, str) else m for m in modules]
        for record in records:
            if isinstance(record, Record):
                record.fields["cythonize"] = kwargs
        return records

    return {
        "Extension": StandIn(declare),
        "Pybind11Extension": StandIn(declare_pybind11),
        "cythonize": StandIn(cythonize),
        "find_namespace_packages": find(namespaces=True),
        "find_packages": find(namespaces=False),
    }
