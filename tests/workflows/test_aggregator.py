import shutil
from dataclasses import dataclass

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


def test_other_settings_are_never_averaged_as_seeds(tmp_path):
    experiments = [Theirs("a", 0, lr=0.1), Theirs("a", 1, lr=0.5)]
    table = cortally.BenchmarkAggregator(experiments, output_dir=tmp_path).run()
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
    cortally.BenchmarkAggregator(experiments, output_dir=folder).run()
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
