"""Two people tune one model in one tracking store."""

import json
import sys

import pytest

import cortally
from cortally.tracking.search import search_runs
from cortally.tracking.store import open_store
from tests.tuning.toys import settings_and_values, tags, write_all, write_model


@pytest.fixture
def tune(lab, monkeypatch):
    """Tune as a person, who by default has a storage of their own."""
    write_all(lab.folder)

    def tune(person, n_trials, storage=None, **options):
        with monkeypatch.context() as patch:
            patch.setenv("MLFLOW_TRACKING_USERNAME", person)
            options = {"n_seeds": 1, "storage": storage or f"{person}.db"} | options
            return cortally.tune(
                "task.yaml", "noisy.yaml", n_trials=n_trials, figures=False, **options
            )

    return tune


def counting(experiment=None):
    return list(search_runs(open_store(experiment), "tags.`cortally.model` = 'noisy+tuned'"))


def results_of(lab, person):
    """Return a person's studies, trials and tuned runs, but for the marks that others may set."""
    marks = ("cortally.superseded_by", "cortally.study")
    return [
        (
            run.info.run_id,
            run.info.end_time,
            run.data.metrics,
            {name: value for name, value in run.data.tags.items() if name not in marks},
        )
        for run in lab.runs()
        if run.data.tags["mlflow.user"] == person
        and tags(run, "kind") in ("study", "trial", "train")
    ]


@pytest.mark.parametrize("storage", [None, pytest.param("team.db", marks=pytest.mark.long)])
def test_a_smaller_or_equal_budget_takes_nothing_back(lab, tune, storage):
    anns = tune("ann", 5, storage)
    assert anns.best["trial"].item() >= 2  # Two trials alone would choose worse settings.
    before, (result,) = results_of(lab, "ann"), counting()
    for n_trials in (2, 5):
        assert tune("ben", n_trials, storage).trials.equals(anns.trials)
        assert counting() == [result]
    assert results_of(lab, "ann") == before
    assert not results_of(lab, "ben")


@pytest.mark.parametrize("storage", [None, pytest.param("team.db", marks=pytest.mark.long)])
def test_a_larger_budget_goes_on_in_a_run_of_its_own(lab, tune, storage):
    anns = tune("ann", 2, storage)
    before = results_of(lab, "ann")
    bens = tune("ben", 5, storage)
    assert bens.trials["run_id"][:2].tolist() == anns.trials["run_id"].tolist()
    assert [number for number, *_ in settings_and_values(lab.runs("trial"))] == [0, 1, 2, 3, 4]
    lists = [json.loads(lab.artifact(run, "trials.json")) for run in lab.runs("study")]
    assert list(map(len, lists)) == [2, 5]
    (result,) = counting()
    assert (result.tags["mlflow.user"], result.tags["cortally.tuning_trials"]) == ("ben", "5")
    assert result.metrics["val_best/auroc"] == bens.best["value"].item() > anns.best["value"].item()

    assert tune("ann", 2, storage).trials.equals(bens.trials)
    assert counting() == [result]
    assert results_of(lab, "ann") == before


def test_a_colleagues_run_whose_settings_stay_the_best_is_copied(lab, tune):
    write_model(lab.folder, {"arguments": {"noise": [0.5, 20.0, 30.0]}}, arguments={"noise": 0.5})
    tune("ann", 1, n_seeds=2)
    before, originals = results_of(lab, "ann"), counting()
    assert tune("ben", 3).best["trial"].item() == 0
    assert results_of(lab, "ann") == before
    study = lab.runs("study")[-1]
    for original, copy in zip(originals, counting(), strict=True):
        assert (copy.tags["mlflow.user"], copy.tags["cortally.tuning_trials"]) == ("ben", "3")
        assert copy.params == original.params
        assert copy.metrics == original.metrics | {
            name: value for name, value in copy.metrics.items() if name.startswith("val_fair/")
        }
        assert copy.metrics["val_fair/auroc"] == study.data.metrics["val_fair/auroc"]
        old, new = (lab.client.get_run(run.run_id) for run in (original, copy))
        assert lab.artifact(new, "predictions.npz") == lab.artifact(old, "predictions.npz")
        assert new.inputs.to_dictionary() == old.inputs.to_dictionary()


@pytest.mark.long
def test_each_seed_counts_once_with_one_budget_however_often_it_is_copied(lab, tune):
    def ranked():
        rows = lab.cortally("runs --format json").json()
        assert lab.cortally("benchmark --no-figures").status == 0
        tuned = [row for row in rows if row["model"] == "noisy+tuned"]
        return sorted((int(row["seed"]), int(row["tuning_trials"])) for row in tuned)

    noise = {"noise": [0.5, 20.0, 30.0, 40.0, 50.0]}
    write_model(lab.folder, {"arguments": noise}, arguments={"noise": 0.5})
    tune("ann", 1, n_seeds=2)
    tune("ben", 2)
    assert ranked() == [(33, 2), (34, 2)]
    assert tune("ann", 4).best["trial"].item() == 0
    assert ranked() == [(33, 4), (34, 4)]

    lab.client.delete_run(counting()[-1].run_id)
    assert ranked() == [(33, 4), (34, 2)]  # Ben's copy is back, with the budget that it had.
    tune("ben", 1, n_seeds=3)
    assert ranked() == [(33, 4), (34, 4), (35, 4)]


@pytest.mark.long
@pytest.mark.parametrize("fit", [2, 3], ids=["in a trial", "in the final run"])
def test_whoever_ends_last_keeps_the_larger_study(lab, tune, monkeypatch, fit):
    """All of Ann's command falls within one of Ben's fits."""
    anns, fits = [], iter(range(1, 100))
    meanwhile = lambda: next(fits) == fit and anns.append(tune("ann", 5))  # noqa: E731
    monkeypatch.setattr(sys, "before_fit", meanwhile, raising=False)
    tune("ben", 2)
    (result,) = counting()
    assert (result.tags["mlflow.user"], result.tags["cortally.tuning_trials"]) == ("ann", "5")
    assert tune("ben", 2).trials.equals(anns[0].trials)
    assert counting() == [result]


@pytest.mark.long
def test_a_damaged_list_of_trials_stops_only_those_who_need_it(lab, tune):
    tune("ann", 3)
    (path,) = lab.folder.glob("mlartifacts/**/trials.json")
    rows = json.loads(path.read_text())
    for damaged in ("[{", json.dumps([rows[0] | {"arguments.noise": 1e9}]), "[1]"):
        path.write_text(damaged)
        printed = lab.cortally("tune task.yaml -m noisy.yaml --trials 1 --storage ben.db")
        printed.refused("trials.json", "is damaged", "delete that run")
    tune("ann", 3)
    assert json.loads(path.read_text()) == rows


@pytest.mark.long
def test_a_network_is_drawn_and_pruned_as_if_one_person_had_tuned_it(lab, tune):
    write_all(lab.folder, metric="bal_acc")
    search = {"training": {"lr": {"low": 1e-5, "high": 1e-1, "log": True}, "batch_size": [16, 32]}}
    network = {"kind": "network", "factory": "tests.tuning.toys:linear"}
    write_model(lab.folder, search, **network, training={"max_epochs": 8, "patience": 8})
    alone = tune("eve", 12, experiment="alone").trials.drop(columns="run_id")
    assert "pruned" in set(alone["state"][5:])
    tune("ann", 5)
    assert tune("ben", 12).trials.drop(columns="run_id").equals(alone)
