"""The project's place in its workspace, and what is to be added to each BUILD file."""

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


class Tree:
    """A Bazel package goes by its folder here. The project's folder is one, or will be."""

    def __init__(self, folder: Path, root: Path) -> None:
        self.folder, self.root = folder, root
        self._read: dict[Path, build_file.BuildFile] = {}
        self._rules: dict[Path, list[starlark.Rule]] = collections.defaultdict(list)
        self._exports: dict[Path, set[str]] = collections.defaultdict(set)

    def build_path(self, package: Path) -> Path:
        """A new one is BUILD.bazel: on macOS and Windows, BUILD would clash with build/."""
        files = [package / name for name in BUILD_NAMES]
        return next(filter(Path.is_file, files), files[0])

    def declared(self, package: Path) -> build_file.BuildFile:
        if package not in self._read:
            file = self.build_path(package)
            is_there = file.is_file()
            self._read[package] = (
                build_file.read(file, self.root) if is_there else build_file.BuildFile()
            )
        return self._read[package]

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.root)

    def package_of(self, path: Path) -> Path:
        return next(
            folder
            for folder in path.parents
            if folder in (self.folder, self.root) or self.build_path(folder).is_file()
        )

    def package_name(self, package: Path) -> str:
        return "/".join(package.relative_to(self.root).parts)

    def label(self, package: Path, name: str, user: Path) -> str:
        """How the package `user` names a target."""
        if package == user:
            return f":{name}"
        is_main = package != self.root and name == package.name
        return f"//{self.package_name(package)}{'' if is_main else f':{name}'}"

    def parse(self, text: str, user: Path) -> tuple[Path, str] | None:
        """The package and the name in a label, or None if it is of another repository."""
        whole = text if text.startswith((":", "//", "@")) else f":{text}"
        label = Label.parse(whole, self.package_name(user))
        return (self.root / label.package, label.name) if label else None

    def file_label(self, file: Path, user: Path | None = None) -> str:
        """How a package names a source file. Another package is asked to export it."""
        package, user = self.package_of(file), user or self.folder
        name = folders.relative(file, package)
        if package == user:
            return f":{name}" if name.startswith("@") else name
        if name not in self.declared(package).exported:
            self._exports[package].add(name)
        return self.label(package, name, user)

    def add(self, package: Path, kind: str, name: str, /, **attributes: Any) -> str:
        """Adds a target under `name`, or under a similar one that is free, and gives its name."""
        taken = {target.name for target in self.declared(package).targets}
        taken |= {rule.attributes["name"] for rule in self._rules[package]}
        candidates = itertools.chain([name], (f"{name}_{count}" for count in itertools.count(2)))
        free = next(n for n in candidates if n not in taken and not (package / n).is_file())
        self._rules[package].append(starlark.Rule(kind, {"name": free, **attributes}))
        return free

    def discard_additions(self) -> None:
        self._rules.clear()
        self._exports.clear()

    def kinds(self) -> set[str]:
        return {rule.kind for rules in self._rules.values() for rule in rules}

    def snippets(self) -> Iterator[tuple[Path, str]]:
        """The project's own BUILD file comes last."""
        repo_names = self._repo_names()
        for package in sorted({*self._rules, *self._exports}, key=lambda p: (p == self.folder, p)):
            loaded = self.declared(package).loaded
            text = starlark.snippet(
                self._rules[package], self._exports[package], loaded, repo_names
            )
            yield self.build_path(package), text

    def _repo_names(self) -> dict[str, str]:
        """A module with a repo_name is visible to the workspace under that name alone."""
        calls = _DEPENDENCY.findall(workspace.module_text(self.root))
        arguments = (dict(_ARGUMENT.findall(call)) for call in calls)
        return {
            each["name"]: each["repo_name"]
            for each in arguments
            if each.get("name") in ("rules_cc", "rules_python") and "repo_name" in each
        }
