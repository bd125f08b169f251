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
    with pytest.raises(InputError, match=r"`score`.*'metrics\.rmse'"):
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
    with pytest.raises(InputError, match=r"(?s)differ in lr, so.*`model='model,lr'`"):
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


def unstable(datasets, failing):
    """``new`` leads by about 0.1 wherever it finishes, and its seed 2 dies on some datasets."""
    return pd.DataFrame(
        {"model": model, "dataset": dataset, "seed": seed}
        | {"score": level + number * slope + seed / 1000}
        | {
            "Status": "FAILED"
            if model == "new" and seed == 2 and dataset in failing
            else "FINISHED"
        }
        for model, level, slope in [("new", 0.8, 0.011), ("old", 0.7, 0.01)]
        for number, dataset in enumerate(datasets)
        for seed in range(3)
    )


@pytest.mark.parametrize(("failing", "wins"), [("", True), ("a", True), ("abcde", False)])
def test_a_model_never_wins_on_its_surviving_seeds_alone(failing, wins, tmp_path):
    bench = cortally.load_df(unstable("abcde", failing))
    summary = bench.report(tmp_path, figures=False, n_bootstrap=0, n_draws=100)
    assert summary.leaderboard["model"].tolist() == ["new", "old"]
    assert summary.leaderboard["tier"].tolist() == [1, 2 if wins else 1]
    assert summary.verdict[0].startswith("new is best") == wins
    assert ("Seeds of new failed on a" in summary.verdict[-1]) == bool(failing)
    assert any("new on a (seed 2)" in note for note in bench.notes) == bool(failing)
    assert bench.gate("new", "old", require="better").passed == wins


def test_a_seed_counts_as_failed_until_it_has_a_score():
    runs = unstable("abc", "abc")
    again = runs[runs["Status"] == "FAILED"].assign(Status="FINISHED")
    assert "failed_seeds" not in cortally.load_df(pd.concat([runs, again])).table
    assert "failed_seeds" not in cortally.load_df(runs.replace("FAILED", "RUNNING")).table
    diverged = from_mlflows_page().assign(Status="FINISHED", rmse=logged()["rmse"].mask(DIED))
    lost = cortally.load_df(diverged).table.groupby("model")["failed_seeds"].first()
    assert lost.dropna().to_dict() == {"new": "2"}


def test_an_import_remembers_the_failed_seeds(lab):
    unstable("abc", "abc").to_csv("runs.csv", index=False)
    assert lab.cortally("import runs.csv --own").status == 0
    assert not cortally.load_runs().gate("new", "old").passed


@pytest.mark.parametrize("good", ["done", "", "published"])
@pytest.mark.parametrize("bad", ["error", "TIMEOUT", "queued"])
def test_only_a_state_of_failing_or_waiting_leaves_a_run_out(good, bad):
    table = logged().assign(status=states(good, bad))
    table.loc[table["model"] == "old", "status"] = "ok"
    assert means(cortally.load_df(table, score="rmse")) == MEANS


def test_a_status_and_run_ids_do_not_cost_a_table_its_standard_columns():
    table = logged().assign(status="ok", run_id=range(len(RUNS)), category="motor")
    assert set(cortally.load_df(table, score="rmse").table["category"]) == {"motor"}


@pytest.mark.parametrize(("metric", "first"), [("rmse", "new"), ("euclidean", "old")])
def test_a_param_may_name_the_metric_of_a_plain_score(metric, first):
    runs = logged()[[not died for died in DIED]].assign(metric=metric).add_prefix("params.")
    bench = cortally.load_df(runs.rename(columns={"params.rmse": "metrics.score"}))
    assert by_model(bench.mean_ranks())[first] == 1


