"""Objectives from a task file to a benchmark, on simulated recordings."""

import math

import numpy as np
import pytest

import cortally
from cortally.catalog import list_models, list_tasks, read_model, read_task
from cortally.mlproject.checks import check_settings, not_applicable
from tests.recordings import write_folder, write_task

VECTORS = {"events": ["a", "b"], "labels": {"column": "code", "embedding": {"file": "v.npz"}}}
LABELS = {
    "multiclass": {},
    "multilabel": {"events": ["a", "b"], "labels": {"overlap": ["a", "b"]}},
    "regression": VECTORS,
    "retrieval": VECTORS,
}


@pytest.fixture
def task(lab):
    write_folder(lab.folder)
    np.savez(lab.folder / "v.npz", a=[1.0, 0, 3], b=[0.0, 2, 1])

    def task(objective, name="task", **settings):
        path = lab.folder / f"{name}.yaml"
        return write_task(path, LABELS[objective], objective=objective, **settings)

    return task


def test_cells_that_cannot_exist_are_not_gaps(lab, task):
    tasks = task("regression", "numbers", handcrafted=None), task("multilabel", "labels")
    printed = lab.cortally("run -m ridge logistic handcrafted dummy --seeds 1 --", *tasks)
    assert printed.status == 0, printed.err
    assert "pearsonr not applicable" in printed.err
    benchmark = cortally.load_runs()
    scores = benchmark.table.set_index(["task", "model"])["score"]
    assert math.isnan(scores["numbers", "dummy"])
    assert min(scores["numbers", "ridge"], scores["labels", "logistic"]) > 0.9
    (note,) = (note for note in benchmark.mean_ranks().notes if note.startswith("Not applicable"))
    assert all(f"{model} on numbers" in note for model in ("dummy", "handcrafted", "logistic"))
    assert "ridge" not in note


def test_a_finished_run_takes_a_headline_that_it_did_not_log(lab, task):
    (first,) = lab.cortally("train -m ridge --format json --task", task("retrieval")).json()
    assert len(lab.runs()[0].data.metrics) < 30
    metric = "full_retrieval/inv_norm_rank_mean_subject-agg_size=250"
    other = task("retrieval", metric=metric)
    (second,) = lab.cortally("train -m ridge --format json --task", other).json()
    assert (second["run_id"], second["score"]) == (first["run_id"], 1)
    for split in ("test", "val"):
        assert cortally.load_runs(split=split).table["score"].tolist() == [1]
    stored = cortally.load_predictions(first["run_id"]).scores()
    assert stored == pytest.approx(cortally.load_scores(first["run_id"])["test"], nan_ok=True)


def test_folds_are_fitted_apart_and_raise_no_warning(lab, task):
    split = {"kind": "random", "folds": 3}
    printed = lab.cortally(
        "run -m ridge --seeds 1 --no-figures --", task("multiclass", split=split)
    )
    assert printed.status == 0, printed.err
    assert "different examples" not in printed.err
    table = cortally.load_runs().table.query("model == 'ridge'")
    assert table["test_set"].nunique() > 1
    tested = [cortally.load_predictions(run_id).example for run_id in table["run_id"]]
    assert sorted(np.concatenate(tested)) == list(range(140))


def test_shuffled_targets_do_not_beat_chance(lab, task):
    for flag, at_chance in (("", False), ("--shuffle-labels", True)):
        assert lab.cortally(f"train -m ridge {flag} --task", task("multilabel")).status == 0
        assert ("cortally.at_chance" in lab.runs()[-1].data.tags) == at_chance


@pytest.mark.parametrize(
    ("objective", "settings", "phrase"),
    [
        ("multilabel", {"metric": "bal_acc"}, "Unknown metric 'bal_acc'"),
        ("multiclass", {"metric": "sensitivity"}, "need 'positive'"),
        ("regression", {"metric": "bmae"}, "Unknown metric 'bmae'"),
        ("retrieval", {"training": {"monitor": "bal_acc"}}, "Unknown monitor"),
        ("retrieval", {"handcrafted": "cov_ts_lr"}, "Choose from: cov_ts_ridge"),
        ("multilabel", {"training": {"sampler": "class_balanced"}}, "does not fit these targets"),
        ("multiclass", {"metric": "subject/acc"}, "one target for each subject"),
    ],
)
def test_settings_that_do_not_fit_the_objective_are_refused(lab, task, objective, settings, phrase):
    lab.cortally("run -m eegnet handcrafted --", task(objective, **settings)).refused(phrase)
    assert not lab.runs()


@pytest.mark.parametrize("name", list_tasks())
def test_every_task_of_the_catalogue_has_its_floors(name):
    specs = [read_model(model) for model in list_models()]
    for problem in read_task(name).problems(["all"]):
        setups = [problem.setup(spec) for spec in specs]
        check_settings(problem, setups)
        applicable = {spec.name for spec in specs if not not_applicable(problem, spec)}
        assert {"dummy", "chance", "ridge"} <= applicable
        assert ("handcrafted" in applicable) == bool(problem.task.handcrafted)
        assert ("fmri_mlp" in applicable) != ("eegnet" in applicable)


def test_too_few_items_for_top_5_are_noted(lab, task):
    path = task("retrieval", training={"max_epochs": 1})
    printed = lab.cortally("train -m eegnet --task", path)
    assert "which is 1 for every model" in printed.err
    assert "chooses epochs badly" in printed.err
    assert lab.runs()[0].data.metrics["val/batch_top5_acc"] == 0
