"""The rules of review. They are read from the base, so that a change cannot loosen its own."""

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
_LEVELS: Mapping[str, Severity | None] = {
    "off": None,
    "warn": "warning",
    "request-changes": "error",
    "reject": "rejection",
}
_PATTERNS = "a list of path patterns"
_COMMANDS = 'a list of tables, such as { command = ["ruff", "check"], paths = ["*.py"] }'
_CODE = "c cc cpp cu cuh cxx go h hh hpp java proto py pyx rs"


@dataclasses.dataclass(frozen=True)
class Command:
    command: Sequence[str]
    paths: Sequence[str]


def _count(value: Any) -> int:
    if type(value) is not int or not 0 <= value <= 1_000_000:
        raise ValueError
    return value


def _attempts(value: Any) -> int:
    if not 1 <= _count(value) <= 10:  # Bazel's limit.
        raise ValueError
    return int(value)


def _commands(value: Any) -> list[Command]:
    commands = [Command(**{key: strings(words) for key, words in each.items()}) for each in value]
    if not all(each.command for each in commands):
        raise ValueError
    return commands


def _levels(value: Any) -> dict[str, Severity | None]:
    if not value.keys() <= CHECKS.keys():
        raise ValueError
    return {code: _LEVELS[level] for code, level in value.items()}


def _counts(value: Any) -> dict[str, int]:
    return {name: _count(count) for name, count in value.items()}


@dataclasses.dataclass(frozen=True)
class Policy:
    checks: Mapping[str, Severity | None] = setting(
        _levels,
        'a table from the code of a finding to "off", "warn", "request-changes" or "reject"',
        "What each finding leads to. Nothing is rejected unless this says so.",
        {},
    )
    sizes: Mapping[str, int] = setting(
        _counts,
        "a table from a name to the changed lines at which that size begins",
        "For the label `size/NAME`.",
        {"XS": 0, "S": 10, "M": 50, "L": 250, "XL": 1000},
    )
    components: Mapping[str, Sequence[str]] = setting(
        lambda value: {name: strings(paths) for name, paths in value.items()},
        "a table from a name to a list of path patterns",
        "For the labels `component/NAME`. If empty, `docs` and the top folders.",
        {},
    )
    code: Sequence[str] = setting(
        strings, _PATTERNS, "Source files.", [f"*.{suffix}" for suffix in _CODE.split()]
    )
    tests: Sequence[str] = setting(
        strings, _PATTERNS, "Tests.", ["test/", "tests/", "testdata/", "test_*", "*_test.*"]
    )
    docs: Sequence[str] = setting(
        strings,
        _PATTERNS,
        "Files that matter to the build only if Bazel's graph has them.",
        ["*.md", "*.rst", "/docs/", "/doc/", "/.github/", "CODEOWNERS", ".gitignore", "LICENSE*"],
    )
    affects_all: Sequence[str] = setting(
        strings, _PATTERNS, "Files that may matter to any target.", ["*.lock"]
    )
    min_description: int = setting(
        _count, "a number", "The fewest letters and digits in a description.", 12
    )
    sign_off: bool = setting(
        boolean, "true or false", "Each commit needs its author's `Signed-off-by`.", False
    )
    contributors: str | None = setting(
        fields.matching(r"[^\0\n]+"),
        "the path of a file with email addresses",
        "Who may contribute. With `sign-off`, who need not sign.",
    )
    license_header: re.Pattern[str] | None = setting(
        re.compile, "a regular expression", "What the first 30 lines of new `code` must hold."
    )
    typo_lines: int = setting(
        _count, "a number", "So few lines of only docs and comments are cosmetic.", 0
    )
    max_binary_size: int = setting(
        fields.size, 'a size, such as "1 MB"', "The largest binary file.", 1_000_000
    )
    linters: Sequence[Command] = setting(
        _commands, _COMMANDS, "Each is given the changed files that match its `paths`.", []
    )
    other_tests: Sequence[Command] = setting(
        _commands, _COMMANDS, "Tests outside Bazel. Each runs if one of its `paths` changes.", []
    )
    test_attempts: int = setting(_attempts, "1 to 10", "How often a failing test is run.", 3)
    reviewers: int = setting(_count, "a number", "How many to find in git's history.", 2)
    approvals: int = setting(_count, "a number", "How many a pull request needs.", 1)
    review_check: str = setting(
        fields.matching(".*"),
        'the name of a check run, or "" for none',
        "The one that runs `review`. `route` waits for it.",
        "review",
    )
    full_tests: str = setting(
        fields.matching(".*"),
        'the name of a check run, or "" for none',
        "The test run that approval starts.",
        "full-tests",
    )
    reminder_days: int = setting(_count, "a number", "Of silence, before a reminder.", 14)

    def weigh(self, findings: Iterable[Objection]) -> Iterator[Objection]:
        for finding in findings:
            if severity := self.checks.get(finding.code, CHECKS[finding.code].severity):
                yield dataclasses.replace(finding, severity=severity)

    def is_on(self, code: str) -> bool:
        return self.checks.get(code, True) is not None

    def is_doc(self, path: str) -> bool:
        return patterns.matches(self.docs, path)


def read(change: Change, path: str | None) -> Policy:
    subject = f"{path or DEFAULT_PATH} of the base"
    data = change.in_base(path or DEFAULT_PATH, document.MAX_BYTES)
    if data is None and path:
        raise UsageError(subject, "does not exist", "Give its path from the repository's top.")
    return fields.parse_table(Policy, document.parse(data or b"", subject), subject)
