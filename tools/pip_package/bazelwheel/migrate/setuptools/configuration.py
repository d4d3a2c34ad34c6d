"""Merges setup.py, setup.cfg and [tool.setuptools] into one set of arguments of setup()."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders
from bazelwheel.migrate.draft import Draft
from bazelwheel.migrate.setuptools import setup_cfg, setup_py
from bazelwheel.migrate.setuptools.setup_cfg import AttrDirective, FileDirective, PackageSearch
from bazelwheel.migrate.source_tree import SourceTree
from bazelwheel.migrate.static import setup_script
from bazelwheel.migrate.static.values import Unknown, first_unknown
from bazelwheel.settings.document import read_text

_ARGUMENT_FOR_KEY = {
    "dependencies": "install_requires",
    "entry-points": "entry_points",
    "optional-dependencies": "extras_require",
    "readme": "long_description",
    "script-files": "scripts",
}


@dataclasses.dataclass
class Configuration:
    """Everything that a project tells setuptools, whichever file it is written in."""

    arguments: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The keyword arguments of setup(). Any part of a value may be an Unknown."""
    texts: dict[Path, str] = dataclasses.field(default_factory=dict)
    """The text of each file that the arguments were read from."""
    searches: list[PackageSearch] = dataclasses.field(default_factory=list)
    """The searches for packages that the project asks for."""
    hidden_arguments: Unknown | None = None
    """The expression that may supply further arguments, such as an unknown `**kwargs`."""
    limited_api: Any = None
    """The value of bdist_wheel's `py_limited_api` option, such as "cp39"."""


def read_configuration(draft: Draft, document: Mapping[str, Any]) -> Configuration:
    """Reads the project's configuration. `document` is its parsed pyproject.toml.

    setup.py overrides setup.cfg, and [tool.setuptools] overrides both.
    """
    folder, found = draft.tree.folder, Configuration()
    if (folder / "setup.cfg").is_file():
        found.arguments |= setup_cfg.read(folder / "setup.cfg")
        found.limited_api = setup_cfg.wheel_options(folder / "setup.cfg").get("py_limited_api")
    if (folder / "setup.py").is_file():
        _add_script(draft, found, setup_py.read(folder / "setup.py", draft.tree.root))
    _add_table(found, document.get("tool", {}).get("setuptools", {}))
    _find_packages(folder, found)
    found.arguments = {
        key: _resolve_directives(draft.tree, found, value) for key, value in found.arguments.items()
    }
    return found


def _add_script(draft: Draft, found: Configuration, script: setup_py.SetupCall) -> None:
    reading = script.reading
    found.texts |= reading.files
    found.searches += script.searches
    if reading.arguments is None:
        found.hidden_arguments = Unknown(
            "a call of setup() that cannot be reached without running setup.py"
        )
        return
    for key, value in reading.arguments.items():
        if isinstance(key, Unknown):
            found.hidden_arguments = key
        elif value is not None and (value or key not in found.arguments):
            found.arguments[key] = value
    match found.arguments.get("options"):
        case {"bdist_wheel": {"py_limited_api": tag}}:
            found.limited_api = tag
    if reading.condition:
        draft.remarks.append(
            f"The call of setup() that was read depends on {reading.condition.origin}."
        )
    if reading.variables:
        draft.remarks.append(
            "setup.py was read as if these environment variables were unset:"
            f" {', '.join(sorted(reading.variables))}."
        )
    if script.varies_with_python:
        names = ", ".join(script.varies_with_python)
        draft.remarks.append(
            f"In setup.py, {names} may depend on the version of Python. The values for the newest"
            " Python were taken."
        )
    for key, optional in script.varies_with_import.items():
        draft.left_out.append(
            f"The value of `{key}` if {optional.origin} fails. The import was assumed to succeed."
        )


