"""Reads the state of a pull request from GitHub's JSON, and decides what it is waiting for."""

import dataclasses
import datetime
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from bazelwheel.errors import UsageError
from bazelwheel.review.policy import Policy
from bazelwheel.settings import document

MAX_BYTES = 25 << 20  # GitHub sends no larger payload for an event.
_TRUSTED_ROLES = ("OWNER", "MEMBER", "COLLABORATOR")
_DECIDING_STATES = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
_NOT_FAILED = (None, "success", "neutral")


class Decision(NamedTuple):
    """A review of one commit that approves it, asks for changes, or was dismissed."""

    state: str
    commit: str
    time: datetime.datetime


class CheckRun(NamedTuple):
    """A CI result on GitHub, which is either a check run or a commit status."""

    name: str
    conclusion: str | None
    """How it ended, such as "success", or None if it has not finished."""
    time: datetime.datetime


@dataclasses.dataclass(frozen=True)
class PullRequest:
    """The facts about a pull request that review uses."""

    text: str
    """The title and the description."""
    author: str
    is_draft: bool
    decisions: Mapping[str, Decision]
    """The latest decision of each trusted reviewer, by login."""
    checks: Sequence[CheckRun]
    """The checks of the head commit. If an app ran one several times, only the latest is here."""
    last_active: datetime.datetime
    """When the author last pushed, commented or reviewed, or else opened the pull request."""


class Stage(NamedTuple):
    """What a pull request is waiting for, and why. The field names are keys of the JSON report."""

    waits_for: Literal["author", "checks", "review", "full-tests", "merge", "closing"]
    reason: str
    remind: bool = False
    """Whether the author has been silent for so long that a reminder is due."""


def read(file: Path, head: str) -> PullRequest:
    """Reads the file that `--pull-request` names. `parse` describes its content."""
    try:
        return parse(json.loads(document.read_text(file, MAX_BYTES)), head)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"is not a pull request in GitHub's JSON ({type(error).__name__}: {error})"
        remedy = "Name $GITHUB_EVENT_PATH, or a file with `pull_request` as GitHub's API gives it."
        raise UsageError(file, cause, remedy) from error


def parse(event: Mapping[str, Any], head: str) -> PullRequest:
    """Returns the pull request in a GitHub event, with the checks of the commit `head`.

    The event must have `pull_request`. It may also have the lists `reviews`, `comments`,
    `check_runs` and `statuses`, as the REST API returns them.
    """
    pull, reviews = event["pull_request"], event.get("reviews", ())
    author = _login(pull)
    runs = [run for run in event.get("check_runs", ()) if run.get("head_sha", head) == head]
    posts = [each for each in (*reviews, *event.get("comments", ())) if _login(each) == author]
    active_at = [each.get("submitted_at") or each.get("created_at") for each in (pull, *posts)]
    # The start of the first check tells when the head was pushed. A commit's own date does not,
    # because its author can set it to anything.
    active_at.append(min(filter(None, (run.get("started_at") for run in runs)), default=None))
    return PullRequest(
        text=f"{pull['title']}\n\n{pull.get('body') or ''}".strip().replace("\r\n", "\n"),
        author=author,
        is_draft=bool(pull.get("draft")),
        decisions=_latest_decisions(reviews, author),
        checks=_latest_checks(runs, event.get("statuses", ()), pull["created_at"]),
        last_active=max(map(_parse_time, filter(None, active_at))),
    )


def _latest_decisions(reviews: Sequence[Any], author: str) -> dict[str, Decision]:
    # Anyone may review a public pull request, so only trusted roles count. GitHub lists the oldest
    # review first, so a reviewer's later decision replaces the earlier one.
    decisions = {}
    for review in reviews:
        state, login = review["state"].upper(), _login(review)
        is_trusted = review.get("author_association") in _TRUSTED_ROLES and login != author
        if state in _DECIDING_STATES and is_trusted:
            time = _parse_time(review["submitted_at"])
            decisions[login] = Decision(state, review["commit_id"], time)
    return decisions


def _latest_checks(runs: Sequence[Any], statuses: Sequence[Any], opened_at: str) -> list[CheckRun]:
    latest = {}
    for run in sorted(runs, key=lambda run: run.get("id", 0)):
        if run.get("conclusion") != "skipped":
            name, app = str(run["name"]), (run.get("app") or {}).get("id")
            time = _parse_time(run.get("completed_at") or opened_at)
            latest[name, app] = CheckRun(name, run.get("conclusion"), time)
    for status in sorted(statuses, key=lambda status: status.get("id", 0)):
        name, state = str(status["context"]), status["state"]
        time = _parse_time(status.get("updated_at") or opened_at)
        latest[name, "status"] = CheckRun(name, None if state == "pending" else state, time)
    return list(latest.values())


def _login(post: Mapping[str, Any]) -> str:
    """Returns the login of a post's author. GitHub shows a deleted account as "ghost"."""
    return str((post.get("user") or {}).get("login", "ghost"))


def _parse_time(text: str) -> datetime.datetime:
    time = datetime.datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=datetime.UTC)


def find_stage(
    pull: PullRequest, head: str, verdict: str, policy: Policy, now: datetime.datetime
) -> Stage:
    """Returns what the pull request is waiting for, given the verdict of the review of `head`."""
    if verdict == "rejected":
        return Stage("closing", "The policy rejects it.")
    if tasks := list(_tasks_for_author(pull, head, verdict)):
        silence = now - max(pull.last_active, *(since for _, since in tasks))
        is_reminder_due = not pull.is_draft and silence >= datetime.timedelta(policy.reminder_days)
        return Stage("author", " ".join(reason for reason, _ in tasks), is_reminder_due)
    running = [
        run.name for run in pull.checks if not run.conclusion and run.name != policy.full_tests
    ]
    if running:
        return Stage("checks", f"These checks have not finished: {', '.join(running)}.")
    if reason := _why_review_is_needed(pull, head, policy):
        return Stage("review", reason)
    conclusions = [run.conclusion for run in pull.checks if run.name == policy.full_tests]
    if policy.full_tests and not (conclusions and all(conclusions)):
        return Stage("full-tests", f"It is approved, and {policy.full_tests} has yet to pass.")
    return Stage("merge", "It is approved, and all checks have passed.")


def _tasks_for_author(
    pull: PullRequest, head: str, verdict: str
) -> Iterator[tuple[str, datetime.datetime]]:
    """Yields each reason why the author has to act, with the time at which it arose."""
    if pull.is_draft:
        yield "It is a draft.", pull.last_active
    if verdict != "ready":
        yield "The review has findings that need to be fixed.", pull.last_active
    for run in pull.checks:
        if run.conclusion not in _NOT_FAILED:
            yield f"The check {run.name} ended with {run.conclusion}.", run.time
    for login, decision in pull.decisions.items():
        if decision.state == "CHANGES_REQUESTED" and decision.commit == head:
            yield f"{login} asks for changes.", decision.time


def _why_review_is_needed(pull: PullRequest, head: str, policy: Policy) -> str | None:
    decisions = pull.decisions.items()
    if objectors := [login for login, each in decisions if each.state == "CHANGES_REQUESTED"]:
        return f"There is a new push since {', '.join(objectors)} asked for changes."
    approved_commits = [each.commit for _, each in decisions if each.state == "APPROVED"]
    approvals = approved_commits.count(head)
    if approvals >= policy.approvals:
        return None
    voided = " A new push has voided an approval." if set(approved_commits) - {head} else ""
    return f"It has {approvals} of {policy.approvals} approvals.{voided}"
