"""What a store has called finished outlasts a loss of power, and a server names its full disk.

The store lies on a file system in a file. A copy of that file, taken while it is mounted, holds
what has reached the disk, and nothing that is still in memory.
"""

import os
import shutil
import subprocess
from contextlib import ExitStack, closing

import pytest
from mlflow import MlflowClient

from cortally.base.errors import StoreError
from cortally.server.postgres import Postgres
from cortally.tracking.schema import Kind
from cortally.tracking.store import open_store
from cortally.tracking.writer import open_run
from tests.server.harness import Stack, need_programs, unavailable

CONTENT = {f"folder/{size}.bin": bytes(range(256)) * size for size in (1, 400, 40_000)}


class Disk:
    def __init__(self, folder):
        self.image, self.folder = folder / "disk.img", folder / "disk"
        self.folder.mkdir()
        with self.image.open("wb") as file:
            file.truncate(2**31)
        if not shutil.which("mkfs.ext4"):
            unavailable("not installed: mkfs.ext4")
        subprocess.run(["mkfs.ext4", "-q", self.image], check=True)
        if self._mount().returncode:
            pytest.skip("this account cannot mount a file")

    def cut_power(self, stop=lambda: None):
        """Go on with what is on the disk now. ``stop`` ends whatever still uses it."""
        copy = self.image.with_name("after.img")
        subprocess.run(["cp", "--sparse=always", self.image, copy], check=True)
        stop()
        self.close()
        copy.replace(self.image)
        self._mount().check_returncode()

    def close(self):
        subprocess.run(["umount", "--lazy", self.folder], check=True)

    def _mount(self):
        return subprocess.run(["mount", "-o", "loop", self.image, self.folder])


@pytest.fixture
def disk(tmp_path):
    with closing(Disk(tmp_path)) as disk:
        yield disk
    disk.image.unlink()


def finish_run(uri, scratch):
    with open_run(open_store("power", uri, create=True), "last", Kind.TRAIN) as run:
        for name, content in CONTENT.items():
            path = scratch / name.removeprefix("folder/")
            path.write_bytes(content)
            run.log_file(path, "folder")
    return run.run_id


def assert_whole(uri, run_id, scratch):
    client = MlflowClient(uri)
    assert client.get_run(run_id).info.status == "FINISHED"
    client.download_artifacts(run_id, "", scratch)
    whole = {name for name, content in CONTENT.items() if (scratch / name).read_bytes() == content}
    assert whole == set(CONTENT)


@pytest.mark.long
def test_the_embedded_store_keeps_a_finished_runs_artifacts(disk, tmp_path):
    # The database is on another disk, whose own syncs cannot help the artifacts.
    uri = f"sqlite:///{tmp_path / 'mlflow.db'}"
    MlflowClient(uri).create_experiment("power", (disk.folder / "a" / "b" / "c" / "d").as_uri())
    run_id = finish_run(uri, tmp_path)
    disk.cut_power()
    assert_whole(uri, run_id, tmp_path)


@pytest.mark.long
def test_the_server_keeps_a_finished_runs_artifacts(disk, tmp_path, monkeypatch):
    need_programs("postgres", "weed")
    stack = Stack(disk.folder / "server")
    with ExitStack() as running:
        running.callback(stack.discard)
        stack.up("--port", stack.port, "--workers", 1)
        stack.log_in(monkeypatch)
        subprocess.run(["sync", "--file-system", disk.folder], check=True)
        run_id = finish_run(stack.uri, tmp_path)
        disk.cut_power(stack.discard)
        stack.up()
        assert_whole(stack.uri, run_id, tmp_path)
        assert_whole(stack.uri, finish_run(stack.uri, tmp_path), tmp_path)


@pytest.mark.long
def test_a_client_is_told_that_the_servers_disk_is_full(disk, tmp_path, monkeypatch):
    need_programs("postgres", "weed")
    stack, filler = Stack(disk.folder / "server"), disk.folder / "filler"
    with ExitStack() as running:
        running.callback(stack.discard)
        stack.up("--port", stack.port, "--workers", 1)
        stack.log_in(monkeypatch)
        with filler.open("wb") as file:  # What is left is enough for PostgreSQL alone.
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk.folder).free - 2**27)
        with pytest.raises(StoreError, match=r"store artifacts .* the store's disk is full"):
            finish_run(stack.uri, tmp_path)
        Postgres(stack.state).stop()
        with pytest.raises(StoreError, match="the store's disk is full"):
            open_store("power", stack.uri)
        filler.unlink()
        stack.call("down")
        stack.up()
        assert_whole(stack.uri, finish_run(stack.uri, tmp_path), tmp_path)
