"""The project's rules of review, from ci/review.toml.

The file is read from the base, so that a change cannot loosen the rules that it is judged by.
The descriptions of the settings go into docs/reference.md.
"""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from bazelwheel.errors import UsageError
from bazelwheel.review import patterns
from bazelwheel.review.change import Change
from bazelwheel.review.objections import CHECKS, Objection, Severity
from bazelwheel.settings import document, fields
from bazelwheel.settings.fields import boolean, setting, strings

DEFAULT_PATH = "ci/review.toml"
_SEVERITY_BY_LEVEL: Mapping[str, Severity | None] = {
    "off": None,
    "warn": "warning",
    "request-changes": "error",
    "reject": "rejection",
}
_EXPECTED_PATTERNS = "a list of path patterns"
_EXPECTED_COMMANDS = 'a list of tables, such as { command = ["ruff", "check"], paths = ["*.py"] }'
_CODE_SUFFIXES = "c cc cpp cu cuh cxx go h hh hpp java proto py pyx rs"
_MAX_TEST_ATTEMPTS = 10  # Bazel accepts no more in --flaky_test_attempts.


@dataclasses.dataclass(frozen=True)
class Command:
    """A linter or a test outside Bazel, with the patterns of the files that it is for."""

    command: Sequence[str]
    paths: Sequence[str]


def _parse_count(value: Any) -> int:
    if type(value) is not int or not 0 <= value <= 1_000_000:
        raise ValueError
    return value


def _parse_attempts(value: Any) -> int:
    if not 1 <= _parse_count(value) <= _MAX_TEST_ATTEMPTS:
        raise ValueError
    return int(value)


def _parse_commands(value: Any) -> list[Command]:
    commands = [Command(**{key: strings(words) for key, words in each.items()}) for each in value]
    if not all(each.command for each in commands):
        raise ValueError
    return commands


def _parse_levels(value: Any) -> dict[str, Severity | None]:
    if not value.keys() <= CHECKS.keys():
        raise ValueError
    return {code: _SEVERITY_BY_LEVEL[level] for code, level in value.items()}


def _parse_sizes(value: Any) -> dict[str, int]:
    return {name: _parse_count(count) for name, count in value.items()}


def _parse_components(value: Any) -> dict[str, list[str]]:
    return {name: strings(paths) for name, paths in value.items()}


