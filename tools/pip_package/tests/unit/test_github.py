"""Tests `bazelwheel route` against a local fake of GitHub's API and a real git remote."""

import datetime
import time
import types

import pytest

from bazelwheel.errors import BazelwheelError
from bazelwheel.review import git
from bazelwheel.review.github import Client, RateLimitError
from bazelwheel.review.route import Router
from support.commands import bazelwheel
from support.github import GitHub
from support.repositories import Repository
from support.servers import serving

OPENED = datetime.datetime(2030, 1, 1, tzinfo=datetime.UTC)


@pytest.fixture
def api():
    """Serves a fake GitHub, with a client that records its waits instead of sleeping."""
    github, waits = GitHub(), []
    with serving(github.respond) as url:
        client = Client(url, "secret", waits.append)
        yield types.SimpleNamespace(github=github, url=url, client=client, waits=waits)


@pytest.fixture
def hosted(api, tmp_path):
    """Opens pull request 7 on the fake, and returns functions that push to it and route it."""
    owners = {"CODEOWNERS": "/notes/ @me @gone @o/team keeper@example.org"}
    remote, clone = Repository(tmp_path / "remote", owners), tmp_path / "clone"
    remote.git("clone", remote.folder, clone)
    pull = {
        "number": 7,
        "title": "Explain `$(touch owned)` @everyone",
        "user": {"login": "me"},
        "created_at": OPENED.isoformat(),
        "base": {"ref": "main"},
        "labels": [{"name": "bug"}, {"name": "size/XL"}],
        "requested_reviewers": [],
        "requested_teams": [],
    }
    api.github.pulls.append(pull)
    api.github.logins, api.github.collaborators = {"keeper@example.org": "keeper"}, {"keeper"}

    def push(files):
        remote.propose(files).git("update-ref", "refs/pull/7/head", "HEAD")
        pull["head"] = {"sha": remote.git("rev-parse", "HEAD")}
        run = {"name": "review", "head_sha": pull["head"]["sha"], "conclusion": "success"}
        api.github.check_runs.append(run)

    def route(days=0):
        api.github.requests.clear()
        router = Router(api.client, "o/r", git.Repository(clone), None)
        (listed,) = router.open_pulls()
        return router.route(listed, OPENED + datetime.timedelta(days)).waits_for

    push({"notes/a.txt": "text"})
    return types.SimpleNamespace(pull=pull, push=push, route=route, clone=clone, remote=remote)


def test_route_labels_assigns_and_keeps_one_comment(api, hosted):
    forged = {"user": {"login": "x"}, "body": "<!-- bazelwheel review -->"}
    api.github.comments += [forged | {"id": -number} for number in range(5)]
    assert hosted.route() == "review"
    labels = [label["name"] for label in hosted.pull["labels"]]
    assert labels == ["bug", "size/XS", "component/notes", "waiting/review"]
    assert (hosted.pull["requested_reviewers"], hosted.pull["requested_teams"]) == (
        ["keeper"],
        ["team"],
    )
    assert not (hosted.clone / "notes").exists()

    hosted.route()
    assert not api.github.writes

    hosted.push({"notes/a.txt": "<<<<<<< x"})
    assert hosted.route() == "author"
    assert len(api.github.comments) == 6
    assert "`notes/a.txt:1`" in api.github.comments[-1]["body"]
    assert {"name": "waiting/review"} not in hosted.pull["labels"]


def test_one_reminder_after_two_weeks(api, hosted):
    hosted.push({"notes/a.txt": "<<<<<<< x"})
    hosted.route(days=13)
    assert "@me" not in api.github.comments[0]["body"]

    hosted.route(days=14)
    (comment,) = api.github.comments
    assert "@me," in comment["body"]
    assert "POST /repos/o/r/issues/7/comments" in api.github.writes
    hosted.route(days=15)
    assert not api.github.writes


def test_reviews_and_checks_on_later_pages(api, hosted):
    head, when = hosted.pull["head"]["sha"], OPENED.isoformat()
    review = {"user": {"login": "keeper"}, "author_association": "NONE", "submitted_at": when}
    states = ["COMMENTED", "CHANGES_REQUESTED", "APPROVED"]
    api.github.reviews += [review | {"state": state, "commit_id": head} for state in states]
    assert hosted.route() == "full-tests"

    run = {"head_sha": head, "conclusion": "success"}
    api.github.check_runs += [run | {"name": name} for name in ("a", "b", "full-tests")]
    assert hosted.route() == "merge"
    api.github.statuses.append({"context": "other/ci", "state": "error"})
    assert hosted.route() == "author"

    api.github.statuses.clear()
    hosted.push({"notes/a.txt": "more"})
    assert hosted.route() == "review"


