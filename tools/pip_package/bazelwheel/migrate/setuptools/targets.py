"""Gives the rule its contents: the project's own targets where it has them, or else new ones.

Describes a set of files by patterns, so that the BUILD file also takes the ones added later.
"""

import collections
import dataclasses
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders, starlark
from bazelwheel.migrate.draft import Plan
from bazelwheel.migrate.setuptools import extensions
from bazelwheel.migrate.setuptools.existing import Existing, Found
from bazelwheel.migrate.setuptools.extensions import Extension
from bazelwheel.migrate.setuptools.layout import Layout, Place
from bazelwheel.migrate.source_tree import Tree


@dataclasses.dataclass
class _NewLibrary:
    files: list[Path] = dataclasses.field(default_factory=list)
    deps: list[str] = dataclasses.field(default_factory=list)


class Targets:
    def __init__(self, plan: Plan, layout: Layout) -> None:
        self.plan, self.tree, self.layout = plan, plan.tree, layout
        self._existing = Existing(plan.tree)
        self._new: dict[tuple[Path, Place], _NewLibrary] = collections.defaultdict(_NewLibrary)
        # For each of the project's targets, the folder in the wheel that it has to be given.
        self._reused: dict[Found, str | None] = {}
        self._import_root: Path | None = None

    def add_files(self, files: Mapping[Path, Place]) -> None:
        for file, place in sorted(files.items()):
            if not (owner := self._existing.library_with(file)):
                self._new[self.tree.package_of(file), place].files.append(file)
            elif owner not in self._reused:
                self._reused[owner] = self._folder_for(owner, file, place)

    def _folder_for(self, owner: Found, file: Path, place: Place) -> str | None:
        """None if the rule puts the library's files in the right place anyway."""
        own = [root for root in self._existing.import_roots(owner) if file.is_relative_to(root)]
        if not place.prefix and place.root.is_relative_to(self.tree.folder):
            self._import_root = self._import_root or place.root
            roots = [*own, *filter(file.is_relative_to, [self._import_root])]
            if max(roots, default=self.tree.folder) == place.root:
                return None
        start = max(own, default=owner.package)
        if not start.is_relative_to(place.root):
            if place.root not in own:
                label = self._label(owner)
                self.plan.left_out.append(f"The place of {label} in the wheel. Set its `imports`.")
            return None
        return place.in_wheel(start / "*").removesuffix("*") or "./"

    def add_extensions(self, listed: Sequence[Extension], limited_api: Any) -> None:
        for extension in listed:
            package_name, _, module = extension.name.rpartition(".")
            folder, place = self.layout.locate(package_name)
            near = [
                folder / module,
                *extension.paths("sources", self.tree.folder),
                self.tree.folder / module,
            ]
            named = [
                self.tree.parse(label, self.tree.folder)
                for label in extensions.labels_named(extension)
            ]
            built = [Found(*each) for each in named if each]
            if found := self._existing.extension(module, near) or next(iter(built), None):
                is_in_place = (found.package / found.name).parent == folder and not place.prefix
                is_in_place &= place.root in (self._import_root, self.tree.folder)
                self._reused[found] = (
                    None if is_in_place else f"{package_name.replace('.', '/') or '.'}/"
                )
                for other in set(built) - {found}:
                    self.plan.left_out.append(
                        f"{self._label(other)}, which setup.py builds. If its outputs belong in the"
                        " wheel, make it visible to the rule and add it to `deps`."
                    )
            elif self.tree.holds(folder):
                package = self.tree.package_of(folder / module)
                name = folders.relative(folder / module, package)
                label = extensions.declare(
                    self.plan, self.layout, extension, package, name, limited_api
                )
                self._new[package, place].deps.append(label)

    def finish(self) -> None:
        rule, folder = self.plan.rule, self.tree.folder
        brought = {each for found in self._reused for each in self._existing.below(found)}
        named = {f: place for f, place in self._reused.items() if place or f not in brought}
        if hidden := [
            self._label(found) for found in named if not self._existing.is_visible(found)
        ]:
            own = f"//{self.tree.package_name(folder)}:__pkg__"
            self.plan.left_out.append(
                f'The rule has to see {", ".join(hidden)}. Where it cannot, add "{own}" to the'
                " target's `visibility`."
            )
        places = {self._label(found): place for found, place in named.items()}
        for (package, place), library in self._new.items():
            places[self.tree.label(package, self._declare(package, place, library), folder)] = (
                place.prefix
            )
        rule["deps"] = starlark.sorted_labels([label for label in places if not places[label]])
        rule.setdefault("files", {}).update(
            {label: place for label, place in places.items() if place}
        )
        if self._import_root:
            rule["strip_prefix"] = "/".join(self._import_root.relative_to(folder).parts)

    def _declare(self, package: Path, place: Place, library: _NewLibrary) -> str:
        tops = {place.in_wheel(file).partition("/")[0] for file in library.files} or {"modules"}
        top = min(tops, key=lambda name: (name.startswith("_"), name))
        is_default = place.root == self.tree.folder == self.tree.root and not place.prefix
        sources = [file for file in library.files if file.suffix == ".py"]
        data = set(library.files) - set(sources)
        visibility = f"//{self.tree.package_name(self.tree.folder)}:__pkg__"
        return self.tree.add(
            package,
            "py_library",
            re.sub(r"\W", "_", top.removesuffix(".py")) + ("_files" if self._reused else ""),
            srcs=_describe_globs(self.tree, package, sources, place.root),
            data=_describe_globs(self.tree, package, data, place.root),
            imports=None if is_default else [folders.relative(place.root, package)],
            visibility=None if package == self.tree.folder else [visibility],
            deps=starlark.sorted_labels(library.deps),
        )

    def _label(self, found: Found) -> str:
        return self.tree.label(found.package, found.name, self.tree.folder)


def _describe_globs(tree: Tree, package: Path, files: Collection[Path], root: Path) -> Any:
    """The value of `srcs` or `data` in a Bazel package. No pattern matches any other file."""
    patterns, rest, wanted = [], set(files), set(files)
    for folder, pattern in _candidates(package, files, root):
        if not any(file.is_relative_to(folder) and file.match(Path(pattern).name) for file in rest):
            continue
        matches = {
            file for file in folders.glob(folder, pattern) if tree.package_of(file) == package
        }
        # Unlike Python's glob, Bazel's also takes hidden files.
        hidden = folders.glob(folder, pattern.replace("*.", ".*."))
        if matches <= wanted and wanted.issuperset(hidden) and matches & rest:
            patterns.append(folders.relative(folder / pattern, package))
            rest -= matches
    names = starlark.sorted_labels([tree.file_label(file, package) for file in rest])
    if not patterns:
        return names
    call = f"glob({starlark.expression(sorted(patterns))})"
    return starlark.Code(f"{starlark.expression(names)} + {call}" if names else call)


def _candidates(package: Path, files: Collection[Path], root: Path) -> Iterator[tuple[Path, str]]:
    """The widest come first. None starts at the import root, where unrelated files may appear."""
    of_a_kind = [file for file in files if file.suffix and file.name != "py.typed"]
    pairs = {(folder, file.suffix) for file in of_a_kind for folder in file.parents}
    for folder, suffix in sorted(pairs):
        is_within = (
            folder.is_relative_to(package) and folder.is_relative_to(root) and folder != root
        )
        if is_within and not re.search(r"[*?\[\]()]", folders.relative(folder, package) + suffix):
            yield folder, f"**/*{suffix}"
            yield folder, f"*{suffix}"
