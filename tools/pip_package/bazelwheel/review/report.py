"""The result of a review, and its formats: text, JSON, Markdown, JUnit XML and GitHub annotations.

Paths, messages and logs come from the change, whose author may be anyone. Every format escapes
them, so that they cannot act as markup or as commands.
"""

import collections
import dataclasses
import json
import re
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from bazelwheel.markup import code, plain
from bazelwheel.review.objections import Objection
from bazelwheel.review.pull_request import Stage
from bazelwheel.review.testing import Outcome

# GitHub's runner takes this for the start of a command, anywhere in a line. Turning commands off
# through stderr does not protect stdout, because the runner reads the two in no fixed order.
_RUNNER_COMMAND = "##["
_MAX_FINDINGS_IN_MARKDOWN = 30
_HEADINGS = {"ready": "Ready", "changes-requested": "Changes requested", "rejected": "Rejected"}


@dataclasses.dataclass
class Report:
    """What a review has found. Triage creates it, and the later steps add to it."""

    labels: Sequence[str]
    possible_reviewers: Sequence[str]
    """The people who should review the change once it is ready."""
    findings: list[Objection]
    scope: str = "Nothing was built."
    """A sentence that says how much was built and tested."""
    tests: list[Outcome] = dataclasses.field(default_factory=list)
    wheel_diff: str = ""
    """How the wheel differs from the base's wheel, in Markdown."""
    stage: Stage | None = None
    """What the pull request is waiting for, or None if no pull request was given."""

    @property
    def verdict(self) -> str:
        """One of "ready", "changes-requested" and "rejected", as the worst finding decides."""
        severities = {finding.severity for finding in self.findings}
        if "rejection" in severities:
            return "rejected"
        return "changes-requested" if "error" in severities else "ready"

    @property
    def reviewers(self) -> Sequence[str]:
        """The people to ask for a review. Nobody is asked until the change is ready."""
        return self.possible_reviewers if self.verdict == "ready" else []


def as_text(report: Report) -> str:
    """Formats the report for a terminal."""
    lines = []
    for finding in report.findings:
        location = f"{finding.location}: " if finding.path else ""
        lines.append(f"{finding.severity}[{finding.code}]: {location}{finding.message}")
        lines += [f"  | {line.expandtabs()}" for line in finding.log.splitlines()]
        lines.append(f"  {finding.remedy}")
    lines += [f"{outcome.status}: {outcome.name}" for outcome in report.tests]
    lines += [report.scope, f"Labels: {', '.join(report.labels) or 'none'}"]
    if report.verdict == "ready":
        lines.append(f"Reviewers: {', '.join(report.reviewers) or 'nobody else knows this code'}")
    if stage := report.stage:
        reminder = " A reminder is due." if stage.remind else ""
        lines.append(f"Waits for: {stage.waits_for}. {stage.reason}{reminder}")
    lines.append(f"Verdict: {report.verdict}")
    return "".join(f"{plain(line)}\n" for line in lines).replace(_RUNNER_COMMAND, r"##\x5b")


def as_json(report: Report) -> str:
    """Formats the report for programs. docs/review.md lists the fields."""
    fields = ("code", "severity", "path", "line", "message", "remedy", "log")
    document = {
        "verdict": report.verdict,
        "labels": report.labels,
        "reviewers": report.reviewers,
        "findings": [{key: getattr(each, key) for key in fields} for each in report.findings],
        **({"stage": report.stage._asdict()} if report.stage else {}),
    }
    return json.dumps(document, indent=2).replace(_RUNNER_COMMAND, r"##\u005b") + "\n"


