"""An embedded store whose folder is moved, renamed or copied."""

import os
import shutil
from pathlib import Path

import mlflow
import numpy as np
import pytest
from mlflow import MlflowClient

import cortally
from tests.compatibility.releases import RELEASES, unpack
from tests.lab import Lab

GATE = "benchmark --candidate new --baseline old --require better --no-figures"
TRUTH, SUBJECTS = np.tile([0, 1], 400), np.repeat(np.arange(8), 100).astype(str)


@pytest.fixture
def first(tmp_path, empty_database, monkeypatch):
    """A store's folder, which is current. Every move brings a new cache, as another machine has."""
    folder = tmp_path / "first"
    folder.mkdir()
    shutil.copy(empty_database, folder / "mlflow.db")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def enter(monkeypatch, tmp_path_factory, capsys):
    def entered(folder):
        monkeypatch.chdir(folder)
        monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path_factory.mktemp("cache")))
        return Lab(folder, capsys)

    return entered


def log(model, right_of_100=(70,) * 8, seed=0, **where):
    """Log simulated predictions, with so many right for each subject."""
    hit = np.concatenate([np.arange(100) < n for n in right_of_100])
    with cortally.start_run(task="t", model=model, seed=seed, **where) as run:
        answers = np.eye(2)[np.where(hit, TRUTH, 1 - TRUTH)]
        run.log_predictions(TRUTH, answers * 0.8 + 0.1, subjects=SUBJECTS)
    return run.run_id


def n_right(run_id, **where):
    stored = cortally.load_predictions(run_id, **where)
    return (stored.y_score.argmax(axis=1) == stored.y_true).sum()


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def log_a_lead_that_rests_on_one_subject():
    for seed in range(3):
        log("old", [70 + seed % 2] * 7 + [50], seed)
        log("new", [68 + seed % 2] * 7 + [96], seed)


def test_a_renamed_store_gives_the_same_verdict_and_writes_nothing_to_its_old_place(first, enter):
    log_a_lead_that_rests_on_one_subject()
    before = enter(first).cortally(GATE)
    after = enter(first.rename(first.with_name("Dropbox (Lab) 100% é#'"))).cortally(GATE)
    assert before.status == after.status == 1
    assert "The gate failed" in before.out
    assert before.out.splitlines()[:3] == after.out.splitlines()[:3]
    assert not first.exists()
    assert len(list(Path("mlartifacts").glob("*/*/artifacts/report.html"))) == 2


def test_a_database_without_its_artifacts_gives_no_verdict_until_they_follow(first, enter):
    log_a_lead_that_rests_on_one_subject()
    second, aside = first.with_name("second"), first.with_name("aside")
    (first / "mlartifacts").rename(aside)
    lab = enter(first.rename(second))
    lab.cortally(GATE).refused("predictions of the run", status=1)
    aside.rename(second / "mlartifacts")
    assert "The gate failed" in lab.cortally(GATE).out


def test_a_copy_and_its_original_go_their_own_ways(first, enter):
    shared = log("m")
    original = files_in(first)
    enter(Path(shutil.copytree(first, first.with_name("copy"))))
    own = log("m", [60] * 8, seed=1)
    assert files_in(first) == original
    shutil.rmtree(first)
    assert (n_right(shared), n_right(own)) == (560, 480)


def test_a_copy_that_had_no_artifacts_yet_keeps_its_own(first, enter):
    (first / "scores.csv").write_text("model,task,metric,score\nridge,t,bal_acc,0.6\n")
    assert enter(first).cortally("import scores.csv").status == 0
    copy = shutil.copytree(first, first.with_name("copy"))
    log("original")
    enter(copy)
    run_id = log("copied")
    shutil.rmtree(first)
    enter(copy)
    assert n_right(run_id) == 560


def test_a_database_that_moves_alone_still_reads_the_files_that_stayed(first, enter):
    old = log("m")
    second = first.with_name("second")
    second.mkdir()
    (first / "mlflow.db").rename(second / "mlflow.db")
    enter(second)
    assert (n_right(old), n_right(log("m", [60] * 8, seed=1))) == (560, 480)


