"""Cloud Storage on loopback: the emulator, behind a front with paging, preconditions and faults."""

import contextlib
import http.client
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from gcp_storage_emulator.server import create_server
from google.auth.credentials import AnonymousCredentials
from google.cloud import storage

PAGE = 2


def client_for(port):
    options = {"api_endpoint": f"http://127.0.0.1:{port}"}
    return storage.Client("test", AnonymousCredentials(), client_options=options)


class Front(ThreadingHTTPServer):
    """`fault(kind, path)` gives a status to answer with, "drop", "short" or None.

    `on_answer` is asked likewise once the emulator has acted, and can give "drop". A request
    of more than `most_bytes` never gets through, as on a link that is too slow for its time limit.
    """

    def __init__(self, emulator_port):
        super().__init__(("127.0.0.1", 0), Handler)
        self.emulator_port = emulator_port

    def start_over(self):
        self.requests, self.most_bytes = [], float("inf")
        self.fault = self.on_answer = lambda kind, path: None

    def count(self, kind):
        return sum(seen == kind for seen, _ in self.requests)


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        kind = url.path.split("/")[1] if not url.path.startswith("/storage") else self.command
        self.server.requests.append((kind, self.headers["Range"]))
        fault = self.server.fault(kind, url.path)
        if fault == "drop" or len(body) > self.server.most_bytes:
            return self.connection.shutdown(socket.SHUT_RDWR)
        if fault not in (None, "short"):
            return self.send(fault, {}, b'{"error": {"message": "the reason of the store"}}')
        if wanted := query.get("ifGenerationMatch") or query.get("ifSourceGenerationMatch"):
            source = url.path.removeprefix("/download").partition("/rewriteTo/")[0]
            status, _, current = self.forward("GET", source, b"")
            if status == 200 and json.loads(current)["generation"] != wanted:
                return self.send(412, {}, b"{}")
        status, headers, answer = self.forward(self.command, self.path, body)
        if self.server.on_answer(kind, url.path) == "drop":
            return self.connection.shutdown(socket.SHUT_RDWR)
        if kind == "GET" and url.path.endswith("/o") and status == 200:
            answer = page_of(json.loads(answer), int(query.get("pageToken", 0)))
        return self.send(status, headers, answer[:-1] if fault == "short" else answer)

    do_GET = do_POST = do_PUT = do_DELETE = respond  # noqa: N815

    def forward(self, method, path, body):
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", self.server.emulator_port)
        ) as line:
            line.request(method, path, body, dict(self.headers))
            answer = line.getresponse()
            return answer.status, dict(answer.headers), answer.read()

    def send(self, status, headers, body):
        self.send_response_only(status)
        headers = {name.lower(): value for name, value in headers.items()}
        for name, value in (headers | {"content-length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def page_of(listing, start):
    entries = [(kind, entry) for kind in ("items", "prefixes") for entry in listing[kind]]
    page = {"nextPageToken": str(start + PAGE)} if start + PAGE < len(entries) else {}
    for kind, entry in entries[start : start + PAGE]:
        page.setdefault(kind, []).append(entry)
    return json.dumps(page).encode()


@contextlib.contextmanager
def serving():
    with create_server("127.0.0.1", 0, in_memory=True) as emulator:
        port = emulator._api._httpd.server_address[1]
        with Front(port) as front:
            threading.Thread(target=front.serve_forever, daemon=True).start()
            yield front
            front.shutdown()
