"""MLflow's settings for an existing bucket or database reach the server, and no others do."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cortally.base.errors import CortallyWarning
from cortally.server.bucket import Bucket
from cortally.server.errors import ServerError
from cortally.server.options import StackOptions, resolve
from cortally.server.tracking_server import TrackingServer

pytestmark = pytest.mark.quick

UPLOADS, ENCRYPTED = "MLFLOW_S3_UPLOAD_EXTRA_ARGS", '{"ServerSideEncryption": "AES256"}'


class EncryptedOnly(BaseHTTPRequestHandler):
    """A bucket whose policy denies uploads that ask for no encryption."""

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_PUT(self):
        self.server.stored = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200 if self.headers["x-amz-server-side-encryption"] == "AES256" else 403)

    def do_GET(self):
        self.answer(200, b"<ListBucketResult/>" if "list-type" in self.path else self.server.stored)

    def do_DELETE(self):
        self.answer(204)


@pytest.fixture
def bucket(monkeypatch):
    """The flags for that bucket, with its keys in the environment."""
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "lab")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    with ThreadingHTTPServer(("127.0.0.1", 0), EncryptedOnly) as server:
        threading.Thread(target=server.serve_forever).start()
        yield StackOptions(bucket="lab", s3_endpoint_url=f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_a_bucket_that_demands_encryption_can_be_used(bucket, tmp_path, monkeypatch):
    with pytest.raises(ServerError, match="403"):
        Bucket(resolve(tmp_path, bucket)).check()
    monkeypatch.setenv(UPLOADS, ENCRYPTED)
    resolve(tmp_path, bucket).save()

    monkeypatch.delenv(UPLOADS)
    later = resolve(tmp_path, StackOptions())
    Bucket(later).check()
    assert TrackingServer(later).environment()[UPLOADS] == ENCRYPTED
    monkeypatch.setenv(UPLOADS, "{}")
    with pytest.warns(CortallyWarning, match=f"ignores this shell's {UPLOADS}"):
        assert TrackingServer(resolve(tmp_path, StackOptions())).environment()[UPLOADS] == ENCRYPTED


def test_only_existing_storage_takes_the_shells_settings(bucket, tmp_path, monkeypatch):
    storage = {
        UPLOADS: ENCRYPTED,
        "MLFLOW_S3_ENDPOINT_URL": bucket.s3_endpoint_url,
        "MLFLOW_S3_IGNORE_TLS": "true",
        "MLFLOW_BOTO_CLIENT_ADDRESSING_STYLE": "path",
        "MLFLOW_SQLALCHEMYSTORE_POOL_SIZE": "3",
    }
    for name, value in (storage | {"MLFLOW_TRACKING_URI": "sqlite:///other.db"}).items():
        monkeypatch.setenv(name, value)
    existing = StackOptions(bucket="lab", database_url="postgresql://lab@127.0.0.1/lab")
    given = TrackingServer(resolve(tmp_path, existing)).environment()
    assert storage.items() <= given.items()
    assert "MLFLOW_TRACKING_URI" not in given
    own = TrackingServer(resolve(tmp_path, StackOptions())).environment()
    assert not storage.items() & own.items()
