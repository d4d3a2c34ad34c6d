"""Joins setup.py, setup.cfg and [tool.setuptools] into one set of arguments of setup()."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders
from bazelwheel.migrate.draft import Plan
from bazelwheel.migrate.setuptools import setup_cfg, setup_py
from bazelwheel.migrate.setuptools.setup_cfg import Attribute, Files, Find
from bazelwheel.migrate.source_tree import Tree
from bazelwheel.migrate.static import setup_script
from bazelwheel.migrate.static.values import Unknown, first_unknown
from bazelwheel.settings.document import read_text

_ARGUMENT_FOR = {
    "dependencies": "install_requires",
    "entry-points": "entry_points",
    "optional-dependencies": "extras_require",
    "readme": "long_description",
    "script-files": "scripts",
}


@dataclasses.dataclass
class Configuration:
    arguments: dict[str, Any] = dataclasses.field(default_factory=dict)
    texts: dict[Path, str] = dataclasses.field(default_factory=dict)
    """The files that the arguments were read from."""
    searches: list[Find] = dataclasses.field(default_factory=list)
    hidden: Unknown | None = None
    """What may supply further arguments that could not be seen."""
    limited_api: Any = None
    """The tag in bdist_wheel's py_limited_api."""


def read(plan: Plan, document: Mapping[str, Any]) -> Configuration:
    """setup.py wins over setup.cfg, and [tool.setuptools] over both."""
    folder, found = plan.tree.folder, Configuration()
    if (folder / "setup.cfg").is_file():
        found.arguments |= setup_cfg.read(folder / "setup.cfg")
        found.limited_api = setup_cfg.wheel_options(folder / "setup.cfg").get("py_limited_api")
    if (folder / "setup.py").is_file():
        _add_script(plan, found, setup_py.read(folder / "setup.py", plan.tree.root))
    _add_table(found, document.get("tool", {}).get("setuptools", {}))
    _find_packages(folder, found)
    found.arguments = {
        key: _resolved(plan.tree, found, value) for key, value in found.arguments.items()
    }
    return found


def _add_script(plan: Plan, found: Configuration, script: setup_py.Script) -> None:
    reading = script.reading
    found.texts |= reading.files
    found.searches += script.searches
    if reading.arguments is None:
        found.hidden = Unknown("a call of setup() that reading setup.py did not reach")
        return
    for key, value in reading.arguments.items():
        if isinstance(key, Unknown):
            found.hidden = key
        elif value is not None and (value or key not in found.arguments):
            found.arguments[key] = value
    match found.arguments.get("options"):
        case {"bdist_wheel": {"py_limited_api": tag}}:
            found.limited_api = tag
    if reading.condition:
        plan.remarks.append(
            f"The call of setup() that was read depends on {reading.condition.origin}."
        )
    if reading.variables:
        plan.remarks.append(
            f"setup.py was read with these unset: {', '.join(sorted(reading.variables))}."
        )
    if script.varies_with_python:
        names = ", ".join(script.varies_with_python)
        plan.remarks.append(
            f"In setup.py, {names} may vary with the Python. It was read for the newest."
        )
    for key, optional in script.varies_with_import.items():
        plan.left_out.append(
            f"What becomes of `{key}` if {optional.origin} fails. It was taken to succeed."
        )


def _add_table(found: Configuration, table: Mapping[str, Any]) -> None:
    for key, value in table.items():
        match key, value:
            case "dynamic", dict():
                _add_dynamic(found, value)
            case "packages", {"find": dict(find)}:
                found.arguments[key] = Find(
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
                found.arguments[_ARGUMENT_FOR.get(key, key.replace("-", "_"))] = value


def _add_dynamic(found: Configuration, table: Mapping[str, Any]) -> None:
    def directive(source: Mapping[str, Any]) -> Attribute | Files:
        if "attr" in source:
            return Attribute(source["attr"], "pyproject.toml")
        return Files([source["file"]] if isinstance(source["file"], str) else source["file"])

    for field, source in table.items():
        is_per_extra = field == "optional-dependencies"
        value = (
            {extra: directive(source[extra]) for extra in source}
            if is_per_extra
            else directive(source)
        )
        found.arguments[_ARGUMENT_FOR.get(field, field)] = value
        if field == "readme":
            found.arguments["long_description_content_type"] = source.get("content-type")


def _find_packages(folder: Path, found: Configuration) -> None:
    """A search in a subfolder also tells setuptools where the packages are."""
    if not isinstance(search := found.arguments.get("packages"), Find):
        return
    found.searches.append(search)
    package_dir = found.arguments.get("package_dir") or {}
    names = []
    for where in search.where:
        packages = search.packages(folder, where)
        names += packages
        if isinstance(package_dir, dict) and folders.normal(folder / where) != folders.normal(
            folder / package_dir.get("", "")
        ):
            package_dir = {
                name: f"{where}/{name}" for name in packages if "." not in name
            } | package_dir
    found.arguments |= {"packages": names, "package_dir": package_dir}


def _resolved(tree: Tree, found: Configuration, value: Any) -> Any:
    folder = tree.folder
    match value:
        case dict() if any(isinstance(each, Files) for each in value.values()):
            return {key: _resolved(tree, found, each) for key, each in value.items()}
        case Files(names):
            files = [folders.normal(folder / name) for name in names]
            if absent := [file.name for file in files if not file.is_file()]:
                return Unknown(f"{absent[0]}, which does not exist")
            found.texts |= {file: read_text(file) for file in files}
            return "\n".join(found.texts[file] for file in files)
        case Attribute(name, config):
            root = _import_root(folder, found.arguments.get("package_dir"), name.partition(".")[0])
            result, reading = setup_script.read_attribute(
                name, folder / config, tree.root, root, setup_py.MACHINE
            )
            found.texts |= reading.files
            return result
    return value


def _import_root(folder: Path, package_dir: Any, top: str) -> Path:
    places = package_dir if isinstance(package_dir, dict) and not first_unknown(package_dir) else {}
    if top in places:
        return folders.normal(folder / places[top]).parent
    is_src_layout = not places and any(
        (folder / "src" / name).exists() for name in (top, f"{top}.py")
    )
    return folders.normal(folder / places.get("", "src" if is_src_layout else ""))
