"""What a sweep leaves in the store, and what later commands make of it."""

import json

import pytest
from sklearn.metrics import balanced_accuracy_score

import cortally
from tests.finished import SETTINGS, SWEEP
from tests.recordings import write_task

pytestmark = pytest.mark.quick

RUN = f"{SWEEP} -m ridge"
BENCHMARK = "benchmark --no-figures --no-log --output again --format json"


def printed_board(lab):
    rows = json.loads((lab.folder / "printed.json").read_text())
    return {row["model"]: row["mean_score"] for row in rows}


def runs_of(lab, model):
    return [run for run in lab.runs("train") if run.data.tags["cortally.model"] == model]


def test_a_sweep_leaves_the_documented_runs(finished):
    board = printed_board(finished)
    assert set(board) == {"ridge", "eegnet"}
    assert min(board.values()) > 0.85

    (parent,) = finished.runs("benchmark")
    runs = finished.runs("train")
    assert {(r.data.tags["cortally.model"], r.data.tags["cortally.seed"]) for r in runs} == {
        (model, seed) for model in ("ridge", "eegnet", "dummy", "chance") for seed in ("33", "34")
    }
    assert {r.data.tags["mlflow.parentRunId"] for r in runs} == {parent.info.run_id}
    assert len({r.data.tags["cortally.protocol"] for r in runs}) == 1
    assert len({r.data.tags["cortally.key"] for r in runs}) == 8
    assert len(finished.runs("summary")) == 2
    assert (finished.folder / "out/report.html").read_bytes() == finished.artifact(
        parent, "report.html"
    )

    run = finished.client.get_run(runs[2].info.run_id)
    metrics = run.data.metrics
    assert run.data.tags["cortally.metric"] == "test/bal_acc"
    assert {"train/loss", "training_time_s", "peak_cpu_memory_mb", "n_total_params"} < set(metrics)
    curve = finished.client.get_metric_history(run.info.run_id, "val/bal_acc")
    assert metrics["val_best/bal_acc"] == max(point.value for point in curve)
    assert run.inputs.dataset_inputs[0].dataset.name == "ours"
    assert json.loads(finished.artifact(run, "config.json"))["training"]["lr"] == 0.02

    stored = cortally.load_predictions(run.info.run_id)
    recomputed = balanced_accuracy_score(stored.y_true, stored.y_score.argmax(axis=1))
    assert recomputed == pytest.approx(metrics["test/bal_acc"])
    split = json.loads(finished.artifact(run, "split.json"))
    assert set(stored.subject) == set(split["test"]["subjects"])
    assert not set(stored.subject) & set(split["train"]["subjects"] + split["val"]["subjects"])


def test_the_benchmark_command_finds_the_same_and_also_leaves_the_floor_unranked(finished):
    assert finished.cortally(BENCHMARK).by_model("mean_score") == printed_board(finished)


def test_private_names_never_reach_the_store(finished):
    assert SETTINGS["split"]["test"] == [771]
    stored = [finished.folder / "mlflow.db", *(finished.folder / "mlartifacts").rglob("*.json")]
    for path in stored:
        assert b"patient" not in path.read_bytes()
        assert b'"771"' not in path.read_bytes()
    predictions = cortally.load_predictions(finished.runs("train")[0].info.run_id)
    assert predictions.subject[0].startswith("sub-")
    assert predictions.recording[0].startswith("rec-")


def test_a_deleted_run_is_trained_again_and_a_floor_is_ranked_once_named(finished_copy):
    lab = finished_copy
    lab.client.delete_run(runs_of(lab, "ridge")[0].info.run_id)
    printed = lab.cortally(RUN, "dummy")
    assert "1 run to train, 5 already finished" in printed.err
    assert printed.by_model("mean_rank") == {"ridge": 1, "dummy": 2}
    assert cortally.load_runs().models_ == ["dummy", "eegnet", "ridge"]


def test_shuffled_runs_stay_out_of_the_leaderboard(finished_copy):
    lab = finished_copy
    printed = lab.cortally(RUN, "--shuffle-labels")
    assert printed.by_model("mean_score")["ridge"] < 0.75
    assert "Labels were shuffled" in printed.err
    assert lab.cortally(BENCHMARK).by_model("mean_score") == printed_board(lab)


def test_a_reused_run_takes_what_has_been_learnt_of_it_since(finished_copy):
    lab = finished_copy
    write_task(lab.folder / "task.yaml", {"pretraining_overlap": ["ridge"]}, **SETTINGS)
    assert "saw some of these datasets" in lab.cortally(RUN).err
    assert [run.data.tags["cortally.overlap"] for run in runs_of(lab, "ridge")] == ["true"] * 2


@pytest.mark.slow
def test_a_model_is_ranked_again_when_its_forced_run_is_deleted(finished_copy):
    lab = finished_copy
    old = [run.info.run_id for run in runs_of(lab, "ridge")]
    assert lab.cortally(RUN, "--force").status == 0
    new = runs_of(lab, "ridge")[len(old) :]
    assert [run.data.tags["cortally.supersedes"] for run in new] == old
    for run in new:
        lab.client.delete_run(run.info.run_id)
    assert "ridge" in lab.cortally("benchmark --no-figures").out
    listed = lab.cortally("runs --format json").json()
    assert {row["run_id"] for row in listed if row["model"] == "ridge"} == set(old)
    assert "0 runs to train" in lab.cortally(RUN).err


def test_a_finished_run_without_a_model_is_trained_again_once(finished_copy):
    lab = finished_copy
    line = f"{RUN} --seeds 1 --log-model"
    before = lab.cortally(line, "false").json()
    printed = lab.cortally(line, "true")
    assert "Finished without a logged model, and so trained again: ridge ours" in printed.err
    assert "1 run to train, 2 already finished" in printed.err
    assert printed.json() == before
    assert "0 runs to train" in lab.cortally(line).err
    old, _other_seed, new = runs_of(lab, "ridge")
    assert old.data.tags["cortally.superseded_by"] == new.info.run_id
    assert [r.info for r in lab.runs() if "cortally.logged_model" in r.data.tags] == [new.info]
