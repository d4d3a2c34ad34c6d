"""A small client for GitHub's REST API, with paging, retries and waits for rate limits.

It uses only the standard library, because third-party code should not run in a process that holds
a token with write access.
"""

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
    404: "Check GITHUB_REPOSITORY, and that the token has access to that repository.",
}
_DEFAULT_REMEDY = "Run the command again. It does not repeat what it has already done."


class Response(NamedTuple):
    """GitHub's answer to one request."""

    status: int
    """The HTTP status, or 0 if there was no usable answer."""
    headers: email.message.Message
    body: Any
    """The decoded JSON."""

    @property
    def message(self) -> str:
        """The explanation that comes with an error, or an empty string."""
        return str(self.body.get("message", "")) if isinstance(self.body, dict) else ""


class RateLimitError(BazelwheelError):
    """GitHub's rate limit lasts too long to wait for.

    The caller must stop, because further requests would fail too and could get the token banned.
    """


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Stops urllib from following redirects: it sends the token anywhere, and turns POST to GET."""

    def redirect_request(self, *_arguments: Any, **_options: Any) -> None:
        return None


class Client:
    """Sends requests with a token to the API at one URL, and never to any other server."""

    def __init__(self, api: str, token: str, sleep: Callable[[float], None] = time.sleep) -> None:
        self._api, self._sleep, self._has_written = api.rstrip("/"), sleep, False
        address = urllib.parse.urlsplit(api)
        if address.scheme != "https" and address.hostname not in ("127.0.0.1", "localhost", "::1"):
            cause = "is not an https URL, so the token would be sent unencrypted"
            raise UsageError(api, cause, "Set GITHUB_API_URL to an https URL.")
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
        """Makes one request. Raises if it fails with a status that is not in `expected`."""
        return self._request(method, self._api + path, body, expected)

    def pages(self, path: str, key: str | None = None) -> Iterator[Any]:
        """Yields the items of a list from all its pages.

        Some endpoints wrap the list in an object. For those, `key` is the name of the list.
        """
        url = f"{self._api}{path}{'&' if '?' in path else '?'}per_page=100"
        for _ in range(MAX_PAGES):
            response = self._request("GET", url, None, ())
            yield from response.body[key] if key else response.body
            if not (link := _NEXT_PAGE.search(response.headers.get("Link", ""))):
                return
            url = link[1]
        cause = f"has more than {MAX_PAGES} pages, which is the most that bazelwheel reads"
        raise BazelwheelError(path, cause, "Label and assign the pull request by hand.")

    def _request(self, method: str, url: str, body: object, expected: Collection[int]) -> Response:
        """Sends a request, follows redirects, and retries after rate limits and server errors."""
        if method != "GET":
            # GitHub asks clients to wait a second between requests that write.
            self._sleep(1 if self._has_written else 0)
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
            elif 0 < response.status < 500 or method == "POST":
                # A client error would only happen again, and a failed POST may have taken effect.
                break
            else:
                self._sleep(2**attempt)
        cause = markup.plain(f"failed with {response.status or 'no answer'}: {response.message}")
        remedy = _REMEDIES.get(response.status, _DEFAULT_REMEDY)
        raise BazelwheelError(f"{method} {url}", cause, remedy)

    def _send(self, method: str, url: str, body: object) -> Response:
        if urllib.parse.urlsplit(url)[:2] != urllib.parse.urlsplit(self._api)[:2]:
            cause = f"points to another server, at {markup.plain(url)}"
            raise BazelwheelError(self._api, cause, "Check GITHUB_API_URL.")
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, data, self._headers, method=method)
        try:
            try:
                opener = urllib.request.build_opener(_NoRedirects)
                answer = opener.open(request, timeout=_TIMEOUT_SECONDS)
            except urllib.error.HTTPError as refusal:
                answer = refusal
            with answer:
                return _parse_response(answer.status or 0, answer.headers, answer.read())
        except (OSError, http.client.HTTPException) as error:
            return Response(0, email.message.Message(), {"message": str(error)})


def _parse_response(status: int, headers: email.message.Message, data: bytes) -> Response:
    try:
        return Response(status, headers, json.loads(data or b"null"))
    except ValueError:
        # A success whose body cannot be read counts as no answer.
        body = {"message": "the response is not JSON"}
        return Response(status if status >= 300 else 0, headers, body)


def _rate_limit_wait(response: Response, attempt: int) -> float | None:
    """Returns the seconds to wait if the response reports a rate limit, and otherwise None.

    The headers are tried in the order that GitHub's "Best practices for using the REST API" gives.
    """
    if response.status not in (403, 429):
        return None
    if (after := response.headers.get("Retry-After", "")).isdigit():
        return int(after)
    reset = response.headers.get("X-RateLimit-Reset", "")
    if response.headers.get("X-RateLimit-Remaining") == "0" and reset.isdigit():
        return max(0.0, int(reset) - time.time()) + 1
    is_rate_limit = response.status == 429 or "rate limit" in response.message.lower()
    return 60 * 2**attempt if is_rate_limit else None
