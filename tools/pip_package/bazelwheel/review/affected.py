"""Finds the Bazel targets that a change can affect, so that review builds and tests only those.

Missing a target is worse than building one too many, so a target counts as affected unless the
build graph rules it out.
"""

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

# Toolchain resolution can hand a target of these kinds to any rule, with no edge in the graph.
_TOOLCHAIN_KINDS = ("toolchain", "platform", "constraint_setting", "constraint_value")


@dataclasses.dataclass(frozen=True)
class Affected:
    """The part of the workspace that a change can affect: either some rules, or everything."""

    rules: Collection[Target] = ()
    everything: str | None = None
    """The reason why every target counts as affected, or None if only `rules` do."""

    def includes(self, label: Label | None) -> bool:
        """Returns whether that rule is affected. For None, returns whether any rule is."""
        return bool(self.everything) or any(label in (None, rule.label) for rule in self.rules)

    def target_patterns(self) -> list[str]:
        """Returns the patterns for `bazel test` that select the affected part of `//...`.

        A test suite is replaced by its affected tests, because naming it would run all of them.
        """
        if self.everything:
            return ["//..."]
        unvisited = {rule.label: rule for rule in self.rules}
        pending = [rule.label for rule in self.rules if "manual" not in rule.strings("tags")]
        chosen = []
        while pending:
            rule = unvisited.pop(pending.pop(), None)
            if rule and rule.kind == "test_suite":
                # Bazel runs the tests that a suite names even if they are tagged "manual".
                pending += graph.labels(rule.strings("tests"))
            elif rule:
                chosen.append(str(rule.label))
        return sorted(chosen)


@dataclasses.dataclass(frozen=True)
class _Snapshot:
    """The build graph of one commit, with the files and targets that set up its workspace."""

    root: Path
    targets: Mapping[Label, Target]
    setup: setup_files.Setup


def find(change: Change, policy: Policy, checkout: Checkout) -> Affected:
    """Returns what the change can affect, and leaves the change's head checked out."""
    # The old graph is needed only to compare what globs match, and a glob can match something
    # else only if a file is added, removed or renamed.
    has_same_paths = all(file.old_path == file.new_path for file in change.files)
    snapshots = []
    for commit in [change.head] if has_same_paths else [change.fork, change.head]:
        checkout.switch(commit)
        snapshots.append(_take_snapshot(checkout))
    old, new = snapshots[0], snapshots[-1]
    if not (old and new):
        return Affected(everything="Bazel cannot load every package")
    changed_paths = {
        Path(os.path.relpath(checkout.root.resolve() / path, new.root)): path
        for path in _changed_paths_and_links(change, checkout.root)
    }
    return _compare(old, new, changed_paths, policy)


def _take_snapshot(checkout: Checkout) -> _Snapshot | None:
    """Reads the graph of the commit that is checked out. Returns None if Bazel cannot load it."""
    try:
        project = checkout.project()
        targets = graph.parse(project.query("//...:*", *graph.AS_JSON, whole=True))
    except BazelwheelError:
        return None
    setup = setup_files.find(project.root)
    for file, _ in workspace.rc_files(project.root / ".bazelrc", project.root, optional=True):
        setup.files.add(Path(os.path.relpath(file, project.root)))
    return _Snapshot(project.root, {target.label: target for target in targets}, setup)


def _changed_paths_and_links(change: Change, root: Path) -> Iterator[str]:
    """Yields the changed paths, and every path that reaches one through a symbolic link."""
    yield from change.paths
    root = root.resolve()
    changed = {root / path for path in change.paths}
    for link in (path for path, blob in change.after.items() if blob.mode == SYMLINK):
        if not changed.isdisjoint(_paths_visited_by(root / link)):
            yield link
        target = os.path.relpath(os.path.realpath(root / link), root)
        for path in change.paths:
            if f"{path}/".startswith(f"{target}/"):
                yield link + path.removeprefix(target)


def _paths_visited_by(link: Path) -> set[Path]:
    """Returns each file, folder and further link that is looked up while following the link."""
    visited, pending = {link}, [link]
    while pending:
        if os.path.islink(current := pending.pop()):
            target = current.parent / current.readlink()
            steps = (target, *target.parents)
            found = {Path(os.path.realpath(step.parent), step.name) for step in steps} - visited
            visited |= found
            pending += found
    return visited


