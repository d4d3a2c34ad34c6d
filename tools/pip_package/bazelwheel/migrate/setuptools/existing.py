"""Looks for the Bazel targets that a project already has for its files and extension modules."""

import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from bazelwheel.migrate import folders
from bazelwheel.migrate.source_tree import Tree
from bazelwheel.migrate.static.build_file import Target
from bazelwheel.migrate.static.values import strings_in

_PYTHON_LIBRARY = re.compile(r"(?!.*(cc_|proto|cython|pybind)).*py.*library")
_EXTENSION = re.compile(r".*extension.*|cc_binary|pyx_library|cython_library")
_FILE_ATTRIBUTES = ("data", "pyi_srcs", "pytype_srcs", "srcs")


class Found(NamedTuple):
    package: Path
    name: str


class Existing:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._owners = functools.cache(self._owners_in)

    def library_with(self, file: Path) -> Found | None:
        package = self.tree.package_of(file)
        return self._owners(package).get(Found(package, folders.relative(file, package)))

    def extension(self, module: str, near: Iterable[Path]) -> Found | None:
        """`near` has files, in whose Bazel packages to look."""
        name = re.compile(rf"(.*/)?{re.escape(module)}(\.abi3)?(\.so)?")
        for package in dict.fromkeys(map(self.tree.package_of, filter(self.tree.holds, near))):
            for target in self.tree.declared(package).targets:
                if _EXTENSION.fullmatch(target.kind) and name.fullmatch(target.name):
                    return Found(package, target.name)
        return None

    def import_roots(self, found: Found) -> list[Path]:
        return [folders.normal(found.package / root) for root in self._strings(found, ["imports"])]

    def below(self, start: Found) -> set[Found]:
        """What a Python library brings along, through other such libraries of its package."""
        reached: set[Found] = set()
        pending = [start]
        while pending:
            library = pending.pop()
            edges = set(self._labels(library, ["data", "deps"])) - reached
            reached |= edges
            pending += [
                each for each in edges if each.package == start.package and self._is_library(each)
            ]
        return reached - {start}

    def is_visible(self, found: Found) -> bool:
        """False too where only a package_group could tell."""
        default = strings_in(self.tree.declared(found.package).default_visibility)
        own = f"//{self.tree.package_name(self.tree.folder)}"
        allowing = {
            "//visibility:public",
            "//:__subpackages__",
            f"{own}:__pkg__",
            f"{own}:__subpackages__",
        }
        return found.package == self.tree.folder or bool(
            allowing & set(self._strings(found, ["visibility"]) or default)
        )

    def _owners_in(self, package: Path) -> dict[Found, Found]:
        owners: dict[Found, Found] = {}
        for target in self.tree.declared(package).targets:
            if _PYTHON_LIBRARY.fullmatch(target.kind) and not target.attributes.get("testonly"):
                library = Found(package, target.name)
                for file in self._labels(library, _FILE_ATTRIBUTES):
                    owners.setdefault(file, library)
        return owners

    def _is_library(self, found: Found) -> bool:
        return any(_PYTHON_LIBRARY.fullmatch(target.kind) for target in self._targets(found))

    def _targets(self, found: Found) -> list[Target]:
        """A macro and the rule within it often have one name."""
        return [
            each for each in self.tree.declared(found.package).targets if each.name == found.name
        ]

    def _strings(self, found: Found, attributes: Iterable[str]) -> list[str]:
        return strings_in(
            [each.attributes.get(key) for each in self._targets(found) for key in attributes]
        )

    def _labels(self, found: Found, attributes: Iterable[str]) -> Iterator[Found]:
        parsed = (self.tree.parse(text, found.package) for text in self._strings(found, attributes))
        return (Found(*label) for label in parsed if label)
