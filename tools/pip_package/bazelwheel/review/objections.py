"""What review reports. A code is also the name under which the policy configures its check."""

import dataclasses
from typing import Literal, NamedTuple

Severity = Literal["warning", "error", "rejection"]


class Check(NamedTuple):
    meaning: str
    remedy: str
    severity: Severity = "error"


CHECKS = {
    "empty-change": Check(
        "No file differs from the base.", "Commit a change, or name another base."
    ),
    "uncommitted": Check(
        "The working tree has changes, and only commits are reviewed.", "Commit them.", "warning"
    ),
    "shallow-clone": Check(
        "History is cut short, so reviewers may be missed.",
        "Run `git fetch --unshallow`.",
        "warning",
    ),
    "description": Check(
        "The description is too short, or says that the work is unfinished.",
        "Say what changes and why, in the pull request or the commit messages.",
    ),
    "sign-off": Check(
        "An author is not among `contributors`, and has not signed off where `sign-off` allows it.",
        "As the policy asks, sign with `git rebase --signoff` or join the contributors.",
    ),
    "tests-missing": Check(
        "Code changes and no test does.",
        "Add a test, or give the reason in a line `No-Tests: REASON` of the description.",
    ),
    "license-header": Check(
        "A new source file lacks `license-header`.", "Begin it as the project's other files begin."
    ),
    "cosmetic": Check(
        "Only white space changes, or no more than `typo-lines` of prose.",
        "Send it along with a change of substance.",
    ),
    "large-binary": Check(
        "A binary file is over `max-binary-size`.", "Fetch it by URL and hash in a repository rule."
    ),
    "conflict-marker": Check("A merge conflict is left in a file.", "Finish the merge."),
    "base-conflict": Check(
        "The change does not merge with the base. It takes git 2.38 to see this.",
        "Rebase it, or merge the base into it.",
    ),
    "case-collision": Check(
        "Paths differ only by case, which macOS and Windows cannot check out.", "Rename one."
    ),
    "codeowners": Check(
        "GitHub would skip a line of the base's CODEOWNERS.",
        "Write it as a pattern, then @user, @org/team or email addresses.",
        "warning",
    ),
    "lint": Check("One of `linters` fails on the changed files.", "Correct what it names."),
    "build-failed": Check("An affected target does not build.", "Correct what Bazel names."),
    "test-failed": Check("An affected test fails every time.", "Correct the code, or the test."),
    "test-flaky": Check(
        "A test fails, and passes when tried again.", "Find what it races or depends on.", "warning"
    ),
    "base-unbuilt": Check(
        "The base has no wheel to compare with.", "Judge the wheel's API by eye.", "warning"
    ),
    "wheel-size": Check(
        "The wheel is over the base's `max-size`.",
        "Make it smaller, or raise the budget in a change of its own.",
    ),
    "wheel-glibc": Check(
        "The wheel needs a newer glibc than before.",
        "Avoid the new symbols. With `manylinux` set, the build names them.",
    ),
    "wheel-check": Check(
        "`bazelwheel check` has an error that the base has not.", "Correct what it names."
    ),
    "api-removed": Check(
        "A public Python name is gone, and the major version is the same.",
        "Keep the name, or raise the major version.",
    ),
    "symbol-removed": Check(
        "An exported C symbol is gone, and the major version is the same.",
        "Keep the symbol, or raise the major version.",
    ),
}


@dataclasses.dataclass(frozen=True)
class Objection:
    code: str
    message: str
    path: str = ""
    """In the repository."""
    line: int | None = None
    log: str = ""
    """The end of a tool's output."""
    severity: Severity = "error"

    @property
    def remedy(self) -> str:
        return CHECKS[self.code].remedy

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path
