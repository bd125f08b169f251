"""A server whose database belongs to another MLflow, or whose disk is full."""

import io
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from mlflow import MlflowClient

from cortally.cli import main
from cortally.server import upgrade
from cortally.server.database import runs_database
from cortally.server.errors import LoginError, ServerError
from cortally.tracking.migrations import MLFLOW, RUNS, age
from tests.compatibility.older import kill_halfway, make_older
from tests.faults import eventually
from tests.lab import Printed
from tests.server.harness import need_programs

ROOT = Path(__file__).parents[2]
TABLES = ("experiments", "runs", "metrics", "params", "tags", "users")


def call(*words):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        return Printed(main(list(map(str, words))), out.getvalue(), err.getvalue())


def rows(database):
    return [sorted(database.query(f"SELECT t::text FROM {table} t")) for table in TABLES]


def layout(database):
    columns = "SELECT table_name, column_name FROM information_schema.columns ORDER BY 1, 2"
    return database.query(columns), database.query("TABLE alembic_version")


def take_back(database):
    with database.transaction() as connection:
        for schema in MLFLOW:
            make_older(connection, schema)


def schema_age(database):
    with database.transaction() as connection:
        return age(connection)


def set_revision(database, revision):
    database.query("UPDATE alembic_version SET version_num = %s", revision)


def with_free_space(patch, n_bytes):
    usage = shutil.disk_usage
    patch.setattr(shutil, "disk_usage", lambda path: usage(path)._replace(free=n_bytes))


def install_another_mlflow_and_kill_the_worker(stack):
    """The server stops, since a new worker would import that MLflow, and it would migrate."""
    service = stack.service("mlflow")
    stack.damaged, package = True, service.folder / "mlflow-99.0.dist-info"
    package.mkdir()
    try:
        (package / "METADATA").write_text("Name: mlflow\nVersion: 99.0\n")
        (gunicorn,) = (p for p in service.leader().children() if "gunicorn" in p.cmdline())
        gunicorn.children()[0].kill()
        eventually(lambda: not service.leader())
    finally:
        shutil.rmtree(package)
    assert "Another MLflow has been installed" in service.log.read_text()


def test_up_never_migrates_and_names_the_command_that_does(stack, tmp_path):
    need_programs("pg_dump")
    client, database = MlflowClient(stack.uri), runs_database(stack.state)
    run_id = client.create_run(client.create_experiment("upgraded")).info.run_id
    client.log_metric(run_id, "test/bal_acc", 0.75)
    client.log_text(run_id, "kept", "é ü (final)?.txt")
    install_another_mlflow_and_kill_the_worker(stack)

    set_revision(database, "abcdef012345")
    try:
        stack.call("up").refused("newer MLflow", "Update MLflow", status=1)
        call("upgrade", "--server", stack.folder).refused("newer MLflow", status=1)
    finally:
        set_revision(database, RUNS.revisions[0])

    take_back(database)
    before = rows(database), layout(database)
    refusal = stack.call("up")
    refusal.refused("older MLflow", status=1)
    assert not stack.service("mlflow").leader()
    program, *words = shlex.split(refusal.err.splitlines()[-1])
    assert [program, words[0]] == ["cortally", "upgrade"]
    words += ["--backups", tmp_path]

    with pytest.MonkeyPatch.context() as patch:
        with_free_space(patch, 2**20)
        call(*words).refused("The backup needs", "--backups", status=1)
    with pytest.MonkeyPatch.context() as patch, database.transaction():
        patch.setattr(upgrade, "_LEAVING_S", 0)
        call(*words).refused("in use", status=1)
    kill_halfway(*words)
    assert (rows(database), layout(database)) == before

    printed = call(*words)
    assert printed.status == 0, printed.err
    assert schema_age(database) == "current"
    assert rows(database) == before[0]
    assert f"runs {len(before[0][1])}," in printed.out
    assert "Migrating" not in stack.service("mlflow").log.read_text()
    assert client.get_run(run_id).data.metrics == {"test/bal_acc": 0.75}
    assert "needs no upgrade" in call(*words).out

    backup = max(tmp_path.glob("*.zip"))
    assert str(backup) in printed.out
    with zipfile.ZipFile(backup) as archive:
        (name,) = (name for name in archive.namelist() if run_id in name)
        assert archive.read(name) == b"kept"
    with stack.bucket.client() as s3:
        s3.put_object(Bucket="cortally", Key=name.removeprefix("artifacts/"), Body=b"kepT")
    with pytest.raises(ServerError, match=f"1 artifact .*{run_id}"):
        upgrade._read_back(stack.state, backup)
    state = stack.state
    state.secrets.admin_password = "changed since"
    with pytest.raises(LoginError):
        upgrade._read_back(state, backup)


@pytest.mark.long
def test_the_container_never_migrates_unasked(stack, tmp_path):
    """Its entry point runs here, in a folder with the files that the image gets."""
    for file in ("server/start.py", "cortally/tracking/migrations.py"):
        shutil.copy(ROOT / file, tmp_path)
    (tmp_path / "mlflow").write_text('#!/bin/sh\necho started "$@"\n')
    (tmp_path / "mlflow").chmod(0o700)
    runs = runs_database(stack.state)
    database = runs.sibling("container")
    runs.query("CREATE DATABASE container")
    with (tmp_path / "dump").open("w+b") as dump:
        runs.dump(dump)
        dump.seek(0)
        database.load(dump)
    own = {"MLFLOW_BACKEND_STORE_URI": database.sqlalchemy_url, "PATH": str(tmp_path)}
    env = os.environ | database.variables() | stack.bucket.variables() | own

    def start(word):
        line = [sys.executable, tmp_path / "start.py", word]
        done = subprocess.run(line, env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    take_back(database)
    before = rows(database), layout(database)
    status, printed = start("--port=5000")
    assert (status, printed.splitlines()[-1]) == (1, "  docker compose run --rm mlflow upgrade")
    status, printed = start("upgrade")
    assert status == 0, printed
    copy = runs.sibling(printed.split()[-1])
    assert (rows(copy), layout(copy)) == before
    assert (rows(database), schema_age(database)) == (before[0], "current")
    assert start("--port=5000") == (0, "started server --port=5000\n")
    set_revision(database, "abcdef012345")
    assert "newer MLflow" in start("--port=5000")[1]


def test_status_says_that_the_disk_is_full(stack, monkeypatch):
    assert stack.call("status").status == 0
    with_free_space(monkeypatch, 2**20)
    printed = stack.call("status")
    assert printed.status == 1
    assert printed.out.count("disk full") == 2
    assert "is full: 1 MiB are free" in printed.err
