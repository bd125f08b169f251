import shutil
import threading
from dataclasses import dataclass
from functools import partialmethod
from unittest.mock import patch

import pandas as pd
import pytest

import cortally
from tests.recordings import write_folder, write_task


@dataclass
class Theirs:
    brain_model_name: str
    seed: int
    task_name: str = "age"
    lr: float = 0.1
    loss = None

    def __post_init__(self):
        self.config = vars(self) | {"loss": {"name": "MSELoss"}}

    def run(self):
        if self.lr > 1:
            raise FloatingPointError("diverged")
        return {"test/pearsonr": self.lr + self.seed / 100, "test/rmse": self.lr}


def test_any_experiments_are_aggregated_and_variants_are_named(tmp_path):
    experiments = [
        Theirs(m, seed, lr=lr) for m, lr in [("a", 0.1), ("a", 0.5), ("b", 0.3)] for seed in (0, 2)
    ]
    table = cortally.BenchmarkAggregator(experiments, output_dir=tmp_path).run()
    assert table["test/pearsonr"].tolist() == pytest.approx([0.1, 0.12, 0.5, 0.52, 0.3, 0.32])
    results = pd.read_csv(tmp_path / "core/core_results_table.csv").iloc[0]
    assert results["a (lr=0.5)"] == "0.510 ± 0.014"
    assert pd.read_csv(tmp_path / "stats/leaderboard.csv")["model"].tolist() == [
        "a (lr=0.5)",
        "b",
        "a (lr=0.1)",
    ]

    mapping = {"MSELoss": "test/rmse"}
    cortally.BenchmarkAggregator(experiments, 1, 1, True, tmp_path, mapping).run()
    assert pd.read_csv(tmp_path / "stats/leaderboard.csv")["model"][0] == "a (lr=0.1)"


def aggregated(experiments, folder):
    """Return the aggregator's table, and write its report without the seconds that figures take."""
    report = partialmethod(cortally.Benchmark.report, figures=False)
    with patch.object(cortally.Benchmark, "report", report):
        return cortally.BenchmarkAggregator(experiments, output_dir=folder).run()


def test_other_settings_are_never_averaged_as_seeds(tmp_path):
    table = aggregated([Theirs("a", 0, lr=0.1), Theirs("a", 1, lr=0.5)], tmp_path)
    assert table["model"].tolist() == ["a (lr=0.1)", "a (lr=0.5)"]


@dataclass
class Part:
    model_name: str
    data: dict
    score: float
    task_name: str = "age"
    loss: str = "MSELoss"
    seed: int = 0

    @property
    def config(self):
        return {name: value for name, value in vars(self).items() if name != "score"}

    def run(self):
        return {"test/pearsonr": self.score}


def scores_of(experiments, folder):
    aggregated(experiments, folder)
    results = pd.read_csv(folder / "core/core_results_table.csv", dtype=str).iloc[0]
    ranked = pd.read_csv(folder / "stats/leaderboard.csv")["model"]
    return {model: float(results[model].split()[0]) for model in ranked}


@pytest.mark.parametrize("name", ["fold", "fold_idx", "cv_fold"])
def test_folds_are_averaged_and_make_no_second_model(tmp_path, name):
    given = [("a", 0, 0.1), ("a", 1, 0.7), ("b", 0, 0.4), ("b", 1, 0.6)]
    experiments = [Part(model, {name: fold}, score) for model, fold, score in given]
    assert scores_of(experiments, tmp_path) == {"a": 0.4, "b": 0.5}
    with pytest.raises(cortally.InputError, match="b on age, seed 0, lacks fold 1"):
        scores_of(experiments[:3], tmp_path)


def test_only_the_largest_fraction_is_ranked(tmp_path):
    given = [("a", 0.5, 0.9), ("a", 1, 0.3), ("b", 0.5, 0.1), ("b", None, 0.4)]
    experiments = [Part(model, {"train_fraction": share}, score) for model, share, score in given]
    assert scores_of(experiments, tmp_path) == {"a": 0.3, "b": 0.4}


class Shaped:
    """An experiment with the nesting of NeuralBench's. tests/neuralbench has the real class."""

    def __init__(self, model, study, score, task="ssvep", seed=33, split=33, **more):
        steps = {"source": {"name": study}, "split": {"test_random_state": split}}
        data = {"study": {"name": "Chain", "steps": steps}, "neuro": {"name": "EegExtractor"}}
        self.config = {"task_name": task, "brain_model_name": model, "seed": seed, "data": data}
        self.config |= {"loss": {"name": "CrossEntropyLoss"}, **more}
        self.score = score

    def run(self):
        self.thread = threading.current_thread()
        return {"test/bal_acc": self.score, "n_total_params": 1234}


def ranked(experiments, folder):
    table = aggregated(experiments, folder)
    return table, pd.read_csv(folder / "stats/leaderboard.csv", index_col="model")


