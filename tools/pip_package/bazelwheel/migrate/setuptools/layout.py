"""Which packages and modules setuptools would ship, and where their sources are."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bazelwheel.migrate import folders
from bazelwheel.migrate.draft import Plan
from bazelwheel.migrate.setuptools.setup_cfg import Find
from bazelwheel.migrate.static.values import first_unknown, strings_in

# setuptools does not take these for the project's own when it has to guess.
_NOT_SHIPPED = {
    "benchmark",
    "benchmarks",
    "bin",
    "build",
    "changelog",
    "ci",
    "conanfile",
    "conftest",
}
_NOT_SHIPPED |= {"debian", "dist", "doc", "docs", "documentation", "dodo", "env", "example"}
_NOT_SHIPPED |= {"examples", "exercise", "exercises", "fabfile", "htmlcov", "manage", "manpages"}
_NOT_SHIPPED |= {"news", "newsfragments", "noxfile", "pavement", "python", "requirements"}
_NOT_SHIPPED |= {"scripts", "setup", "site_scons", "tasks", "test", "tests", "tools", "toxfile"}
_NOT_SHIPPED |= {"unit_test", "unit_tests", "util", "utils", "venv"}


class Place(NamedTuple):
    """A file's path in the wheel is `prefix`, followed by its path below `root`."""

    root: Path
    prefix: str = ""

    def in_wheel(self, file: Path) -> str:
        return self.prefix + folders.relative(file, self.root)


@dataclasses.dataclass
class Layout:
    folder: Path
    package_dir: dict[str, str]
    packages: list[str] = dataclasses.field(default_factory=list)
    modules: list[str] = dataclasses.field(default_factory=list)

    def locate(self, package: str) -> tuple[Path, Place]:
        """The folder of a package, or of the top level if the name is empty."""
        parts = package.split(".") if package else []
        depth = next(
            (n for n in range(len(parts), 0, -1) if ".".join(parts[:n]) in self.package_dir), 0
        )
        base = folders.normal(self.folder / self.package_dir.get(".".join(parts[:depth]), ""))
        folder = base.joinpath(*parts[depth:])
        if not depth:
            return folder, Place(base)
        if list(base.parts[-depth:]) == parts[:depth] and base != self.folder:
            return folder, Place(base.parents[depth - 1])
        return folder, Place(base, "".join(f"{part}/" for part in parts[:depth]))


def is_explicit(arguments: Mapping[str, Any]) -> bool:
    return "packages" in arguments or "py_modules" in arguments


def find(plan: Plan, arguments: Mapping[str, Any], guesses: bool) -> Layout:
    """`guesses` says whether setuptools would look for the packages itself."""
    for name in ("package_dir", "packages", "py_modules"):
        if missing := first_unknown(arguments.get(name)):
            plan.left_out.append(f"The part of `{name}` that depends on {missing.origin}.")
    places = arguments.get("package_dir") or {}
    places = {} if first_unknown(places) else {key: str(value) for key, value in places.items()}
    packages = [name.replace("/", ".") for name in strings_in(arguments.get("packages"))]
    layout = Layout(plan.tree.folder, places, packages, strings_in(arguments.get("py_modules")))
    if guesses or (first_unknown(arguments.get("packages")) and not packages):
        _guess(layout, plan.project.get("name", ""))
        if not guesses:
            plan.remarks.append("The packages in the rule are a guess from the folders.")
    return layout


def _guess(layout: Layout, project_name: str) -> None:
    """Tries the three layouts that setuptools knows, in its order."""
    search = Find([], namespaces=True)
    if named := {name: where for name, where in layout.package_dir.items() if name}:
        for name, where in named.items():
            layout.packages += [
                name,
                *(f"{name}.{each}" for each in search.packages(layout.folder, where)),
            ]
        return
    where = layout.package_dir.get("", "src")
    if (layout.folder / where).is_dir():
        layout.package_dir[""] = where
        layout.packages += search.packages(layout.folder, where)
        layout.modules += _modules_in(layout.folder / where)
        return
    tops = [
        each.name
        for each in sorted(layout.folder.iterdir())
        if each.is_dir() and _may_ship(each.name)
    ]
    # setuptools gives up on several, so the one that is named after the project is the best guess.
    tops = [top for top in tops if top == project_name.lower().replace("-", "_")] or tops
    for top in tops:
        layout.packages += [top, *(f"{top}.{each}" for each in search.packages(layout.folder, top))]
    if not tops:
        layout.modules += filter(_may_ship, _modules_in(layout.folder))


def _modules_in(folder: Path) -> list[str]:
    return [file.stem for file in folders.glob(folder, "*.py") if file.stem.isidentifier()]


def _may_ship(name: str) -> bool:
    return name.isidentifier() and not name.startswith("_") and name not in _NOT_SHIPPED
