"""MLflow's own ways of naming an experiment and a store."""

import os
import shutil

import mlflow
import pytest
from mlflow import MlflowClient
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from mlflow.tracking._tracking_service.utils import _tracking_store_registry
from mlflow.tracking.default_experiment import registry as default_experiments

import cortally
from cortally.base.errors import InputError
from cortally.tracking.failures import StoreAwayError
from cortally.tracking.outbox.delivery import Delivery
from cortally.tracking.store import open_store
from tests.faults import as_of_first_release, kept

NAME, ID = "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID"
ARN = "arn:aws:sagemaker:eu-west-1:000000000000:mlflow-tracking-server/lab"


def log(model="m", score=0.5, **where):
    """Log a run, and return the name of the experiment that it went to."""
    with cortally.start_run(task="t", model=model, seed=0, **where) as run:
        run.log_score(score)
        return mlflow.get_experiment(mlflow.active_run().info.experiment_id).name


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("name", "ann/p300"),
        ("id", "by id"),
        ("call", "ben/ssvep"),
        ("name call", "ben/ssvep"),
        ("id call", "ben/ssvep"),
        ("provided", "notebook"),
        ("provided name", "ann/p300"),
    ],
)
def test_the_experiment_is_the_one_that_mlflow_takes(lab, monkeypatch, settings, expected):
    if "provided" in settings:
        notebook = lab.client.create_experiment("notebook")
        monkeypatch.setattr(default_experiments, "get_experiment_id", lambda: notebook)
    if "name" in settings:
        monkeypatch.setenv(NAME, "ann/p300")
    if "id" in settings.split():
        monkeypatch.setenv(ID, lab.client.create_experiment("by id"))
    if "call" in settings:
        mlflow.set_experiment("ben/ssvep")
    before = dict(os.environ)

    assert log() == expected
    assert log("other", experiment="given") == "given"
    assert dict(os.environ) == before
    assert [row["model"] for row in lab.cortally("runs --format json").json()] == ["m"]
    with mlflow.start_run() as plain:
        assert lab.client.get_experiment(plain.info.experiment_id).name == expected


def test_without_a_setting_the_experiment_is_cortally_s(lab):
    assert log() == "cortally"


def test_variables_that_name_no_one_experiment_are_refused(lab, monkeypatch):
    monkeypatch.setenv(ID, "77")
    lab.cortally("runs").refused("no experiment with the ID '77'", ID, "--experiment")
    monkeypatch.setenv(ID, lab.client.create_experiment("one"))
    monkeypatch.setenv(NAME, "another")
    with pytest.raises(InputError, match=f"{NAME} is 'another', but {ID} is that of 'one'"):
        log()
    monkeypatch.setenv(NAME, "one")
    assert log() == "one"


def test_another_store_gets_the_experiment_s_name_and_not_its_id(lab, empty_database):
    other = f"sqlite:///{shutil.copy(empty_database, lab.folder / 'other.db')}"
    unrelated = MlflowClient(other).create_experiment("unrelated")
    assert mlflow.set_experiment("mine").experiment_id == unrelated
    assert log(tracking_uri=other) == "mine"
    assert not lab.runs()


def test_a_chosen_experiment_is_kept_by_name_in_a_store_that_lacks_its_id(
    lab, monkeypatch, empty_database
):
    mlflow.set_experiment("mine")
    assert log() == "mine"
    other = shutil.copy(empty_database, lab.folder / "other.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{other}")
    assert log() == "mine"
    assert len(lab.runs()) == 1