def as_markdown(report: Report) -> str:
    """Formats the report for a comment on a pull request, or for the summary of a workflow.

    Text from the change is put in code spans and code blocks, where links and mentions are inert.
    """
    if stage := report.stage:
        blocks = [f"### Waiting for {stage.waits_for}", code(stage.reason)]
    else:
        blocks = [f"### {_HEADINGS[report.verdict]}"]
    blocks += map(_markdown_finding, report.findings[:_MAX_FINDINGS_IN_MARKDOWN])
    if rest := report.findings[_MAX_FINDINGS_IN_MARKDOWN:]:
        blocks.append(f"There are {len(rest)} more findings.")
    if counts := collections.Counter(outcome.status for outcome in report.tests):
        blocks.append(f"Tests: {', '.join(f'{n} {status}' for status, n in counts.items())}.")
    for title, names in {"Labels": report.labels, "Reviewers": report.reviewers}.items():
        if names:
            blocks.append(f"{title}: {', '.join(map(code, names))}")
    if report.wheel_diff:
        blocks.append(f"<details><summary>The wheel</summary>\n\n{report.wheel_diff}\n</details>")
    return "\n\n".join(blocks) + "\n"


def _markdown_finding(finding: Objection) -> str:
    location = f" in {code(finding.location[:300])}" if finding.path else ""
    title = f"**{finding.severity}: {finding.code}**{location}"
    lines = [title, "", code(finding.message[:500]), ""]
    if finding.log:
        lines += [*(f"    {plain(line.expandtabs())}" for line in finding.log.splitlines()), ""]
    return "\n".join([*lines, finding.remedy])


def as_junit(report: Report) -> str:
    """Formats the report for a test dashboard, as one suite of findings and one of tests.

    A flaky test counts as passed and gets a `flakyFailure` element, as in Maven Surefire's reports.
    """
    root = ElementTree.Element("testsuites")
    review = ElementTree.SubElement(root, "testsuite", name="review")
    # Failed tests appear in the second suite, so their findings are left out of the first.
    findings = [each for each in report.findings if not each.code.startswith("test-")]
    for finding in findings:
        case = _add_case(review, finding.code, finding.location or finding.code)
        tag = "system-out" if finding.severity == "warning" else "failure"
        text = f"{finding.message}\n{finding.log}\n{finding.remedy}"
        _add_detail(case, tag, finding.message, text)
    if not findings:
        _add_case(review, "review", "no findings")
    tests = ElementTree.SubElement(root, "testsuite", name="tests")
    for outcome in report.tests:
        case = _add_case(tests, "tests", outcome.name, outcome.seconds)
        if outcome.status != "passed":
            tag = "flakyFailure" if outcome.status == "flaky" else "failure"
            _add_detail(case, tag, outcome.status, outcome.log)
    for suite in root:
        suite.set("tests", str(len(suite)))
        suite.set("failures", str(len(suite.findall("*/failure"))))
    return ElementTree.tostring(root, "unicode") + "\n"


def _add_case(
    suite: ElementTree.Element, group: str, name: str, seconds: float = 0
) -> ElementTree.Element:
    attributes = {"classname": group, "name": plain(name), "time": f"{seconds:.3f}"}
    return ElementTree.SubElement(suite, "testcase", attributes)


def _add_detail(case: ElementTree.Element, tag: str, message: str, text: str) -> None:
    attributes = {} if tag == "system-out" else {"message": plain(message)}
    ElementTree.SubElement(case, tag, attributes).text = "\n".join(map(plain, text.splitlines()))


def as_annotations(report: Report) -> Iterator[str]:
    """Yields a workflow command per finding, which makes GitHub show it beside the code."""
    for finding in report.findings:
        values = {"file": finding.path, "line": finding.line, "title": finding.code}
        properties = ",".join(
            f"{key}={_escape_for_runner(plain(str(value)), also=':,')}"
            for key, value in values.items()
            if value
        )
        text = "\n".join(map(plain, [finding.message, *finding.log.splitlines(), finding.remedy]))
        level = "warning" if finding.severity == "warning" else "error"
        yield f"::{level} {properties}::{_escape_for_runner(text)}"


def _escape_for_runner(text: str, also: str = "") -> str:
    """Percent-encodes the characters that would end a workflow command, and those in `also`."""
    return re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", text)
