"""A SQLite file that is opened without a server."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from alembic import command
from mlflow import MlflowClient
from mlflow.store.db import utils as migrations
from mlflow.store.tracking.dbmodels.initial_models import Base
from sqlalchemy import Engine, NullPool, create_engine, event

import cortally
from cortally.base.errors import StoreError
from tests.faults import ended, kept, python, read_until

CELL = {"task": "t", "model": "m", "seed": 0}
WRITERS = """
import multiprocessing, sys, cortally.tracking.own_loop, mlflow.store.tracking.sqlalchemy_store
processes = multiprocessing.get_context("fork")  # One import serves all eight.
together = processes.Barrier(8)

def write(number):
    together.wait()
    for seed in range(4):
        with cortally.start_run(task="t", model=f"m{number}", seed=seed) as run:
            run.log_metrics({"train/loss": 1.0})
            run.log_score((4 * number + seed) / 100)

writers = [processes.Process(target=write, args=(number,)) for number in range(8)]
for writer in writers:
    writer.start()
sys.exit(any([writer.join() or writer.exitcode for writer in writers]))
"""


@pytest.fixture(autouse=True)
def own_state(lab, monkeypatch):
    monkeypatch.setenv("CORTALLY_STATE", str(lab.folder / "state"))


def test_eight_writers_are_the_first_to_use_a_store_and_its_experiment(lab):
    uri = f"sqlite:///{lab.folder / 'new folder/mlflow.db'}"
    with python("-c", WRITERS, MLFLOW_TRACKING_URI=uri) as writers:
        ended(writers)
    assert sorted(cortally.load_runs(tracking_uri=uri).table["score"]) == [
        n / 100 for n in range(32)
    ]
    assert [run.info.status for run in MlflowClient(uri).search_runs(["1"])] == ["FINISHED"] * 32
    assert not kept()
    assert {path.name for path in (lab.folder / "new folder").iterdir()} == {
        "mlflow.db",
        "mlartifacts",
    }


def test_an_interrupted_first_use_leaves_no_half_made_store(lab, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(migrations, "_upgrade_db", interrupt)
    with (
        pytest.raises(KeyboardInterrupt),
        cortally.start_run(**CELL, tracking_uri="sqlite:///a/b.db"),
    ):
        pass
    assert not list((lab.folder / "a").iterdir())


def test_a_database_of_an_older_mlflow_is_refused_and_not_upgraded(lab):
    path = lab.folder / "old.db"
    uri = f"sqlite:///{path}"
    Base.metadata.create_all(create_engine(uri, poolclass=NullPool))
    command.upgrade(migrations._get_alembic_config(uri), "0584bdc529eb")  # MLflow 2.22
    before = path.read_bytes()
    lab.cortally("runs --tracking-uri", uri).refused("older MLflow", "cortally upgrade", status=1)
    assert path.read_bytes() == before


def test_a_database_of_a_newer_mlflow_is_refused(lab):
    with closing(sqlite3.connect(lab.folder / "mlflow.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'abcdef012345'")
    lab.cortally("runs").refused("newer MLflow", "Update MLflow", status=1)


def test_a_worker_killed_on_this_host_is_marked_by_the_next_command(lab):
    program = "import cortally\nwith cortally.start_run(task='t', model='m', seed=0) as run:\n"
    program += "    run.log_score(0.99); print('scored', flush=True); input()"
    with python("-c", program) as worker:
        read_until(worker, "scored")
        lab.cortally("runs").refused("no finished runs")
        assert [run.info.status for run in lab.runs()] == ["RUNNING"]
    lab.cortally("runs").refused("no finished runs")
    assert [run.info.status for run in lab.runs()] == ["FAILED"]
    assert not kept()


@pytest.mark.parametrize(
    ("metrics", "step", "message"),
    [({"loss (train)": 1}, 0, r"loss \(train\)"), ({"loss": 1}, 0.5, "step must be a whole")],
)
def test_what_mlflow_would_refuse_is_refused_when_it_is_logged(lab, metrics, step, message):
    with cortally.start_run(**CELL) as run:
        with pytest.raises(cortally.InputError, match=message):
            run.log_metrics(metrics, step=step)
        run.log_metrics({"loss": np.float32(2)}, step=np.int64(3))
        run.log_score(0.5)
    assert lab.runs()[0].data.metrics == {"loss": 2, "test/bal_acc": 0.5}
    with pytest.raises(cortally.InputError, match="has ended"):
        run.log_metrics({"loss": 1})


@pytest.mark.parametrize(
    ("variable", "value", "error"),
    [
        ("CORTALLY_STATE", "mlflow.db", StoreError),
        ("CORTALLY_HEARTBEAT_S", "soon", cortally.InputError),
        ("CORTALLY_HEARTBEAT_S", "0", cortally.InputError),
    ],
)
def test_a_bad_setting_opens_no_run(lab, monkeypatch, variable, value, error):
    monkeypatch.setenv(variable, value)
    with pytest.raises(error, match=variable), cortally.start_run(**CELL):
        pass
    assert not lab.runs()


def test_a_benchmark_survives_another_that_logs_the_same_table_just_before_it(lab):
    lab.log_all({"a": {"t": [0.6]}, "b": {"t": [0.7]}})
    raced = []

    def rival(connection, cursor, statement, values, *_):
        if statement.startswith("INSERT INTO datasets") and not raced:
            raced.append(statement)
            with closing(sqlite3.connect(lab.folder / "mlflow.db")) as other, other:
                other.execute(statement, values)

    event.listen(Engine, "before_cursor_execute", rival)
    try:
        assert lab.cortally("benchmark --no-figures --format json").by_model("mean_score") == {
            "a": 0.6,
            "b": 0.7,
        }
    finally:
        event.remove(Engine, "before_cursor_execute", rival)
    assert raced
    assert len(lab.runs("benchmark")[0].inputs.dataset_inputs) == 1