@pytest.mark.parametrize("uri", [ARN, "hosted://lab", "databricks", "databricks://profile"])
def test_a_plugin_s_store_is_opened_and_gets_no_link(lab, monkeypatch, uri):
    """The plugins are stood in for by a store of MLflow's, registered under their schemes."""
    store = SqlAlchemyStore(lab.uri, str(lab.folder / "files"))
    scheme = uri.partition(":")[0]
    monkeypatch.setitem(_tracking_store_registry._registry, scheme, lambda **_: store)
    try:
        log("a", 0.6, tracking_uri=uri)
        log("b", 0.9, tracking_uri=uri)
        printed = lab.cortally("benchmark --no-figures --output report --tracking-uri", uri)
    finally:
        _tracking_store_registry._get_store_with_resolved_uri.cache_clear()
    assert printed.status == 0, printed.err
    assert len(lab.runs("benchmark")) == 1
    assert "MLflow UI" not in printed.out
    assert "/#/experiments" not in printed.out + (lab.folder / "report/report.html").read_text()


def test_a_file_store_is_opened_when_mlflow_opens_it(lab, monkeypatch):
    folder = lab.folder / "old runs"
    lab.cortally("runs --tracking-uri", folder.as_uri()).refused("MLFLOW_ALLOW_FILE_STORE")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    log("a", 0.6, tracking_uri=folder.as_uri())
    log("b", 0.9, tracking_uri="old runs")
    ranked = lab.cortally("benchmark --no-figures --format json --tracking-uri", folder)
    assert ranked.by_model("mean_rank") == {"b": 1, "a": 2}


def test_a_dialect_with_its_driver_is_opened(lab):
    log(tracking_uri="sqlite+pysqlite:///mlflow.db")
    assert len(lab.runs()) == 1


@pytest.mark.parametrize("uri", ["localhost:5000", "nosuch://me:hunter2@lab", "mlflow.db"])
def test_what_mlflow_cannot_open_is_refused(lab, uri):
    printed = lab.cortally("runs --tracking-uri", uri)
    printed.refused("is not a tracking URI", "sqlite:///")
    assert "hunter2" not in printed.err


def test_the_store_is_made_in_the_folder_that_was_named(tmp_path, monkeypatch):
    named, decoded = tmp_path / "run%20a", tmp_path / "run a"
    for folder in (named, decoded):
        folder.mkdir()
    monkeypatch.chdir(named)
    with cortally.start_run(task="t", model="m", seed=0) as run:
        run.log_predictions([0, 0, 1, 1], [0.1, 0.9, 0.9, 0.9])
    assert cortally.load_predictions(run.run_id).scores()["bal_acc"] == 0.75
    assert len(list(named.rglob("predictions.npz"))) == 1
    assert not list(decoded.iterdir())


@pytest.mark.parametrize("written_by", ["this release", "0.1.0"])
def test_kept_results_follow_an_embedded_store_that_has_moved(
    lab, monkeypatch, empty_database, written_by
):
    def away(self):
        raise StoreAwayError("The disk is away.")

    def store_in(name):
        (lab.folder / name).mkdir()
        return f"sqlite:///{shutil.copy(empty_database, lab.folder / name / 'mlflow.db')}"

    monkeypatch.setenv("CORTALLY_STATE", str(lab.folder / "state"))
    old, stranger = store_in("old"), store_in("stranger")
    log("unrelated", tracking_uri=stranger)
    with monkeypatch.context() as outage:
        outage.setattr(Delivery, "finish", away)
        log("begun", tracking_uri=old)
        if written_by == "0.1.0":
            as_of_first_release(*kept())
        else:
            outage.setattr(Delivery, "start", away)
            log("never begun", tracking_uri=old)
    n_kept = len(kept())
    (lab.folder / "old").rename(lab.folder / "new")

    open_store(tracking_uri=stranger)
    assert len(kept()) == n_kept
    table = cortally.load_runs(tracking_uri="sqlite:///new/mlflow.db").table
    assert sorted(table["model"]) == ["begun", "never begun"][: 1 if written_by == "0.1.0" else 2]
    assert len(list(lab.folder.glob("new/**/environment.json"))) == n_kept
    assert not kept()
    assert not (lab.folder / "old").exists()
