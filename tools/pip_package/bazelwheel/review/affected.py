"""Which targets a change can affect. Whatever cannot be ruled out counts."""

import collections
import dataclasses
import os
import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from bazelwheel.bazel import graph, setup_files, workspace
from bazelwheel.bazel.graph import BUILD_NAMES, Label, Target
from bazelwheel.errors import BazelwheelError
from bazelwheel.review import patterns
from bazelwheel.review.change import Change
from bazelwheel.review.checkout import Checkout
from bazelwheel.review.git import SYMLINK
from bazelwheel.review.policy import Policy

# Toolchain resolution gives these to rules that have no edge to them.
_AMBIENT_KINDS = ("toolchain", "platform", "constraint_setting", "constraint_value")


@dataclasses.dataclass(frozen=True)
class Affected:
    rules: Collection[Target] = ()
    everything: str | None = None
    """The reason, if no part can be left out."""

    def includes(self, label: Label | None) -> bool:
        return bool(self.everything) or any(label in (None, rule.label) for rule in self.rules)

    def patterns(self) -> list[str]:
        """Those that //... would take. A suite would bring tests that are not affected."""
        left = {rule.label: rule for rule in self.rules}
        pending = [rule.label for rule in self.rules if "manual" not in rule.strings("tags")]
        chosen = []
        while pending:
            rule = left.pop(pending.pop(), None)
            if rule and rule.kind == "test_suite":
                pending += graph.labels(rule.strings("tests"))  # Even manual ones.
            elif rule:
                chosen.append(str(rule.label))
        return ["//..."] if self.everything else sorted(chosen)


@dataclasses.dataclass(frozen=True)
class _Snapshot:
    root: Path
    targets: Mapping[Label, Target]
    setup: setup_files.Setup


def find(change: Change, policy: Policy, checkout: Checkout) -> Affected:
    """Leaves the head checked out."""
    snapshots = []
    # A glob can give another result only if a name comes or goes.
    has_same_names = all(file.old_path == file.new_path for file in change.files)
    for commit in [change.head] if has_same_names else [change.fork, change.head]:
        checkout.switch(commit)
        snapshots.append(_snapshot(checkout))
    old, new = snapshots[0], snapshots[-1]
    if not (old and new):
        return Affected(everything="Bazel cannot load every package")
    paths = {
        os.path.relpath(checkout.root.resolve() / path, new.root): path
        for path in _with_aliases(change, checkout.root)
    }
    return _compare(old, new, paths, policy)


def _snapshot(checkout: Checkout) -> _Snapshot | None:
    try:
        project = checkout.project()
        targets = graph.parse(project.query("//...:*", *graph.AS_JSON, whole=True))
    except BazelwheelError:
        return None
    setup = setup_files.find(project.root)
    for file, _ in workspace.rc_files(project.root / ".bazelrc", project.root, optional=True):
        setup.files.add(Path(os.path.relpath(file, project.root)))
    return _Snapshot(project.root, {target.label: target for target in targets}, setup)


def _with_aliases(change: Change, root: Path) -> Iterator[str]:
    """Also the names that symbolic links give to the changed files."""
    yield from change.paths
    root = root.resolve()
    changed = {root / path for path in change.paths}
    for link in (path for path, blob in change.after.items() if blob.mode == SYMLINK):
        if not changed.isdisjoint(_way_of(root / link)):
            yield link
        target = os.path.relpath(os.path.realpath(root / link), root)
        for path in change.paths:
            if f"{path}/".startswith(f"{target}/"):
                yield link + path.removeprefix(target)


def _way_of(link: Path) -> set[Path]:
    """Each name that is looked up in following it, through any further links."""
    way, pending = {link}, [link]
    while pending:
        if os.path.islink(link := pending.pop()):
            target = link.parent / link.readlink()
            steps = (target, *target.parents)
            found = {Path(os.path.realpath(step.parent), step.name) for step in steps} - way
            way |= found
            pending += found
    return way


def _compare(old: _Snapshot, new: _Snapshot, paths: Mapping[str, str], policy: Policy) -> Affected:
    """`paths` leads from the workspace's name for each changed file to the repository's."""
    users = _users_of_files([*old.targets.values(), *new.targets.values()])
    changed = {
        label
        for label in (old.targets.keys() | new.targets.keys() if old is not new else ())
        if old.targets.get(label) != new.targets.get(label)
    }
    prose: set[Label] = set()
    for path, name in paths.items():
        own = [label for each in (Path(path), *Path(path).parents) for label in users.get(each, ())]
        if Path(path) in old.setup.files or Path(path) in new.setup.files:
            return Affected(everything=f"{name} sets up the workspace")
        if patterns.matches(policy.affects_all, name):
            return Affected(everything=f"{name} is in `affects-all`")
        if not (own or policy.is_doc(name)):
            return Affected(everything=f"{name} is not in the graph, so a tool may read it")
        changed.update(own)
        if own and policy.is_doc(name) and _is_text(new.root / path):
            prose.update(label for label in own if label.path == Path(path))
    reached = _dependents(changed, prose, new.targets.values())
    for label in sorted(reached):
        kinds = {each.targets[label].kind for each in (old, new) if label in each.targets}
        if kinds.intersection(_AMBIENT_KINDS) or label in new.setup.targets:
            return Affected(everything=f"{label} is used by the whole build")
    found = filter(None, map(new.targets.get, reached))
    return Affected([target for target in found if target.kind not in ("", graph.SOURCE)])


def _is_text(file: Path) -> bool:
    """A readme that is missing, or not UTF-8, breaks its wheel."""
    try:
        return file.is_file() and file.read_text("utf-8") is not None
    except UnicodeError:
        return False


def _users_of_files(targets: Collection[Target]) -> Mapping[Path, set[Label]]:
    """A source file stands for itself. A BUILD file, and all that it loads, for its package."""
    packages = collections.defaultdict(set)
    for target in targets:
        # With the names that others use in it, which it may have ceased to define.
        for label in (target.label, *target.inputs):
            packages[label.package].add(label)
    users: dict[Path, set[Label]] = collections.defaultdict(set)
    for target in targets:
        if target.kind == graph.SOURCE:
            users[target.label.path].add(target.label)
        if target.kind == graph.SOURCE and posixpath.basename(target.label.name) in BUILD_NAMES:
            for file in (target.label, *target.loads):
                users[file.path] |= packages[target.label.package]
    return users


def _dependents(changed: set[Label], prose: set[Label], targets: Iterable[Target]) -> set[Label]:
    above = collections.defaultdict(list)
    for target in targets:
        for label in set(target.inputs) - (_described_by(target) & prose):
            above[label].append(target.label)
    reached, pending = set(changed), list(changed)
    while pending:
        found = set(above[pending.pop()]) - reached
        reached |= found
        pending += found
    return reached


def _described_by(target: Target) -> set[Label]:
    """A wheel's readme and licence reach only its metadata, unless they also ship."""
    if target.kind != "build_pip_package":
        return set()
    shipped = [*target.strings("deps"), *target.strings("executables")]
    placed = target.attributes.get("files", {}).get("labelKeyedStringDictValue", ())
    shipped += [entry["key"] for entry in placed]
    return set(graph.labels(target.strings("data"))) - set(graph.labels(shipped))
