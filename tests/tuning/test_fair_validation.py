"""Real fits, runs and studies have validation scores that their own choices do not flatter."""

import json
import warnings

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import cortally
from cortally.metrics.selection import FairChoice, fair_predictions
from cortally.mlproject.data.splits import Split
from cortally.mlproject.data.windows import Windows
from cortally.tracking.predictions import load_val_predictions
from tests.planted import KINDS, changed, fit, planted
from tests.recordings import windows_of
from tests.tuning.toys import tags, write_all, write_model

TUNE = "tune task.yaml -m noisy.yaml --no-figures --seeds 2 --format json"
NETWORK = {"kind": "network", "factory": "tests.tuning.toys:linear"}


def noise(seed):
    example = np.arange(140)
    train, val, test = np.split(example, [30, 130])
    samples = np.random.default_rng(seed).normal(size=(140, 8, 4)).astype(np.float32)
    names, split = (example // 10).astype(str), Split(train, val, test, train)
    return Windows(samples, example % 2, names, names, split, ("a", "b"), tuple("ABCDEFGH"), 1)


def gain(predictions):
    """Return how many standard errors the mean score lies above chance."""
    return stats.ttest_1samp([p.scores()["bal_acc"] for p in predictions], 0.5).statistic


def val_rows(**options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return cortally.load_runs(split="val", **options).table.set_index("run_id")


def test_on_noise_only_the_best_of_many_epochs_or_trials_beats_chance():
    def network(windows, lr):
        return fit("fmri_linear", windows, lr=lr, max_epochs=8, patience=3)

    studies = [[network(noise(seed), lr) for lr in (0.1, 1, 10)] for seed in range(40)]
    assert gain(study[1].val for study in studies) > 3
    assert abs(gain(study[1].fair for study in studies)) < 2
    best = (max(study, key=lambda trial: trial.val.scores()["bal_acc"]) for study in studies)
    assert gain(trial.val for trial in best) > 6
    fair = (fair_predictions([trial.fair for trial in study], "bal_acc") for study in studies)
    assert abs(gain(fair)) < 2


@pytest.mark.parametrize("model", ["ridge", "handcrafted"])
def test_an_estimator_chooses_its_penalty_without_the_validation_labels(model):
    windows = planted("binary", n_windows=100)
    targets = windows.targets.copy()
    targets[windows.split.val] = 1 - targets[windows.split.val]
    first, second = fit(model, windows), fit(model, changed(windows, targets=targets))
    assert np.array_equal(first.fair.y_score, second.fair.y_score)


def test_on_noise_an_estimator_with_a_grid_of_penalties_is_at_chance():
    assert abs(gain(fit("ridge", noise(seed)).fair for seed in range(40))) < 2


@pytest.mark.parametrize("kind", KINDS)
def test_the_choosing_folds_see_the_loss_of_the_training(kind, monkeypatch):
    losses, curve, add = [], [], FairChoice.add

    def noting(choice, candidate):
        losses.append(choice.loss(candidate))
        add(choice, candidate)

    monkeypatch.setattr(FairChoice, "add", noting)
    windows = changed(planted(kind, n_times=4), standardize=kind in KINDS[3:])
    options = {"monitor": "loss", "max_epochs": 3, "class_weights": True}
    result = fit("fmri_linear", windows, curve=curve, **options)
    assert losses == pytest.approx([scores["loss"] for _, _, scores in curve], rel=1e-4)
    assert losses[2] < losses[1] < losses[0]
    assert result.fair.y_score.shape == result.val.y_score.shape


def test_runs_are_ranked_by_the_predictions_that_they_store(lab):
    write_all(lab.folder, metric="bal_acc")
    write_model(lab.folder, **NETWORK, search={}, training={"max_epochs": 6, "lr": 3e-3})
    assert lab.cortally("run task.yaml -m noisy.yaml ridge --seeds 1 --no-figures").status == 0
    rows, windows = val_rows(), windows_of(lab.folder)
    runs = [run for run in lab.runs("train") if tags(run, "model") in ("noisy", "ridge")]
    assert len(runs) == 2
    for run in runs:
        stored, row = load_val_predictions(run.info.run_id), rows.loc[run.info.run_id]
        assert stored.example.tolist() == windows.split.val.tolist()
        assert stored.subject.tolist() == windows.subjects[windows.split.val].tolist()
        assert stored.subject[0].startswith("sub-")
        assert set(json.loads(lab.artifact(run, "leave_out.json"))) == {
            "test/bal_acc",
            "val/bal_acc",
        }
        assert row["score"] == stored.scores()["bal_acc"] == run.data.metrics["val_fair/bal_acc"]
        assert run.data.metrics["val_fair/auroc"] == stored.scores()["auroc"]
        assert not row["optimistic"]


def test_a_score_is_optimistic_unless_nothing_was_chosen(lab):
    cases = {
        "network": ({"key": "1"}, ["val_best/bal_acc", "train/loss"], True),
        "tuned": ({"key": "2", "tuning_trials": 20}, ["val_best/bal_acc"], True),
        "own loop": ({}, ["val_best/bal_acc", "val/bal_acc"], True),
        "estimator": ({"key": "3"}, ["val_best/bal_acc"], False),
        "corrected": ({"key": "4"}, ["val_fair/bal_acc", "val_best/bal_acc", "train/loss"], False),
        "last epoch": ({}, ["val/bal_acc", "train/loss"], False),
    }
    for model, (run_tags, keys, _) in cases.items():
        run_id = lab.log(model, "t", 0.9, **run_tags)
        for key in keys:
            lab.client.log_metric(run_id, key, 0.6 if key == keys[0] else 0.7)
    rows = val_rows().set_index("model")
    assert rows["optimistic"].to_dict() == {model: case[2] for model, case in cases.items()}
    assert set(rows["score"]) == {0.6}


def tuned_runs(lab):
    runs = (run for run in lab.runs("train") if tags(run, "model") == "noisy+tuned")
    return [run for run in runs if not tags(run, "superseded_by")]


def check_tuned_runs(lab, n_trials):
    trials = [load_val_predictions(run.info.run_id) for run in lab.runs("trial")]
    assert len(trials) == n_trials
    expected, rows = fair_predictions(trials, "auroc"), val_rows()
    assert len(tuned_runs(lab)) == 2
    for run in tuned_runs(lab):
        assert np.array_equal(load_val_predictions(run.info.run_id).y_score, expected.y_score)
        assert rows.loc[run.info.run_id, "score"] == expected.scores()["auroc"]
        assert not rows.loc[run.info.run_id, "optimistic"]
    return run


class Guessing:
    def __init__(self, draw=0):
        self.draw = draw

    def fit(self, windows, targets):
        self.classes_ = np.unique(targets)
        return self

    def decision_function(self, windows):
        return np.random.default_rng(self.draw).normal(size=len(windows))


def write_guessing(folder):
    """The first trial is the luckiest of six."""
    write_all(folder)
    windows = windows_of(folder, metric="auroc")
    y_true, draws = windows.targets[windows.split.val], list(range(6))
    best = max(draws, key=lambda n: roc_auc_score(y_true, Guessing(n).decision_function(y_true)))
    search = {"arguments": {"draw": draws}}
    write_model(folder, search, factory=f"{__name__}:Guessing", arguments={"draw": best})


def test_tuned_runs_take_their_studys_predictions_also_when_it_is_extended(lab):
    write_guessing(lab.folder)
    lab.cortally(f"{TUNE} --trials 1").json()
    first = check_tuned_runs(lab, 1)
    assert first.data.metrics["val_fair/auroc"] == first.data.metrics["val_best/auroc"]
    errors = lab.artifact(first, "leave_out.json")
    lab.cortally(f"{TUNE} --trials 6").json()
    kept = check_tuned_runs(lab, 6)
    assert kept.info.run_id == first.info.run_id
    assert kept.data.metrics["val_fair/auroc"] < kept.data.metrics["val_best/auroc"]
    old, new = json.loads(errors), json.loads(lab.artifact(kept, "leave_out.json"))
    assert old["test/auroc"] == new["test/auroc"]
    assert old["val/auroc"] != new["val/auroc"]


def test_trials_without_predictions_are_flagged_until_force_fits_them_again(lab, monkeypatch):
    write_guessing(lab.folder)
    stored = []
    with monkeypatch.context() as patch:
        name = "cortally.mlproject.tuning.trials.store_val_predictions"
        patch.setattr(name, lambda _, predictions: stored.append(predictions))
        assert "--force" in lab.cortally(f"{TUNE} --trials 3").err
    ids = [run.info.run_id for run in tuned_runs(lab)]
    assert val_rows().loc[ids, "optimistic"].tolist() == [True, True]

    lab.cortally(f"{TUNE} --trials 3 --force").json()
    rows = val_rows().loc[[run.info.run_id for run in tuned_runs(lab)]]
    assert rows["score"].tolist() == [fair_predictions(stored, "auroc").scores()["auroc"]] * 2
    assert not rows["optimistic"].any()


def test_a_users_loop_is_scored_fairly_and_must_keep_its_examples(lab):
    rng, y_true, subjects = np.random.default_rng(0), np.arange(60) % 2, np.arange(60) // 20
    # Each epoch is right on one subject only, and so never on the subject that it is chosen for.
    epochs = [np.where((subjects == lucky) == y_true, 0.9, 0.1) for lucky in range(3)]
    with cortally.start_run(task="t", model="mine", seed=0) as run:
        for y_score in epochs:
            scores = run.log_validation(y_true, y_score, subjects=subjects)
            assert scores["bal_acc"] == pytest.approx(1 / 3)
        with pytest.raises(cortally.InputError, match="same order"):
            run.log_validation(rng.permutation(y_true), epochs[0], subjects=subjects)
        run.log_predictions(y_true, epochs[0], subjects=subjects)
    assert val_rows().loc[run.run_id, ["score", "optimistic"]].tolist() == [0, False]
    assert load_val_predictions(run.run_id).scores()["bal_acc"] == 0
