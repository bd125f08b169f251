"""Whatever a newer cortally or MLflow wrote is refused on every way in, and left as it is."""

import json
import sqlite3
from contextlib import closing

import pytest

import cortally
from cortally.tracking.connection import identity, resolve_uri
from cortally.tracking.outbox.entries import OutboxEntry, RunRecord
from tests.compatibility.releases import work_in

COMMANDS = [
    "runs",
    "benchmark",
    "benchmark --replay {benchmark}",
    "diff {benchmark} {benchmark}",
    "plan eegnet",
    "import task/published.csv",
    "tune task/simulated.yaml -m eegnet --trials 1 --seeds 1",
    "rescore acc",
    "run task/simulated.yaml -m ridge --seeds 1",
    "run task/simulated.yaml -m ridge --seeds 1 --dry-run",
    "train --task task/simulated.yaml --model ridge --seed 33",
]
READERS = [cortally.load_predictions, cortally.load_scores]


@pytest.fixture
def store(tmp_path, monkeypatch, capsys):
    return work_in("0.1.0", tmp_path, monkeypatch, capsys)


def change(store, statement):
    with closing(sqlite3.connect(store.folder / "mlflow.db")) as database, database:
        assert database.execute(statement).rowcount


def content(store):
    with closing(sqlite3.connect(store.folder / "mlflow.db")) as database:
        return list(database.iterdump())


def raise_schema(store):
    change(store, "UPDATE tags SET value = '999' WHERE key = 'cortally.schema'")
    for path in store.folder.rglob("inputs.json"):
        # Nothing but the number need stay where it was.
        path.write_text(json.dumps({"schema": 999, "tables": []}))


def test_every_way_in_refuses_a_newer_schema(store):
    raise_schema(store)
    before = content(store)
    for line in COMMANDS:
        store.cortally(line.format(**store.recorded)).refused("schema", "999", "Update cortally")
    for read in READERS:
        with pytest.raises(cortally.InputError, match=r"schema '999'.*Update cortally"):
            read(next(iter(store.recorded["predictions"])))
    with (
        pytest.raises(cortally.InputError, match=r"schema '999'.*Update cortally"),
        cortally.start_run(task="t", model="m", seed=0),
    ):
        pass
    assert content(store) == before


def test_no_new_table_and_no_kept_result_is_added_to_a_newer_experiment(store):
    (store.folder / "new.csv").write_text("model,task,metric,score\nnew,other,bal_acc,0.5\n")
    entry, home = OutboxEntry.new(), identity(resolve_uri(None))
    with entry.held():
        entry.save(RunRecord(store=home, experiment="cortally", name="kept", status="FINISHED"))
    raise_schema(store)
    store.cortally("import new.csv").refused("Update cortally")

    other = store.cortally("import new.csv --experiment other")
    assert other.status == 0
    assert "The result of kept is still kept" in other.err
    assert "kept" not in [run.info.run_name for run in store.runs()]

    change(store, "UPDATE tags SET value = '1' WHERE key = 'cortally.schema'")
    assert store.cortally("import new.csv").status == 0
    assert "kept" in [run.info.run_name for run in store.runs()]


def test_every_way_in_refuses_the_database_of_a_newer_mlflow(store):
    change(store, "UPDATE alembic_version SET version_num = 'abcdef012345'")
    before = content(store)
    for line in [*COMMANDS, "upgrade"]:
        printed = store.cortally(line.format(**store.recorded))
        printed.refused("newer MLflow", "Update MLflow", status=1)
    for read in READERS:
        with pytest.raises(cortally.StoreError, match="newer MLflow"):
            read(next(iter(store.recorded["predictions"])))
    with (
        pytest.raises(cortally.StoreError, match="newer MLflow"),
        cortally.start_run(task="t", model="m", seed=0),
    ):
        pass
    assert content(store) == before
