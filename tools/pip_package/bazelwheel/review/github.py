"""GitHub's REST API, on the standard library alone: this process holds a token that can write."""

import email.message
import http.client
import json
import re
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import bazelwheel
from bazelwheel import markup
from bazelwheel.errors import BazelwheelError, UsageError

MAX_WAIT_SECONDS = 15 * 60
MAX_PAGES = 100
_ATTEMPTS = 5
_TIMEOUT_SECONDS = 30
_NEXT_PAGE = re.compile(r'<([^>]+)>;\s*rel="next"')
_REMEDIES = {
    401: "Set GITHUB_TOKEN to a token that has not expired.",
    403: "Give the token `pull-requests: write`, `issues: write`, and read access to the rest.",
    404: "Check GITHUB_REPOSITORY, and that the token can see it.",
}


class Response(NamedTuple):
    status: int
    """0 if there was no answer."""
    headers: email.message.Message
    body: Any

    @property
    def message(self) -> str:
        return str(self.body.get("message", "")) if isinstance(self.body, dict) else ""


class RateLimitError(BazelwheelError):
    """Further requests would be refused too, and could get the token banned."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the token to any host, and turn a POST into a GET."""

    def redirect_request(self, *_arguments: Any, **_options: Any) -> None:
        return None


class Client:
    def __init__(self, api: str, token: str, sleep: Callable[[float], None] = time.sleep) -> None:
        self._api, self._sleep, self._has_written = api.rstrip("/"), sleep, False
        address = urllib.parse.urlsplit(api)
        if address.scheme != "https" and address.hostname not in ("127.0.0.1", "localhost", "::1"):
            raise UsageError(api, "would get the token unencrypted", "Give an https URL.")
        self._headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "User-Agent": f"bazelwheel/{bazelwheel.__version__}",
            "X-GitHub-Api-Version": "2022-11-28",
        }

    def call(
        self, method: str, path: str, body: object = None, expected: Collection[int] = ()
    ) -> Response:
        """`expected` has the failures that the caller deals with."""
        return self._request(method, self._api + path, body, expected)

    def pages(self, path: str, key: str | None = None) -> Iterator[Any]:
        url = f"{self._api}{path}{'&' if '?' in path else '?'}per_page=100"
        for _ in range(MAX_PAGES):
            response = self._request("GET", url, None, ())
            yield from response.body[key] if key else response.body
            if not (link := _NEXT_PAGE.search(response.headers.get("Link", ""))):
                return
            url = link[1]
        raise BazelwheelError(path, f"has more than {MAX_PAGES} pages", "Handle this one by hand.")

    def _request(self, method: str, url: str, body: object, expected: Collection[int]) -> Response:
        if method != "GET":
            self._sleep(self._has_written)  # GitHub asks for a second between writes.
            self._has_written = True
        for attempt in range(_ATTEMPTS):
            response = self._send(method, url, body)
            if response.status in (301, 302, 307, 308):
                url = urllib.parse.urljoin(url, response.headers.get("Location", ""))
            elif (wait := _rate_limit_wait(response, attempt)) is not None:
                if wait > MAX_WAIT_SECONDS or attempt + 1 == _ATTEMPTS:
                    remedy = f"Try again in {wait / 60:.0f} minutes."
                    raise RateLimitError("GitHub", "has limited the rate of requests", remedy)
                self._sleep(wait)
            elif 200 <= response.status < 300 or response.status in expected:
                return response
            elif 0 < response.status < 500 or method == "POST":  # A POST may have taken effect.
                break
            else:
                self._sleep(2**attempt)
        cause = markup.plain(f"failed with {response.status or 'no answer'}: {response.message}")
        remedy = _REMEDIES.get(response.status, "Try again; nothing will be done twice.")
        raise BazelwheelError(f"{method} {url}", cause, remedy)

    def _send(self, method: str, url: str, body: object) -> Response:
        if urllib.parse.urlsplit(url)[:2] != urllib.parse.urlsplit(self._api)[:2]:
            cause = f"points to another server, at {markup.plain(url)}"
            raise BazelwheelError(self._api, cause, "Check GITHUB_API_URL.")
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, data, self._headers, method=method)
        try:
            try:
                answer = urllib.request.build_opener(_NoRedirects).open(
                    request, None, _TIMEOUT_SECONDS
                )
            except urllib.error.HTTPError as refusal:
                answer = refusal
            with answer:
                return _parsed(answer.status or 0, answer.headers, answer.read())
        except (OSError, http.client.HTTPException) as error:
            return Response(0, email.message.Message(), {"message": str(error)})


def _parsed(status: int, headers: email.message.Message, data: bytes) -> Response:
    try:
        return Response(status, headers, json.loads(data or b"null"))
    except ValueError:
        return Response(status if status >= 300 else 0, headers, {"message": "it is not JSON"})


def _rate_limit_wait(response: Response, attempt: int) -> float | None:
    """In the order that GitHub's best practices give."""
    if response.status not in (403, 429):
        return None
    if (after := response.headers.get("Retry-After", "")).isdigit():
        return int(after)
    reset = response.headers.get("X-RateLimit-Reset", "")
    if response.headers.get("X-RateLimit-Remaining") == "0" and reset.isdigit():
        return max(0.0, int(reset) - time.time()) + 1
    is_limit = response.status == 429 or "rate limit" in response.message.lower()
    return 60 << attempt if is_limit else None
