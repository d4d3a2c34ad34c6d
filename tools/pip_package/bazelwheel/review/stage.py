"""What a pull request waits for."""

import datetime
from collections.abc import Iterator
from typing import Literal, NamedTuple

from bazelwheel.review.policy import Policy
from bazelwheel.review.pull_request import PullRequest

_FINE = (None, "success", "neutral")


class Stage(NamedTuple):
    waits_for: Literal["author", "checks", "review", "full-tests", "merge", "closing"]
    reason: str
    remind: bool = False


def find(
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
