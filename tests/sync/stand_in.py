"""A proxy on loopback that gives the answers which the real test servers never give."""

import contextlib
import http.client
import http.server
import threading
from typing import NamedTuple

PAGE = "<html><head><title>Sign in</title></head><body>Welcome</body></html>"


class Request(NamedTuple):
    method: str
    path: str
    body: bytes


class StandIn(http.server.ThreadingHTTPServer):
    """Passes each request on to the server at `port`, unless `rule(request)` gives a status and a body."""

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream_port = port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.rule = lambda request: None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, method, part_of_path, status, body, times=10**6):
        """Answer such requests in the server's place, `times` times. The list that is returned collects them."""
        answered = []

        def rule(request):
            if request.method == method and part_of_path in request.path and len(answered) < times:
                answered.append(request)
                return status, body
            return None

        self.rule = rule
        return answered

    def step_aside(self):
        self.rule = lambda request: None


class _Handler(http.server.BaseHTTPRequestHandler):
    def respond(self):
        request = Request(self.command, self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
        self.server.requests.append(request)
        if answer := self.server.rule(request):
            status, body = answer[0], answer[1].encode()
            kind = "text/html" if b"<html" in body else "application/xml" if b"<" in body[:1] else "application/json"
            headers = [("Content-Type", kind), ("Content-Length", len(body))]
        else:
            status, headers, body = self.pass_on(request)
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("transfer-encoding", "connection", "keep-alive"):
                self.send_header(name, value)
        self.send_header("Connection", "close")
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(b"" if self.command == "HEAD" else body)

    def pass_on(self, request):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.upstream_port)) as connection:
            connection.request(request.method, request.path, request.body or None, dict(self.headers))
            response = connection.getresponse()
            return response.status, response.getheaders(), response.read()

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = respond
