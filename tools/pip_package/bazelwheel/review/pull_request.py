"""What review needs of a pull request, from GitHub's JSON for it.

What a pull request waits for.
"""

import dataclasses
import datetime
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from bazelwheel.errors import UsageError
from bazelwheel.review.policy import Policy
from bazelwheel.settings import document

MAX_BYTES = 25 << 20  # That of a webhook's payload.
_TRUSTED = ("OWNER", "MEMBER", "COLLABORATOR")
_DECISIONS = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")


class Decision(NamedTuple):
    state: str
    commit: str
    time: datetime.datetime


class CheckRun(NamedTuple):
    name: str
    conclusion: str | None
    """None while it runs."""
    time: datetime.datetime


@dataclasses.dataclass(frozen=True)
class PullRequest:
    text: str
    author: str
    is_draft: bool
    decisions: Mapping[str, Decision]
    """The latest of each reviewer whose word counts."""
    checks: Sequence[CheckRun]
    """Those of the head: of each name and app, the latest."""
    last_active: datetime.datetime
    """The author's."""


def read(file: Path, head: str) -> PullRequest:
    try:
        return parse(json.loads(document.read_text(file, MAX_BYTES)), head)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"is not a pull request in GitHub's JSON ({type(error).__name__}: {error})"
        remedy = "Name $GITHUB_EVENT_PATH, or a file with `pull_request` as GitHub's API gives it."
        raise UsageError(file, cause, remedy) from error


def parse(event: Mapping[str, Any], head: str) -> PullRequest:
    """Beside `pull_request`, it may have `reviews`, `comments`, `check_runs`, `statuses`."""
    fields, reviews = event["pull_request"], event.get("reviews", ())
    author = _login(fields)
    runs = [run for run in event.get("check_runs", ()) if run.get("head_sha", head) == head]
    own = [each for each in (*reviews, *event.get("comments", ())) if _login(each) == author]
    moments = [each.get("submitted_at") or each.get("created_at") for each in (fields, *own)]
    # A commit's own date can be anything, but the first check starts when it is pushed.
    moments.append(min(filter(None, (run.get("started_at") for run in runs)), default=None))
    return PullRequest(
        text=f"{fields['title']}\n\n{fields.get('body') or ''}".strip().replace("\r\n", "\n"),
        author=author,
        is_draft=bool(fields.get("draft")),
        decisions=_decisions(reviews, author),
        checks=_checks(runs, event.get("statuses", ()), fields["created_at"]),
        last_active=max(map(_time, filter(None, moments))),
    )


def _checks(runs: Sequence[Any], statuses: Sequence[Any], opened: str) -> list[CheckRun]:
    latest = {}
    for run in sorted(runs, key=lambda run: run.get("id", 0)):
        if run.get("conclusion") != "skipped":
            name, time = str(run["name"]), _time(run.get("completed_at") or opened)
            latest[name, (run.get("app") or {}).get("id")] = CheckRun(
                name, run.get("conclusion"), time
            )
    for status in sorted(statuses, key=lambda status: status.get("id", 0)):
        name, state = str(status["context"]), status["state"]
        time = _time(status.get("updated_at") or opened)
        latest[name, "status"] = CheckRun(name, None if state == "pending" else state, time)
    return list(latest.values())


def _decisions(reviews: Sequence[Any], author: str) -> dict[str, Decision]:
    """They come oldest first. Anyone may review a public pull request."""
    return {
        _login(each): Decision(
            each["state"].upper(), each["commit_id"], _time(each["submitted_at"])
        )
        for each in reviews
        if each["state"].upper() in _DECISIONS
        and each.get("author_association") in _TRUSTED
        and _login(each) != author
    }


def _login(fields: Mapping[str, Any]) -> str:
    """A deleted account has none."""
    return str((fields.get("user") or {}).get("login", "ghost"))


def _time(text: str) -> datetime.datetime:
    time = datetime.datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=datetime.UTC)


_FINE = (None, "success", "neutral")


class Stage(NamedTuple):
    waits_for: Literal["author", "checks", "review", "full-tests", "merge", "closing"]
    reason: str
    remind: bool = False


def find_stage(
    pull: PullRequest, head: str, verdict: str, policy: Policy, now: datetime.datetime
) -> Stage:
    if verdict == "rejected":
        return Stage("closing", "The policy rejects it.")
    if demands := list(_demands(pull, head, verdict)):
        silence = now - max(pull.last_active, *(time for _, time in demands))
        is_due = not pull.is_draft and silence >= datetime.timedelta(policy.reminder_days)
        return Stage("author", " ".join(reason for reason, _ in demands), is_due)
    running = [run.name for run in pull.checks if not run.conclusion]
    if running := [name for name in running if name != policy.full_tests]:
        return Stage("checks", f"Yet to finish: {', '.join(running)}.")
    if reason := _review_needed(pull, head, policy):
        return Stage("review", reason)
    full = [run.conclusion for run in pull.checks if run.name == policy.full_tests]
    if policy.full_tests and not (full and all(full)):
        return Stage("full-tests", f"It is approved, and {policy.full_tests} has yet to pass.")
    return Stage("merge", "It is approved, and all checks have passed.")


def _demands(pull: PullRequest, head: str, verdict: str) -> Iterator[tuple[str, datetime.datetime]]:
    """What the author has to answer, and since when."""
    if pull.is_draft:
        yield "It is a draft.", pull.last_active
    if verdict != "ready":
        yield "The findings ask for changes.", pull.last_active
    for run in pull.checks:
        if run.conclusion not in _FINE:
            yield f"The check {run.name} ended with {run.conclusion}.", run.time
    for login, decision in pull.decisions.items():
        if (decision.state, decision.commit) == ("CHANGES_REQUESTED", head):
            yield f"{login} asks for changes.", decision.time


def _review_needed(pull: PullRequest, head: str, policy: Policy) -> str | None:
    decisions = pull.decisions.items()
    if objectors := [login for login, each in decisions if each.state == "CHANGES_REQUESTED"]:
        return f"There is a new push since {', '.join(objectors)} asked for changes."
    approved = [each.commit for _, each in decisions if each.state == "APPROVED"]
    if approved.count(head) >= policy.approvals:
        return None
    voided = " A new push has voided an approval." if set(approved) - {head} else ""
    return f"It has {approved.count(head)} of {policy.approvals} approvals.{voided}"
