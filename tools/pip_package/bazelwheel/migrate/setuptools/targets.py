"""Chooses the targets that the rule ships: existing ones where possible, or else new ones."""

import collections
import dataclasses
import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bazelwheel.migrate import folders, starlark
from bazelwheel.migrate.draft import Draft
from bazelwheel.migrate.setuptools import extensions
from bazelwheel.migrate.setuptools.contents import Layout, Placement
from bazelwheel.migrate.setuptools.extensions import Extension
from bazelwheel.migrate.source_tree import SourceTree
from bazelwheel.migrate.static.build_file import DeclaredTarget
from bazelwheel.migrate.static.values import strings_in

# These two match the names of rules and macros, since many projects wrap the standard rules.
_PYTHON_LIBRARY = re.compile(r"(?!.*(cc_|proto|cython|pybind)).*py.*library")
_EXTENSION = re.compile(r".*extension.*|cc_binary|pyx_library|cython_library")
_FILE_ATTRIBUTES = ("data", "pyi_srcs", "pytype_srcs", "srcs")


class _TargetId(NamedTuple):
    """A target of this workspace, identified by its package's folder and its name."""

    package: Path
    name: str


@dataclasses.dataclass
class _NewLibrary:
    files: list[Path] = dataclasses.field(default_factory=list)
    deps: list[str] = dataclasses.field(default_factory=list)


