"""Updates the labels, the requested reviewers and our comment on GitHub's open pull requests.

This runs with a token that can write. So the commits of a pull request are only fetched and read,
and are never checked out or run.
"""

import datetime
import re
import urllib.parse
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bazelwheel.review import policy, pull_request, steps, triage
from bazelwheel.review.change import Change
from bazelwheel.review.git import Repository
from bazelwheel.review.github import Client
from bazelwheel.review.report import Report, as_markdown

# Our comment starts with these invisible marks, so that the next run can recognize it.
_COMMENT_MARK = "<!-- bazelwheel review -->"
_REMINDER_MARK = "<!-- reminder -->"
_MAX_COMMENT_LENGTH = 65_000
_MAX_REVIEWERS = 15
# A conflict would not change what a pull request with one of these labels is waiting for.
_LABELS_UNCHANGED_BY_CONFLICT = ("waiting/author", "waiting/closing")


class Router:
    """Routes the pull requests of one repository, whose `name` on GitHub is "OWNER/NAME".

    `repository` is a local clone of it. Wherever a method takes `listed`, that is one of the JSON
    objects that `open_pulls` returns.
    """

    def __init__(
        self, client: Client, name: str, repository: Repository, policy_path: str | None
    ) -> None:
        self._client, self._repository, self._policy_path = client, repository, policy_path
        self._repo_url = f"/repos/{name}"
        # The token of a workflow or an app belongs to no user, so GitHub answers it with 403.
        user = client.call("GET", "/user", expected=[403])
        self._own_login = user.body["login"] if user.status == 200 else None

    def open_pulls(self) -> list[Any]:
        """Returns GitHub's JSON for each open pull request."""
        return list(self._client.pages(f"{self._repo_url}/pulls?state=open"))

    def has_new_conflict(self, listed: Mapping[str, Any]) -> bool:
        """Returns whether a pull request conflicts with its base, and is not yet labelled for it.

        Only git is asked, because API requests for every open pull request would use up the quota.
        """
        labels = [label["name"].lower() for label in listed["labels"]]
        if any(label in _LABELS_UNCHANGED_BY_CONFLICT for label in labels):
            return False
        change = self._fetch_change(listed)
        return bool(self._repository.conflicts(change.base, change.head))

    def route(self, listed: Mapping[str, Any], now: datetime.datetime) -> pull_request.Stage:
        """Triages one pull request, updates it on GitHub, and returns what it is waiting for."""
        number, head = int(listed["number"]), listed["head"]["sha"]
        pull_url = f"{self._repo_url}/pulls/{number}"
        issue_url = f"{self._repo_url}/issues/{number}"
        comments = list(self._client.pages(f"{issue_url}/comments"))
        reviews = self._fetch_reviews(pull_url)
        change = self._fetch_change(listed)
        rules = policy.read(change, self._policy_path)
        event = {"pull_request": listed, "reviews": reviews, "comments": comments}
        pull = pull_request.parse(event | self._fetch_checks(head, rules.review_check), head)
        report = steps.run_triage(change, rules, pull)
        report.stage = stage = pull_request.find_stage(pull, head, report.verdict, rules, now)

        self._update_labels(issue_url, listed, [*report.labels, f"waiting/{stage.waits_for}"])
        is_unassigned = not (listed.get("requested_reviewers") or listed.get("requested_teams"))
        if stage.waits_for == "review" and is_unassigned:
            reviewed_head = {each["user"]["login"] for each in reviews if each["commit_id"] == head}
            excluded = {pull.author, *reviewed_head, *self._withdrawn_reviewers(issue_url)}
            earlier_reviewers = [f"@{login}" for login in pull.decisions]
            self._request_reviews(pull_url, [*earlier_reviewers, *report.reviewers], excluded)
        self._update_comment(issue_url, comments, _comment_body(report, pull.author))
        return stage

    def _fetch_change(self, listed: Mapping[str, Any]) -> Change:
        base = "refs/bazelwheel/base"
        wanted = [
            f"+refs/heads/{listed['base']['ref']}:{base}",
            f"refs/pull/{listed['number']}/head",
        ]
        self._repository.run("fetch", "--quiet", "--no-recurse-submodules", "origin", *wanted)
        return Change.between(self._repository, base, listed["head"]["sha"])

    def _fetch_reviews(self, pull_url: str) -> list[Any]:
        """Returns the reviews, with `author_association` set by whether the reviewer can write.

        GitHub's own value hides private members, and says nothing about write access.
        """
        reviews = [each for each in self._client.pages(f"{pull_url}/reviews") if each["user"]]
        roles = {}
        for login in sorted({each["user"]["login"] for each in reviews}):
            url = f"{self._repo_url}/collaborators/{urllib.parse.quote(login)}/permission"
            permission = self._client.call("GET", url, expected=[404]).body.get("permission")
            roles[login] = "COLLABORATOR" if permission in ("admin", "write") else "NONE"
        return [each | {"author_association": roles[each["user"]["login"]]} for each in reviews]

    def _fetch_checks(self, head: str, review_check: str) -> dict[str, Any]:
        """Returns the commit's `check_runs` and `statuses`, as `pull_request.parse` takes them."""
        commit_url = f"{self._repo_url}/commits/{head}"
        runs = list(self._client.pages(f"{commit_url}/check-runs", "check_runs"))
        statuses = list(self._client.pages(f"{commit_url}/status", "statuses"))
        started = [run["name"] for run in runs if run.get("conclusion") != "skipped"]
        started += [status["context"] for status in statuses]
        if review_check and review_check not in started:
            # Nothing has been built yet, so the missing check is treated as still running.
            runs.append({"name": review_check})
        return {"check_runs": runs, "statuses": statuses}

    def _update_labels(
        self, issue_url: str, listed: Mapping[str, Any], wanted: Sequence[str]
    ) -> None:
        """Adds the wanted labels and removes our outdated ones. Other labels are left alone."""
        # GitHub ignores the case of labels.
        present = {label["name"].lower(): label["name"] for label in listed["labels"]}
        if missing := [name for name in wanted if name.lower() not in present]:
            self._client.call("POST", f"{issue_url}/labels", {"labels": missing})
        for unwanted in sorted(present.keys() - set(map(str.lower, wanted))):
            if unwanted.startswith((*triage.LABEL_PREFIXES, "waiting/")):
                name = urllib.parse.quote(present[unwanted], safe="")
                self._client.call("DELETE", f"{issue_url}/labels/{name}", expected=[404])

    def _withdrawn_reviewers(self, issue_url: str) -> Iterator[str]:
        """Yields each "login" or "/team" whose review request somebody has removed."""
        for event in self._client.pages(f"{issue_url}/events"):
            if event["event"] == "review_request_removed":
                who = event.get("requested_reviewer") or event.get("requested_team") or {}
                yield who.get("login") or f"/{who.get('slug')}"

    def _request_reviews(self, pull_url: str, people: Sequence[str], excluded: set[str]) -> None:
        """Requests a review from each person or team, unless `excluded` has its "login" or "/team".

        Each gets a request of its own, because GitHub refuses a whole list if one lacks access.
        """
        seen = {login.lower() for login in excluded}
        for name in filter(None, map(self._github_name, people[:_MAX_REVIEWERS])):
            without_organization = re.sub(".*/", "/", name.lower())
            if without_organization not in seen:
                seen.add(without_organization)
                key = "team_reviewers" if "/" in name else "reviewers"
                body = {key: [name.rpartition("/")[2]]}
                self._client.call("POST", f"{pull_url}/requested_reviewers", body, expected=[422])

    def _github_name(self, person: str) -> str | None:
        """Returns the "login" or "org/team" of a reviewer, or None if GitHub does not know it."""
        if person.startswith("@"):
            return person[1:]
        # For an email address, GitHub names the account in any commit that has that author.
        query = urllib.parse.urlencode({"author": person, "per_page": 1})
        commits = self._client.call("GET", f"{self._repo_url}/commits?{query}").body
        return next((each["author"]["login"] for each in commits if each["author"]), None)

    def _update_comment(self, issue_url: str, comments: Sequence[Any], body: str) -> None:
        """Leaves the pull request with exactly one comment of ours, which has that body."""
        ours = [comment for comment in comments if self._is_ours(comment)]
        comments_url = f"{self._repo_url}/issues/comments"
        # An edit may not notify the author, so a reminder is posted as a new comment.
        if not ours or (_is_reminder(body) and not _is_reminder(ours[0]["body"])):
            self._client.call("POST", f"{issue_url}/comments", {"body": body})
            outdated = ours
        else:
            kept, *outdated = ours
            if kept["body"].strip() != body.strip():
                self._client.call("PATCH", f"{comments_url}/{kept['id']}", {"body": body})
        for comment in outdated:
            self._client.call("DELETE", f"{comments_url}/{comment['id']}", expected=[404])

    def _is_ours(self, comment: Mapping[str, Any]) -> bool:
        # Anyone can copy the mark into a comment, so its author has to match as well.
        if not comment["body"].startswith(_COMMENT_MARK):
            return False
        user = comment["user"] or {}
        if self._own_login:
            return bool(user.get("login") == self._own_login)
        return user.get("type") == "Bot"


def _is_reminder(body: str) -> bool:
    return body.startswith(_COMMENT_MARK + _REMINDER_MARK)


def _comment_body(report: Report, author: str) -> str:
    start = _COMMENT_MARK
    if report.stage and report.stage.remind:
        mention = f"@{author}, this" if re.fullmatch(r"[\w-]+", author) else "This"
        start += f"{_REMINDER_MARK}\n{mention} is still waiting for you."
    text = f"{start}\n\n{as_markdown(report)}"
    if len(text) <= _MAX_COMMENT_LENGTH:
        return text
    # Cut between lines, because the text of an unclosed code span would be rendered as Markdown.
    return text[:_MAX_COMMENT_LENGTH].rpartition("\n")[0]