def test_a_store_can_move_again_and_back(first, enter):
    runs, place = [log("m")], first
    for seed, name in enumerate(("second", "third", "first"), 1):
        place = place.rename(first.with_name(name))
        enter(place)
        runs.append(log("m", [70 - seed] * 8, seed))
    assert [n_right(run_id) for run_id in runs] == [560, 552, 544, 536]
    assert [path.name for path in first.parent.iterdir()] == ["first"]


def test_an_experiment_and_a_model_that_mlflow_made_move_too(first, enter):
    client = MlflowClient(f"sqlite:///{first / 'mlflow.db'}")
    experiment_id = client.create_experiment("theirs", str(first / "mlruns" / "1"))
    run_id = log("m", experiment="theirs")
    model = client.create_logged_model(experiment_id, "encoder")
    Path("weights.txt").write_text("weights")
    client.log_model_artifact(model.model_id, "weights.txt")
    client.create_registered_model("encoder")
    client.create_model_version("encoder", model.artifact_location, model_id=model.model_id)

    lab = enter(first.rename(first.with_name("second")))
    assert n_right(run_id) == 560
    for location in (
        lab.client.get_logged_model(model.model_id).artifact_location,
        lab.client.get_model_version_download_uri("encoder", "1"),
    ):
        assert mlflow.artifacts.load_text(f"{location}/weights.txt") == "weights"


def test_an_artifact_folder_that_was_chosen_elsewhere_is_left_alone(first, enter, tmp_path):
    elsewhere = (tmp_path / "large-disk").as_uri()
    MlflowClient(f"sqlite:///{first / 'mlflow.db'}").create_experiment("cortally", elsewhere)
    run_id = log("m")
    lab = enter(first.rename(first.with_name("second")))
    assert n_right(run_id) == 560
    assert lab.client.get_run(log("m", seed=1)).info.artifact_uri.startswith(elsewhere)


def test_a_store_that_has_not_moved_is_read_without_a_write(first, tmp_path):
    run_id = log("m")
    (tmp_path / "link").symlink_to(first)
    before = files_in(first)
    for folder in (first, tmp_path / "link"):
        assert n_right(run_id, tracking_uri=f"sqlite:///{folder / 'mlflow.db'}") == 560
    assert files_in(first) == before


def test_a_moved_store_that_is_read_only_is_refused(first, enter, monkeypatch):
    run_id = log("m")
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)  # Root may write anywhere.
    assert n_right(run_id) == 560
    enter(first.rename(first.with_name("second")))
    with pytest.raises(cortally.StoreError, match="has been moved, and is read-only"):
        n_right(run_id)


def test_a_store_of_the_first_release_can_be_moved(tmp_path, enter):
    former = tmp_path / "former"
    former.mkdir()
    unpack(RELEASES / "0.1.0", former)
    lab = enter(former)
    trained = [run.info.run_id for run in lab.runs("train")]
    before = [cortally.load_predictions(run_id).y_score for run_id in trained]
    assert before
    enter(former.rename(tmp_path / "present"))
    for run_id, scores in zip(trained, before, strict=True):
        np.testing.assert_array_equal(cortally.load_predictions(run_id).y_score, scores)
    log("m")
    assert not former.exists()


def test_a_percent_sign_in_a_plain_artifact_path_is_read_as_mlflow_reads_it(first):
    """MLflow puts the files of the location ``my%20runs`` into the folder ``my runs``."""
    client = MlflowClient(f"sqlite:///{first}/mlflow.db")
    experiment_id = client.create_experiment("escaped", f"{first}/my%20runs")
    log("old", experiment="escaped")
    (run,) = client.search_runs([experiment_id])
    assert (first / "my runs" / run.info.run_id / "artifacts/predictions.npz").is_file()
    assert cortally.load_predictions(run.info.run_id).scores()["acc"] == pytest.approx(0.7)
