"""Finds where the project's version comes from: git tags, a file, or a fixed value."""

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
from bazelwheel.migrate.draft import Draft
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
    """A Python module that the old build generates to hold the version."""

    file: Path
    template: tuple[str, ...]
    """The lines of a template for `version_template` that generates an equivalent module."""


def scm_options(configuration: Configuration, document: Mapping[str, Any]) -> dict[str, Any] | None:
    """Returns the options of setuptools-scm, or None if the project does not use it."""
    argument = configuration.arguments.get("use_scm_version")
    table = document.get("tool", {}).get("setuptools_scm")
    if not argument and table is None:
        return None
    return (table or {}) | (argument if isinstance(argument, dict) else {})


def carry(
    draft: Draft, configuration: Configuration, document: Mapping[str, Any]
) -> VersionModule | None:
    """Sets the version or its source, and returns the version module to generate, if any."""
    value = configuration.arguments.get("version")
    scm, versioneer = (
        scm_options(configuration, document),
        _versioneer_options(draft.tree.folder, document),
    )
    if scm is not None and not isinstance(value, str):
        _use_tags(draft, _latest_tag_prefix(draft.tree.folder), "setuptools-scm")
        if others := [str(key) for key in scm if key not in (*_SCM_FILE_OPTIONS, "root")]:
            draft.left_out.append(
                f"These options of setuptools-scm: {', '.join(others)}. A tagged commit gets the"
                " tag's version, and a later one gets a version like 1.2.4.dev3+g0123abcde."
            )
        name = next((scm[key] for key in _SCM_FILE_OPTIONS if key in scm), None)
        return _version_module(draft, name, _SCM_MODULE)
    if versioneer and not isinstance(value, str):
        _use_tags(draft, versioneer.get("tag_prefix", "").strip("'\""), "versioneer")
        return _version_module(draft, versioneer.get("versionfile_source"), _VERSIONEER_MODULE)
    if missing := first_unknown(value) or (not value and configuration.hidden_arguments):
        draft.mark_unresolved("version", f"it depends on {missing.origin}")
    else:
        parts = value if isinstance(value, list | tuple) else [value or "0.0.0"]
        _use_value(draft, ".".join(map(str, parts)).strip(), configuration.texts)
    return None


def _version_module(draft: Draft, name: Any, template: tuple[str, ...]) -> VersionModule | None:
    if isinstance(name, str) and name.endswith(".py"):
        return VersionModule(folders.normalize(draft.tree.folder / name), template)
    if name:
        draft.left_out.append(
            "The version file that the old build writes. Generate it with `version_template`."
        )
    return None


def _versioneer_options(folder: Path, document: Mapping[str, Any]) -> Mapping[str, str] | None:
    if table := document.get("tool", {}).get("versioneer"):
        return dict(table)
    parser = configparser.ConfigParser(interpolation=None)
    if (folder / "setup.cfg").is_file():
        parser.read_string(read_text(folder / "setup.cfg"))
    return parser["versioneer"] if parser.has_section("versioneer") else None


def _use_tags(draft: Draft, prefix: str, tool: str) -> None:
    draft.set_source("version", {"tag": f"{prefix}*"})
    draft.remarks.append(
        f"In place of {tool}, the version comes from the latest git tag like {prefix}1.2.3."
    )


def _latest_tag_prefix(folder: Path) -> str:
    """Returns the text before the version in the latest git tag, or "v" if there is no tag.

    setuptools-scm accepts any prefix, so only the project's own tags show which one it uses.
    """
    if not (git := shutil.which("git")):
        return "v"
    command = [git, "describe", "--tags", "--abbrev=0", "--match=*[0-9]*"]
    tag = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, errors="replace"
    ).stdout
    match = re.match(r"(|.*?[v_/-])\d", tag)
    return match[1] if match else "v"


def _use_value(draft: Draft, version: str, texts: Mapping[Path, str]) -> None:
    """Reads the version from one of the files in `texts` if possible, or else fixes its value."""
    for file in filter(draft.tree.contains, texts):
        if _file_has_version(file, version):
            draft.set_source("version", {"file": draft.add_input(file)})
            return
    draft.set_field("version", version)
    configs = [draft.tree.folder / name for name in ("setup.cfg", "setup.py")]
    if not any(version in read_text(file) for file in configs if file.is_file()):
        draft.remarks.append(
            f"The version is fixed at {version}, for setuptools too. bazelwheel can read it"
            ' from a file only if the file has a line like __version__ = "1.2.3".'
        )


def _file_has_version(file: Path, version: str) -> bool:
    document = {"project": {"dynamic": ["version"]}}
    source = VersionSource(file="candidate")
    try:
        found = dynamic_version.resolve(
            document, file, source, {"candidate": file}, Path(os.devnull)
        )
        return found == Version(version)
    except (BazelwheelError, ValueError):
        return False
