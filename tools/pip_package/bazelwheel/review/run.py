"""The stages of a review, in order."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from bazelwheel import markup
from bazelwheel.bazel.labels import Label
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import environments
from bazelwheel.provision.cache import Progress
from bazelwheel.review import affected, checkout, codeowners, commands, labels, reviewers, testing
from bazelwheel.review import triage as triage_checks
from bazelwheel.review.change import Change
from bazelwheel.review.findings import Finding
from bazelwheel.review.policy import Policy
from bazelwheel.review.pull_request import PullRequest
from bazelwheel.review.report import Report


def triage(change: Change, policy: Policy, pull: PullRequest | None) -> Report:
    """It runs nothing of the change, and so may hold a token that can write."""
    if not change.files:
        found = [Finding("empty-change", "No file differs from the base.")]
        return Report([], [], list(policy.weigh(found)))
    owners = codeowners.read(change)
    found = [*triage_checks.check(change, policy, pull.text if pull else ""), *owners.faults]
    if change.repository.is_shallow():
        found.append(Finding("shallow-clone", "This clone has only part of the history."))
    people = reviewers.choose(change, owners, policy.reviewers, pull.author if pull else None)
    return Report(labels.choose(change, policy), people, list(policy.weigh(found)))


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
        linted = list(commands.lint(change, policy, tree))
        report.tests, tested = commands.test(change, policy, tree)
        tree.switch(change.head)  # A linter may have rewritten files.
        built = _with_bazel(report, scope, change, policy, tree)
    report.findings += policy.weigh(itertools.chain(linted, tested, built))


def _with_bazel(
    report: Report,
    scope: affected.Affected,
    change: Change,
    policy: Policy,
    tree: checkout.Checkout,
) -> list[Finding]:
    pyproject = (tree.folder / "pyproject.toml").as_posix()
    try:
        project = tree.project()
    except BazelwheelError as error:
        return [Finding("build-failed", "The project cannot be read.", pyproject, log=str(error))]
    found: list[Finding] = []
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
        from bazelwheel.review import wheels

        report.wheel, judged = wheels.judge(change, tree)
        found += judged
    return found