@pytest.fixture
def named(monkeypatch, tmp_path):
    """Return the aggregator's table, and write no report."""
    monkeypatch.setattr(cortally.Benchmark, "report", lambda *_: None)
    return lambda experiments: cortally.BenchmarkAggregator(experiments, output_dir=tmp_path).run()


def test_neuralbenchs_datasets_floor_and_pipelines_are_known(tmp_path):
    wang, kalunga, zyma = "Wang2017Benchmark", "Kalunga2016Online", "Zyma2019Electroencephalograms"
    reve = {"brain_model_config": {"name": "NtReve", "from_pretrained_name": "reve-base"}}
    experiments = []
    for task, study, pipeline, scores in (
        ("ssvep", wang, "cospectra_log_lr", (0.2, 0.4, 0.6)),
        ("ssvep", kalunga, "cospectra_log_lr", (0.2, 0.4, 1.0)),
        ("mental_arithmetic", zyma, "cov_ts_lr", (0.5, 0.75, 0.5)),
    ):
        experiments += [
            Shaped("DummyPredictor", study, scores[0], task),
            Shaped(pipeline, study, scores[1], task),
            Shaped("NtReve", study, scores[2], task, **reve),
        ]
    table, board = ranked(experiments, tmp_path)
    assert table["dataset"].tolist() == [wang] * 3 + [kalunga] * 3 + [zyma] * 3
    assert board["mean_normalized"].to_dict() == pytest.approx(
        {"DummyPredictor": 0, "Handcrafted": (0.25 + 0.5) / 2, "NtReve": (0.75 + 0) / 2}
    )
    core = pd.read_csv(tmp_path / "core/core_results_table.csv", index_col="task_name")
    assert core.loc["ssvep", "NtReve"] == 60
    overlap = pd.read_csv(tmp_path / "other/pretraining_overlap.csv")
    assert overlap.to_numpy().tolist() == [["ssvep", kalunga, "NtReve"]]
    assert "1234" in (tmp_path / "other/computational_stats.json").read_text()
    assert {experiment.thread for experiment in experiments} == {threading.current_thread()}


def test_neuralbenchs_scores_on_a_changed_or_partial_dataset_state_an_edition(tmp_path):
    partial = Shaped("m", "Kappenman2021ErpN170", 0.6, "n170")
    partial.config["data"]["study"]["steps"]["source"]["query"] = "subject_index < 9"
    changed = Shaped("m", "Zyma2019Electroencephalograms", 0.6, "mental_arithmetic")
    ranked([changed, partial, Shaped("m", "Wang2017Benchmark", 0.6)], tmp_path)
    assert pd.read_csv(tmp_path / "scores.csv")["edition"].fillna("").tolist() == [
        "as NeuralBench reads it",
        "as NeuralBench reads it with subject_index < 9",
        "",
    ]


@pytest.mark.quick
def test_a_pipeline_on_another_task_than_its_own_keeps_its_name(named):
    pipelines = ["cospectra_log_lr", "cov_ts_lr"]
    table = named([Shaped(name, "A", 0.5) for name in pipelines])
    assert table["model"].tolist() == pipelines


def test_a_chain_of_listed_steps_is_named_by_its_first(named):
    inner = {"name": "Chain", "steps": [{"name": "A"}, {"name": "QueryEvents"}]}
    data = {"study": {"name": "Chain", "steps": [inner, {"name": "SklearnSplit"}]}}
    table = named([Shaped("EEGNet", None, 0.5, data=data)])
    assert table["dataset"].tolist() == ["A"]


def test_each_split_is_a_dataset_of_its_own(tmp_path):
    given = [("a", 1, 0.3), ("b", 2, 0.8), ("b", 1, 0.2), ("a", 2, 0.9)]
    experiments = [Shaped(model, "A", score, split=split) for model, split, score in given]
    table, board = ranked(experiments, tmp_path)
    assert table["dataset"].tolist()[:2] == ["A (test_random_state=1)", "A (test_random_state=2)"]
    assert board["mean_rank"].to_dict() == {"a": 1, "b": 2}
    with pytest.raises(cortally.InputError, match=r"a on A \(test_random_state=2\)"):
        ranked(experiments[:2], tmp_path)


@pytest.mark.quick
def test_adaptations_have_their_presets_names(named):
    tuned = {"aggregation": "mean", "probe_config": "linear", "layers_to_unfreeze": None}
    probed = tuned | {"layers_to_unfreeze": [""]}
    lora = probed | {"aggregation": "flatten", "lora_config": {"r": 4}}
    experiments = [Shaped("m", "A", 0.5, downstream_model_wrapper=w) for w in (tuned, probed, lora)]
    table = named(experiments)
    assert table["model"].tolist() == ["m", "m+linear_probe_mean", "m+lora_r4_flatten"]


def test_a_setting_that_tasks_change_does_not_split_a_variant(named):
    given = [("A", 8, 0.1), ("A", 16, 0.5), ("B", 8, 0.2), ("B", 16, 0.5)]
    experiments = [Shaped("m", study, 0.5, width=width, lr=lr) for study, width, lr in given]
    table = named(experiments)
    assert table["model"].tolist() == ["m (width=8)", "m (width=16)"] * 2


