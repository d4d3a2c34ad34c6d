"""Finds the source of the version: git tags, a file, or the value itself."""

import configparser
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from packaging.version import Version

from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate import folders
from bazelwheel.migrate.draft import Plan
from bazelwheel.migrate.setuptools.configuration import Configuration
from bazelwheel.migrate.static.values import first_unknown
from bazelwheel.settings import dynamic_version
from bazelwheel.settings.document import read_text
from bazelwheel.settings.table import VersionSource

_SCM_MODULE = (
    '__version__ = version = "@VERSION@"',
    "__version_tuple__ = version_tuple = (@VERSION_MAJOR@, @VERSION_MINOR@, @VERSION_PATCH@)",
)
_VERSIONEER_MODULE = ('def get_versions(): return {"version": "@VERSION@"}',)
_SCM_FILE_OPTIONS = ("version_file", "write_to")


class VersionModule(NamedTuple):
    """A module that the old build wrote for the wheel."""

    file: Path
    template: tuple[str, ...]


def scm_options(configuration: Configuration, document: Mapping[str, Any]) -> dict[str, Any] | None:
    """None if the project does not use setuptools-scm."""
    argument = configuration.arguments.get("use_scm_version")
    table = document.get("tool", {}).get("setuptools_scm")
    if not argument and table is None:
        return None
    return (table or {}) | (argument if isinstance(argument, dict) else {})


def carry(
    plan: Plan, configuration: Configuration, document: Mapping[str, Any]
) -> VersionModule | None:
    value = configuration.arguments.get("version")
    scm, versioneer = scm_options(configuration, document), _versioneer(plan.tree.folder, document)
    if scm is not None and not isinstance(value, str):
        _use_tags(plan, _latest_prefix(plan.tree.folder), "setuptools-scm")
        if others := [str(key) for key in scm if key not in (*_SCM_FILE_OPTIONS, "root")]:
            plan.left_out.append(
                f"setuptools-scm's {', '.join(others)}. A tagged commit gets the tag's version, and"
                " a later one gets a version like 1.2.4.dev3+g0123abcde."
            )
        name = next((scm[key] for key in _SCM_FILE_OPTIONS if key in scm), None)
        return _module(plan, name, _SCM_MODULE)
    if versioneer and not isinstance(value, str):
        _use_tags(plan, versioneer.get("tag_prefix", "").strip("'\""), "versioneer")
        return _module(plan, versioneer.get("versionfile_source"), _VERSIONEER_MODULE)
    if missing := first_unknown(value) or (not value and configuration.hidden):
        plan.leave_open("version", f"it depends on {missing.origin}")
    else:
        parts = value if isinstance(value, list | tuple) else [value or "0.0.0"]
        _use_value(plan, ".".join(map(str, parts)).strip(), configuration.texts)
    return None


def _module(plan: Plan, name: Any, template: tuple[str, ...]) -> VersionModule | None:
    if isinstance(name, str) and name.endswith(".py"):
        return VersionModule(folders.normal(plan.tree.folder / name), template)
    if name:
        plan.left_out.append("The file that is written with the version. Use `version_template`.")
    return None


def _versioneer(folder: Path, document: Mapping[str, Any]) -> Mapping[str, str] | None:
    if table := document.get("tool", {}).get("versioneer"):
        return dict(table)
    parser = configparser.ConfigParser(interpolation=None)
    if (folder / "setup.cfg").is_file():
        parser.read_string(read_text(folder / "setup.cfg"))
    return parser["versioneer"] if parser.has_section("versioneer") else None


def _use_tags(plan: Plan, prefix: str, tool: str) -> None:
    plan.read_from("version", {"tag": f"{prefix}*"})
    plan.remarks.append(
        f"In place of {tool}, the version comes from the latest git tag like {prefix}1.2.3."
    )


def _latest_prefix(folder: Path) -> str:
    """setuptools-scm takes any prefix, so the project's own tags have to show which it uses."""
    if not (git := shutil.which("git")):
        return "v"
    command = [git, "describe", "--tags", "--abbrev=0", "--match=*[0-9]*"]
    tag = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, errors="replace"
    ).stdout
    match = re.match(r"(|.*?[v_/-])\d", tag)
    return match[1] if match else "v"


def _use_value(plan: Plan, version: str, texts: Mapping[Path, str]) -> None:
    for file in filter(plan.tree.holds, texts):
        if _gives(file, version):
            plan.read_from("version", {"file": plan.name_for(file)})
            return
    plan.put("version", version)
    configs = [plan.tree.folder / name for name in ("setup.cfg", "setup.py")]
    if not any(version in read_text(file) for file in configs if file.is_file()):
        plan.remarks.append(
            f"The version is now fixed at {version}, for setuptools too. bazelwheel can read it"
            ' from a file only where that has a line like __version__ = "1.2.3".'
        )


def _gives(file: Path, version: str) -> bool:
    document, source = {"project": {"dynamic": ["version"]}}, VersionSource(file="it")
    try:
        found = dynamic_version.resolve(document, file, source, {"it": file}, Path(os.devnull))
        return found == Version(version)
    except (BazelwheelError, ValueError):
        return False