class TargetPlanner:
    """Finds or declares a target for each file and extension module of the wheel.

    Call `add_files`, then `add_extensions`, and then `finish`.
    """

    def __init__(self, draft: Draft, layout: Layout) -> None:
        self.draft, self.tree, self.layout = draft, draft.tree, layout
        self._existing = _ExistingTargets(draft.tree)
        self._new: dict[tuple[Path, Placement], _NewLibrary] = collections.defaultdict(_NewLibrary)
        # Each existing target that is used, with its folder in the wheel if `files` must give one.
        self._reused: dict[_TargetId, str | None] = {}
        # The folder that becomes the rule's `strip_prefix`.
        self._import_root: Path | None = None

    def add_files(self, files: Mapping[Path, Placement]) -> None:
        """Assigns each file to the existing library that lists it, or else to a new library."""
        for file, place in sorted(files.items()):
            if not (owner := self._existing.library_with(file)):
                self._new[self.tree.package_of(file), place].files.append(file)
            elif owner not in self._reused:
                self._reused[owner] = self._wheel_folder_for(owner, file, place)

    def _wheel_folder_for(self, owner: _TargetId, file: Path, place: Placement) -> str | None:
        """Returns the folder in the wheel for a library, or None if `files` need not give one."""
        own = [root for root in self._existing.import_roots(owner) if file.is_relative_to(root)]
        if not place.prefix and place.root.is_relative_to(self.tree.folder):
            self._import_root = self._import_root or place.root
            # The rule starts a file's path at the deepest import root that contains the file.
            roots = [root for root in (*own, self._import_root) if file.is_relative_to(root)]
            if max(roots, default=self.tree.folder) == place.root:
                return None
        start = max(own, default=owner.package)
        if not start.is_relative_to(place.root):
            if place.root not in own:
                label = self._label(owner)
                self.draft.left_out.append(f"Where {label} goes in the wheel. Set its `imports`.")
            return None
        return place.in_wheel(start / "*").removesuffix("*") or "./"

    def add_extensions(self, listed: Sequence[Extension], limited_api: Any) -> None:
        """Uses an existing target for each extension module, or else declares a py_extension."""
        for extension in listed:
            package_name, _, module = extension.name.rpartition(".")
            folder, place = self.layout.locate(package_name)
            near = [
                folder / module,
                *extension.paths("sources", self.tree.folder),
                self.tree.folder / module,
            ]
            named = [
                self.tree.parse_label(label, self.tree.folder)
                for label in extensions.labels_named(extension)
            ]
            built = [_TargetId(*each) for each in named if each]
            if target_id := self._existing.extension(module, near) or next(iter(built), None):
                output_folder = (target_id.package / target_id.name).parent
                is_in_place = output_folder == folder and not place.prefix
                is_in_place &= place.root in (self._import_root, self.tree.folder)
                wheel_folder = f"{package_name.replace('.', '/') or '.'}/"
                self._reused[target_id] = None if is_in_place else wheel_folder
                for other in set(built) - {target_id}:
                    self.draft.left_out.append(
                        f"{self._label(other)}, which setup.py builds. If its outputs belong in the"
                        " wheel, make it visible to the rule and add it to `deps`."
                    )
            elif self.tree.contains(folder):
                package = self.tree.package_of(folder / module)
                name = folders.relative(folder / module, package)
                label = extensions.declare(
                    self.draft, self.layout, extension, package, name, limited_api
                )
                self._new[package, place].deps.append(label)

    def finish(self) -> None:
        """Declares the new libraries, and sets the rule's `deps`, `files` and `strip_prefix`."""
        rule, folder = self.draft.rule, self.tree.folder
        indirect = {dep for each in self._reused for dep in self._existing.dependencies(each)}
        # A target that another one depends on need not be named, unless it has to be moved.
        named = {
            each: place for each, place in self._reused.items() if place or each not in indirect
        }
        hidden = [self._label(each) for each in named if not self._existing.is_visible(each)]
        if hidden:
            own = f"//{self.tree.package_name(folder)}:__pkg__"
            self.draft.left_out.append(
                f"The rule has to see {', '.join(hidden)}. For each that Bazel reports as not"
                f' visible, add "{own}" to its `visibility`.'
            )
        places = {self._label(target_id): place for target_id, place in named.items()}
        for (package, place), library in self._new.items():
            name = self._declare_library(package, place, library)
            places[self.tree.label(package, name, folder)] = place.prefix
        rule["deps"] = starlark.sorted_labels([label for label in places if not places[label]])
        rule.setdefault("files", {}).update(
            {label: place for label, place in places.items() if place}
        )
        if self._import_root:
            rule["strip_prefix"] = "/".join(self._import_root.relative_to(folder).parts)

    def _declare_library(self, package: Path, place: Placement, library: _NewLibrary) -> str:
        # Name the library after its first top-level package, preferring a public one.
        tops = {place.in_wheel(file).partition("/")[0] for file in library.files} or {"modules"}
        top = min(tops, key=lambda name: (name.startswith("_"), name))
        is_default = place.root == self.tree.folder == self.tree.root and not place.prefix
        sources = [file for file in library.files if file.suffix == ".py"]
        data = set(library.files) - set(sources)
        visibility = f"//{self.tree.package_name(self.tree.folder)}:__pkg__"
        return self.tree.add_target(
            package,
            "py_library",
            re.sub(r"\W", "_", top.removesuffix(".py")) + ("_files" if self._reused else ""),
            srcs=_files_as_globs(self.tree, package, sources, place.root),
            data=_files_as_globs(self.tree, package, data, place.root),
            imports=None if is_default else [folders.relative(place.root, package)],
            visibility=None if package == self.tree.folder else [visibility],
            deps=starlark.sorted_labels(library.deps),
        )

    def _label(self, target_id: _TargetId) -> str:
        return self.tree.label(target_id.package, target_id.name, self.tree.folder)


