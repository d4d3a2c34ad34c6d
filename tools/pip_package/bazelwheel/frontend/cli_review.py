"""The commands `bazelwheel review` and `bazelwheel route`.

The `review` package is slow to import, so each command imports it only when it runs.
"""

import argparse
import contextlib
import datetime
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path

from bazelwheel import atomic, markup
from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.frontend import cli_shared, console

_TOKEN_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")


def add_commands(add: cli_shared.AddParser) -> None:
    """Adds the two commands and their options to the command line."""
    review = add(
        "review",
        help="triage, build, test and judge the commits since a base",
        epilog="Arguments after -- are passed to Bazel.",
    )
    cli_shared.add_project(review)
    review.add_argument(
        "--base",
        metavar="REF",
        required=True,
        help="the branch that the change will be merged into",
    )
    _add_policy_option(review)
    review.add_argument(
        "--pull-request",
        metavar="FILE",
        type=Path,
        help="GitHub's JSON for the pull request, with its text, reviews and checks",
    )
    review.add_argument(
        "--triage-only",
        action="store_true",
        help="make only the checks that need git alone, and run none of the change's code",
    )
    review.add_argument("--json", action="store_true", help="print the report as JSON")
    review.add_argument(
        "--markdown", metavar="FILE", type=Path, help="also write the report to FILE as Markdown"
    )
    review.add_argument(
        "--junit", metavar="FILE", type=Path, help="also write the report to FILE as JUnit XML"
    )
    review.add_argument(
        "--annotations",
        action="store_true",
        help="also write the findings to stderr as annotations for GitHub Actions",
    )
    review.set_defaults(run=_review)

    route = add("route", help="label, assign and comment on the open pull requests on GitHub")
    route.add_argument(
        "--head", metavar="COMMIT", help="route only the pull requests whose head is this commit"
    )
    route.add_argument(
        "--conflicting",
        action="store_true",
        help="route only the pull requests that conflict with their base, and are not already"
        " waiting for their author",
    )
    _add_policy_option(route)
    route.set_defaults(run=_route)


def _add_policy_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policy",
        metavar="PATH",
        help="the policy file, which is read from the base branch (default: ci/review.toml)",
    )


def _review(options: argparse.Namespace) -> int:
    from bazelwheel.review import git, policy, pull_request, steps
    from bazelwheel.review.change import Change
    from bazelwheel.review.objections import Objection
    from bazelwheel.review.report import as_annotations, as_json, as_junit, as_markdown, as_text

    # The change's own code is about to run. It must get no token, and no variable that would point
    # its git commands at the user's repository.
    for name in (*_TOKEN_VARIABLES, *git.REPOSITORY_VARIABLES):
        os.environ.pop(name, None)
    repository = git.Repository.containing(options.project)
    change = Change.between(repository, options.base)
    folder = options.project.resolve().relative_to(repository.root.resolve())
    pyproject = (folder / "pyproject.toml").as_posix()
    if not (options.triage_only or pyproject in change.after or pyproject in change.before):
        remedy = "Commit it, or name the folder that holds the project's pyproject.toml."
        raise UsageError(pyproject, "is not committed", remedy)
    rules = policy.read(change, options.policy)
    pull = pull_request.read(options.pull_request, change.head) if options.pull_request else None

    with _workflow_commands_stopped(options.annotations):
        report = steps.run_triage(change, rules, pull)
        if repository.is_dirty():
            dirty = Objection("uncommitted", "Uncommitted changes are left out of this review.")
            report.findings += rules.apply_severities([dirty])
        if not options.triage_only:
            steps.run_build(report, change, rules, folder, options.further, options.provisioner)
        if pull:
            report.stage = pull_request.find_stage(pull, change.head, report.verdict, rules, _now())
        cli_shared.write(as_json(report) if options.json else as_text(report))
    if options.annotations:
        for line in as_annotations(report):
            console.say(line)
    if options.markdown:
        _write_report(options.markdown, as_markdown(report))
    if options.junit:
        _write_report(options.junit, as_junit(report))
    return 0 if report.verdict == "ready" else 1


def _write_report(file: Path, text: str) -> None:
    """Replaces the file that the path leads to, or appends to a pipe or device like /dev/stdout."""
    is_special = str(file.parent) in ("/dev", "/dev/fd") or (file.exists() and not file.is_file())
    opened = file.open("ab") if is_special else atomic.replacing(Path(os.path.realpath(file)))
    with opened as stream:
        stream.write(text.encode())


def _route(options: argparse.Namespace) -> int:
    from bazelwheel.review import git, github, route

    api, name, token = _read_github_variables()
    repository = git.Repository.containing(Path())
    router = route.Router(github.Client(api, token), name, repository, options.policy)
    has_failed = False
    with _workflow_commands_stopped("GITHUB_ACTIONS" in os.environ):
        for pull in router.open_pulls():
            if options.head and options.head != pull["head"]["sha"]:
                continue
            try:
                if options.conflicting and not router.has_new_conflict(pull):
                    continue
                stage = router.route(pull, _now())
                cli_shared.write(f"#{pull['number']} waits for {stage.waits_for}\n")
            except github.RateLimitError:
                raise
            except BazelwheelError as error:
                # One pull request that fails must not keep the others from being routed.
                has_failed = True
                console.say(f"error: #{pull['number']}: {markup.plain(str(error))}")
    return 1 if has_failed else 0


def _read_github_variables() -> tuple[str, str, str]:
    """Returns the URL of the API, the repository's "OWNER/NAME" and the token."""
    api = os.environ.get("GITHUB_API_URL", "")
    name = os.environ.get("GITHUB_REPOSITORY", "")
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    if not (api and re.fullmatch(r"[\w.-]+/[\w.-]+", name, re.ASCII) and token and token.isascii()):
        cause = "needs three environment variables, and one of them is missing or malformed"
        remedy = "Set GITHUB_API_URL, GITHUB_REPOSITORY (OWNER/NAME) and GITHUB_TOKEN."
        raise UsageError("route", cause, remedy)
    return api, name, token


@contextlib.contextmanager
def _workflow_commands_stopped(is_in_workflow: bool) -> Iterator[None]:
    """Tells GitHub's runner to ignore workflow commands until the block ends.

    The runner obeys them anywhere in the log, even in a file name or a compiler's output.
    """
    end_marker = secrets.token_hex(16)
    if is_in_workflow:
        console.say(f"::stop-commands::{end_marker}")
    try:
        yield
    finally:
        if is_in_workflow:
            console.say(f"\n::{end_marker}::")


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)
