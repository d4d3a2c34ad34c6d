"""Brings one pull request up to date. Its code is fetched as data, and never checked out."""

import datetime
import re
import urllib.parse
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bazelwheel.review import policy, pull_request, steps
from bazelwheel.review import report as render
from bazelwheel.review.change import Change
from bazelwheel.review.git import Repository
from bazelwheel.review.github import Client
from bazelwheel.review.report import Report

_MARK = "<!-- bazelwheel review -->"
_REMINDER = "<!-- reminder -->"
_MAX_COMMENT = 65_000
_MAX_REVIEWERS = 15
_UNCHANGED_BY_CONFLICT = ("waiting/author", "waiting/closing")


class Router:
    def __init__(
        self, client: Client, name: str, repository: Repository, policy_path: str | None
    ) -> None:
        self._client, self._repository, self._policy_path = client, repository, policy_path
        self._base = f"/repos/{name}"
        # The token of a workflow or an app belongs to no user.
        user = client.call("GET", "/user", expected=[403])
        self._own_login = user.body["login"] if user.status == 200 else None

    def open_pulls(self) -> list[Any]:
        return list(self._client.pages(f"{self._base}/pulls?state=open"))

    def has_new_conflict(self, fields: Mapping[str, Any]) -> bool:
        """Asks git alone, since a few requests for every pull request would use up the quota."""
        if any(label["name"].lower() in _UNCHANGED_BY_CONFLICT for label in fields["labels"]):
            return False
        change = self._fetch(fields)
        return bool(self._repository.conflicts(change.base, change.head))

    def route(self, fields: Mapping[str, Any], now: datetime.datetime) -> pull_request.Stage:
        number, head = int(fields["number"]), fields["head"]["sha"]
        pull_url, issue_url = f"{self._base}/pulls/{number}", f"{self._base}/issues/{number}"
        comments = list(self._client.pages(f"{issue_url}/comments"))
        reviews, change = self._reviews(pull_url), self._fetch(fields)
        rules = policy.read(change, self._policy_path)
        event = {"pull_request": fields, "reviews": reviews, "comments": comments}
        pull = pull_request.parse(event | self._checks(head, rules.review_check), head)
        report = steps.triage(change, rules, pull)
        report.stage = found = pull_request.find_stage(pull, head, report.verdict, rules, now)

        self._label(issue_url, fields, [*report.labels, f"waiting/{found.waits_for}"])
        is_unassigned = not (fields.get("requested_reviewers") or fields.get("requested_teams"))
        if found.waits_for == "review" and is_unassigned:
            done = {each["user"]["login"] for each in reviews if each["commit_id"] == head}
            done |= {pull.author, *self._excused(issue_url)}
            earlier = [f"@{login}" for login in pull.decisions]
            self._request(pull_url, earlier + list(report.reviewers), done)
        self._comment(issue_url, comments, _body(report, pull.author))
        return found

    def _reviews(self, pull_url: str) -> list[Any]:
        """`author_association` hides private members, and says nothing of the right to write."""
        reviews = [each for each in self._client.pages(f"{pull_url}/reviews") if each["user"]]
        roles = {}
        for login in sorted({each["user"]["login"] for each in reviews}):
            url = f"{self._base}/collaborators/{urllib.parse.quote(login)}/permission"
            permission = self._client.call("GET", url, expected=[404]).body.get("permission")
            roles[login] = "COLLABORATOR" if permission in ("admin", "write") else "NONE"
        return [each | {"author_association": roles[each["user"]["login"]]} for each in reviews]

    def _checks(self, head: str, required: str) -> dict[str, Any]:
        commit_url = f"{self._base}/commits/{head}"
        runs = list(self._client.pages(f"{commit_url}/check-runs", "check_runs"))
        statuses = list(self._client.pages(f"{commit_url}/status", "statuses"))
        names = [run["name"] for run in runs if run.get("conclusion") != "skipped"]
        if required and required not in (*names, *(each["context"] for each in statuses)):
            runs.append({"name": required})  # It has not started, so nothing has been built.
        return {"check_runs": runs, "statuses": statuses}

    def _excused(self, issue_url: str) -> Iterator[str]:
        """Those whose request somebody has withdrawn."""
        for event in self._client.pages(f"{issue_url}/events"):
            if event["event"] == "review_request_removed":
                who = event.get("requested_reviewer") or event.get("requested_team") or {}
                yield who.get("login") or f"/{who.get('slug')}"

    def _fetch(self, fields: Mapping[str, Any]) -> Change:
        base = "refs/bazelwheel/base"
        wanted = [
            f"+refs/heads/{fields['base']['ref']}:{base}",
            f"refs/pull/{fields['number']}/head",
        ]
        self._repository.run("fetch", "--quiet", "--no-recurse-submodules", "origin", *wanted)
        return Change.between(self._repository, base, fields["head"]["sha"])

    def _label(self, issue_url: str, fields: Mapping[str, Any], wanted: Sequence[str]) -> None:
        """Labels that people gave stay. GitHub ignores their case."""
        present = {label["name"].lower(): label["name"] for label in fields["labels"]}
        if missing := [name for name in wanted if name.lower() not in present]:
            self._client.call("POST", f"{issue_url}/labels", {"labels": missing})
        for stale in sorted(present.keys() - set(map(str.lower, wanted))):
            if stale.startswith((*steps.PREFIXES, "waiting/")):
                name = urllib.parse.quote(present[stale], safe="")
                self._client.call("DELETE", f"{issue_url}/labels/{name}", expected=[404])

    def _request(self, pull_url: str, people: Sequence[str], excluded: set[str]) -> None:
        """One at a time, since one who has no access would fail the request for all."""
        seen = {login.lower() for login in excluded}
        for name in filter(None, map(self._handle, people[:_MAX_REVIEWERS])):
            if (short := re.sub(".*/", "/", name.lower())) not in seen:
                seen.add(short)
                key = "team_reviewers" if "/" in name else "reviewers"
                body = {key: [name.rpartition("/")[2]]}
                self._client.call("POST", f"{pull_url}/requested_reviewers", body, expected=[422])

    def _handle(self, person: str) -> str | None:
        if person.startswith("@"):
            return person[1:]
        query = urllib.parse.urlencode({"author": person, "per_page": 1})
        commits = self._client.call("GET", f"{self._base}/commits?{query}").body
        return next((each["author"]["login"] for each in commits if each["author"]), None)

    def _comment(self, issue_url: str, comments: Sequence[Any], body: str) -> None:
        key, value = ("login", self._own_login) if self._own_login else ("type", "Bot")
        own = [
            each
            for each in comments
            if each["body"].startswith(_MARK) and (each["user"] or {}).get(key) == value
        ]
        # Only a new comment is sure to notify, so a reminder takes the old one's place.
        is_news = not own or (_is_reminder(body) and not _is_reminder(own[0]["body"]))
        if is_news:
            self._client.call("POST", f"{issue_url}/comments", {"body": body})
        elif own[0]["body"].strip() != body.strip():
            self._client.call(
                "PATCH", f"{self._base}/issues/comments/{own[0]['id']}", {"body": body}
            )
        for each in own if is_news else own[1:]:
            self._client.call(
                "DELETE", f"{self._base}/issues/comments/{each['id']}", expected=[404]
            )


def _is_reminder(body: str) -> bool:
    return body.startswith(_MARK + _REMINDER)


def _body(report: Report, author: str) -> str:
    start = _MARK
    if report.stage and report.stage.remind:
        mention = f"@{author}, this" if re.fullmatch(r"[\w-]+", author) else "This"
        start += f"{_REMINDER}\n{mention} is still waiting for you."
    text = f"{start}\n\n{render.markdown(report)}"
    # Cut between lines, as half a code span would be live Markdown.
    return text if len(text) <= _MAX_COMMENT else text[:_MAX_COMMENT].rpartition("\n")[0]