def test_an_unbuilt_change_waits_and_nobody_is_asked_twice(api, hosted):
    run = api.github.check_runs.pop()
    assert hosted.route() == "checks"

    api.github.check_runs.append(run)
    review = {"commit_id": run["head_sha"], "submitted_at": OPENED.isoformat()}
    api.github.reviews += [
        review | {"user": {"login": "keeper"}, "state": "COMMENTED"},
        review | {"user": {"login": "gone"}, "state": "APPROVED", "author_association": "MEMBER"},
    ]
    api.github.events += [{"event": "review_request_removed", "requested_team": {"slug": "team"}}]
    assert hosted.route() == "review"
    assert not [write for write in api.github.writes if "requested_reviewers" in write]


@pytest.mark.parametrize(
    ("faults", "waits"),
    [
        ([(429, {"Retry-After": "7"}, {})], [7]),
        ([(403, {}, {"message": "You have exceeded a secondary rate limit"})] * 2, [60, 120]),
        ([(403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}, {})], [1]),
        ([(502, {}, None), (503, {}, None)], [1, 2]),
        ([(301, {"Location": "/repos/o/r/pulls"}, {})], []),
    ],
)
def test_rate_limits_server_errors_and_redirects_are_retried(api, faults, waits):
    api.github.faults += faults

    assert api.client.call("GET", "/repos/o/r/pulls").body == []
    assert api.waits == waits


def test_a_long_wait_a_failed_post_and_a_redirect_elsewhere_are_not_retried(api):
    reset = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3000)}
    other = GitHub()
    with serving(other.respond) as elsewhere:
        api.github.faults += [(403, reset, {}), (500, {}, {}), (307, {"Location": elsewhere}, {})]
        with pytest.raises(RateLimitError, match="50 minutes"):
            api.client.call("GET", "/")
        with pytest.raises(BazelwheelError, match="failed with 500"):
            api.client.call("POST", "/", {})
        with pytest.raises(BazelwheelError, match="another server"):
            api.client.call("GET", "/")

    assert (len(api.github.requests), other.requests) == (3, [])


def test_the_command_uses_the_token_and_filters_by_head(api, hosted):
    settings = {"GITHUB_API_URL": api.url, "GITHUB_REPOSITORY": "o/r", "GITHUB_TOKEN": "wrong"}
    refused = bazelwheel("route", cwd=hosted.clone, env=settings, check=False)
    assert "Bad credentials" in refused.stderr

    options = {"cwd": hosted.clone, "env": settings | {"GITHUB_TOKEN": "secret"}}
    assert not bazelwheel("route", "--head", "0" * 40, **options).stdout
    hosted.pull["draft"] = True
    assert bazelwheel("route", **options).stdout == "#7 waits for author\n"


def test_a_push_to_the_base_costs_requests_only_for_a_new_conflict(api, hosted):
    settings = {"GITHUB_API_URL": api.url, "GITHUB_REPOSITORY": "o/r", "GITHUB_TOKEN": "secret"}

    def push_to_the_base(files):
        hosted.remote.git("checkout", "--quiet", "main")
        hosted.remote.commit(files)
        api.github.requests.clear()
        return bazelwheel("route", "--conflicting", cwd=hosted.clone, env=settings).stdout

    listing = ["GET /user", "GET /repos/o/r/pulls"]
    assert hosted.route() == "review"
    assert (push_to_the_base({"notes/b.txt": "apart"}), api.github.requests) == ("", listing)

    assert push_to_the_base({"notes/a.txt": "other text"}) == "#7 waits for author\n"
    assert "base-conflict" in api.github.comments[0]["body"]
    assert (push_to_the_base({"notes/c.txt": "apart"}), api.github.requests) == ("", listing)


def test_a_conflict_that_kept_the_review_from_starting_waits_for_the_author(api, hosted):
    api.github.check_runs.clear()
    hosted.remote.git("checkout", "--quiet", "main")
    hosted.remote.commit({"notes/a.txt": "other text"})

    assert hosted.route() == "author"