@dataclasses.dataclass(frozen=True)
class Policy:
    """The settings of the policy file. `Policy()` has the defaults."""

    checks: Mapping[str, Severity | None] = setting(
        _parse_levels,
        'a table from the code of a finding to "off", "warn", "request-changes" or "reject"',
        "Overrides what a finding leads to. A change is rejected only if this table says so.",
        {},
    )
    sizes: Mapping[str, int] = setting(
        _parse_sizes,
        "a table from the name of a size to its smallest number of changed lines",
        "A change gets the label `size/NAME` of the largest size that it reaches.",
        {"XS": 0, "S": 10, "M": 50, "L": 250, "XL": 1000},
    )
    components: Mapping[str, Sequence[str]] = setting(
        _parse_components,
        "a table from a name to a list of path patterns",
        "A change gets the label `component/NAME` for each component that it touches. By default,"
        " each top-level folder is a component, and documentation is the component `docs`.",
        {},
    )
    code: Sequence[str] = setting(
        strings,
        _EXPECTED_PATTERNS,
        "The source files. A change to one needs a test, and a new one needs the `license-header`.",
        [f"*.{suffix}" for suffix in _CODE_SUFFIXES.split()],
    )
    tests: Sequence[str] = setting(
        strings,
        _EXPECTED_PATTERNS,
        "The files that count as tests for the finding `tests-missing`.",
        ["test/", "tests/", "testdata/", "test_*", "*_test.*"],
    )
    docs: Sequence[str] = setting(
        strings,
        _EXPECTED_PATTERNS,
        "Documentation and similar files. A change to one builds nothing, unless a Bazel target"
        " uses the file.",
        ["*.md", "*.rst", "/docs/", "/doc/", "/.github/", "CODEOWNERS", ".gitignore", "LICENSE*"],
    )
    affects_all: Sequence[str] = setting(
        strings,
        _EXPECTED_PATTERNS,
        "A change to one of these files builds and tests every target.",
        ["*.lock"],
    )
    min_description: int = setting(
        _parse_count,
        "a number",
        "The smallest number of letters and digits that the description of a change must have.",
        12,
    )
    sign_off: bool = setting(
        boolean,
        "true or false",
        "Whether each commit needs a `Signed-off-by` line from its author.",
        False,
    )
    contributors: str | None = setting(
        fields.matching(r"[^\0\n]+"),
        "the path of a file with email addresses",
        "Only the authors in this file may contribute. If `sign-off` is true, they need not sign"
        " off, and anyone else may contribute by signing off.",
    )
    license_header: re.Pattern[str] | None = setting(
        re.compile,
        "a regular expression",
        "The text that each new `code` file must have within its first 30 lines.",
    )
    typo_lines: int = setting(
        _parse_count,
        "a number",
        "A change is `cosmetic` if it edits only docs and comments, and at most this many lines.",
        0,
    )
    max_binary_size: int = setting(
        fields.size,
        'a size, such as "1 MB"',
        "The size of the largest binary file that a change may add or replace.",
        1_000_000,
    )
    linters: Sequence[Command] = setting(
        _parse_commands,
        _EXPECTED_COMMANDS,
        "The linters to run. Each gets the changed files that match its `paths` as arguments.",
        [],
    )
    other_tests: Sequence[Command] = setting(
        _parse_commands,
        _EXPECTED_COMMANDS,
        "Tests that Bazel does not run. Each is run if a changed file matches its `paths`.",
        [],
    )
    test_attempts: int = setting(
        _parse_attempts,
        "a number from 1 to 10",
        "How many times Bazel runs a failing test before it counts as failed.",
        3,
    )
    reviewers: int = setting(
        _parse_count,
        "a number",
        "How many reviewers to suggest if some changed files have no owner in CODEOWNERS. The"
        " recent authors of those files make up the number.",
        2,
    )
    approvals: int = setting(
        _parse_count, "a number", "How many approvals a pull request needs.", 1
    )
    review_check: str = setting(
        fields.matching(".*"),
        'the name of a check run, or "" for none',
        "The GitHub check that runs `bazelwheel review`. `route` requests no reviewers until it"
        " has passed.",
        "review",
    )
    full_tests: str = setting(
        fields.matching(".*"),
        'the name of a check run, or "" for none',
        "The GitHub check that runs all tests once a pull request is approved.",
        "full-tests",
    )
    reminder_days: int = setting(
        _parse_count,
        "a number",
        "How many days a pull request may wait for a silent author before `route` reminds them.",
        14,
    )

    def apply_severities(self, findings: Iterable[Objection]) -> Iterator[Objection]:
        """Yields each finding with its severity under this policy, unless its check is off."""
        for finding in findings:
            if severity := self.checks.get(finding.code, CHECKS[finding.code].severity):
                yield dataclasses.replace(finding, severity=severity)

    def is_enabled(self, code: str) -> bool:
        """Returns False if the policy turns off the check with that code."""
        return self.checks.get(code, True) is not None

    def is_doc(self, path: str) -> bool:
        """Returns whether the path matches one of the `docs` patterns."""
        return patterns.matches(self.docs, path)


def read(change: Change, path: str | None) -> Policy:
    """Reads the policy from the change's base. The file is optional unless `path` names it."""
    subject = f"{path or DEFAULT_PATH} of the base"
    data = change.read_from_base(path or DEFAULT_PATH, document.MAX_BYTES)
    if data is None and path:
        remedy = "Name a file of the base branch, relative to the top of the repository."
        raise UsageError(subject, "does not exist", remedy)
    return fields.parse_table(Policy, document.parse(data or b"", subject), subject)