def _add_table(found: Configuration, table: Mapping[str, Any]) -> None:
    for key, value in table.items():
        match key, value:
            case "dynamic", dict():
                _add_dynamic(found, value)
            case "packages", {"find": dict(find)}:
                found.arguments[key] = PackageSearch(
                    find.get("where", ["."]),
                    find.get("include", ["*"]),
                    find.get("exclude", []),
                    find.get("namespaces", True),
                )
            case "ext-modules", list():
                options = ({k.replace("-", "_"): v for k, v in each.items()} for each in value)
                added = [setup_py.extension(each.get("name"), each) for each in options]
                earlier = found.arguments.get("ext_modules", [])
                found.arguments["ext_modules"] = [
                    *(earlier if isinstance(earlier, list) else [earlier]),
                    *added,
                ]
            case _:
                found.arguments[_ARGUMENT_FOR_KEY.get(key, key.replace("-", "_"))] = value


def _add_dynamic(found: Configuration, table: Mapping[str, Any]) -> None:
    def directive(source: Mapping[str, Any]) -> AttrDirective | FileDirective:
        if "attr" in source:
            return AttrDirective(source["attr"], "pyproject.toml")
        return FileDirective(
            [source["file"]] if isinstance(source["file"], str) else source["file"]
        )

    for field, source in table.items():
        is_per_extra = field == "optional-dependencies"
        value = (
            {extra: directive(source[extra]) for extra in source}
            if is_per_extra
            else directive(source)
        )
        found.arguments[_ARGUMENT_FOR_KEY.get(field, field)] = value
        if field == "readme":
            found.arguments["long_description_content_type"] = source.get("content-type")


def _find_packages(folder: Path, found: Configuration) -> None:
    """Replaces a search in `packages` with the packages that it finds.

    As in setuptools, a search in a subfolder also adds that folder's packages to `package_dir`.
    """
    if not isinstance(search := found.arguments.get("packages"), PackageSearch):
        return
    found.searches.append(search)
    package_dir = found.arguments.get("package_dir") or {}
    names = []
    for where in search.where:
        packages = search.packages(folder, where)
        names += packages
        if not isinstance(package_dir, dict):
            continue
        default_root = folders.normalize(folder / package_dir.get("", ""))
        if folders.normalize(folder / where) != default_root:
            top_level = {name: f"{where}/{name}" for name in packages if "." not in name}
            package_dir = top_level | package_dir
    found.arguments |= {"packages": names, "package_dir": package_dir}


def _resolve_directives(tree: SourceTree, found: Configuration, value: Any) -> Any:
    """Returns `value` with each `file:` or `attr:` directive replaced by what it refers to."""
    folder = tree.folder
    match value:
        case dict() if any(isinstance(each, FileDirective) for each in value.values()):
            return {key: _resolve_directives(tree, found, each) for key, each in value.items()}
        case FileDirective(names):
            files = [folders.normalize(folder / name) for name in names]
            if absent := [file.name for file in files if not file.is_file()]:
                return Unknown(f"{absent[0]}, which does not exist")
            found.texts |= {file: read_text(file) for file in files}
            return "\n".join(found.texts[file] for file in files)
        case AttrDirective(name, config):
            root = _import_root(folder, found.arguments.get("package_dir"), name.partition(".")[0])
            result, reading = setup_script.read_attribute(
                name, folder / config, tree.root, root, setup_py.DEFAULT_MACHINE
            )
            found.texts |= reading.files
            return result
    return value


def _import_root(folder: Path, package_dir: Any, top: str) -> Path:
    """Returns the folder from which the top-level package or module `top` is imported."""
    places = package_dir if isinstance(package_dir, dict) and not first_unknown(package_dir) else {}
    if top in places:
        return folders.normalize(folder / places[top]).parent
    is_src_layout = not places and any(
        (folder / "src" / name).exists() for name in (top, f"{top}.py")
    )
    return folders.normalize(folder / places.get("", "src" if is_src_layout else ""))
