"""The checks that review makes, and the objection that it reports when one of them fails.

Reports and the manual call an objection a "finding". The meanings below go into docs/reference.md.
"""

import dataclasses
from typing import Literal, NamedTuple

Severity = Literal["warning", "error", "rejection"]


class Check(NamedTuple):
    """One kind of objection: what it means, how to resolve it, and its default severity."""

    meaning: str
    remedy: str
    severity: Severity = "error"


@dataclasses.dataclass(frozen=True)
class Objection:
    """One problem that review found in a change."""

    code: str
    """The key of the failed check in `CHECKS`."""
    message: str
    path: str = ""
    """The file at fault, relative to the top of the repository. It is empty if there is none."""
    line: int | None = None
    log: str = ""
    """The last lines that the failing tool printed, if a tool failed."""
    severity: Severity = "error"
    """How much it matters. `Policy.apply_severities` sets the final value."""

    @property
    def remedy(self) -> str:
        """What the author can do about it."""
        return CHECKS[self.code].remedy

    @property
    def location(self) -> str:
        """The path and the line as "PATH:LINE", or only the path if the line is not known."""
        return f"{self.path}:{self.line}" if self.line else self.path


# Each key is the code that reports show, and the name under which a policy configures the check.
CHECKS = {
    "empty-change": Check(
        "No file differs from the base.", "Commit a change, or name another base."
    ),
    "uncommitted": Check(
        "The working tree has uncommitted changes, which review does not look at.",
        "Commit them if they are part of the change.",
        "warning",
    ),
    "shallow-clone": Check(
        "The clone has only part of the history, so suitable reviewers may be missed.",
        "Run `git fetch --unshallow`.",
        "warning",
    ),
    "description": Check(
        "The description is too short, or says that the work is unfinished.",
        "Say what changes and why, in the pull request or the commit messages.",
    ),
    "sign-off": Check(
        "The author of a commit is not listed in `contributors`, and has not signed it off."
        " Signing off counts only if `sign-off` is true.",
        "Sign the commits with `git rebase --signoff`, or ask to be added to the list of"
        " contributors, whichever the project's policy requires.",
    ),
    "tests-missing": Check(
        "The change edits code, but adds or edits no test.",
        "Add a test, or explain why none is needed in a line `No-Tests: REASON` of the"
        " description.",
    ),
    "license-header": Check(
        "A new source file has no header that matches `license-header`.",
        "Copy the license header from one of the project's other source files.",
    ),
    "cosmetic": Check(
        "The change edits only white space, or at most `typo-lines` lines of docs and comments.",
        "Include this edit in a more substantial change.",
    ),
    "large-binary": Check(
        "The change adds or replaces a binary file that is larger than `max-binary-size`.",
        "Keep the file out of git, and fetch it by URL and hash in a repository rule.",
    ),
    "conflict-marker": Check(
        "A file still has the markers of a merge conflict.",
        "Resolve the conflict and remove its markers.",
    ),
    "base-conflict": Check(
        "The change cannot be merged into the base without conflicts. This check needs git 2.38"
        " or later.",
        "Rebase the change, or merge the base into it.",
    ),
    "case-collision": Check(
        "Two paths differ only by case, so macOS and Windows cannot check out both.",
        "Rename one of them.",
    ),
    "codeowners": Check(
        "The base's CODEOWNERS file cannot be read, or has a line that GitHub would skip.",
        "Write each line as a pattern followed by its owners: @user, @org/team or email addresses.",
        "warning",
    ),
    "lint": Check(
        "One of the `linters` fails on the changed files.", "Fix what the linter reports."
    ),
    "build-failed": Check(
        "A target that the change affects does not build.", "Fix the error that the build reports."
    ),
    "test-failed": Check(
        "A test that the change affects fails on every attempt.", "Correct the code, or the test."
    ),
    "test-flaky": Check(
        "A test fails, and then passes when it is run again.",
        "Look for a race in the test, or for something outside it that it depends on.",
        "warning",
    ),
    "base-unbuilt": Check(
        "The base's wheel does not build, so there is nothing to compare the new wheel with.",
        "Check by hand that the change removes nothing from the wheel's API.",
        "warning",
    ),
    "wheel-size": Check(
        "The wheel is larger than the `max-size` in the base's pyproject.toml.",
        "Make the wheel smaller, or first raise `max-size` in a separate change.",
    ),
    "wheel-glibc": Check(
        "The wheel needs a newer glibc than the base's wheel, so it installs on fewer machines.",
        "Avoid the functions that need the newer version. To find them, set `manylinux` to the"
        " old version and build.",
    ),
    "wheel-check": Check(
        "`bazelwheel check` finds an error in the wheel that the base's wheel does not have.",
        "Run `bazelwheel check` on the wheel, and fix the error that it reports.",
    ),
    "api-removed": Check(
        "A public Python name was removed without raising the major version.",
        "Keep the name, or raise the major version.",
    ),
    "gpu-removed": Check(
        "A binary lost the code for a GPU architecture without raising the major version.",
        "Keep the architecture, or raise the major version.",
    ),
    "plugin-removed": Check(
        "A label was taken out of `plugins` without raising the major version.",
        "Keep the plugin, or raise the major version.",
    ),
    "symbol-removed": Check(
        "An exported C symbol was removed without raising the major version.",
        "Keep the symbol, or raise the major version.",
    ),
}
