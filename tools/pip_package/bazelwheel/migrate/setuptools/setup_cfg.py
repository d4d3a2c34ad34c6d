"""What setup.cfg and [tool.setuptools] can say in place of a value.

Reads setup.cfg into the arguments of setup().
"""

import configparser
import dataclasses
import fnmatch
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate import folders
from bazelwheel.settings.document import read_text


@dataclasses.dataclass(frozen=True)
class Files:
    names: Sequence[str]


@dataclasses.dataclass(frozen=True)
class Attribute:
    name: str
    config: str
    """The file that says so."""


@dataclasses.dataclass(frozen=True)
class Find:
    """A search for packages, as by setuptools' find_packages or find_namespace_packages."""

    where: Sequence[str]
    include: Sequence[str] = ("*",)
    exclude: Sequence[str] = ()
    namespaces: bool = False

    def packages(self, folder: Path, where: str) -> list[str]:
        found = _packages_below(
            folders.normal(folder / where), self.namespaces, tuple(self.exclude)
        )
        return list(filter(self.takes, found))

    def takes(self, name: str) -> bool:
        def matches(patterns: Sequence[str]) -> bool:
            return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)

        return matches(self.include) and not matches(self.exclude)

    def takes_bazel_links(self) -> bool:
        """Whether it would take the links to Bazel's outputs, which look like folders."""
        return self.namespaces and bool({"", "."} & set(self.where)) and self.takes("bazel-out")


def _packages_below(top: Path, namespaces: bool, exclude: tuple[str, ...]) -> list[str]:
    def name_of(folder: Path) -> str:
        return ".".join(folder.relative_to(top).parts)

    def enters(folder: Path) -> bool:
        parent = name_of(folder.parent)
        is_pruned = folder.parent != top and {f"{parent}*", f"{parent}.*"} & set(exclude)
        is_package = namespaces or (folder / "__init__.py").is_file()
        return is_package and "." not in folder.name and not is_pruned

    return [name_of(folder) for folder, _ in folders.walk(top, enters) if folder != top]


_ALIASES = {
    "classifier": "classifiers",
    "home_page": "url",
    "platform": "platforms",
    "summary": "description",
}
_LISTS = {
    "classifiers",
    "keywords",
    "license_files",
    "packages",
    "platforms",
    "py_modules",
    "scripts",
}
_MAY_BE_FILES = {
    "classifiers",
    "description",
    "entry_points",
    "install_requires",
    "long_description",
    "version",
}


def read(file: Path) -> dict[str, Any]:
    sections = _sections(file)
    options = sections.get("metadata", {}) | sections.get("options", {})
    keys = {key: key.lower().replace("-", "_") for key in options}
    arguments = {
        (name := _ALIASES.get(keys[key], keys[key])): _value(name, text, sections)
        for key, text in options.items()
    }
    for name, parse in _SUBSECTIONS.items():
        if section := sections.get(f"options.{name}"):
            arguments[name] = {key: parse(text) for key, text in section.items()}
    return arguments


def wheel_options(file: Path) -> dict[str, str]:
    section = _sections(file).get("bdist_wheel", {})
    return {key.replace("-", "_"): text for key, text in section.items()}


def _sections(file: Path) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(read_text(file), file.name)
    except configparser.Error as error:
        cause = f"is malformed: {' '.join(str(error).split())}"
        raise BazelwheelError(file, cause, "Correct it there.") from error
    # setuptools reads it with configparser's interpolation, in which %% stands for %.
    return {
        name: {key: text.replace("%%", "%") for key, text in parser[name].items()}
        for name in parser.sections()
    }


def _value(name: str, text: str, sections: Mapping[str, dict[str, str]]) -> Any:
    if name in _MAY_BE_FILES and text.startswith("file:"):
        return _files(text)
    if name == "version" and text.startswith("attr:"):
        return Attribute(text.removeprefix("attr:").strip(), "setup.cfg")
    if name == "packages" and text.strip() in ("find:", "find_namespace:"):
        find = {key: _list(each) for key, each in sections.get("options.packages.find", {}).items()}
        where, include = find.get("where") or ["."], find.get("include") or ["*"]
        return Find(where[:1], include, find.get("exclude", []), "namespace" in text)
    if name in ("package_dir", "project_urls"):
        pairs = (line.partition("=") for line in _list(text))
        return {key.strip(): value.strip() for key, _, value in pairs}
    if name == "install_requires":
        return _requirements(text)
    if name == "include_package_data":
        return text.lower() in ("1", "true", "yes")
    return _list(text) if name in _LISTS else text


def _list(text: str, separator: str = ",") -> list[str]:
    parts = text.splitlines() if "\n" in text else text.split(separator)
    return list(filter(None, map(str.strip, parts)))


def _files(text: str) -> Files:
    return Files([name.strip() for name in text.removeprefix("file:").split(",")])


def _requirements(text: str) -> Any:
    return _files(text) if text.startswith("file:") else _list(text, ";")


_SUBSECTIONS: dict[str, Callable[[str], Any]] = {
    "data_files": _list,
    "entry_points": _list,
    "exclude_package_data": _list,
    "extras_require": _requirements,
    "package_data": _list,
}
