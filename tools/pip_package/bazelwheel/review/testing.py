"""Builds and tests the affected targets, and reads the outcome from Bazel's build events.

The useful part of a tool's output.
"""

import os
import re
import urllib.parse
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bazelwheel.bazel import events
from bazelwheel.bazel.graph import Label, is_file
from bazelwheel.bazel.project import Project
from bazelwheel.review.checkout import Checkout
from bazelwheel.review.objections import Objection

_TESTS_FAILED, _NO_TESTS = 3, 4
_RAN = ("PASSED", "FLAKY", "FAILED", "TIMEOUT")


class Outcome(NamedTuple):
    name: str
    status: str
    """passed, flaky, failed or timeout."""
    seconds: float
    log: str = ""


def run(
    project: Project, checkout: Checkout, patterns: Sequence[str], attempts: int
) -> tuple[list[Outcome], list[Objection]]:
    options = [f"--flaky_test_attempts={attempts}", "--skip_incompatible_explicit_targets"]
    status, reported = project.test(patterns, options)
    outcomes = sorted(_outcomes(reported))
    findings = []
    for outcome in outcomes:
        code = "test-flaky" if outcome.status == "flaky" else "test-failed"
        words = {"flaky": "failed, and then passed", "timeout": "timed out"}
        message = f"{outcome.name} {words.get(outcome.status, 'failed')}."
        if outcome.status != "passed":
            findings.append(_located(code, message, outcome.name, outcome.log, project, checkout))
    broken = list(_failed_actions(reported, project, checkout))
    if not broken and status not in (0, _NO_TESTS) and not (status == _TESTS_FAILED and findings):
        log = _errors(reported) or f"Bazel ended with status {status}."
        broken = [_located("build-failed", "The build failed.", "", log, project, checkout)]
    return outcomes, broken + findings


def _outcomes(reported: Sequence[Any]) -> Iterator[Outcome]:
    for event in reported:
        summary = event.get("testSummary", {})
        if summary.get("overallStatus") in _RAN:
            name = events.repaired(event["id"]["testSummary"]["label"]).lstrip("@")
            seconds = int(summary.get("totalRunDurationMillis", 0)) / 1000
            log = "".join(map(_read, summary.get("failed", [])[:1]))
            yield Outcome(name, summary["overallStatus"].lower(), seconds, log)


def _failed_actions(
    reported: Sequence[Any], project: Project, checkout: Checkout
) -> Iterator[Objection]:
    for action in (event["action"] for event in reported if "action" in event):
        if not action.get("success") and action.get("type") != "TestRunner":
            label = events.repaired(action.get("label", "")).lstrip("@")
            log = _read(action.get("stderr", {})) or action.get("failureDetail", {}).get(
                "message", ""
            )
            yield _located(
                "build-failed", f"{label} does not build.", label, log, project, checkout
            )


def _errors(reported: Sequence[Any]) -> str:
    """Faults in loading and analysis come only as text."""
    text = "".join(event.get("progress", {}).get("stderr", "") for event in reported)
    return log_tail("\n".join(re.findall(r"(?m)^(?:ERROR|Error in \w+): .*", plain_log(text))))


def _read(file: Mapping[str, str]) -> str:
    address = urllib.parse.urlsplit(file.get("uri", ""))
    path = Path(events.repaired(urllib.parse.unquote(address.path)))
    return read_log(path) if address.scheme == "file" and path.is_file() else ""


def _located(
    code: str, message: str, target: str, log: str, project: Project, checkout: Checkout
) -> Objection:
    label = Label.parse(target)
    build_file = label.build_file(project.root) if label else None
    file, line = place_in_log(log, project.root) or (build_file, None)
    return Objection(
        code, message, checkout.relative(project.root / file) if file else "", line, log
    )


_MAX_BYTES = 1 << 16
_LINES, _WIDTH = 30, 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_PLACE = re.compile(r'(?m)(?:^|--> |ERROR: |File ")([^:"\n]+)(?::|", line )(\d{1,9})\b')


def plain_log(text: str) -> str:
    return _COLOUR.sub("", text)


def log_tail(text: str) -> str:
    return "\n".join(line[:_WIDTH] for line in plain_log(text).strip().splitlines()[-_LINES:])


def read_log(file: Path) -> str:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _MAX_BYTES))
        return log_tail(stream.read(_MAX_BYTES).decode(errors="replace"))


def place_in_log(log: str, root: Path) -> tuple[Path, int] | None:
    """The first line that it names of a file below `root`."""
    for name, line in _PLACE.findall(log):
        path = Path(os.path.relpath(root / re.sub(r".*\.runfiles/[^/]+/", "", name), root))
        if is_file(root, path) and not path.parts[0].startswith("bazel-"):
            return path, int(line)
    return None
