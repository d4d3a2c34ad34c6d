"""Reads setup.cfg into arguments of setup().

The directives `file:`, `attr:` and `find:` are returned unevaluated, as the classes below.
[tool.setuptools] has the same directives, so it uses these classes too.
"""

import configparser
import dataclasses
import fnmatch
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate import folders
from bazelwheel.settings.document import read_text

_ALIASES = {
    "classifier": "classifiers",
    "home_page": "url",
    "platform": "platforms",
    "summary": "description",
}
_LIST_OPTIONS = {
    "classifiers",
    "keywords",
    "license_files",
    "packages",
    "platforms",
    "py_modules",
    "scripts",
}
_OPTIONS_WITH_FILE_DIRECTIVE = {
    "classifiers",
    "description",
    "entry_points",
    "install_requires",
    "long_description",
    "version",
}
_OPTIONS_WITH_OWN_SECTION = (
    "data_files",
    "entry_points",
    "exclude_package_data",
    "extras_require",
    "package_data",
)


@dataclasses.dataclass(frozen=True)
class FileDirective:
    """`file:`, which stands for the joined text of the named files."""

    names: Sequence[str]


@dataclasses.dataclass(frozen=True)
class AttrDirective:
    """`attr:`, which stands for the value of a module's attribute, such as demo.__version__."""

    name: str
    config: str
    """The name of the configuration file that has the directive."""


@dataclasses.dataclass(frozen=True)
class PackageSearch:
    """A search for packages, as by `find:`, find_packages() or find_namespace_packages()."""

    where: Sequence[str]
    include: Sequence[str] = ("*",)
    exclude: Sequence[str] = ()
    namespaces: bool = False

    def packages(self, folder: Path, where: str) -> list[str]:
        """Returns the dotted names of the packages found in `folder / where`."""
        found = _packages_below(
            folders.normalize(folder / where), self.namespaces, tuple(self.exclude)
        )
        return list(filter(self.accepts, found))

    def accepts(self, name: str) -> bool:
        """Returns whether a package's name passes `include` and `exclude`."""

        def matches(patterns: Sequence[str]) -> bool:
            return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)

        return matches(self.include) and not matches(self.exclude)

    def finds_bazel_links(self) -> bool:
        """Returns whether the search would take Bazel's output links for namespace packages."""
        return self.namespaces and bool({"", "."} & set(self.where)) and self.accepts("bazel-out")


def read(file: Path) -> dict[str, Any]:
    """Returns the arguments of setup() that a setup.cfg gives."""
    sections = _sections(file)
    options = sections.get("metadata", {}) | sections.get("options", {})
    arguments = {}
    for key, text in options.items():
        name = key.lower().replace("-", "_")
        name = _ALIASES.get(name, name)
        arguments[name] = _parse_option(name, text, sections)
    for name in _OPTIONS_WITH_OWN_SECTION:
        parse = _parse_requirements if name == "extras_require" else _parse_list
        if section := sections.get(f"options.{name}"):
            arguments[name] = {key: parse(text) for key, text in section.items()}
    return arguments


def wheel_options(file: Path) -> dict[str, str]:
    """Returns the options in the [bdist_wheel] section of a setup.cfg."""
    section = _sections(file).get("bdist_wheel", {})
    return {key.replace("-", "_"): text for key, text in section.items()}


def _sections(file: Path) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None)
    # Keep the case of keys, since some are the names of packages and extras.
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(read_text(file), file.name)
    except configparser.Error as error:
        cause = f"is malformed: {' '.join(str(error).split())}"
        raise BazelwheelError(file, cause, "Correct it there.") from error
    # setuptools reads the file with configparser's interpolation, in which %% stands for %.
    return {
        name: {key: text.replace("%%", "%") for key, text in parser[name].items()}
        for name in parser.sections()
    }


def _parse_option(name: str, text: str, sections: Mapping[str, dict[str, str]]) -> Any:
    if name in _OPTIONS_WITH_FILE_DIRECTIVE and text.startswith("file:"):
        return _parse_file_directive(text)
    if name == "version" and text.startswith("attr:"):
        return AttrDirective(text.removeprefix("attr:").strip(), "setup.cfg")
    if name == "packages" and text.strip() in ("find:", "find_namespace:"):
        find = {
            key: _parse_list(each)
            for key, each in sections.get("options.packages.find", {}).items()
        }
        where, include = find.get("where") or ["."], find.get("include") or ["*"]
        return PackageSearch(where[:1], include, find.get("exclude", []), "namespace" in text)
    if name in ("package_dir", "project_urls"):
        pairs = (line.partition("=") for line in _parse_list(text))
        return {key.strip(): value.strip() for key, _, value in pairs}
    if name == "install_requires":
        return _parse_requirements(text)
    if name == "include_package_data":
        return text.lower() in ("1", "true", "yes")
    return _parse_list(text) if name in _LIST_OPTIONS else text


def _parse_list(text: str, separator: str = ",") -> list[str]:
    parts = text.splitlines() if "\n" in text else text.split(separator)
    return list(filter(None, map(str.strip, parts)))


def _parse_file_directive(text: str) -> FileDirective:
    return FileDirective([name.strip() for name in text.removeprefix("file:").split(",")])


def _parse_requirements(text: str) -> Any:
    return _parse_file_directive(text) if text.startswith("file:") else _parse_list(text, ";")


def _packages_below(top: Path, namespaces: bool, exclude: tuple[str, ...]) -> list[str]:
    def name_of(folder: Path) -> str:
        return ".".join(folder.relative_to(top).parts)

    def should_enter(folder: Path) -> bool:
        parent = name_of(folder.parent)
        is_pruned = folder.parent != top and {f"{parent}*", f"{parent}.*"} & set(exclude)
        is_package = namespaces or (folder / "__init__.py").is_file()
        return is_package and "." not in folder.name and not is_pruned

    return [name_of(folder) for folder, _ in folders.walk(top, should_enter) if folder != top]
