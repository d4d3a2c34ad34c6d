"""The project's place in its workspace, and the targets to add to each BUILD file."""

import collections
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bazelwheel.bazel import workspace
from bazelwheel.bazel.graph import BUILD_NAMES, Label
from bazelwheel.migrate import folders, starlark
from bazelwheel.migrate.static import build_file

_DEPENDENCY = re.compile(r"\bbazel_dep\s*\(([^)]*)\)")
_ARGUMENT = re.compile(r"""(\w+)\s*=\s*["']([\w.-]+)["']""")


class SourceTree:
    """Reads a workspace's BUILD files, makes labels, and collects new targets.

    `root` is the workspace's root and `folder` is the project's folder. A Bazel package is
    identified by its folder. The project's folder counts as a package even before it has a BUILD
    file.
    """

    def __init__(self, folder: Path, root: Path) -> None:
        self.folder, self.root = folder, root
        self._build_files: dict[Path, build_file.BuildFile] = {}
        self._new_targets: dict[Path, list[starlark.NewTarget]] = collections.defaultdict(list)
        self._exports: dict[Path, set[str]] = collections.defaultdict(set)

    def build_file_path(self, package: Path) -> Path:
        """Returns the package's BUILD file, or the path for a new one.

        A new file is named BUILD.bazel, because BUILD would clash with a build/ folder on macOS and
        Windows.
        """
        files = [package / name for name in BUILD_NAMES]
        return next(filter(Path.is_file, files), files[0])

    def read_build_file(self, package: Path) -> build_file.BuildFile:
        """Returns what the package's BUILD file declares, which is nothing if there is none."""
        if package not in self._build_files:
            file = self.build_file_path(package)
            self._build_files[package] = (
                build_file.read(file, self.root) if file.is_file() else build_file.BuildFile()
            )
        return self._build_files[package]

    def contains(self, path: Path) -> bool:
        """Returns whether the path is inside the workspace."""
        return path.is_relative_to(self.root)

    def package_of(self, path: Path) -> Path:
        """Returns the package that a file belongs to."""
        return next(
            folder
            for folder in path.parents
            if folder in (self.folder, self.root) or self.build_file_path(folder).is_file()
        )

    def package_name(self, package: Path) -> str:
        """Returns the package's name as a label spells it, which is "" for the root."""
        return "/".join(package.relative_to(self.root).parts)

    def label(self, package: Path, name: str, from_package: Path) -> str:
        """Returns the shortest label by which `from_package` can refer to a target."""
        if package == from_package:
            return f":{name}"
        has_short_form = package != self.root and name == package.name
        return f"//{self.package_name(package)}{'' if has_short_form else f':{name}'}"

    def parse_label(self, text: str, from_package: Path) -> tuple[Path, str] | None:
        """Returns the package and name in a label, or None if it is in another repository."""
        whole = text if text.startswith((":", "//", "@")) else f":{text}"
        label = Label.parse(whole, self.package_name(from_package))
        return (self.root / label.package, label.name) if label else None

    def file_label(self, file: Path, from_package: Path | None = None) -> str:
        """Returns the label of a source file, as seen from `from_package` or the project.

        If the file belongs to another package, an exports_files() call is added there.
        """
        package, from_package = self.package_of(file), from_package or self.folder
        name = folders.relative(file, package)
        if package == from_package:
            return f":{name}" if name.startswith("@") else name
        if name not in self.read_build_file(package).exported:
            self._exports[package].add(name)
        return self.label(package, name, from_package)

    def add_target(self, package: Path, kind: str, name: str, /, **attributes: Any) -> str:
        """Adds a target and returns its name, which gets a number if `name` is taken."""
        taken = {target.name for target in self.read_build_file(package).targets}
        taken |= {target.attributes["name"] for target in self._new_targets[package]}
        candidates = itertools.chain([name], (f"{name}_{count}" for count in itertools.count(2)))
        free = next(n for n in candidates if n not in taken and not (package / n).is_file())
        self._new_targets[package].append(starlark.NewTarget(kind, {"name": free, **attributes}))
        return free

    def discard_additions(self) -> None:
        """Forgets all the targets and exports that have been added."""
        self._new_targets.clear()
        self._exports.clear()

    def added_kinds(self) -> set[str]:
        """Returns the names of the rules that the new targets use."""
        return {target.kind for targets in self._new_targets.values() for target in targets}

    def snippets(self) -> Iterator[tuple[Path, str]]:
        """Yields each BUILD file with the text to add to it. The project's own comes last."""
        repo_names = self._repo_names()
        for package in sorted(
            {*self._new_targets, *self._exports}, key=lambda p: (p == self.folder, p)
        ):
            loaded = self.read_build_file(package).loaded
            text = starlark.snippet(
                self._new_targets[package], self._exports[package], loaded, repo_names
            )
            yield self.build_file_path(package), text

    def _repo_names(self) -> dict[str, str]:
        """Returns the `repo_name` that MODULE.bazel gives to rules_cc or rules_python.

        A module that has a `repo_name` can be loaded only under that name.
        """
        calls = _DEPENDENCY.findall(workspace.module_text(self.root))
        arguments = (dict(_ARGUMENT.findall(call)) for call in calls)
        return {
            each["name"]: each["repo_name"]
            for each in arguments
            if each.get("name") in ("rules_cc", "rules_python") and "repo_name" in each
        }