def test_what_is_logged_makes_no_second_model(named):
    experiments = [Shaped("m", "A", 0.5, seed=s, wandb_config={"name": f"run {s}"}) for s in (1, 2)]
    assert named(experiments)["model"].tolist() == ["m", "m"]


def test_a_failed_job_is_reported_by_its_cause(tmp_path):
    def fail():
        trace = "Traceback (most recent call last):\n  File 'main.py'\nValueError: no windows"
        raise RuntimeError(f"Job failed with trace:\n{trace}\nSee the logs.")

    experiment = Shaped("m", "A", 0.5)
    experiment.run = fail
    with pytest.raises(cortally.CortallyError, match=r"m on A, seed 33: ValueError: no windows$"):
        ranked([experiment], tmp_path)


def test_repeats_and_failures_are_errors(tmp_path):
    with pytest.raises(cortally.InputError, match="Two experiments are a on age"):
        cortally.BenchmarkAggregator([Theirs("a", 0)] * 2, output_dir=tmp_path).run()
    experiments = [Theirs("a", 0), Theirs("b", 0, lr=2)]
    with pytest.raises(cortally.CortallyError, match="b on age, seed 0: FloatingPointError"):
        cortally.BenchmarkAggregator(experiments, output_dir=tmp_path).run()
    with pytest.raises(FloatingPointError):
        cortally.BenchmarkAggregator(experiments, output_dir=tmp_path, debug=True).run()


def test_cortallys_experiments_train_once_and_are_the_commands_runs(lab):
    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml", {"pretraining_overlap": ["ridge"]})

    def aggregate():
        experiments = [
            cortally.Experiment(task="task.yaml", model=m, data="data") for m in ("ridge", "dummy")
        ]
        return cortally.BenchmarkAggregator(experiments, max_workers=2).run()

    first = aggregate()
    assert first["test/bal_acc"].tolist() == [1, 0.5]
    assert aggregate().equals(first)
    assert len(lab.runs()) == 2
    assert "ridge" in (lab.folder / "outputs/other/pretraining_overlap.csv").read_text()
    assert (lab.folder / "outputs/other/computational_stats.json").exists()
    printed = lab.cortally(
        "run task.yaml --data data -m ridge --seeds 1 --no-figures --format json"
    )
    assert "2 already finished" in printed.err
    assert printed.by_model("n_overlap") == {"ridge": 1}


def test_an_experiment_that_is_refused_or_fails_does_not_stop_cortallys_others(lab):
    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml")
    write_task(lab.folder / "votes.yaml", metric="subject/bal_acc")
    (lab.folder / "broken.yaml").write_text("kind: estimator\nfactory: sklearn.svm:LinearSVC\n")
    given = [("votes.yaml", "dummy"), ("task.yaml", "broken.yaml"), ("task.yaml", "dummy")]
    experiments = [cortally.Experiment(task=task, model=m, data="data") for task, m in given]
    with pytest.raises(cortally.CortallyError, match="2 experiments failed") as failure:
        cortally.BenchmarkAggregator(experiments).run()
    assert "needs one target for each subject" in str(failure.value)
    assert "broken on ours, seed 33: " in str(failure.value)
    assert [experiment.is_finished() for experiment in experiments] == [False, False, True]


def test_cortallys_folds_give_the_benchmarks_scores(lab):
    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml", split={"kind": "random", "folds": 2})
    experiments = [
        cortally.Experiment(task="task.yaml", model=model, data="data", fold=fold)
        for model in ("chance", "dummy")
        for fold in (0, 1)
    ]
    table = cortally.BenchmarkAggregator(experiments, debug=True).run()
    means = table.groupby("model")["score"].mean().to_dict()
    results = pd.read_csv(lab.folder / "outputs/core/core_results_table.csv").iloc[0]
    assert set(means) == {"chance", "dummy"}
    assert {model: results[model] / 100 for model in means} == pytest.approx(means, abs=1e-5)


def test_plot_cached_never_trains_and_needs_no_recordings(lab):
    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml")
    (lab.folder / "broken.yaml").write_text("kind: estimator\nfactory: sklearn.svm:LinearSVC\n")
    lab.cortally("run task.yaml --data data --seeds 1 -m ridge broken.yaml")
    shutil.rmtree(lab.folder / "data")
    n_runs = len(lab.runs("train"))
    line = "run task.yaml --data data --seeds 2 --plot-cached --output out -m ridge broken.yaml"
    printed = lab.cortally(line)
    assert printed.status == 2
    assert " ".join(printed.out.splitlines()[1].split()) == "task ours 1/2 0/2 (1 failed) 1/2 1/2"
    assert "Planned, but not finished: broken" in lab.cortally(line, "--missing", "drop-models").out
    assert (lab.folder / "out/core/core_bar_chart.png").exists()
    write_task(lab.folder / "task.yaml", window={"duration": 0.5})
    assert "No finished run of ridge" in lab.cortally(line).err
    assert len(lab.runs("train")) == n_runs
