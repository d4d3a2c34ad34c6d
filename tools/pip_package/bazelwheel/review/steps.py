"""The two steps of a review: triage, which only reads the change, and the build, which runs it."""

from collections.abc import Sequence
from pathlib import Path

from bazelwheel import markup
from bazelwheel.bazel.graph import Label
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.review import affected, checkout, project_commands, reviewers, testing, triage
from bazelwheel.review.change import Change
from bazelwheel.review.objections import Objection
from bazelwheel.review.policy import Policy
from bazelwheel.review.pull_request import PullRequest
from bazelwheel.review.report import Report


def run_triage(change: Change, policy: Policy, pull: PullRequest | None) -> Report:
    """Returns a report with the labels, the reviewers and the findings that need only git.

    It runs no code of the change, so it is safe in a process that holds a token with write access.
    """
    if not change.files:
        findings = [Objection("empty-change", "No file differs from the base.")]
        return Report([], [], list(policy.apply_severities(findings)))
    owners = reviewers.read_codeowners(change)
    findings = [*triage.check(change, policy, pull.text if pull else ""), *owners.findings]
    if change.repository.is_shallow():
        findings.append(Objection("shallow-clone", "This clone has only part of the history."))
    people = reviewers.choose(change, owners, policy.reviewers, pull.author if pull else None)
    labels = triage.choose_labels(change, policy)
    return Report(labels, people, list(policy.apply_severities(findings)))


def run_build(
    report: Report,
    change: Change,
    policy: Policy,
    project_folder: Path,
    flags: Sequence[str],
    provisioner: Provisioner,
) -> None:
    """Lints, builds and tests the change, compares its wheel, and adds the results to the report.

    `project_folder` is relative to the top of the repository, and `flags` go to Bazel.
    """
    if not change.files or report.verdict == "rejected":
        return
    with checkout.opened(change, project_folder, flags, provisioner) as tree:
        scope = affected.find(change, policy, tree)
        findings = list(project_commands.run_linters(change, policy, tree))
        report.tests, test_findings = project_commands.run_other_tests(change, policy, tree)
        findings += test_findings
        # Check out the head again, because a linter may have rewritten files.
        tree.switch(change.head)
        findings += _build_with_bazel(report, scope, change, policy, tree)
    report.findings += policy.apply_severities(findings)


def _build_with_bazel(
    report: Report,
    scope: affected.Affected,
    change: Change,
    policy: Policy,
    tree: checkout.Checkout,
) -> list[Objection]:
    """Fills in the report's scope, tests and wheel, and returns the findings."""
    try:
        project = tree.project()
    except BazelwheelError as error:
        message = "The project cannot be read."
        return [Objection("build-failed", message, tree.pyproject, log=str(error))]
    findings: list[Objection] = []
    if patterns := scope.target_patterns():
        if scope.everything:
            report.scope = f"It affects every target, since {scope.everything}."
        else:
            report.scope = f"It affects {len(patterns)} target{'s' * (len(patterns) != 1)}."
        tree.progress(markup.plain(report.scope))
        outcomes, findings = testing.run(project, tree, patterns, policy.test_attempts)
        report.tests += outcomes
    package = "/".join(project.folder.relative_to(project.root).parts)
    has_built = not any(finding.code == "build-failed" for finding in findings)
    wheels = [project.settings.target, *project.settings.plugins]
    if has_built and any(scope.includes(Label.parse(each, package)) for each in wheels):
        # This module is slow to import, and many changes do not reach the wheel.
        from bazelwheel.review import wheel_changes

        report.wheel_diff, wheel_findings = wheel_changes.build_and_compare(change, tree)
        findings += wheel_findings
    return findings
