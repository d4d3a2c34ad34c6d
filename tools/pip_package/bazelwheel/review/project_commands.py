"""The project's linters and its tests outside Bazel, each run only for the files that it is for."""

import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel import markup
from bazelwheel.review import patterns, testing
from bazelwheel.review.change import Change
from bazelwheel.review.checkout import Checkout
from bazelwheel.review.git import SUBMODULE, SYMLINK
from bazelwheel.review.objections import Objection
from bazelwheel.review.policy import Policy
from bazelwheel.review.testing import Outcome

_FILES_AT_ONCE = 500


def lint(change: Change, policy: Policy, checkout: Checkout) -> Iterator[Objection]:
    present = [path for path in change.paths if path in change.after]
    files = [path for path in present if change.after[path].mode not in (SUBMODULE, SYMLINK)]
    for linter in policy.linters if policy.is_on("lint") else ():
        # With "./", no name can pass for an option.
        own = [f"./{path}" for path in files if patterns.matches(linter.paths, path)]
        for start in range(0, len(own), _FILES_AT_ONCE):
            batch = own[start : start + _FILES_AT_ONCE]
            if (log := _failure(linter.command, batch, checkout)) is not None:
                yield _finding("lint", f"{shlex.join(linter.command)} failed.", log, checkout)


def test(
    change: Change, policy: Policy, checkout: Checkout
) -> tuple[list[Outcome], list[Objection]]:
    outcomes, findings = [], []
    for suite in policy.other_tests:
        if any(patterns.matches(suite.paths, path) for path in change.paths):
            name, start = shlex.join(suite.command), time.monotonic()
            log = _failure(suite.command, [], checkout)
            status = "passed" if log is None else "failed"
            outcomes.append(Outcome(name, status, time.monotonic() - start, log or ""))
            if log is not None:
                findings.append(_finding("test-failed", f"{name} failed.", log, checkout))
    return outcomes, findings


def _failure(command: Sequence[str], files: Sequence[str], checkout: Checkout) -> str | None:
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
        return testing.read_log(Path(log.name)) if status else None


def _finding(code: str, message: str, log: str, checkout: Checkout) -> Objection:
    file, line = testing.place_in_log(log, checkout.root) or ("", None)
    return Objection(code, message, str(file), line, log)
