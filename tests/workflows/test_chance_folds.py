"""A seed is tested against chance on all of its folds together."""

import numpy as np
import pytest
import yaml
from scipy.stats import hypergeom

import cortally
from cortally.metrics import Predictions
from cortally.metrics.chance import chance_test, joint_chance_test

TRAIN = "train --task t/task.yaml -m ridge --fold"


def fold(number, y_true, guesses):
    size = len(y_true)
    names = np.full(size, f"s{number}")
    example = number * size + np.arange(size)
    predictions = Predictions(y_true, np.eye(2)[guesses], example, names, names, np.arange(2))
    return predictions, {"bal_acc": np.mean(y_true == guesses)}


def test_the_joint_bound_is_that_of_the_exact_stratified_test():
    y_true = np.repeat([0, 1], 10)
    guesses = np.repeat([0, 1, 0, 1], [7, 3, 3, 7])
    folds = [fold(number, y_true, guesses) for number in range(16)]
    exact = np.ones(1)
    for _ in folds:
        exact = np.convolve(exact, hypergeom(20, 10, 10).pmf(range(11)))
    joint = joint_chance_test(folds)
    assert joint.bound == pytest.approx(np.searchsorted(exact.cumsum(), 0.95) / 160, abs=0.007)
    assert joint.passed
    assert not chance_test(*folds[0]).passed
    # The same examples, tested 16 times, are no more evidence than once.
    assert joint_chance_test(16 * folds[:1]).bound == pytest.approx(0.69, abs=0.03)


def test_guesses_beat_chance_one_time_in_twenty():
    rng, y_true = np.random.default_rng(0), np.repeat([0, 1], 15)
    passed = [
        joint_chance_test([fold(n, y_true, rng.integers(2, size=30)) for n in range(4)]).passed
        for _ in range(200)
    ]
    assert 2 <= sum(passed) <= 17


def write_task(effect):
    rng, y = np.random.default_rng(0), np.arange(128) % 2
    x = rng.normal(size=(128, 2, 8)) + effect * y[:, None, None]
    path = cortally.task_from_arrays(x, y, "t", sfreq=120, unit="uV", subjects=np.arange(128) // 16)
    task = yaml.safe_load(path.read_text())
    path.write_text(yaml.safe_dump(task | {"split": {"kind": "cross_subject", "folds": 8}}))


def flagged(lab):
    runs = [run.data.tags for run in lab.runs("train")]
    return [tags.get("mlflow.note.content") for tags in runs if "cortally.at_chance" in tags]


def test_a_weak_effect_beats_chance_over_all_folds_also_in_runs_of_the_first_release(lab):
    write_task(0.35)
    for number in range(8):
        assert "chance" not in lab.cortally(TRAIN, number).err
    runs = lab.runs("train")
    alone = [cortally.load_predictions(run.info.run_id) for run in runs]
    assert sum(not chance_test(p, p.scores()).passed for p in alone) >= 3
    assert not flagged(lab)
    for run in runs:
        lab.client.delete_tag(run.info.run_id, "cortally.chance_folds")
        lab.client.set_tag(run.info.run_id, "cortally.at_chance", "true")
        lab.client.set_tag(run.info.run_id, "mlflow.note.content", "This run did not beat chance.")
    assert not cortally.load_runs().table["at_chance"].any()
    assert "chance" not in lab.cortally(TRAIN, 0).err
    assert not [run for run in lab.runs() if "mlflow.note.content" in run.data.tags]


def test_noise_is_flagged_in_every_fold_once_the_last_has_finished(lab):
    write_task(0)
    for number in range(7):
        lab.cortally(TRAIN, number)
    assert not flagged(lab)
    for _ in ("trained", "reused"):
        assert "did not beat chance" in lab.cortally(TRAIN, 7).err
    assert ["mean balanced accuracy over all 8 folds" in text for text in flagged(lab)] == 8 * [
        True
    ]
    assert cortally.load_runs().table["at_chance"].all()
