"""`review` and `route`."""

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

_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN")


def add_commands(add: cli_shared.AddParser) -> None:
    review = add(
        "review",
        help="triage, build, test and judge the commits since a base",
        epilog="Words after -- go to Bazel.",
    )
    cli_shared.add_project(review)
    review.add_argument(
        "--base", metavar="REF", required=True, help="the branch that it is to join"
    )
    _add_policy(review)
    review.add_argument(
        "--pull-request", metavar="FILE", type=Path, help="its text, reviews and checks, as JSON"
    )
    review.add_argument("--triage-only", action="store_true", help="run nothing of the change")
    review.add_argument("--json", action="store_true")
    review.add_argument("--markdown", metavar="FILE", type=Path, help="also write this")
    review.add_argument("--junit", metavar="FILE", type=Path, help="also write this")
    review.add_argument(
        "--annotations", action="store_true", help="also write GitHub's workflow commands to stderr"
    )
    review.set_defaults(run=_review)

    route = add("route", help="label, assign and comment on the open pull requests on GitHub")
    route.add_argument("--head", metavar="COMMIT", help="only those with this head")
    route.add_argument(
        "--conflicting",
        action="store_true",
        help="only those that conflict with their base, and do not yet wait for their author",
    )
    _add_policy(route)
    route.set_defaults(run=_route)


def _add_policy(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", metavar="PATH", help="in the base (default: ci/review.toml)")


def _review(options: argparse.Namespace) -> int:
    from bazelwheel.review import change, git, policy, pull_request, steps
    from bazelwheel.review import report as render
    from bazelwheel.review.objections import Objection

    for name in (*_TOKENS, *git.REPOSITORY_VARIABLES):
        os.environ.pop(name, None)  # The change's own code is about to run.
    repository = git.Repository.around(options.project)
    commits = change.Change.between(repository, options.base)
    folder = options.project.resolve().relative_to(repository.root.resolve())
    pyproject = (folder / "pyproject.toml").as_posix()
    if not (options.triage_only or pyproject in commits.after or pyproject in commits.before):
        raise UsageError(pyproject, "is not committed", "Name the folder of the project to build.")
    rules = policy.read(commits, options.policy)
    pull = pull_request.read(options.pull_request, commits.head) if options.pull_request else None

    with _commands_off(options.annotations):
        report = steps.triage(commits, rules, pull)
        if repository.is_dirty():
            dirty = Objection("uncommitted", "Uncommitted changes are left out of this review.")
            report.findings += rules.weigh([dirty])
        if not options.triage_only:
            steps.build(report, commits, rules, folder, options.further, console.say)
        if pull:
            report.stage = pull_request.find_stage(
                pull, commits.head, report.verdict, rules, _now()
            )
        cli_shared.write((render.as_json if options.json else render.terminal)(report))
    for line in render.annotations(report) if options.annotations else ():
        console.say(line)
    for file, form in ((options.markdown, render.markdown), (options.junit, render.junit)):
        if file:
            _write(file, form(report))
    return int(report.verdict != "ready")


def _write(file: Path, text: str) -> None:
    """Through a link, and into a pipe or device such as /dev/stdout."""
    is_special = str(file.parent) in ("/dev", "/dev/fd") or (file.exists() and not file.is_file())
    with (
        file.open("ab") if is_special else atomic.replacing(Path(os.path.realpath(file))) as stream
    ):
        stream.write(text.encode())


@contextlib.contextmanager
def _commands_off(is_workflow: bool) -> Iterator[None]:
    """GitHub's runner obeys commands anywhere in the log, even in a path or a compiler's output."""
    token = secrets.token_hex(16)
    if is_workflow:
        console.say(f"::stop-commands::{token}")
    try:
        yield
    finally:
        if is_workflow:
            console.say(f"\n::{token}::")


def _route(options: argparse.Namespace) -> int:
    from bazelwheel.review import (
        git,
        github,
        route,  # Slow to import.
    )

    name, token = (
        os.environ.get("GITHUB_REPOSITORY", ""),
        os.environ.get("GITHUB_TOKEN", "").strip(),
    )
    api = os.environ.get("GITHUB_API_URL", "")
    if not (re.fullmatch(r"[\w.-]+/[\w.-]+", name, re.ASCII) and token.isascii() and token and api):
        remedy = "Set GITHUB_API_URL, GITHUB_REPOSITORY (OWNER/NAME) and GITHUB_TOKEN."
        raise UsageError("route", "does not know where to go", remedy)
    repository = git.Repository.around(Path())
    router = route.Router(github.Client(api, token), name, repository, options.policy)
    failures = 0
    with _commands_off("GITHUB_ACTIONS" in os.environ):
        for fields in router.open_pulls():
            if options.head and options.head != fields["head"]["sha"]:
                continue
            try:
                if options.conflicting and not router.has_new_conflict(fields):
                    continue
                cli_shared.write(
                    f"#{fields['number']} waits for {router.route(fields, _now())[0]}\n"
                )
            except github.RateLimitError:
                raise
            except BazelwheelError as error:  # One must not hold up the others.
                failures += 1
                console.say(f"error: #{fields['number']}: {markup.plain(str(error))}")
    return int(bool(failures))


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)
