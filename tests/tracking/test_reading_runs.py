import math
import socket

import pytest

import cortally
from cortally.tracking import paging
from cortally.tracking.schema import named_key

pytestmark = pytest.mark.quick


def scores(lab, *flags):
    return [
        (row["model"], row["score"]) for row in lab.cortally("runs --format json", *flags).json()
    ]


def test_only_complete_finished_undeleted_runs_count(lab):
    lab.log("good", "t", 0.6, key="k")
    for status in ("FAILED", "KILLED"):
        lab.log(status, "t", 0.9, status=status)
    running = lab.log("running", "t", 0.9, status="RUNNING")
    lab.client.delete_run(lab.log("deleted", "t", 0.9))
    lab.client.delete_tag(lab.log("incomplete", "t", 0.9), "cortally.metric")
    lab.log("superseded", "t", 0.9, superseded_by="x")
    for kind in ("debug", "trial", "summary"):
        lab.log(kind, "t", 0.9, kind=kind)
    lab.log("good", "t", 0.99, key="k")
    assert scores(lab) == [("good", 0.6)]
    lab.cortally("benchmark").refused("FAILED on t has seed 0 that failed")
    assert cortally.load_runs(missing="drop-models").models_ == ["good"]
    lab.client.set_terminated(running)


def test_every_page_is_read_once(lab, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)
    lab.log_all({"a": {"t": [0.1, 0.2, 0.3, 0.4, 0.5]}})
    assert [score for _, score in scores(lab)] == [0.1, 0.2, 0.3, 0.4, 0.5]


def test_filters_and_other_metrics(lab):
    lab.client.log_metric(lab.log("a", "t", 0.6, modality="eeg"), "test/auroc", 0.8)
    lab.log("b", "t", 0.7, modality="meg")
    eeg = "tags.`cortally.modality` = 'eeg'"
    assert scores(lab, "--filter", eeg) == [("a", 0.6)]
    assert scores(lab, "--filter", eeg, "--metric", "auroc") == [("a", 0.8)]
    lab.cortally("runs --filter", "model is a").refused("refused the filter")


@pytest.mark.parametrize("score", [math.nan, math.inf, -math.inf, None])
def test_a_score_that_is_no_number_is_an_error(lab, score):
    lab.log_all({"a": {"t": [0.6, 0.6]}, "b": {"t": [0.5]}})
    bad = lab.log("b", "t", score, seed=1)
    lab.cortally("benchmark").refused("NaN", bad, "b on t")
    assert cortally.load_runs(missing="ignore").models_ == ["a"]


def test_a_missing_cell_lists_the_ways_on(lab):
    lab.log_all({"a": {"t": [0.6], "u": [0.9]}, "b": {"t": [0.7]}})
    lab.cortally("benchmark").refused("b on u", "drop-models", "floor")
    assert not lab.runs("benchmark")
    printed = lab.cortally("benchmark --no-figures --missing drop-models --output out")
    assert "(missing: drop-models): b" in printed.out
    assert "(missing: drop-models): b" in (lab.folder / "out/report.html").read_text()


@pytest.mark.parametrize("tag", ["protocol", "config"])
def test_mixed_runs_are_listed_and_one_can_be_chosen(lab, tag):
    lab.log("a", "t", 0.6, **{tag: "aaa111"})
    lab.log("a", "t", 0.8, **{tag: "bbb222"})
    lab.cortally("benchmark").refused("aaa111 (1 run), bbb222 (1 run)", "--protocol")
    lab.cortally("benchmark --protocol ccc").refused("'ccc'")
    assert cortally.load_runs(protocol="latest").table["score"].tolist() == [0.8]
    assert cortally.load_runs(protocol="aaa").table["score"].tolist() == [0.6]


def test_runs_without_a_protocol_join_with_a_note(lab):
    lab.log("a", "t", 0.6, protocol="aaa")
    lab.log("b", "t", 0.8)
    bench = cortally.load_runs()
    assert bench.models_ == ["a", "b"]
    assert any("b record no protocol" in note for note in bench.notes)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ({"seed": None}, "no value for cortally.seed"),
        ({"schema": 2}, "Update cortally"),
        ({"metric": "test/acc"}, "several metrics: bal_acc, acc"),
    ],
)
def test_runs_that_cannot_be_read_are_named(lab, run, message):
    lab.log("a", "t", 0.6)
    run_id = lab.log("b", "t", 0.6, **run)
    lab.cortally("benchmark").refused(message, run_id)


def test_absent_and_empty_experiments(lab):
    lab.client.delete_experiment(lab.client.create_experiment("gone"))
    lab.client.create_experiment("cortally")
    lab.cortally("benchmark").refused("no finished runs")
    lab.cortally("benchmark --experiment cortaly").refused("Did you mean 'cortally'")
    lab.cortally("runs --experiment gone").refused("is deleted", "restore")
    lab.cortally("runs --tracking-uri sqlite:///typo.db").refused("typo.db does not exist")
    assert not (lab.folder / "typo.db").exists()


@pytest.mark.parametrize("command", ["runs", "benchmark", "run demo/simulated -m dummy"])
def test_an_unreachable_server_is_a_short_error(lab, command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}"
        printed = lab.cortally(command, "--tracking-uri", uri)
    printed.refused("Cannot reach the MLflow server", status=1)
    assert "secret" not in printed.err


def test_any_name_gives_a_distinct_key_that_mlflow_takes(lab):
    names = ["a+b", "a b", "a(b", "a/../b", "/", "=1+1", "é", " a", "x" * 200, "x" * 199]
    run_id = lab.log("a", "t", 0.5)
    for name in names:
        lab.client.log_metric(run_id, named_key("iqm", name), 1)
    assert len(lab.client.get_run(run_id).data.metrics) == len(names) + 1
    assert named_key("score", "eeg/p3") == "score/eeg/p3"


def test_an_unranked_floor_must_be_a_number_too(lab):
    lab.log_all({"a": {"t": [0.7]}, "b": {"t": [0.6]}, "dummy": {"t": [math.nan]}})
    lab.cortally("benchmark -m a,b").refused("NaN", "dummy on t")


def test_a_misspelt_metric_and_a_respelt_seed(lab):
    lab.log("a", "t", 0.7, seed=0)
    lab.log("a", "t", 0.9, seed="0.0")
    lab.cortally("benchmark").refused("Duplicate scores", "with seed 0.")
    lab.cortally("benchmark --metric balacc").refused("Did you mean 'bal_acc'")
