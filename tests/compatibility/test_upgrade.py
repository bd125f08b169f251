"""``cortally upgrade`` on the embedded store of release 0.1.0, taken back to an earlier schema."""

import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import optuna
import pytest
from sqlalchemy import NullPool, create_engine

from cortally.tracking.migrations import RUNS, STUDIES, Schema
from tests.compatibility.older import kill_halfway, make_older
from tests.compatibility.releases import work_in
from tests.server.harness import files


def dump(file):
    with closing(sqlite3.connect(file)) as database:
        return list(database.iterdump())


def rows(file, *tables):
    with closing(sqlite3.connect(file)) as database:
        return [database.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


def take_back(file, schema):
    with create_engine(f"sqlite:///{file}", poolclass=NullPool).begin() as connection:
        make_older(connection, schema)


@pytest.fixture
def store(tmp_path, monkeypatch, capsys):
    lab = work_in("0.1.0", tmp_path, monkeypatch, capsys)
    lab.file, lab.listed = tmp_path / "mlflow.db", lab.cortally("runs --format json").json()
    lab.client._tracking_client.store.engine.dispose()  # Or the file would count as in use.
    take_back(lab.file, RUNS)
    lab.before = dump(lab.file)
    return lab


def test_the_named_command_backs_up_migrates_and_checks(store):
    studies = store.folder / "optuna.db"
    study = optuna.create_study(storage=f"sqlite:///{studies}", study_name="lr")
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=3)
    trials = study.trials
    take_back(studies, STUDIES)
    old_studies, artifacts = dump(studies), files(store.folder / "mlartifacts")
    tables = ("experiments", "runs", "metrics", "params", "tags")
    old_rows = rows(store.file, *tables)

    refusal = store.cortally("import task/published.csv")
    refusal.refused("older MLflow", status=1)
    assert dump(store.file) == store.before
    program, *words = shlex.split(refusal.err.splitlines()[-1])
    assert [program, words[0]] == ["cortally", "upgrade"]
    printed = store.cortally(*words)

    assert printed.status == 0, printed.err
    assert "missing" not in printed.err
    for count in (f"runs {len(old_rows[1])},", f"artifacts {len(artifacts)}.", "trials 3."):
        assert count in printed.out
    assert rows(store.file, *tables) == old_rows
    assert files(store.folder / "mlartifacts") == artifacts
    assert store.cortally("runs --format json").json() == store.listed
    assert optuna.load_study(study_name="lr", storage=f"sqlite:///{studies}").trials == trials
    backups = sorted(store.folder.glob("*-before-upgrade-*"))
    assert [dump(file) for file in backups] == [store.before, old_studies]

    assert store.cortally("upgrade").out.count("needs no upgrade") == 2
    assert sorted(store.folder.glob("*-before-upgrade-*")) == backups


def test_a_migration_that_is_killed_loses_nothing_and_can_be_run_again(store):
    untouched = store.file.read_bytes()
    kill_halfway("upgrade")
    assert store.file.read_bytes() != untouched
    store.cortally("runs").refused("older MLflow", status=1)
    assert dump(store.file) == store.before
    assert store.cortally("upgrade").status == 0
    assert store.cortally("runs --format json").json() == store.listed


@pytest.mark.parametrize(
    ("fault", "phrase"),
    [
        ("UPDATE metrics SET value = value + 1e-9 WHERE rowid = 1", "the table metrics"),
        ("DELETE FROM runs WHERE rowid = 1", "the table runs"),
        ("DROP TABLE absent", "no such table"),
    ],
)
def test_a_migration_that_alters_rows_or_fails_is_undone(store, monkeypatch, fault, phrase):
    upgrade = Schema.upgrade

    def faulty(schema, connection):
        upgrade(schema, connection)
        connection.exec_driver_sql(fault)

    monkeypatch.setattr(Schema, "upgrade", faulty)
    store.cortally("upgrade").refused(phrase, "It is unchanged", status=1)
    assert dump(store.file) == store.before


def test_nothing_is_migrated_while_in_use_or_without_a_backup(store, monkeypatch):
    monkeypatch.setattr("cortally.tracking.upgrade._BUSY_TIMEOUT_S", 0.1)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    for statement in ("SELECT 1", "BEGIN IMMEDIATE"):
        opening = f"import sqlite3; held = sqlite3.connect('mlflow.db').execute('{statement}')"
        program = f"{opening}; print(flush=True); input()"
        with subprocess.Popen([sys.executable, "-c", program], **pipes) as holder:
            holder.stdout.readline()
            store.cortally("upgrade").refused(f"process {holder.pid}", status=1)
            holder.communicate(b"\n")
    store.cortally("upgrade --backups mlflow.db/below").refused("--backups", status=1)
    assert dump(store.file) == store.before
    assert store.cortally("upgrade --backups", "kept here").status == 0
    assert [dump(file) for file in (store.folder / "kept here").iterdir()] == [store.before]


def test_lost_artifacts_are_named(store):
    (ridge,) = (run["run_id"] for run in store.listed if run["model"] == "ridge")
    (folder,) = store.folder.glob(f"mlartifacts/*/{ridge}")
    shutil.rmtree(folder)
    printed = store.cortally("upgrade")
    assert "The artifacts of 1 finished run are missing" in printed.err
    assert ridge in printed.err


def test_what_is_no_embedded_store_is_refused(lab):
    lab.cortally("upgrade --tracking-uri sqlite:///absent.db").refused("no embedded store")
    lab.cortally("upgrade --server absent").refused("There is no server")
    assert not list(lab.folder.glob("absent*"))
    with closing(sqlite3.connect("other.db")) as database:
        database.execute("CREATE TABLE patients (name)")
    lab.cortally("upgrade --tracking-uri sqlite:///other.db").refused("not a database of MLflow")
    (lab.folder / "text.db").write_text("model,score\n" * 100)
    lab.cortally("upgrade --tracking-uri sqlite:///text.db").refused("not a database", status=1)
