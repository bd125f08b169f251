"""The exports of MLflow, Weights & Biases and MOABB are read as they are."""

import mlflow
import pandas as pd
import pytest

import cortally
from cortally.base.errors import InputError
from tests.tables import by_model

# Seed 2 of "new" died early, with a large error.
RUNS = [
    {"model": model, "dataset": dataset, "seed": seed, "lr": 0.001, "rmse": error + seed / 100}
    for model, error in [("new", 0.2), ("old", 0.3)]
    for dataset in "xy"
    for seed in range(3)
]
DIED = [run["model"] == "new" and run["seed"] == 2 for run in RUNS]
MEANS = {"new": pytest.approx(0.205), "old": pytest.approx(0.31)}


def logged():
    table = pd.DataFrame(RUNS)
    return table.assign(rmse=table["rmse"].mask(DIED, 9.0))


def states(good, bad):
    return [bad if died else good for died in DIED]


def from_mlflows_page():
    n = len(RUNS)
    attributes = {
        "Start Time": [f"2025-03-01 10:{i:02d}:00" for i in range(n)],
        "Duration": [f"{i}.5s" for i in range(n)],
        "Run ID": [f"{i:032x}" for i in range(n)],
        "Name": [f"bold-ant-{i}" for i in range(n)],
        "Source Type": "LOCAL",
        "Source Name": "/home/me/train.py",
        "User": "me",
        "Status": states("FINISHED", "FAILED"),
    }
    others = {
        "config": [f"/home/me/{i}.yaml" for i in range(n)],
        "version": "v2",
        "grad_norm": [1 / (i + 3) for i in range(n)],
        "best_epoch": range(n),
    }
    return pd.concat([pd.DataFrame(attributes), logged(), pd.DataFrame(others)], axis="columns")


def from_wandbs_page():
    attributes = {
        "Name": [f"calm-sun-{i}" for i in range(len(RUNS))],
        "State": states("finished", "crashed"),
        "Notes": "-",
        "User": "me",
        "Tags": "",
        "Created": "2025-03-01T10:00:00.000Z",
        "Runtime": range(len(RUNS)),
        "Sweep": "",
    }
    return pd.concat([pd.DataFrame(attributes), logged()], axis="columns")


def from_wandbs_script():
    runs = logged().to_dict("records")
    summaries = [{"rmse": run.pop("rmse"), "_step": i} for i, run in enumerate(runs)]
    names = [f"calm-sun-{i}" for i in range(len(runs))]
    state = states("finished", "running")
    return pd.DataFrame({"summary": summaries, "config": runs, "name": names, "state": state})


def means(bench):
    return bench.table.groupby("model")["score"].mean().to_dict()


@pytest.mark.parametrize("export", [from_mlflows_page, from_wandbs_page, from_wandbs_script])
def test_an_export_counts_its_finished_runs(export, tmp_path):
    export().to_csv(tmp_path / "runs.csv")
    for bench in (cortally.load_csv(tmp_path / "runs.csv"), cortally.load_df(export())):
        assert means(bench) == MEANS
        assert by_model(bench.mean_ranks()) == {"new": 1, "old": 2}
        assert "left out 2 unfinished runs" in bench.notes[0]
        assert "/home" not in bench.table.to_csv()


def test_a_frame_of_search_runs_is_read_with_or_without_prefixes(lab):
    experiment = lab.client.create_experiment("theirs")
    lab.client.set_terminated(lab.client.create_run(experiment).info.run_id)  # A parent.
    for run, died in zip(logged().to_dict("records"), DIED, strict=True):
        run_id = lab.client.create_run(experiment).info.run_id
        error = run.pop("rmse")
        params = [mlflow.entities.Param(name, str(value)) for name, value in run.items()]
        metrics = [mlflow.entities.Metric(name, error, 0, 0) for name in ("rmse", "train_loss")]
        lab.client.log_batch(run_id, metrics, params)
        lab.client.set_terminated(run_id, "KILLED" if died else "FINISHED")
    runs = mlflow.search_runs([experiment])
    runs.to_csv("runs.csv")
    with pytest.raises(InputError, match=r"--score.*'metrics\.rmse'"):
        cortally.load_df(runs)
    for bench in (
        cortally.load_df(runs, score="metrics.rmse", model="params.model"),
        cortally.load_csv("runs.csv", score="rmse"),
    ):
        assert means(bench) == MEANS
        assert by_model(bench.mean_ranks()) == {"new": 1, "old": 2}
        assert "left out 1 run without" in bench.notes[1]


@pytest.mark.parametrize("export", [from_mlflows_page, from_wandbs_page])
def test_runs_with_other_params_are_not_seeds(export):
    runs = export().assign(lr=[0.001, 0.1, 0.001] * 4)
    with pytest.raises(InputError, match=r"(?s)differ in lr, so.*--model 'model,lr'"):
        cortally.load_df(runs)
    bench = cortally.load_df(runs, model="model,lr")
    assert means(bench)["old (lr=0.1)"] == pytest.approx(0.31)
    assert len(bench.models_) == 4


def test_a_forgotten_dataset_is_named():
    runs = from_wandbs_page().rename(columns={"dataset": "corpus"})
    with pytest.raises(InputError, match="differ in corpus"):
        cortally.load_df(runs)
    assert cortally.load_df(runs, dataset="corpus").datasets_ == ["x", "y"]
    assert means(cortally.load_df(runs[runs["corpus"] == "x"])) == MEANS


def test_a_status_counts_in_any_table_but_a_state_of_mind_does_not():
    table = logged()
    assert means(cortally.load_df(table.assign(Status=states("", "failed")), score="rmse")) == MEANS
    assert len(cortally.load_df(table.assign(state="awake"), score="rmse").table) == len(RUNS)
    with pytest.raises(InputError, match="no finished run, only 12 running"):
        cortally.load_df(table.assign(status="RUNNING"), score="rmse")


def test_a_start_time_may_be_a_date():
    table = logged().assign(start_time="1970-01-01 01:00:01+01:00")
    assert set(cortally.load_df(table, score="rmse").table["start_time"]) == {1000}


def test_moabbs_people_weigh_equally_and_belong_to_their_dataset():
    results = pd.DataFrame(
        {"score": score + lead, "time": 0.1, "subject": subject, "session": session}
        | {"dataset": dataset, "pipeline": pipeline}
        for pipeline, lead in [("csp", 0), ("tangent", 0.05)]
        for dataset in ("A", "B")
        for subject, session, score in [(1, "0train", 0.9), (1, "1test", 0.7), (2, "0train", 0.5)]
    )
    bench = cortally.load_df(results)
    assert bench.scores_.loc["csp"].tolist() == pytest.approx([0.65, 0.65])
    first = bench.table.iloc[0]
    assert first[["subject", "recording", "cohort"]].tolist() == [1, "0train", "A"]
    assert bench.meta_analysis().settings["subject"] == "subject"


def test_moabbs_own_frames_give_its_means(real_tables):
    path = real_tables / "moabb_run/within_session.csv"
    expected = pd.read_csv(path).groupby("pipeline")["score"].mean().to_dict()
    assert cortally.load_csv(path).scores_.iloc[:, 0].to_dict() == pytest.approx(expected)
