"""Runs the commands that the policy lists: the project's linters, and its tests outside Bazel."""

import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel import markup
from bazelwheel.review import patterns, tool_logs
from bazelwheel.review.change import Change
from bazelwheel.review.checkout import Checkout
from bazelwheel.review.git import SUBMODULE, SYMLINK
from bazelwheel.review.objections import Objection
from bazelwheel.review.policy import Policy
from bazelwheel.review.testing import Outcome

# A linter gets its files in batches, because the length of a command line is limited.
_FILES_PER_RUN = 500


def run_linters(change: Change, policy: Policy, checkout: Checkout) -> Iterator[Objection]:
    """Runs each linter on the changed files that it is for, and yields a finding per failure."""
    if not policy.is_enabled("lint"):
        return
    present = [path for path in change.paths if path in change.after]
    files = [path for path in present if change.after[path].mode not in (SUBMODULE, SYMLINK)]
    for linter in policy.linters:
        # The "./" keeps a file name that starts with a dash from being taken for an option.
        matching = [f"./{path}" for path in files if patterns.matches(linter.paths, path)]
        for start in range(0, len(matching), _FILES_PER_RUN):
            batch = matching[start : start + _FILES_PER_RUN]
            if (log := _log_if_it_fails(linter.command, batch, checkout)) is not None:
                yield _finding("lint", f"{shlex.join(linter.command)} failed.", log, checkout)


def run_other_tests(
    change: Change, policy: Policy, checkout: Checkout
) -> tuple[list[Outcome], list[Objection]]:
    """Runs the `other-tests` whose paths the change touches. Returns outcomes and findings."""
    outcomes, findings = [], []
    for suite in policy.other_tests:
        if any(patterns.matches(suite.paths, path) for path in change.paths):
            name, start = shlex.join(suite.command), time.monotonic()
            log = _log_if_it_fails(suite.command, [], checkout)
            status = "passed" if log is None else "failed"
            outcomes.append(Outcome(name, status, time.monotonic() - start, log or ""))
            if log is not None:
                findings.append(_finding("test-failed", f"{name} failed.", log, checkout))
    return outcomes, findings


def _log_if_it_fails(
    command: Sequence[str], files: Sequence[str], checkout: Checkout
) -> str | None:
    """Runs a command. Returns the end of its output if it fails, and None if it succeeds."""
    checkout.progress(f"Running {markup.plain(shlex.join(command))}")
    with tempfile.NamedTemporaryFile() as log:
        try:
            status = subprocess.call(
                [*command, *files],
                cwd=checkout.root,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        except OSError as error:
            return f"{command[0]}: {error.strerror}"
        return tool_logs.read_tail(Path(log.name)) if status else None


def _finding(code: str, message: str, log: str, checkout: Checkout) -> Objection:
    file, line = tool_logs.first_location(log, checkout.root) or ("", None)
    return Objection(code, message, str(file), line, log)
