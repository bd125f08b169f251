"""Only what is comparable is ranked. Each guard has a clean control."""

import itertools
import json
import math
import re

import mlflow
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlflow.entities import Metric, Param
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import cortally
from cortally.mlproject.training import TrainingJob
from cortally.scores.params import role
from cortally.tracking.pseudonyms import key_fingerprint
from tests.recordings import write_folder, write_task

POLICIES = ["drop-models", "drop-datasets", "floor", "ignore"]
LABELS = np.arange(20) % 2
FIELDS = {"model": "params.arch", "seed": "params.seed", "score": "metrics.acc"}
MAPPED = " ".join(f"--map {name}={field}" for name, field in FIELDS.items())


def predict(model, accuracy=0.8, people="abc", seed=0, labels=LABELS, shuffle=False, **run):
    """Log predictions that are right for this share of each person's examples of each class."""
    is_right = np.empty(len(labels), bool)
    is_right[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % 10 < 10 * accuracy - 0.5
    y_true = np.tile(labels, len(people))
    y_score = np.where(np.tile(is_right, len(people)), y_true, 1 - y_true)
    subjects = np.repeat(list(people), len(labels))
    order = np.arange(len(y_true))
    if shuffle:
        order = np.random.default_rng(0).permutation(order)
    with cortally.start_run(**{"task": "t", **run}, model=model, seed=seed) as logged:
        logged.log_predictions(y_true[order], y_score[order], subjects=subjects[order])
    return logged.run_id


def crash(model, seed, error=FloatingPointError, **run):
    with pytest.raises(error), cortally.start_run(task="t", model=model, seed=seed, **run):
        raise error


def theirs(lab, values, user="ann", status="FINISHED", **params):
    """Log a run without cortally's tags. ``values`` are pairs of a score and its step."""
    experiment = lab.client.get_experiment_by_name("cortally")
    number = experiment.experiment_id if experiment else lab.client.create_experiment("cortally")
    run_id = lab.client.create_run(number, tags={"mlflow.user": user}).info.run_id
    points = enumerate(values if isinstance(values, list) else [(values, 0)])
    lab.client.log_batch(
        run_id,
        [Metric("acc", value, 1000 + time, step) for time, (value, step) in points],
        [Param(name, str(value)) for name, value in params.items()],
    )
    lab.client.set_terminated(run_id, status)
    return run_id


def means(**options):
    bench = cortally.load_runs(**options)
    table = bench.table[bench.table["model"].isin(bench.models_)]
    return table.groupby("model")["score"].mean().round(6).to_dict()


def refused(message, **options):
    with pytest.raises(cortally.InputError, match=message) as caught:
        cortally.load_runs(**options)
    assert "delet" not in str(caught.value).lower()


def test_models_share_their_test_people_in_any_order(lab):
    predict("a", 0.8)
    predict("b", 0.7, shuffle=True)
    assert means() == {"a": 0.8, "b": 0.7}
    predict("easy", 0.9, people="xyz")
    refused("different people.*a, b against easy")
    refused("different people", models=["a", "easy"], missing="ignore")
    assert means(missing="drop-models") == means(models=["a", "b"]) == {"a": 0.8, "b": 0.7}


def test_the_model_with_fewer_people_is_the_gap_also_in_a_replay(lab):
    predict("whole", 0.7)
    predict("part", 0.9, people="ab")
    line = "benchmark --no-figures --format json --output"
    assert lab.cortally(line, "one", "--missing", "ignore").by_model("mean_rank") == {"whole": 1}
    assert lab.cortally("benchmark --no-log --output two --replay one").status == 0
    for name in ("scores.csv", "stats/leaderboard.csv"):
        assert (lab.folder / "one" / name).read_text() == (lab.folder / "two" / name).read_text()
    assert "logged_by" not in (lab.folder / "one/inputs.json").read_text()


def test_each_seed_may_have_its_own_split_if_all_models_do(lab):
    for model, (seed, people) in itertools.product("ab", enumerate(["ab", "cd"])):
        predict(model, people=people, seed=seed)
    assert means() == {"a": 0.8, "b": 0.8}
    predict("c", people="ab")
    refused("a, b against c")


def test_regression_targets_are_compared_in_any_order_and_precision(lab):
    targets = np.random.default_rng(0).normal(size=30)
    for model, y_true in {"a": targets, "b": np.float32(targets[::-1]), "c": targets**3}.items():
        with cortally.start_run(task="t", model=model, seed=0, objective="regression") as run:
            run.log_predictions(y_true, y_true)
    refused("by their targets: a, b against c")


def test_colleagues_are_told_to_share_a_key_and_that_works(lab, monkeypatch):
    predict("a")
    monkeypatch.setenv("CORTALLY_PSEUDONYM_KEY", "the lab's secret")
    predict("b")
    refused("pseudonym keys.*CORTALLY_PSEUDONYM_KEY")
    predict("a")
    assert means() == {"a": 0.8, "b": 0.8}
    assert len(key_fingerprint()) == 8


def test_people_under_two_keys_are_not_counted_twice(lab, monkeypatch):
    for seed in range(2):
        monkeypatch.setenv("CORTALLY_PSEUDONYM_KEY", f"secret {seed}")
        predict("a", seed=seed)
    refused("pseudonym keys.*CORTALLY_PSEUDONYM_KEY")
    refused("pseudonym keys", missing="ignore")
    predict("a", seed=0)
    assert means() == {"a": 0.8}


def test_a_rerun_supersedes_its_earlier_run(lab):
    old = predict("a", 1.0, params={"lr": 0.1})
    predict("a", 0.6, params={"lr": 0.1})
    assert means() == {"a": 0.6}
    for tag in ("test_order", "test_people", "test_targets", "pseudonym_key", "loop"):
        lab.client.delete_tag(old, f"cortally.{tag}")  # As release 0.1.0 logged it.
    predict("b", 0.7)
    assert means() == {"a": 0.6, "b": 0.7}
    lab.client.set_tag(old, "mlflow.user", "someone else")
    refused("logged by .*someone else.*fold=")


@pytest.mark.parametrize(
    "folds",
    [
        [{"people": "ab"}, {"people": "cd"}],
        [{}, {"labels": LABELS[::-1]}],
        [{}, {}, {}],
    ],
    ids=["other people", "other trials", "the same labels in a loop"],
)
def test_a_loop_over_folds_needs_their_numbers(lab, folds):
    for fold in folds:
        predict("a", 0.9, **fold)
    refused("Duplicate scores.*fold=")
    refused("fold=", protocol="latest")
    for number, fold in enumerate(folds):
        predict("a", 0.6, fold=number, **fold)
    assert means() == {"a": 0.6}


def test_a_duplicate_without_predictions_is_refused_and_the_remedy_works(lab):
    for score in (0.9, 0.6):
        with cortally.start_run(task="t", model="a", seed=0) as run:
            run.log_score(score)
    printed = lab.cortally("benchmark")
    printed.refused("Without predictions", "fold=")
    assert means(filter=printed.err.split('"')[-2]) == {"a": 0.6}


def test_seeds_with_their_own_folders_are_one_configuration(lab):
    for seed, accuracy in enumerate([0.6, 0.8]):
        predict("a", accuracy, seed=seed, params={"lr": 0.1, "out_dir": f"/runs/{seed}"})
    assert means() == {"a": 0.7}
    for seed, accuracy in enumerate([0.7, 0.9]):
        predict("a", accuracy, seed=seed, params={"lr": 0.1, "out_dir": f"/again/{seed}"})
    refused('`protocol="latest"`')
    assert means(protocol="latest") == {"a": 0.8}


def test_folds_may_have_params_of_their_own(lab):
    for lr, accuracies in {0.1: [0.6, 0.8], 0.2: [0.7, 0.9]}.items():
        for fold, person in enumerate("xy"):
            predict("a", accuracies[fold], person, fold=fold, params={"lr": lr, "tested": person})
        assert means(protocol="latest") == {"a": round(np.mean(accuracies), 6)}
    refused("configurations.*\n.*2 runs.*2 runs.*params.cortally.lr")


def test_latest_never_replaces_another_persons_model(lab):
    predict("net", 0.9, params={"depth": 2})
    newer = predict("net", 0.6, params={"depth": 8})
    assert means(protocol="latest") == {"net": 0.6}
    lab.client.set_tag(lab.runs()[0].info.run_id, "mlflow.user", "ann")
    lab.client.set_tag(newer, "mlflow.user", "bo")
    refused("two people's different models", protocol="latest")
    apart = means(model="tags.cortally.model,tags.mlflow.user")
    assert apart == {"net (user=ann)": 0.9, "net (user=bo)": 0.6}


def test_two_peoples_seeds_are_joined_only_if_their_params_agree(lab):
    for seed, user in enumerate(["ann", "bo"]):
        theirs(lab, 0.7, user, arch="same", seed=seed, data="d", lr=0.1)
        theirs(lab, 0.7, user, arch="other", seed=0, data=user, lr=seed)
        bare = lab.log("bare", "t", 0.7, seed)
        lab.client.set_tag(bare, "mlflow.user", user)
        lab.client.set_tag(bare, "mlflow.source.name", f"/home/{user}/train.py")
    for user, data, n_channels in [("ann", "d", 8), ("ann", "e", 22), ("bo", "f", 64)]:
        theirs(lab, 0.6, user, arch="sized", seed=0, data=data, lr=0.1, n_channels=n_channels)
    options = FIELDS | {"dataset": "params.data"}
    assert means(models=["same"], **options) == {"same": 0.7}
    refused("two people's.*params.lr", models=["other"], **options)
    assert means(models=["sized"], **options) == {"sized": 0.6}
    assert means() == {"bare": 0.7}
    lab.client.set_tag(bare, "mlflow.source.name", "/home/bo/deep.py")
    refused(r"ann, bo differ in code \(train.py, deep.py\)")
    assert means(ignore="tags.mlflow.user") == {"bare": 0.7}
    lab.client.delete_tag(bare, "mlflow.user")
    assert means() == {"bare": 0.7}


@pytest.mark.parametrize("error", [FloatingPointError, KeyboardInterrupt])
def test_a_seed_that_never_succeeded_is_a_gap_until_it_does(lab, error):
    lab.log_all({"steady": {"t": [0.7, 0.7], "u": [0.7]}, "fragile": {"t": [0.9], "u": [0.6]}})
    crash("fragile", 1, error)
    crash("fragile", 1, error)
    refused("fragile on t has seed 1 that")
    assert cortally.load_runs(missing="drop-models").models_ == ["steady"]
    assert cortally.load_runs(missing="drop-datasets").datasets_ == ["u"]
    assert cortally.load_runs(missing="floor").scores_.loc["fragile", "t"] == 0
    assert math.isnan(cortally.load_runs(missing="ignore").scores_.loc["fragile", "t"])
    assert means(models=["steady"]) == {"steady": 0.7}
    assert means(filter="attributes.status = 'FINISHED'")["fragile"] == 0.75
    lab.log("fragile", "t", 0.3, seed=1)
    assert means()["fragile"] == 0.6


def test_failures_that_flatter_no_model_block_nothing(lab):
    predict("a", params={"lr": 0.1})
    crash("a", 5, params={"lr": 10})
    crash("interrupted", 0, KeyboardInterrupt)
    lab.log("a", "a typo", None, status="FAILED")
    lab.log("chance", "t", None, status="FAILED", floor_only="true")
    lab.log("a", "t", None, seed=7, status="FAILED", kind="trial")
    running = lab.log("a", "t", None, seed=8, status="RUNNING")
    assert means() == {"a": 0.8}
    lab.client.set_terminated(running, "FAILED")
    refused("seed 8")


def test_a_seed_that_finished_without_its_score_has_failed(lab):
    parent = theirs(lab, [], arch="a", seed=9)
    lab.client.set_tag(theirs(lab, 0.9, arch="a", seed=0, lr=1), "mlflow.parentRunId", parent)
    theirs(lab, [], arch="a", seed=2, lr=100)
    theirs(lab, [], arch="never tested", seed=0)
    assert means(**FIELDS) == {"a": 0.9}
    theirs(lab, [], arch="a", seed=1, lr=1)
    printed = lab.cortally(f"benchmark {MAPPED}")
    printed.refused("a on cortally has seed 1 that finished without the score")
    assert means(filter=printed.err.split('"')[-2], **FIELDS) == {"a": 0.9}
    theirs(lab, 0.5, arch="a", seed=1, lr=1)
    assert means(**FIELDS) == {"a": 0.7}


def test_a_conflict_among_other_models_blocks_nothing(lab):
    for model, score in {"a": 0.8, "b": 0.7, "dummy": 0.5, "fine": 0.6}.items():
        lab.log(model, "t", score, protocol="old")
    lab.log("dummy", "t", 0.4, protocol="new")
    lab.log("newer", "t", 0.9, protocol="new")
    lab.log("twice", "t", 0.9)
    lab.log("twice", "t", 0.8)
    lab.log("mixed", "t", 0.9, config="x")
    lab.log("mixed", "t", 0.9, config="y")
    lab.log("folded", "t", 0.9, fold=1)
    lab.log("f1", "t", 0.9, metric="test/f1")
    lab.log("elsewhere", "u", 0.9)
    lab.log("seedless", "t", 0.9, seed=None)
    lab.client.log_metric(lab.log("curve", "t", 0.9), "test/bal_acc", 0.1, step=1)
    printed = lab.cortally("benchmark -m a,b --no-figures --format json --output one")
    assert printed.by_model("mean_score") == {"a": 0.8, "b": 0.7}
    refused("No score of a has the protocol", models=["a", "newer"], protocol="new")
    latest = cortally.load_runs(filter="tags.cortally.protocol LIKE '%'", protocol="new")
    assert any("leaves no score of a, b, fine there" in note for note in latest.notes)
    assert "fine" in set(cortally.load_runs(models=["a", "b"]).table["model"])
    assert lab.cortally("benchmark --no-log --output two --replay one").status == 0
    first, second = (
        json.loads((lab.folder / d / "inputs.json").read_text()) for d in ("one", "two")
    )
    assert first["runs"] == second["runs"]


def test_a_score_that_was_logged_several_times_needs_a_choice(lab):
    theirs(lab, [(0.7, 0), (0.7, 1)], arch="plain", seed=0)
    assert means(**FIELDS) == {"plain": 0.7}
    theirs(lab, [(0.95, 5), (0.55, 0)], arch="corrected", seed=0)
    theirs(lab, [(0.5, 0), (0.4, 0), (0.9, 0)], arch="folds", seed=0)
    lab.cortally(f"benchmark {MAPPED}").refused("--history last", "--history mean")
    assert means(history="last", **FIELDS) == {"plain": 0.7, "corrected": 0.55, "folds": 0.9}
    printed = lab.cortally(f"runs --format json --history mean {MAPPED}")
    assert printed.by_model("score") == pytest.approx(
        {"plain": 0.7, "corrected": 0.75, "folds": 0.6}
    )


def test_cortallys_own_runs_need_no_history(lab, monkeypatch):
    predict("a")
    monkeypatch.setattr("cortally.scores.runs.reading.logged_values", None)
    assert means() == {"a": 0.8}


def test_runs_whose_params_differ_are_not_seeds(lab):
    for seed, score in enumerate([0.6, 0.8]):
        lr = ["0.001", "1e-3"][seed]
        theirs(lab, score, arch="a", seed=seed, lr=lr, log_dir=f"logs/{seed}", job_id=seed)
    theirs(lab, 0.1, status="FAILED", arch="a", seed=5, lr=9)
    assert means(**FIELDS) == {"a": 0.7}
    theirs(lab, 0.1, arch="a", seed=2, lr=1)
    remedy = "--map model=params.arch,params.lr"
    lab.cortally(f"benchmark {MAPPED}").refused("params.lr (0.001, 1)", remedy)
    printed = lab.cortally(f"runs --format json {MAPPED} {remedy}")
    assert set(printed.by_model("score")) == {"a (lr=0.001)", "a (lr=1)"}
    finished = FIELDS | {"filter": "attributes.status = 'FINISHED'"}
    assert len(cortally.load_runs(dataset=["params.arch", "params.lr"], **finished).datasets_) == 2
    assert means(ignore="params.lr", **finished) == {"a": 0.5}


def test_the_params_that_autologging_writes_are_those_of_seeds(lab):
    def log(seed, **svc):
        select = SelectKBest(lambda x, y: seed)  # It is written with its address.
        pipeline = make_pipeline(select, SVC(random_state=seed, **svc))
        theirs(lab, 0.7, arch="a", seed=seed, n_jobs=seed, **pipeline.get_params())
        return pipeline

    pipelines = [log(1), log(12345)]
    assert str(pipelines[0][0]) != str(pipelines[1][0])
    assert means(**FIELDS) == {"a": 0.7}
    log(2, C=10)
    printed = lab.cortally(f"benchmark {MAPPED}")
    printed.refused("params.svc__C (1, 10)", "model=params.arch,params.svc__C.")
    ignored = re.search(r"ignore=(\S+)\.\s", printed.err)[1]
    assert means(ignore=ignored, **FIELDS) == {"a": 0.7}


@pytest.mark.parametrize(
    ("expected", "params"),
    {
        "setting": "lr=0.1 dataset=eeg/p3 subject_id=3 model_id=org/net window_time=2 tmin=0.2 "
        "n_times=256 dropout=0.5 grid=4 hidden=12345678 direction=both device=muse update=5 "
        "drop_out=0.5 held_out=S03 hidden_node=64 session_id=2",
        "path": "out=x logdir=x dataPath=x ckpt=runs/3/best.pt save=/scratch/x cache=C:\\x",
        "label": "run_id=7 started=2024-05-01T10:00 stamp=1714557600.5 train_time=3.2 "
        "device=cuda:1 SLURM_JOB_ID=4 wandb_run_name=x tag=20240501-101500 gpu=0 num_workers=4",
        "seed": "seed=1 random_state=1 torch_seed=1",
    }.items(),
)
def test_paths_times_and_ids_are_told_from_settings(expected, params):
    roles = {pair: role(*f"params.{pair}".split("=")) for pair in params.split()}
    assert roles == dict.fromkeys(roles, expected)


@settings(max_examples=15)
@given(
    st.sampled_from(["subject", "recording", "fold"]),
    st.sampled_from(POLICIES),
    st.sets(st.integers(0, 3), min_size=1, max_size=3),
    st.booleans(),
)
def test_no_policy_ranks_the_easy_part_of_a_cell(column, missing, hard, as_nan):
    rows = pd.DataFrame(
        itertools.product(["whole", "part"], "de", range(2), range(4)),
        columns=["model", "dataset", "seed", column],
    ).assign(metric="accuracy")
    rows["score"] = 0.9 - 0.4 * rows[column].isin(hard) - 0.05 * (rows["model"] == "part")
    lost = (rows["model"] == "part") & (rows["dataset"] == "d") & rows[column].isin(hard)
    if as_nan:
        rows["score"] = rows["score"].mask(lost & (rows["seed"] == 0))
    else:
        rows = rows[~lost]
    with pytest.raises(cortally.IncompleteBenchmarkError, match="part on d"):
        cortally.load_df(rows)
    scores = cortally.load_df(rows, missing=missing).scores_
    assert not scores.reindex(index=["part"], columns=["d"]).gt(0).any(axis=None)


def test_a_subject_that_no_model_has_favours_none():
    rows = pd.DataFrame({"model": [*"aaabbb"], "subject": [*"xyzxyz"]})
    rows = rows.assign(dataset="d", metric="auroc", score=[0.8, 0.6, np.nan, 0.7, 0.5, np.nan])
    bench = cortally.load_df(rows, missing="ignore", norm_ref_low=0, norm_ref_high=1)
    assert bench.scores_["d"].to_dict() == pytest.approx({"a": 0.7, "b": 0.6})


def test_the_plugin_takes_the_history_and_the_params_to_ignore(lab):
    for seed in range(2):
        lab.client.log_param(lab.log("a", "t", 0.7, seed), "note", f"try {seed}")
    lab.client.log_metric(lab.log("b", "t", 0.9), "test/bal_acc", 0.3, step=1)
    result = mlflow.models.evaluate(
        data=pd.DataFrame({"experiment": ["cortally"]}),
        model_type="cortally-benchmark",
        evaluators="cortally",
        evaluator_config={"history": "mean", "ignore": "params.note", "figures": False},
    )
    board = result.artifacts["leaderboard"].content.set_index("model")
    assert board["mean_score"].to_dict() == pytest.approx({"a": 0.7, "b": 0.6})


def test_the_plugin_reads_an_export_as_a_file_is_read(lab):
    export = pd.DataFrame({"model": [*"aab"], "seed": [0, 1, 0], "score": [0.8, 0.1, 0.7]})
    export = export.assign(dataset="d", Status=["FINISHED", "RUNNING", "FINISHED"])
    result = mlflow.models.evaluate(
        data=export, model_type="cortally-benchmark", evaluator_config={"figures": False}
    )
    assert result.artifacts["leaderboard"].content["mean_score"].tolist() == [0.8, 0.7]


def paper(path, scores, datasets="de", **columns):
    rows = [(model, dataset, score) for model, score in scores.items() for dataset in datasets]
    table = pd.DataFrame(rows, columns=["model", "dataset", "score"])
    table.assign(metric="accuracy", **columns).to_csv(path, index=False)


@pytest.mark.parametrize("column", ["source", "citation", "remark"])
def test_two_papers_models_are_never_joined(lab, column):
    paper("smith.csv", {"EEGNet": 0.8, "SmithNet": 0.7}, **{column: "smith"})
    assert lab.cortally("import smith.csv").status == 0
    for datasets in ("fg", "de"):
        paper("jones.csv", {"EEGNet": 0.6, "JonesNet": 0.65}, datasets, **{column: "jones"})
        lab.cortally("import jones.csv").refused("EEGNet (in smith)", "--keep-apart")
    assert len(lab.runs()) == 4
    assert "4 new" in lab.cortally("import jones.csv --keep-apart").out
    assert means() == {"EEGNet": 0.8, "EEGNet (jones)": 0.6, "JonesNet": 0.65, "SmithNet": 0.7}

    paper("corrected.csv", {"EEGNet": 0.75, "SmithNet": 0.7}, **{column: "smith"})
    flags = ["--same-source"] if column == "remark" else []
    assert "2 replaced" in lab.cortally("import corrected.csv", *flags).out
    assert means()["EEGNet"] == 0.75


@pytest.mark.parametrize("lost", [np.nan, np.inf])
def test_an_import_keeps_the_seed_that_has_no_score(lab, lost):
    rows = pd.DataFrame({"model": [*"aabc"], "seed": [0, 1, 0, 0], "score": [0.9, lost, 0.7, None]})
    rows.assign(dataset="d").to_csv("scores.csv", index=False)
    assert "3 new" in lab.cortally("import scores.csv").out
    assert "3 already there" in lab.cortally("import scores.csv").out
    refused("NaN.*a on d")
    assert means(missing="drop-models") == {"b": 0.7}
    rows.assign(dataset="d", score=[0.9, 0.1, 0.7, None]).to_csv("scores.csv", index=False)
    assert "1 replaced" in lab.cortally("import scores.csv").out
    assert means() == {"a": 0.5, "b": 0.7}


def test_ones_own_scores_may_come_in_several_files(lab):
    for dataset in "de":
        paper(f"{dataset}.csv", {"net": 0.8}, dataset)
        assert "1 new" in lab.cortally(f"import {dataset}.csv --own").out
    paper("other.csv", {"net": 0.6}, "d")
    lab.cortally("import other.csv --own").refused("--same-source")
    lab.client.set_tag(lab.runs()[0].info.run_id, "mlflow.user", "ann")
    paper("f.csv", {"net": 0.8}, "f")
    lab.cortally("import f.csv --own").refused("an import by ann")


def test_a_sweep_ranks_no_cell_with_a_failed_seed(lab, monkeypatch):
    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml")
    line = "run task.yaml --data data --seeds 2 --format json --no-figures -m ridge logistic"
    line += " --metric-direction bal_acc:max"
    open_run = TrainingJob.open

    def fails_before_its_run_opens(job, *args, **kwargs):
        if (job.setup.name, job.seed) == ("ridge", 34):
            raise MemoryError
        return open_run(job, *args, **kwargs)

    monkeypatch.setattr(TrainingJob, "open", fails_before_its_run_opens)
    printed = lab.cortally(line, "--missing", "ignore")
    assert [row["model"] for row in json.loads(printed.out)] == ["logistic"]
    assert "ridge on ours has seed 34 that failed" in printed.err

    monkeypatch.setattr(TrainingJob, "open", open_run)
    assert set(lab.cortally(line).by_model("mean_score")) == {"ridge", "logistic"}
    lab.client.set_terminated(lab.runs("train")[-1].info.run_id, "FAILED")
    lab.cortally(line, "--plot-cached").refused("ridge on ours has seed 34 that failed")