@pytest.mark.parametrize(
    ("name", "values"), [("cutoff", [0.1, 0.2, 0.3]), ("max_epoch", [1, 2, 9])]
)
def test_round_numbers_are_settings_even_if_each_run_has_its_own(name, values):
    runs = from_wandbs_page()[-3:].assign(**{name: values})
    with pytest.raises(InputError, match=f"differ in {name}"):
        cortally.load_df(runs)


def test_a_param_and_a_metric_may_share_their_name(tmp_path):
    runs = from_mlflows_page().rename(columns={"version": "loss", "rmse": "loss"})
    runs.iloc[:, ::-1].to_csv(tmp_path / "runs.csv", index=False)
    assert means(cortally.load_csv(tmp_path / "runs.csv", score="loss")) == MEANS


def as_mlflows_page(runs):
    names = {"start_time": "Start Time", "run_id": "Run ID", "tags.mlflow.runName": "Name"}
    names |= {"tags.mlflow.user": "User", "status": "Status"}
    logged = [runs.filter(regex=rf"^{kind}\.(?!mlflow)") for kind in ("params", "metrics", "tags")]
    bare = (part.rename(columns=lambda name: name.partition(".")[2]) for part in logged)
    return pd.concat([runs[list(names)].rename(columns=names), *bare], axis="columns")


def test_an_export_of_cortallys_runs_gives_the_scores_of_their_store(lab):
    for seed in range(2):
        lab.log("a", "t", 0.7 + seed / 10, seed=seed)
        lab.log("b", "t", 0.6, seed=seed)
    lab.client.set_tag(lab.log("b", "t", 0.99), "cortally.superseded_by", "x")
    lab.client.set_tag(lab.log("c", "t", 0.99), "cortally.kind", "trial")
    cortally.load_runs().log(figures=False, n_bootstrap=0, n_draws=100)
    runs = mlflow.search_runs(experiment_names=["cortally"])
    runs.to_csv("search.csv")
    as_mlflows_page(runs).to_csv("page.csv", index=False)
    for bench in (cortally.load_df(runs), *map(cortally.load_csv, ["search.csv", "page.csv"])):
        assert means(bench) == pytest.approx({"a": 0.75, "b": 0.6})
        assert set(bench.table["metric"]) == {"bal_acc"}

    with pytest.raises(FloatingPointError), cortally.start_run(task="t", model="a", seed=2):
        raise FloatingPointError
    runs = mlflow.search_runs(experiment_names=["cortally"])
    with pytest.raises(InputError, match=r"(?s)seed 2 that failed.*from an export"):
        cortally.load_df(runs)
    assert cortally.load_df(runs, missing="drop-models").models_ == ["b"]


def test_the_plugin_reads_what_a_file_may_hold(lab):
    wide = pd.DataFrame({"Model": ["new", "old"], "x RMSE": [0.205, 0.31]})
    for data, config in [(wide, {}), (from_wandbs_page().assign(acc=0.5), {"score": "rmse"})]:
        result = mlflow.models.evaluate(
            data=data,
            model_type="cortally-benchmark",
            evaluator_config={"figures": False, "n_bootstrap": 0, "n_draws": 100, **config},
        )
        board = result.artifacts["leaderboard"].content
        assert board["model"].tolist() == ["new", "old"]
        assert board.set_index("model")["mean_score"].to_dict() == MEANS


def test_no_file_of_a_report_holds_a_path_from_a_cell(tmp_path):
    runs = from_mlflows_page().assign(weights="/home/me/my nets/a.pt")
    plain = logged().assign(source="C:\\Users\\me\\a.json", config="/home/me/a.yaml")
    for bench in (
        cortally.load_df(runs, model="model,weights,lr"),
        cortally.load_df(plain, score="rmse"),
    ):
        bench.report(tmp_path, figures=False, n_bootstrap=0, n_draws=100)
        text = "".join(path.read_text() for path in tmp_path.rglob("*.*"))
        assert "home/me" not in text
        assert "Users" not in text
        assert "new (weights=a.pt, lr=0.001)" in text or "a.yaml" in text
