"""A loopback server that lists and sends files in the ways of the six hosts."""

import csv
import gzip
import hashlib
import json
import re
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit
from xml.sax.saxutils import escape

from cortally.mlproject.data.downloads import transfer

DOWNLOADS = {
    "openneuro": {"id": "ds000001", "version": "1.0.0"},
    "nemar": {"id": "nm000001", "version": "1.0.0"},
    "zenodo": {"id": "7"},
    "physionet": {"id": "set", "version": "1.0.0"},
    "figshare": {"id": "7", "version": "2"},
    "huggingface": {"id": "lab/set", "version": "c0ffee" * 6 + "c0de"},
}
_PAGE = 2
_FILE = re.compile(r"/(?:file|records/7/files|set/1\.0\.0|datasets/lab/set/resolve/\w+)/(.+)")


def digest(algorithm, body):
    if algorithm == "git":
        return hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest()
    return hashlib.new(algorithm, body).hexdigest()


class Site:
    """``files`` are listed. ``sent`` replaces a file's bytes, and ``cut`` ends it at a position.

    ``busy`` has, for a part of a path, the statuses and headers that are answered first.
    """

    def __init__(self):
        self.files, self.sent, self.cut, self.sizes, self.lost = {}, {}, {}, {}, []
        self.asked, self.fetched, self.url, self.ranges = [], [], "", True
        self.busy, self.agents, self.queries, self.links = {}, set(), [], []

    def list_as(self, release):
        """List the real names and sizes of a release's ``LISTING.tsv.gz``."""
        with gzip.open(release / "LISTING.tsv.gz", "rt") as stream:
            rows = csv.DictReader(stream, delimiter="\t")
            self.sizes = {row["path"]: int(row["bytes"]) for row in rows}
        self.files = dict.fromkeys(self.sizes, b"")

    def rows(self):
        return [
            (name, f"{self.url}/file/{quote(name, safe='')}", self.sizes.get(name, len(body)), body)
            for name, body in self.files.items()
        ]

    def listing(self, path, query):
        """Return the answer and its headers, or None."""
        rows, start = self.rows(), int(query.get("continuation-token", query.get("cursor", [0]))[0])
        page, more = rows[start : start + _PAGE], start + _PAGE < len(rows)
        if path == "/crn/graphql":
            # Every other file is in git-annex, whose key holds its size and hash.
            files = {
                "files": [
                    {"filename": n, "urls": [u], "size": 0 if n in self.links else s}
                    | {
                        "id": f"SHA256E-s{s}--{digest('sha256', b)}.x"
                        if i % 2
                        else digest("git", b)
                    }
                    for i, (n, u, s, b) in enumerate(rows)
                ]
            }
            self.queries.append(query["body"])
            pinned = "tag:" in query["body"]
            return {
                "data": {"snapshot": files} if pinned else {"dataset": {"latestSnapshot": files}}
            }, {}
        if path == "/nm000001/":
            versions = [
                {"version": v, "manifest_url": f"/nm000001/{v}/manifest.json"}
                for v in ("v2.0.0", "v1.0.0")
            ]
            return {"dataset_id": "nm000001", "latest": "v2.0.0", "versions": versions}, {}
        if path == "/nm000001/v1.0.0/manifest.json":
            kinds = ["git", "sha256", "md5"] * len(rows)
            return [
                {"path": n, "url": u, "size": s, "checksum_algorithm": a, "checksum": digest(a, b)}
                for (n, u, s, b), a in zip(rows, kinds, strict=False)
            ], {}
        if path in ("/api/records/7", "/api/records/6"):  # 6 stands for all of its versions.
            files = [
                {"key": n, "size": s, "checksum": f"md5:{digest('md5', b)}"} for n, _, s, b in rows
            ]
            return {"id": 7, "metadata": {"version": "v1.0"}, "files": files}, {}
        if re.fullmatch(r"/v2/articles/7(/versions/\d+)?/files", path):
            return [
                {"id": 100 + i, "name": n.partition("#")[0], "size": s, "download_url": u}
                | {"computed_md5": "" if n in self.lost else digest("md5", b)}
                for i, (n, u, s, b) in enumerate(rows)
            ], {}
        if path.startswith("/api/datasets/lab/set/tree/"):
            link = f'<{self.url}{path}?recursive=true&cursor={start + _PAGE}>; rel="next"'
            return [{"type": "directory", "path": "data"}] + [
                {"type": "file", "path": n, "size": s, "oid": digest("git", b[:9] if i else b)}
                | ({"lfs": {"oid": digest("sha256", b)}} if i else {})
                for i, (n, _, s, b) in enumerate(page)
            ], {"Link": link} if more else {}
        if path == "/" and query["prefix"] == ["set/1.0.0/"]:
            items = "".join(
                f"<Contents><Key>set/1.0.0/{escape(n)}</Key><Size>{s}</Size>"
                f'<ETag>"{digest("md5", b)}"</ETag></Contents>'
                for n, _, s, b in page
            )
            token = f"<NextContinuationToken>{start + _PAGE}</NextContinuationToken>" * more
            space = "http://s3.amazonaws.com/doc/2006-03-01/"
            return f'<ListBucketResult xmlns="{space}">{items}{token}</ListBucketResult>', {}
        return None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, url = self.server.site, urlsplit(self.path)
        site.asked.append(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = parse_qs(url.query) | {"body": json.loads(sent)["query"] if sent else ""}
        site.agents.add(self.headers["User-Agent"])
        for part, answers in site.busy.items():
            if part in url.path and answers:
                status, headers = answers.pop(0)
                return self.answer(status, b"", headers)
        if (match := _FILE.fullmatch(url.path)) and (name := unquote(match[1])) in site.files:
            return self.send_file(site, name)
        if found := site.listing(url.path, query):
            text = found[0] if isinstance(found[0], str) else json.dumps(found[0])
            return self.answer(200, text.encode(), found[1])
        return self.answer(404, b"", {})

    do_POST = do_GET

    def send_file(self, site, name):
        body = site.sent.get(name, site.files[name])
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * site.ranges
        site.fetched.append((name, start))
        headers = {}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
        end = site.cut.get(name, len(body))
        self.answer(206 if start else 200, body[start:], headers, end - start)

    def answer(self, status, body, headers, length=None):
        self.send_response(status)
        for key, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(key, str(value))
        self.end_headers()
        self.wfile.write(body[:length])

    def log_message(self, *arguments):
        pass


def self_signed(path):
    """Write a key and its certificate for the loopback address into one file."""
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=host -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *options.split(), "-keyout", path, "-out", path]
    subprocess.run(command, check=True, capture_output=True)
    return path


@contextmanager
def serving(monkeypatch, certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.site = Site()
        server.site.url = f"http://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
            server.site.url = f"https://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(transfer, "RETRY", transfer.RETRY.new(backoff_factor=0))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for host in DOWNLOADS:
            monkeypatch.setenv(f"CORTALLY_{host.upper()}_URL", server.site.url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.site
        finally:
            server.shutdown()
