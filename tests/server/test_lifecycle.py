import json
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from mlflow import MlflowClient

from cortally.server.database import studies_database
from cortally.server.ports import is_free
from tests.server.harness import CRON, OTHER_SERVERS, need_programs


def test_up_again_changes_nothing_even_twice_at_once(stack):
    def snapshot():
        leaders = [stack.service(name).leader().pid for name in ("postgres", "s3", "mlflow")]
        return leaders, stack.state

    before = snapshot()
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda env: stack.up(env=env), [CRON, OTHER_SERVERS]))
    assert snapshot() == before
    for printed in both:
        assert stack.uri in printed.out
        assert "Starting" not in printed.err
    rows = stack.call("status", "--format", "json", env=OTHER_SERVERS).json()
    assert [(row["state"], row["process"]) for row in rows] == [("up", pid) for pid in before[0]]


def test_a_wrong_password_is_named_and_stops_nothing(stack):
    right, wrong, leader = stack.state, stack.state, stack.service("postgres").leader()
    wrong.secrets.database_password = "mistyped"
    wrong.save()
    try:
        stack.call("up").refused("password authentication failed", status=1)
        assert "password authentication failed" in stack.call("status").err
    finally:
        right.save()
    assert stack.service("postgres").leader() == leader


def test_a_copy_of_the_folder_does_not_stop_the_original(stack, new_stack):
    data = shutil.ignore_patterns("postgres", "s3")
    shutil.copytree(stack.folder, new_stack.folder, ignore=data)
    new_stack.down()
    assert stack.call("status").status == 0


def test_optuna_has_a_database_of_its_own(stack):
    assert studies_database(stack.state).query("SELECT current_database()") == [("optuna",)]


def test_up_after_a_crash_loses_nothing_and_spares_strangers(stack, tmp_path):
    client = MlflowClient(stack.uri)
    run_id = client.create_run(client.create_experiment("crash")).info.run_id
    client.log_metric(run_id, "score", 1 / 3)
    client.log_text(run_id, "kept", "note.txt")
    left_behind = stack.processes()
    for name in ("postgres", "s3", "mlflow"):
        stack.kill(name, only_leader=True)
    # A killed program's last thread can hold its port for a moment.
    while not is_free(stack.state.settings.internal_ports["master"]):
        time.sleep(0.05)

    # As after a reboot, other programs now have the old process IDs and one of the old ports.
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger,
        socket.create_server(("127.0.0.1", stack.state.settings.internal_ports["master"])),
    ):
        for record in (stack.folder / "run").iterdir():
            record.write_text(json.dumps(json.loads(record.read_text()) | {"pid": stranger.pid}))
        lock = stack.folder / "postgres/postmaster.pid"
        lock.write_text(f"{stranger.pid}\n" + lock.read_text().partition("\n")[2])

        status = stack.call("status", "--format", "json")
        assert status.status == 1
        assert [row["state"] for row in json.loads(status.out)] == ["down"] * 3
        urls = ["--public-url", stack.uri, "--public-url", "https://MLflow.example.org/"]
        stack.up(*urls, env=CRON | OTHER_SERVERS)
        assert stranger.poll() is None

    assert not set(left_behind) & set(stack.processes())
    assert client.get_run(run_id).data.metrics == {"score": 1 / 3}
    client.log_text(run_id, "new", "later.txt")
    client.download_artifacts(run_id, "", tmp_path)
    assert [(tmp_path / name).read_text() for name in ("note.txt", "later.txt")] == ["kept", "new"]

    def search_as_a_browser_at(host):
        return requests.post(
            f"{stack.uri}/api/2.0/mlflow/experiments/search",
            json={"max_results": 1},
            auth=stack.auth(),
            headers={"Host": host, "Origin": f"https://{host}"},
        ).status_code

    assert search_as_a_browser_at("mlflow.example.org") == 200
    assert search_as_a_browser_at("other.example.org") == 403


ORDINARY_USER = """
import os, sys
from contextlib import suppress
from pathlib import Path
from cortally.server import stack
from cortally.server.database import create_databases, runs_database
from cortally.server.errors import ServerError
from cortally.server.postgres import Postgres
from cortally.server.options import StackOptions, resolve
from cortally.base.terminal import say

folder, uid = Path(sys.argv[1]), int(sys.argv[2])
state = resolve(folder, StackOptions())
# Root's Python may be closed to other accounts, so whatever loads on first use is loaded now.
say("ready"), "".encode("idna")
with suppress(ServerError):
    runs_database(state).check()
if os.geteuid() != uid:
    os.setgroups([]), os.setgid(uid), os.setuid(uid)
postgres = Postgres(state)
try:
    postgres.ensure()
    create_databases(state)
    print(postgres.leader().uids().effective, runs_database(state).is_empty())
finally:
    postgres.stop()
print(postgres.processes())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's accounts")
def test_postgresql_runs_as_whoever_starts_it_but_never_as_root(stack):
    need_programs("postgres")
    assert stack.service("postgres").leader().uids().effective != 0
    uid = os.geteuid() or pwd.getpwnam("nobody").pw_uid
    folder = Path(tempfile.mkdtemp())
    try:
        os.chown(folder, uid, -1)
        done = subprocess.run(
            [sys.executable, "-c", ORDINARY_USER, folder, str(uid)], capture_output=True, text=True
        )
        assert done.stdout.splitlines() == [f"{uid} True", "[]"], done.stderr
    finally:
        shutil.rmtree(folder)
