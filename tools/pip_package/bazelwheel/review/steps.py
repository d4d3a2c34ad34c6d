"""The stages of a review, in order.

Labels by size and component.
"""

import collections
import itertools
from collections.abc import Sequence
from pathlib import Path

from bazelwheel import markup
from bazelwheel.bazel.graph import Label
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import environments
from bazelwheel.provision.cache import Progress
from bazelwheel.review import affected, checkout, patterns, project_commands, reviewers, testing
from bazelwheel.review import triage as triage_checks
from bazelwheel.review.change import Change
from bazelwheel.review.objections import Objection
from bazelwheel.review.policy import Policy
from bazelwheel.review.pull_request import PullRequest
from bazelwheel.review.report import Report


def triage(change: Change, policy: Policy, pull: PullRequest | None) -> Report:
    """It runs nothing of the change, and so may hold a token that can write."""
    if not change.files:
        found = [Objection("empty-change", "No file differs from the base.")]
        return Report([], [], list(policy.weigh(found)))
    owners = reviewers.read_codeowners(change)
    found = [*triage_checks.check(change, policy, pull.text if pull else ""), *owners.faults]
    if change.repository.is_shallow():
        found.append(Objection("shallow-clone", "This clone has only part of the history."))
    people = reviewers.choose(change, owners, policy.reviewers, pull.author if pull else None)
    return Report(choose_labels(change, policy), people, list(policy.weigh(found)))


def build(
    report: Report,
    change: Change,
    policy: Policy,
    folder: Path,
    flags: Sequence[str],
    progress: Progress,
) -> None:
    """Adds what comes of running the change. `folder` is the project's, from the top."""
    if not change.files or report.verdict == "rejected":
        return
    with checkout.opened(change, folder, flags, progress) as tree:
        scope = affected.find(change, policy, tree)
        linted = list(project_commands.lint(change, policy, tree))
        report.tests, tested = project_commands.test(change, policy, tree)
        tree.switch(change.head)  # A linter may have rewritten files.
        built = _with_bazel(report, scope, change, policy, tree)
    report.findings += policy.weigh(itertools.chain(linted, tested, built))


def _with_bazel(
    report: Report,
    scope: affected.Affected,
    change: Change,
    policy: Policy,
    tree: checkout.Checkout,
) -> list[Objection]:
    pyproject = (tree.folder / "pyproject.toml").as_posix()
    try:
        project = tree.project()
    except BazelwheelError as error:
        return [Objection("build-failed", "The project cannot be read.", pyproject, log=str(error))]
    found: list[Objection] = []
    if patterns := scope.patterns():
        reason = f"every target, since {scope.everything}"
        report.scope = f"It affects {reason if scope.everything else f'{len(patterns)} targets'}."
        tree.progress(markup.plain(report.scope))
        outcomes, found = testing.run(project, tree, patterns, policy.test_attempts)
        report.tests += outcomes
    package = "/".join(project.folder.relative_to(project.root).parts)
    is_whole = not any(finding.code == "build-failed" for finding in found)
    if is_whole and scope.includes(Label.parse(project.settings.target, package)):
        environments.use_libraries("reading", tree.progress)
        from bazelwheel.review import wheel_changes

        report.wheel, judged = wheel_changes.judge(change, tree)
        found += judged
    return found


PREFIXES = ("size/", "component/")
_MAX_LENGTH = 50  # GitHub's limit.
_MAX_COMPONENTS = 10


def choose_labels(change: Change, policy: Policy) -> list[str]:
    lines = sum(file.lines for file in change.files)
    reached = sorted((start, name) for name, start in policy.sizes.items() if start <= lines)
    counts = collections.Counter(
        name for path in change.paths for name in _components(path, policy)
    )
    labels = [f"size/{name}" for _, name in reached[-1:]]
    labels += sorted(f"component/{name}" for name, _ in counts.most_common(_MAX_COMPONENTS))
    return [markup.plain(label)[:_MAX_LENGTH].rstrip() for label in labels]


def _components(path: str, policy: Policy) -> list[str]:
    if policy.components:
        return [name for name, own in policy.components.items() if patterns.matches(own, path)]
    top, is_folder, _ = path.partition("/")
    if policy.is_doc(path) and not top.startswith("."):
        return ["docs"]
    return [top] if is_folder else []
