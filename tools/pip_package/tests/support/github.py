"""A fake of the part of GitHub's REST API that `route` and the workflows use."""

import json
import re
import urllib.parse

# Pages are tiny, so that even a short list makes the client follow links to further pages.
PAGE_SIZE = 2
BOT = {"login": "some-app[bot]", "type": "Bot"}


class GitHub:
    """The state of the repository "o/r", which accepts the token "secret".

    Tests fill and inspect its lists directly. `logins` maps email addresses to logins, and
    `requests` records every request. Each (status, headers, body) in `faults` replaces one answer.
    """

    def __init__(self):
        self.pulls, self.reviews, self.comments, self.check_runs = [], [], [], []
        self.statuses, self.events = [], []
        self.logins, self.collaborators = {}, set()
        self.faults, self.requests = [], []

    @property
    def writes(self):
        """The recorded requests that change something."""
        return [request for request in self.requests if not request.startswith("GET")]

    def respond(self, handler):
        """Answers one HTTP request. Pass this method to `support.servers.serving`."""
        url = urllib.parse.urlsplit(handler.path)
        data = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        self.requests.append(f"{handler.command} {url.path}")
        if self.faults:
            status, headers, body = self.faults.pop(0)
        elif handler.headers["Authorization"] != "Bearer secret":
            status, headers, body = 401, {}, {"message": "Bad credentials"}
        else:
            query = dict(urllib.parse.parse_qsl(url.query))
            request = f"{handler.command} {url.path.removeprefix('/repos/o/r/')}"
            status, body = self._answer(request, query, json.loads(data or "null"))
            headers, body = self._paged(handler, url.path, query, body)
        handler.send_body(b"" if body is None else json.dumps(body).encode(), status, headers)

    def _answer(self, request, query, body):
        pull = self.pulls[0] if self.pulls else {}
        match re.split("[ /]", request):
            case ["GET", "", "user"]:
                return 403, {"message": "Resource not accessible by integration"}
            case ["GET", "pulls"]:
                return 200, self.pulls
            case ["GET", "pulls", _, "reviews"]:
                return 200, self.reviews
            case ["GET", "issues", _, "comments"]:
                return 200, self.comments
            case ["GET", "commits", commit, "check-runs"]:
                runs = [run for run in self.check_runs if run["head_sha"] == commit]
                return 200, [run for run in runs if query.get("check_name") in (None, run["name"])]
            case ["GET", "commits", _, "status"]:
                return 200, self.statuses
            case ["GET", "issues", _, "events"]:
                return 200, self.events
            case ["GET", "collaborators", login, "permission"]:
                return 200, {"permission": "write" if login in self.collaborators else "read"}
            case ["GET", "commits"]:
                login = self.logins.get(query["author"])
                return 200, [{"author": login and {"login": login}}]
            case ["POST", "issues", _, "labels"]:
                pull["labels"] += [{"name": name} for name in body["labels"]]
            case ["DELETE", "issues", _, "labels", name]:
                pull["labels"].remove({"name": urllib.parse.unquote(name)})
            case ["POST", "pulls", _, "requested_reviewers"]:
                if not self.collaborators.issuperset(body.get("reviewers", ())):
                    return 422, {"message": "Reviews may only be requested from collaborators."}
                pull["requested_reviewers"] += body.get("reviewers", ())
                pull["requested_teams"] += body.get("team_reviewers", ())
            case ["POST", "issues", _, "comments"]:
                self.comments.append({"id": len(self.requests), "user": BOT, **body})
            case ["PATCH", "issues", "comments", number]:
                next(each for each in self.comments if each["id"] == int(number)).update(body)
            case ["DELETE", "issues", "comments", number]:
                self.comments[:] = [each for each in self.comments if each["id"] != int(number)]
                return 204, None
            case _:
                return 404, {"message": "Not Found"}
        return 200, {}

    def _paged(self, handler, path, query, body):
        """Returns the headers and the body for the requested page of a list."""
        if not isinstance(body, list):
            return {}, body
        page = int(query.get("page", 1))

        def link(number, relation):
            words = urllib.parse.urlencode(query | {"page": number})
            return f'<http://{handler.headers["Host"]}{path}?{words}>; rel="{relation}"'

        links = [link(page - 1, "prev")] * (page > 1)
        links += [link(page + 1, "next")] * (page * PAGE_SIZE < len(body))
        items = body[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        key = {"check-runs": "check_runs", "status": "statuses"}.get(path.rpartition("/")[2])
        return {"Link": ", ".join(links)}, {key: items} if key else items
