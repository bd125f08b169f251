"""Stands between a client and a real server, as a network that can fail."""

import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Relay(ThreadingHTTPServer):
    """``before`` and ``after`` see each request as 'POST runs/create'. True cuts the line."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.upstream = upstream.removeprefix("http://")
        self.uri = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.mend()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def mend(self):
        self.before = self.after = lambda request: False

    def cut(self):
        self.before = lambda request: True

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that a test has killed reads no answer."""


class _Forward(BaseHTTPRequestHandler):
    def forward(self):
        relay = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = f"{self.command} {self.path.partition('?')[0].removeprefix('/api/2.0/mlflow/')}"
        if relay.before(request):
            return
        relay.requests.append(request)
        with closing(HTTPConnection(relay.upstream)) as server:
            server.request(self.command, self.path, body, dict(self.headers))
            answer = server.getresponse()
            content = answer.read()
        if relay.after(request):
            return
        self.send_response_only(answer.status)
        for name in ("Date", "Content-Type"):
            self.send_header(name, answer.getheader(name, ""))
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = forward


@contextmanager
def relayed(server, lab, monkeypatch):
    """Make a relay to the server the tracking URI, with no retries and an empty outbox."""
    with Relay(server) as relay:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", relay.uri)
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        monkeypatch.setenv("CORTALLY_STATE", str(lab.folder / "state"))
        yield relay
