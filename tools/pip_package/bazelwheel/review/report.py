"""The result of a review.

A report for a terminal, a program, a pull request, a test dashboard and GitHub's margins.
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


@dataclasses.dataclass
class Report:
    labels: Sequence[str]
    candidates: Sequence[str]
    """Who would review it, once it is ready."""
    findings: list[Objection]
    scope: str = "Nothing was built."
    tests: list[Outcome] = dataclasses.field(default_factory=list)
    wheel: str = ""
    """How it differs from the base's, in Markdown."""
    stage: Stage | None = None

    @property
    def verdict(self) -> str:
        severities = {finding.severity for finding in self.findings}
        if "rejection" in severities:
            return "rejected"
        return "changes-requested" if "error" in severities else "ready"

    @property
    def reviewers(self) -> Sequence[str]:
        return self.candidates if self.verdict == "ready" else []


# GitHub's runner obeys this anywhere in a line, and reads stdout and stderr in no fixed order.
_COMMAND = "##["
_MAX_IN_MARKDOWN = 30
_HEADINGS = {"ready": "Ready", "changes-requested": "Changes requested", "rejected": "Rejected"}


def as_json(report: Report) -> str:
    fields = ("code", "severity", "path", "line", "message", "remedy", "log")
    document = {
        "verdict": report.verdict,
        "labels": report.labels,
        "reviewers": report.reviewers,
        "findings": [{key: getattr(each, key) for key in fields} for each in report.findings],
        **({"stage": report.stage._asdict()} if report.stage else {}),
    }
    return json.dumps(document, indent=2).replace(_COMMAND, r"##\u005b") + "\n"


def terminal(report: Report) -> str:
    lines = []
    for finding in report.findings:
        place = f"{finding.place}: " if finding.path else ""
        lines.append(f"{finding.severity}[{finding.code}]: {place}{finding.message}")
        lines += [f"  | {line.expandtabs()}" for line in finding.log.splitlines()]
        lines.append(f"  {finding.remedy}")
    lines += [f"{outcome.status}: {outcome.name}" for outcome in report.tests]
    lines += [report.scope, f"Labels: {', '.join(report.labels) or 'none'}"]
    if report.verdict == "ready":
        lines.append(f"Reviewers: {', '.join(report.reviewers) or 'nobody else knows this code'}")
    if stage := report.stage:
        reminder = " A reminder is due." * stage.remind
        lines.append(f"Waits for: {stage.waits_for}. {stage.reason}{reminder}")
    text = "".join(f"{plain(line)}\n" for line in [*lines, f"Verdict: {report.verdict}"])
    return text.replace(_COMMAND, r"##\x5b")


def markdown(report: Report) -> str:
    """Whatever came from the change stands in a code span or a code block."""
    stage = report.stage
    blocks = [f"### Waiting for {stage.waits_for}" if stage else f"### {_HEADINGS[report.verdict]}"]
    blocks += [code(stage.reason)] if stage else []
    blocks += map(_markdown_finding, report.findings[:_MAX_IN_MARKDOWN])
    if rest := report.findings[_MAX_IN_MARKDOWN:]:
        blocks.append(f"There are {len(rest)} more findings.")
    if counts := collections.Counter(outcome.status for outcome in report.tests):
        blocks.append(f"Tests: {', '.join(f'{n} {status}' for status, n in counts.items())}.")
    for title, names in {"Labels": report.labels, "Reviewers": report.reviewers}.items():
        blocks += [f"{title}: {', '.join(map(code, names))}"] if names else []
    if report.wheel:
        blocks.append(f"<details><summary>The wheel</summary>\n\n{report.wheel}\n</details>")
    return "\n\n".join(blocks) + "\n"


def _markdown_finding(finding: Objection) -> str:
    place = f" in {code(finding.place[:300])}" if finding.path else ""
    lines = [f"**{finding.severity}: {finding.code}**{place}", "", code(finding.message[:500]), ""]
    if finding.log:
        lines += [*(f"    {plain(line.expandtabs())}" for line in finding.log.splitlines()), ""]
    return "\n".join([*lines, finding.remedy])


def junit(report: Report) -> str:
    """One suite of findings and one of tests. A flaky test passes, in Surefire's way."""
    root = ElementTree.Element("testsuites")
    review = ElementTree.SubElement(root, "testsuite", name="review")
    others = [each for each in report.findings if not each.code.startswith("test-")]
    for finding in others:
        case = _case(review, finding.code, finding.place or finding.code)
        kind = "system-out" if finding.severity == "warning" else "failure"
        _detail(case, kind, finding.message, f"{finding.message}\n{finding.log}\n{finding.remedy}")
    if not others:
        _case(review, "review", "no findings")
    tests = ElementTree.SubElement(root, "testsuite", name="tests")
    for outcome in report.tests:
        case = _case(tests, "tests", outcome.name, outcome.seconds)
        if outcome.status != "passed":
            kind = "flakyFailure" if outcome.status == "flaky" else "failure"
            _detail(case, kind, outcome.status, outcome.log)
    for suite in root:
        suite.set("tests", str(len(suite)))
        suite.set("failures", str(len(suite.findall("*/failure"))))
    return ElementTree.tostring(root, "unicode") + "\n"


def _case(
    suite: ElementTree.Element, group: str, name: str, time: float = 0
) -> ElementTree.Element:
    attributes = {"classname": group, "name": plain(name), "time": f"{time:.3f}"}
    return ElementTree.SubElement(suite, "testcase", attributes)


def _detail(case: ElementTree.Element, kind: str, message: str, text: str) -> None:
    attributes = {} if kind == "system-out" else {"message": plain(message)}
    ElementTree.SubElement(case, kind, attributes).text = "\n".join(map(plain, text.splitlines()))


def annotations(report: Report) -> Iterator[str]:
    for finding in report.findings:
        where = {"file": finding.path, "line": finding.line, "title": finding.code}
        properties = ",".join(
            f"{key}={_escaped(plain(str(value)), ':,')}" for key, value in where.items() if value
        )
        lines = [finding.message, *finding.log.splitlines(), finding.remedy]
        level = "warning" if finding.severity == "warning" else "error"
        yield f"::{level} {properties}::{_escaped(chr(10).join(map(plain, lines)))}"


def _escaped(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", text)
