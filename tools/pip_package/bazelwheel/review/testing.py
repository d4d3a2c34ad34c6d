"""Builds and tests the affected targets, and turns Bazel's build events into findings."""

import re
import urllib.parse
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bazelwheel.bazel import events
from bazelwheel.bazel.graph import Label
from bazelwheel.bazel.project import Project
from bazelwheel.review import tool_logs
from bazelwheel.review.checkout import Checkout
from bazelwheel.review.objections import Objection

# `bazel test` exits with one of these if the build itself succeeded.
_EXIT_TESTS_FAILED, _EXIT_NO_TESTS = 3, 4
# A test with any other status was skipped or did not build.
_STATUSES_AFTER_RUNNING = ("PASSED", "FLAKY", "FAILED", "TIMEOUT")
_FAILURE_WORDS = {"failed": "failed", "flaky": "failed, and then passed", "timeout": "timed out"}
_ERROR_LINE = re.compile(r"(?m)^(?:ERROR|Error in \w+): .*")


class Outcome(NamedTuple):
    """The result of running one test."""

    name: str
    status: str
    """One of "passed", "flaky", "failed" and "timeout"."""
    seconds: float
    log: str = ""
    """The end of the output of its first failed attempt."""


def run(
    project: Project, checkout: Checkout, patterns: Sequence[str], attempts: int
) -> tuple[list[Outcome], list[Objection]]:
    """Runs `bazel test` on the target patterns. Returns each test's outcome, and the findings."""
    options = [f"--flaky_test_attempts={attempts}", "--skip_incompatible_explicit_targets"]
    status, build_events = project.test(patterns, options)
    outcomes = sorted(_outcomes(build_events))
    test_findings = [
        _test_finding(outcome, project, checkout)
        for outcome in outcomes
        if outcome.status != "passed"
    ]
    build_findings = list(_failed_actions(build_events, project, checkout))
    is_explained = build_findings or (status == _EXIT_TESTS_FAILED and test_findings)
    if status not in (0, _EXIT_NO_TESTS) and not is_explained:
        log = _printed_errors(build_events) or f"Bazel ended with status {status}."
        build_findings = [_finding("build-failed", "The build failed.", "", log, project, checkout)]
    return outcomes, build_findings + test_findings


def _outcomes(build_events: Sequence[Any]) -> Iterator[Outcome]:
    for event in build_events:
        summary = event.get("testSummary", {})
        if summary.get("overallStatus") in _STATUSES_AFTER_RUNNING:
            name = events.repaired(event["id"]["testSummary"]["label"]).lstrip("@")
            seconds = int(summary.get("totalRunDurationMillis", 0)) / 1000
            log = _read_log(summary["failed"][0]) if summary.get("failed") else ""
            yield Outcome(name, summary["overallStatus"].lower(), seconds, log)


def _test_finding(outcome: Outcome, project: Project, checkout: Checkout) -> Objection:
    code = "test-flaky" if outcome.status == "flaky" else "test-failed"
    message = f"{outcome.name} {_FAILURE_WORDS[outcome.status]}."
    return _finding(code, message, outcome.name, outcome.log, project, checkout)


def _failed_actions(
    build_events: Sequence[Any], project: Project, checkout: Checkout
) -> Iterator[Objection]:
    for action in (event["action"] for event in build_events if "action" in event):
        if not action.get("success") and action.get("type") != "TestRunner":
            label = events.repaired(action.get("label", "")).lstrip("@")
            bazel_message = action.get("failureDetail", {}).get("message", "")
            log = _read_log(action.get("stderr", {})) or bazel_message
            message = f"{label} does not build."
            yield _finding("build-failed", message, label, log, project, checkout)


def _printed_errors(build_events: Sequence[Any]) -> str:
    """Returns Bazel's error lines. Errors in loading and analysis are reported only as text."""
    stderr = "".join(event.get("progress", {}).get("stderr", "") for event in build_events)
    return tool_logs.tail("\n".join(_ERROR_LINE.findall(tool_logs.without_colours(stderr))))


def _read_log(file: Mapping[str, str]) -> str:
    """Returns the end of a file that a build event names, or "" if it is not on this machine."""
    address = urllib.parse.urlsplit(file.get("uri", ""))
    path = Path(events.repaired(urllib.parse.unquote(address.path)))
    return tool_logs.read_tail(path) if address.scheme == "file" and path.is_file() else ""


def _finding(
    code: str, message: str, target: str, log: str, project: Project, checkout: Checkout
) -> Objection:
    """Makes a finding at the first source line in the log, or else at the target's BUILD file."""
    label = Label.parse(target)
    build_file = label.build_file(project.root) if label else None
    file, line = tool_logs.first_location(log, project.root) or (build_file, None)
    path = checkout.relative(project.root / file) if file else ""
    return Objection(code, message, path, line, log)
