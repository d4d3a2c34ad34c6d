import contextlib
import http.server
import threading


@contextlib.contextmanager
def serving(respond):
    """An HTTP server on loopback, whose answer is `respond(handler)`. Gives its URL."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            respond(self)

        do_DELETE = do_PATCH = do_POST = do_GET  # noqa: N815

        def send_body(self, body, status=200, headers=None):
            self.send_response(status)
            for header in (headers or {}).items():
                self.send_header(*header)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
