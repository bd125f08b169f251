import dataclasses

import numpy as np
import pytest
import torch
from sklearn.utils.class_weight import compute_class_weight

from cortally import CortallyError, InputError
from cortally.catalog import Recipe, read_model, read_task
from cortally.metrics import chance_bound
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.windows.cutting import load_windows
from cortally.mlproject.models import fit_model
from cortally.mlproject.models.cospectra import log_cospectra
from cortally.mlproject.models.recipe import class_weights


@pytest.fixture(scope="module")
def problem():
    return read_task("demo/simulated").problems(["simulated-5"])[0]


@pytest.fixture(scope="module")
def windows(problem):
    return load_windows(audited_splits(problem, None)[0], problem.task.preprocessing)


@pytest.fixture
def fit(problem, windows):
    def fit(model, seed=33, windows=windows, curve=None, fast=True, arguments=None, **recipe):
        setup = problem.setup(read_model(model))
        setup = dataclasses.replace(
            setup,
            arguments=setup.arguments | (arguments or {}),
            recipe=setup.recipe and setup.recipe.overlaid(Recipe(**recipe)),
        )
        epochs = [] if curve is None else curve
        return fit_model(setup, windows, seed, lambda *epoch: epochs.append(epoch), fast=fast)

    return fit


@pytest.mark.parametrize(
    ("model", "arguments"),
    [
        ("eegnet", {}),
        ("shallow_fbcsp_net", {}),
        ("ridge", {}),
        ("handcrafted", {"pipeline": "cov_ts_lr"}),
        ("handcrafted", {"pipeline": "xdawn_ts_lr"}),
    ],
)
def test_models_find_the_simulated_signal(fit, windows, model, arguments):
    result = fit(model, arguments=arguments)
    bound = chance_bound(windows.targets[windows.split.test], result.test.y_score, alpha=0.001)
    assert result.test.scores()["bal_acc"] > bound
    np.testing.assert_allclose(result.test.y_score.sum(axis=1), 1)


@pytest.mark.parametrize(("sfreq", "n_times"), [(120, 480), (80, 128), (256, 333), (4000, 200)])
def test_cospectra_equal_pyriemanns(sfreq, n_times):
    from pyriemann.estimation import CoSpectra

    samples = np.random.default_rng(0).normal(3, 2, size=(2, 4, n_times))
    expected = CoSpectra(128, 0.75, 2, 40, sfreq).transform(samples)
    expected[:, range(4), range(4)] = np.log1p(expected[:, range(4), range(4)])
    expected = expected[:, *np.triu_indices(4)].reshape(2, -1)
    np.testing.assert_allclose(log_cospectra(samples, sfreq), expected, rtol=1e-9)


def test_cospectra_tell_frequencies_apart():
    from cortally.mlproject.models.handcrafted import Handcrafted

    targets = np.arange(40) % 2
    waves = np.sin(2 * np.pi * (10 + 10 * targets[:, None, None]) * np.arange(240) / 120)
    samples = waves + np.random.default_rng(0).normal(size=(40, 3, 240))
    model = Handcrafted("cospectra_log_lr").fit(samples[:20], targets[:20])
    assert model.predict(samples[20:]).tolist() == targets[20:].tolist()


def test_dummy_predicts_the_commonest_class_of_train_and_validation(fit, windows):
    targets = windows.targets.copy()
    targets[windows.split.train[:10]], targets[windows.split.val] = 1, 2
    targets[windows.split.test] = 3
    result = fit("dummy", windows=dataclasses.replace(windows, targets=targets))
    assert set(result.test.y_score.argmax(axis=1)) == {2}
    assert set(result.val.y_score.argmax(axis=1)) == {1}


def test_the_seed_decides_the_result_and_leaves_the_global_state(fit):
    state = torch.get_rng_state()
    first, again, other = (fit("eegnet", seed, max_epochs=3) for seed in (33, 33, 34))
    assert np.array_equal(first.test.y_score, again.test.y_score)
    assert not np.allclose(first.test.y_score, other.test.y_score)
    assert torch.equal(torch.get_rng_state(), state)
    assert first.device == ("cuda" if torch.cuda.is_available() else "cpu")


@pytest.mark.parametrize("model", ["eegnet", "shallow_fbcsp_net"])
def test_fast_and_stock_training_give_the_same_curve(fit, model):
    fast, stock = [], []
    fit(model, curve=fast, max_epochs=3, lr=1e-3)
    fit(model, curve=stock, max_epochs=3, lr=1e-3, fast=False)
    assert [loss for _, loss, _ in fast] == pytest.approx([loss for _, loss, _ in stock], rel=1e-3)


def test_training_stops_early_and_keeps_the_best_epoch(fit, windows):
    curve = []
    result = fit("eegnet", curve=curve, max_epochs=60, patience=3)
    scores = [scores["bal_acc"] for _, _, scores in curve]
    assert result.usage["best_epoch"] == np.argmax(scores) == len(scores) - 4
    assert result.val.scores()["bal_acc"] == max(scores)


@pytest.mark.parametrize("model", ["eegnet", "ridge", "handcrafted", "chance"])
def test_test_labels_change_no_prediction(fit, windows, model):
    targets = windows.targets.copy()
    targets[windows.split.test] = 0
    corrupt = dataclasses.replace(windows, targets=targets)
    expected = fit(model, max_epochs=2).test.y_score
    assert np.array_equal(fit(model, windows=corrupt, max_epochs=2).test.y_score, expected)


def test_a_warm_up_of_exactly_one_step_trains(fit):
    curve = []
    fit("eegnet", curve=curve, max_epochs=10, patience=10, batch_size=1000)
    assert curve[-1][1] < curve[0][1]


def test_class_weights_are_balanced():
    targets = np.array([0, 0, 0, 2])
    expected = compute_class_weight("balanced", classes=np.array([0, 2]), y=targets)
    assert class_weights(targets, 3).tolist() == [expected[0], 1, expected[1]]


def test_failures_name_their_cause(fit):
    with pytest.raises(CortallyError, match=r"NaN or infinite\. Lower 'lr'"):
        fit("eegnet", lr=1e30)
    with pytest.raises(InputError, match=r"Cannot build the model 'eegnet'.*F9"):
        fit("eegnet", arguments={"F9": 1})
