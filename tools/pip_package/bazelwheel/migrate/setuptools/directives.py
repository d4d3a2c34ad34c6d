"""What setup.cfg and [tool.setuptools] can say in place of a value."""

import dataclasses
import fnmatch
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.migrate import folders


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
