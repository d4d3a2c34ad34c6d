"""The files of the workspace that a project's wheel is built from, in any configuration.

`cquery` sees one branch of each select, and `query deps(...)` would download every branch's
repositories. So this module queries the main repository's packages, and follows the edges itself.
"""

import dataclasses
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bazelwheel.bazel import graph, setup_files
from bazelwheel.bazel.graph import BUILD_NAMES, Label
from bazelwheel.bazel.project import Project
from bazelwheel.errors import BazelwheelError

# These rules pass their files on unchanged, so an editable install can link to those files.
_CARRIERS = {"alias", "build_pip_package", "filegroup", "py_library"}
_STRICT_GLOB = re.compile(rb"allow_empty\s*=\s*False")
_PATTERN = re.compile(r"""["']([^"'\s]*\*[^"'\s]*)["']""")
_WITHOUT_ATTRIBUTES = [*graph.AS_JSON, "--proto:output_rule_attrs="]


@dataclasses.dataclass(frozen=True)
class Sources:
    """What a wheel is built from. All paths are relative to the workspace."""

    files: set[Path]
    processed: set[Path]
    """The files that a rule reads in order to make something else."""
    globbed: dict[Path, tuple[str, ...]]
    """The folders in which a glob could find a new name, and how such a name would end."""
    outside: set[str]
    """The paths of local repositories that lie outside the workspace."""


def find(project: Project) -> Sources:
    """Asks Bazel for the sources of the project's wheel."""
    root, setup = project.root, setup_files.find(project.root)
    lines = project.cquery(f'filter("^@*//", deps("{project.settings.target}"))').splitlines()
    configured = graph.labels(line.decode().rpartition(" (")[0] for line in lines)
    packages = _Graph(project)
    needed = packages.closure([*configured, *setup.targets])
    if unread := sorted({label.package for label in configured if not packages.has(label)}):
        raise BazelwheelError(
            f"//{unread[0]}",
            "loads for `bazel build` and not for `bazel query`, so its sources are unknown",
            f"See why with `bazelwheel bazel query //{unread[0]}:all`.",
        )

    definitions = set(setup.files)
    globbed: dict[Path, tuple[str, ...]] = {}
    for package, group in itertools.groupby(sorted(needed), lambda label: label.package):
        definition = list(packages.definition(package))
        definitions.update(definition)
        if endings := _glob_endings(root, definition):
            folders = {
                folder for file in _files(root, group, packages.kind) for folder in file.parents
            }
            inside = (folder for folder in folders if folder.is_relative_to(package))
            # A folder that is empty now may get its first match later.
            below = _globbed_subfolders(root, Path(package)) if "/" in endings else ()
            globbed |= dict.fromkeys([Path(package), *inside, *below], endings)
    readers = (label for label in needed if packages.kind(label) not in {*_CARRIERS, graph.SOURCE})
    return Sources(
        files=definitions | _files(root, needed, packages.kind),
        processed=definitions | _files(root, packages.closure(readers), packages.kind),
        globbed=globbed,
        outside=setup.outside,
    )


def _glob_endings(root: Path, definition: Iterable[Path]) -> tuple[str, ...]:
    """Returns how the names that a package's globs match can end. "/" stands for subfolders."""
    starlark = (file for file in definition if file.name.endswith((".bzl", *BUILD_NAMES)))
    text = "\n".join((root / file).read_text("utf-8", errors="replace") for file in starlark)
    patterns = _PATTERN.findall(text) if "glob(" in text else []
    endings = {pattern.rpartition("*")[2].rpartition("/")[2] for pattern in patterns}
    return tuple(sorted(endings | {"/" for pattern in patterns if "*/" in pattern}))


def _globbed_subfolders(root: Path, folder: Path) -> Iterator[Path]:
    """Yields the subfolders that a glob would enter, except environments, caches and outputs."""
    for child in (folder / entry.name for entry in os.scandir(root / folder) if entry.is_dir()):
        is_litter = child.name.startswith((".", "__pycache__", "dist-")) or child.name == "dist"
        is_apart = any((root / child / sign).exists() for sign in (*BUILD_NAMES, "pyvenv.cfg"))
        if not (is_litter or is_apart or (root / child).is_symlink()):
            yield from (child, *_globbed_subfolders(root, child))


def _files(root: Path, labels: Iterable[Label], kind: Callable[[Label], str]) -> set[Path]:
    paths = [label.path for label in labels if kind(label) == graph.SOURCE]
    inner = (setup_files.files_below(root, path) for path in paths if (root / path).is_dir())
    return {path for path in paths if (root / path).is_file()}.union(*inner)


class _Graph:
    """The main repository's targets. Each package is queried when it is first reached."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._packages: dict[str, dict[str, graph.Target]] = {}
        self._loads: dict[str, list[Label]] = {}

    def has(self, label: Label) -> bool:
        return label.name in self._packages[label.package]

    def kind(self, label: Label) -> str:
        target = self._packages[label.package].get(label.name)
        return target.kind if target else ""

    def closure(self, start: Iterable[Label]) -> set[Label]:
        reached: set[Label] = set()
        frontier = set(start)
        while frontier:
            self._read({label.package for label in frontier})
            reached |= frontier
            frontier = {found for label in frontier for found in self._inputs(label)} - reached
        return reached

    def definition(self, package: str) -> Iterator[Path]:
        """Yields the files that Bazel needs in order to load the package."""
        root, loads = self._project.root, self._loads.get(package, [])
        build_files = (label.build_file(root) for label in [Label(package, ""), *loads])
        files = [*filter(None, build_files), *(label.path for label in loads)]
        yield from files
        own = Label(package, "").build_file(root)
        if own and _STRICT_GLOB.search((root / own).read_bytes()):
            yield from _files(
                root, (Label(package, name) for name in self._packages[package]), self.kind
            )

    def _inputs(self, label: Label) -> list[Label]:
        targets = self._packages[label.package]
        if label.name in targets:
            return targets[label.name].inputs
        return [Label(label.package, name) for name in targets] if label.name == "all" else []

    def _read(self, packages: set[str]) -> None:
        new = sorted(packages - set(self._packages))
        self._packages |= {package: {} for package in new}
        patterns = [
            f'"//{name}:*"' for name in new if Label(name, "").build_file(self._project.root)
        ]
        if not patterns:
            return
        output = self._project.query(f"set({' '.join(patterns)})", *_WITHOUT_ATTRIBUTES)
        for target in graph.parse(output):
            self._packages[target.label.package][target.label.name] = target
            self._loads.setdefault(target.label.package, []).extend(target.loads)