class _ExistingTargets:
    """Looks up the targets that the workspace already has for files and extension modules."""

    def __init__(self, tree: SourceTree) -> None:
        self.tree = tree
        self._owners = functools.cache(self._owners_in)

    def library_with(self, file: Path) -> _TargetId | None:
        """Returns the Python library that lists a file, if there is one."""
        package = self.tree.package_of(file)
        return self._owners(package).get(_TargetId(package, folders.relative(file, package)))

    def extension(self, module: str, near: Iterable[Path]) -> _TargetId | None:
        """Returns the target that builds a module, looking in the packages of the paths `near`."""
        name = re.compile(rf"(.*/)?{re.escape(module)}(\.abi3)?(\.so)?")
        for package in dict.fromkeys(map(self.tree.package_of, filter(self.tree.contains, near))):
            for target in self.tree.read_build_file(package).targets:
                if _EXTENSION.fullmatch(target.kind) and name.fullmatch(target.name):
                    return _TargetId(package, target.name)
        return None

    def import_roots(self, target_id: _TargetId) -> list[Path]:
        """Returns the folders in a target's `imports`."""
        return [
            folders.normalize(target_id.package / root)
            for root in self._strings(target_id, ["imports"])
        ]

    def dependencies(self, start: _TargetId) -> set[_TargetId]:
        """Returns a library's `deps` and `data`, followed through the libraries of its package."""
        reached: set[_TargetId] = set()
        pending = [start]
        while pending:
            library = pending.pop()
            edges = set(self._labels(library, ["data", "deps"])) - reached
            reached |= edges
            pending += [
                each for each in edges if each.package == start.package and self._is_library(each)
            ]
        return reached - {start}

    def is_visible(self, target_id: _TargetId) -> bool:
        """Returns whether the project's package is sure to see a target.

        A package_group is not followed, so a target that is visible only through one gets False.
        """
        default = strings_in(self.tree.read_build_file(target_id.package).default_visibility)
        own = f"//{self.tree.package_name(self.tree.folder)}"
        allowing = {
            "//visibility:public",
            "//:__subpackages__",
            f"{own}:__pkg__",
            f"{own}:__subpackages__",
        }
        visibility = self._strings(target_id, ["visibility"]) or default
        return target_id.package == self.tree.folder or bool(allowing & set(visibility))

    def _owners_in(self, package: Path) -> dict[_TargetId, _TargetId]:
        """Maps each file that a Python library of the package lists to the first such library."""
        owners: dict[_TargetId, _TargetId] = {}
        for target in self.tree.read_build_file(package).targets:
            if _PYTHON_LIBRARY.fullmatch(target.kind) and not target.attributes.get("testonly"):
                library = _TargetId(package, target.name)
                for file in self._labels(library, _FILE_ATTRIBUTES):
                    owners.setdefault(file, library)
        return owners

    def _is_library(self, target_id: _TargetId) -> bool:
        return any(_PYTHON_LIBRARY.fullmatch(target.kind) for target in self._targets(target_id))

    def _targets(self, target_id: _TargetId) -> list[DeclaredTarget]:
        """Returns all declarations of a name, since a macro and its rule often share one."""
        return [
            each
            for each in self.tree.read_build_file(target_id.package).targets
            if each.name == target_id.name
        ]

    def _strings(self, target_id: _TargetId, attributes: Iterable[str]) -> list[str]:
        return strings_in(
            [each.attributes.get(key) for each in self._targets(target_id) for key in attributes]
        )

    def _labels(self, target_id: _TargetId, attributes: Iterable[str]) -> Iterator[_TargetId]:
        parsed = (
            self.tree.parse_label(text, target_id.package)
            for text in self._strings(target_id, attributes)
        )
        return (_TargetId(*label) for label in parsed if label)


def _files_as_globs(tree: SourceTree, package: Path, files: Collection[Path], root: Path) -> Any:
    """Returns a value for `srcs` or `data` that matches exactly `files`.

    It uses glob() where it can, so that the target also picks up files that are added later.
    """
    patterns, rest, wanted = [], set(files), set(files)
    for folder, pattern in _candidate_globs(package, files, root):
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


def _candidate_globs(
    package: Path, files: Collection[Path], root: Path
) -> Iterator[tuple[Path, str]]:
    """Yields the folders and patterns that might describe `files`, the widest first.

    No pattern starts at the import root, because unrelated files may appear there.
    """
    with_suffix = [file for file in files if file.suffix and file.name != "py.typed"]
    pairs = {(folder, file.suffix) for file in with_suffix for folder in file.parents}
    for folder, suffix in sorted(pairs):
        is_within = (
            folder.is_relative_to(package) and folder.is_relative_to(root) and folder != root
        )
        if is_within and not re.search(r"[*?\[\]()]", folders.relative(folder, package) + suffix):
            yield folder, f"**/*{suffix}"
            yield folder, f"*{suffix}"