def _compare(
    old: _Snapshot, new: _Snapshot, changed_paths: Mapping[Path, str], policy: Policy
) -> Affected:
    """Returns what the changed files affect, given the graphs from before and after the change.

    `changed_paths` maps each file's path in the workspace to its path in the git repository.
    """
    labels_by_file = _labels_by_file([*old.targets.values(), *new.targets.values()])
    changed = _redefined_targets(old, new)
    changed_docs: set[Label] = set()
    for path, git_path in changed_paths.items():
        # A whole folder can be a source too, so the file's parents are looked up as well.
        labels = [label for each in (path, *path.parents) for label in labels_by_file.get(each, ())]
        if path in old.setup.files or path in new.setup.files:
            return Affected(everything=f"{git_path} sets up the workspace")
        if patterns.matches(policy.affects_all, git_path):
            return Affected(everything=f"{git_path} is in `affects-all`")
        if not (labels or policy.is_doc(git_path)):
            reason = f"{git_path} is not in Bazel's graph, and a repository rule may read it"
            return Affected(everything=reason)
        changed.update(labels)
        # A readme that is missing or not UTF-8 breaks its wheel, so it is no harmless document.
        if labels and policy.is_doc(git_path) and _is_utf8_file(new.root / path):
            changed_docs.update(label for label in labels if label.path == path)
    reached = _with_dependents(changed, changed_docs, new.targets.values())
    for label in sorted(reached):
        kinds = {each.targets[label].kind for each in (old, new) if label in each.targets}
        if kinds.intersection(_TOOLCHAIN_KINDS) or label in new.setup.targets:
            return Affected(everything=f"{label} is used by the whole build")
    targets = [new.targets[label] for label in reached if label in new.targets]
    return Affected([target for target in targets if target.kind not in ("", graph.SOURCE)])


def _redefined_targets(old: _Snapshot, new: _Snapshot) -> set[Label]:
    """Returns the targets that were added or removed, or whose attributes differ."""
    if old is new:
        return set()
    labels = old.targets.keys() | new.targets.keys()
    return {label for label in labels if old.targets.get(label) != new.targets.get(label)}


def _labels_by_file(targets: Collection[Target]) -> Mapping[Path, set[Label]]:
    """Maps each file to the labels that an edit of that file changes directly.

    A source file changes its own label. A BUILD file, or a .bzl file that it loads, changes every
    label of its package.
    """
    labels_by_package = collections.defaultdict(set)
    for target in targets:
        # Inputs count too, because a package may have dropped a target that others still use.
        for label in (target.label, *target.inputs):
            labels_by_package[label.package].add(label)
    found: dict[Path, set[Label]] = collections.defaultdict(set)
    for target in targets:
        if target.kind != graph.SOURCE:
            continue
        found[target.label.path].add(target.label)
        if posixpath.basename(target.label.name) in BUILD_NAMES:
            for file in (target.label, *target.loads):
                found[file.path] |= labels_by_package[target.label.package]
    return found


def _is_utf8_file(file: Path) -> bool:
    if not file.is_file():
        return False
    try:
        file.read_text("utf-8")
    except UnicodeError:
        return False
    return True


def _with_dependents(
    changed: set[Label], changed_docs: set[Label], targets: Iterable[Target]
) -> set[Label]:
    """Returns the changed labels and all that depend on them, directly or not.

    A wheel does not count as depending on a document that only goes into its metadata.
    """
    dependents = collections.defaultdict(list)
    for target in targets:
        for label in set(target.inputs) - (_metadata_only_inputs(target) & changed_docs):
            dependents[label].append(target.label)
    reached, pending = set(changed), list(changed)
    while pending:
        found = set(dependents[pending.pop()]) - reached
        reached |= found
        pending += found
    return reached


def _metadata_only_inputs(target: Target) -> set[Label]:
    """Returns the files in a wheel rule's `data`, such as a readme, that it does not also ship."""
    if target.kind != "build_pip_package":
        return set()
    shipped = [*target.strings("deps"), *target.strings("executables")]
    placed = target.attributes.get("files", {}).get("labelKeyedStringDictValue", ())
    shipped += [entry["key"] for entry in placed]
    return set(graph.labels(target.strings("data"))) - set(graph.labels(shipped))
