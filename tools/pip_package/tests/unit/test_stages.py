"""Tests what a pull request is said to wait for, given its reviews, checks and comments."""

import datetime
import json

import pytest

from bazelwheel.review import pull_request
from bazelwheel.review.policy import Policy
from support.repositories import Repository

NOW = datetime.datetime(2030, 1, 31, tzinfo=datetime.UTC)


def day(number):
    return f"2030-01-{number:02}T00:00:00Z"


def review(state, commit="head", login="keeper", on=20, role="MEMBER"):
    fields = {"state": state, "commit_id": commit, "submitted_at": day(on)}
    return fields | {"user": {"login": login}, "author_association": role}


def check(name, conclusion, on=2, **more):
    times = {"started_at": day(on), "completed_at": conclusion and day(on)}
    return {"name": name, "conclusion": conclusion, "id": on, **times, **more}


def event(reviews=(), checks=(), comments=(), **fields):
    """Returns GitHub's JSON for a pull request that the user "me" opened on day 1."""
    pull = {"title": "A title that says enough", "user": {"login": "me"}, "created_at": day(1)}
    lists = {"reviews": reviews, "check_runs": checks, "comments": comments}
    return {"pull_request": pull | fields, **lists}


APPROVED, OBJECTED = review("APPROVED"), review("CHANGES_REQUESTED", on=17)
PASSED = check("full-tests", "success")


@pytest.mark.parametrize(
    ("expected", "given"),
    [
        ("review", event()),
        ("checks", event([APPROVED], [check("review", None)])),
        ("full-tests", event([APPROVED])),
        ("full-tests", event([APPROVED], [check("full-tests", "skipped")])),
        ("full-tests", event([APPROVED], [PASSED, check("full-tests", None, on=3)])),
        ("full-tests", event([APPROVED], [check("full-tests", "success", head_sha="old")])),
        ("merge", event([APPROVED, review("COMMENTED")], [PASSED])),
        ("merge", event([OBJECTED, APPROVED], [PASSED, check("full-tests", "failure", on=1)])),
        ("review", event([review("APPROVED", "old")], [PASSED])),
        ("review", event([review("APPROVED", login="me")], [PASSED])),
        ("review", event([review("APPROVED", role="NONE")], [PASSED])),
        ("review", event([review("DISMISSED")], [PASSED])),
        ("review", event([review("CHANGES_REQUESTED", "old", "other"), APPROVED], [PASSED])),
        ("author", event([APPROVED], [check("full-tests", "failure", on=21)])),
        ("author", event(checks=[check("a", "failure", 20, app={"id": 1}), check("a", None, 21)])),
        ("author", event([review("CHANGES_REQUESTED", on=18)])),
        ("author, reminded", event([OBJECTED])),
        ("author", event([OBJECTED], comments=[{"user": {"login": "me"}, "created_at": day(25)}])),
        ("author, reminded", event([OBJECTED], comments=[{"user": None, "created_at": day(25)}])),
        ("author", event(draft=True)),
    ],
)
def test_what_a_pull_request_waits_for(expected, given):
    pull = pull_request.parse(given, "head")
    stage = pull_request.find_stage(pull, "head", "ready", Policy(), NOW)

    assert stage.waits_for + (", reminded" if stage.remind else "") == expected


def test_the_command_reads_the_pull_request_and_a_push_voids_its_approval(tmp_path):
    repository = Repository(tmp_path / "repo").propose({"notes.md": "one"}, "x")
    file = tmp_path / "event.json"
    file.write_text(json.dumps(event([review("APPROVED", repository.git("rev-parse", "HEAD"))])))
    assert repository.triage("--pull-request", file)["stage"]["waits_for"] == "full-tests"

    after_push = repository.commit({"notes.md": "two"}, "y").triage("--pull-request", file)
    assert after_push["stage"]["waits_for"] == "review"
    assert "voided" in after_push["stage"]["reason"]

    file.write_text("{}")
    assert repository.attempt("--triage-only", "--pull-request", file).returncode == 2
