"""The probe that is solved in closed form, beside scikit-learn's ridge."""

import dataclasses
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_model
from scipy.special import expit
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.preprocessing import StandardScaler
from torch import nn

from cortally.catalog import ModelSpec, Recipe, read_model, read_task
from cortally.mlproject.adaptations import adapted
from cortally.mlproject.data.splits import Split
from cortally.mlproject.models import fit_model, is_deterministic, validate_model
from cortally.mlproject.models.fit import DivergenceError
from cortally.mlproject.models.ridge_path import RidgePath
from cortally.mlproject.models.ridge_probe import PENALTIES
from cortally.mlproject.tuning.space import search_of
from tests.encoders import Patches, setup_of
from tests.planted import KINDS, changed, planted

pytestmark = pytest.mark.quick

OWN = ModelSpec(name="own", kind="encoder", factory="tests.encoders:Patches")
SAMPLES = ModelSpec(name="samples", kind="encoder", factory="torch.nn:Flatten")


class Adapting(nn.Module):
    """Its checkpoint holds all but a channel adapter, which is made at its first call."""

    pretrained_part = "backbone"

    def __init__(self, is_used=True):
        super().__init__()
        self.adapter, self.backbone, self.is_used = nn.LazyConv1d(5, 1), Patches(5), is_used

    def forward(self, x):
        mixed = self.adapter(x)
        return self.backbone(mixed if self.is_used else x)


ADAPTING = ModelSpec(name="adapting", kind="encoder", factory=f"{__name__}:Adapting")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def weights(tmp_path):
    torch.manual_seed(0)
    save_model(Patches(5), tmp_path / "own.safetensors")
    return tmp_path / "own.safetensors"


def probed(windows, model=SAMPLES, path=None, seed=33, **recipe):
    setup = setup_of(model, "ridge_probe", path, batch_size=64, **recipe)
    return fit_model(setup, windows, seed, lambda *_: None)


def with_noise(windows, sd):
    noise = np.random.default_rng(1).normal(0, sd, windows.samples.shape)
    return changed(windows, samples=(windows.samples + noise).astype(np.float32))


def standardised(windows):
    """The training and test samples, side by side, z-scored by the former."""
    flat = windows.samples.reshape(len(windows.samples), -1).astype(float)
    scaler = StandardScaler().fit(flat[windows.split.train])
    return scaler.transform(flat[windows.split.train]), scaler.transform(flat[windows.split.test])


@pytest.mark.parametrize("width", [7, 29, 30, 90])
def test_every_penalty_gives_scikit_learns_ridge(width, monkeypatch):
    monkeypatch.setattr("cortally.metrics.arrays._VALUES_AT_ONCE", 100)
    rng = np.random.default_rng(width)
    x, y, weights = rng.normal(size=(30, width)), rng.normal(size=(30, 2)), rng.uniform(1, 5, 30)
    x[:, 0], x[:, 1] = 0, x[:, 2]
    path = RidgePath(x.__getitem__, y.__getitem__, weights)
    left_out = path.left_out(np.array([4]))
    for penalty in PENALTIES[::4]:
        peer = Ridge(alpha=penalty * weights.sum())
        slopes, intercepts = path.solution(penalty)
        np.testing.assert_allclose(slopes, peer.fit(x, y, weights).coef_.T, atol=1e-7)
        np.testing.assert_allclose(intercepts, peer.intercept_, atol=1e-7)
        peer.fit(x, y, np.where(np.arange(30) == 4, 0, weights))
        np.testing.assert_allclose(left_out(penalty), peer.predict(x[[4]]), atol=1e-5)


@pytest.mark.parametrize("n_times", [8, 64], ids=["tall", "wide"])
@pytest.mark.parametrize(
    "recipe", [{}, {"class_weights": True}, {"sampler": "class_balanced"}], ids=str
)
def test_classes_are_those_of_the_ridge_classifier_that_validation_chooses(n_times, recipe):
    windows = with_noise(planted("multiclass", n_times), 12)
    train, val = windows.split.train, windows.split.val
    rarer = train[(windows.targets[train] > 0) | (train % 4 == 0)]
    windows = changed(windows, split=dataclasses.replace(windows.split, train=rarer))
    fit, (x, x_test) = probed(windows, **recipe), standardised(windows)
    x_val = standardised(changed(windows, split=dataclasses.replace(windows.split, test=val)))[1]
    peers = {
        penalty: RidgeClassifier(penalty * len(x), class_weight="balanced" if recipe else None).fit(
            x, windows.targets[rarer]
        )
        for penalty in PENALTIES
    }
    np.testing.assert_array_equal(fit.test.predicted, peers[fit.usage["penalty"]].predict(x_test))
    truth = windows.targets[val]
    best = max(
        np.mean([(peer.predict(x_val)[truth == k] == k).mean() for k in range(3)])
        for peer in peers.values()
    )
    assert fit.val.scores()["bal_acc"] == pytest.approx(best)


@pytest.mark.parametrize("class_weights", [False, True])
def test_each_label_is_that_of_its_own_ridge_classifier(class_weights):
    windows = with_noise(planted("multilabel", 8), 8)
    fit, (x, x_test) = probed(windows, class_weights=class_weights), standardised(windows)
    alpha, weighting = fit.usage["penalty"] * len(x), "balanced" if class_weights else None
    for label, predicted in zip(
        windows.targets[windows.split.train].T, fit.test.predicted.T, strict=True
    ):
        peer = RidgeClassifier(alpha, class_weight=weighting).fit(x, label)
        np.testing.assert_array_equal(predicted, peer.predict(x_test))


def test_numbers_are_those_of_the_ridge_regression_in_their_own_unit():
    windows = planted("regression", 8, unit=1e-12)
    windows = changed(windows, targets=windows.targets * 30 + 50, standardize=True)
    fit, (x, x_test) = probed(windows), standardised(windows)
    peer = Ridge(fit.usage["penalty"] * len(x)).fit(x, windows.targets[windows.split.train])
    np.testing.assert_allclose(fit.test.y_score.ravel(), peer.predict(x_test).ravel(), rtol=1e-5)


def test_a_regression_is_not_shrunk_for_the_sake_of_its_correlation():
    windows = with_noise(planted("regression", 32), 6)
    usual, by_correlation = probed(windows), probed(windows, monitor="pearsonr")
    assert usual.test.scores()["r2_score"] > 0.2 > by_correlation.test.scores()["r2_score"]


@pytest.mark.parametrize("kind", KINDS)
def test_an_encoders_features_serve_every_objective(weights, kind):
    fit = probed(planted(kind), OWN, weights)
    metric = {"multilabel": "f1_score_macro", "retrieval": "full_retrieval/top5_acc"}.get(kind)
    metric = metric or ("bal_acc" if fit.test.has_one_class else "pearsonr")
    assert min(fit.test.scores()[metric], fit.fair.scores()[metric]) > 0.8


@pytest.mark.parametrize(("prior", "slack"), [(0.5, 0.03), (0.15, 0.05)])
def test_probabilities_are_near_the_true_ones(prior, slack):
    """With a rare class, the ridge classifier's own boundary is a little off the true one."""
    rng, windows = np.random.default_rng(0), planted("binary", 1, 6000)
    classes = (rng.random(6000) < prior).astype(int)
    samples = rng.normal(size=(6000, 5, 1)).astype(np.float32)
    samples[:, 0, 0] += 1.5 * classes
    fit = probed(changed(windows, samples=samples, targets=classes), monitor="loss")
    odds = 1.5 * (samples[windows.split.test, 0, 0] - 0.75) + np.log(prior / (1 - prior))
    assert np.abs(fit.test.y_score[:, 1] - expit(odds)).mean() < slack


def test_only_the_training_part_shapes_the_head():
    windows = planted("binary", 8)
    samples = windows.samples.copy()
    samples[windows.split.test] = samples[windows.split.test] * 9 + 100
    heads = [probed(w).model.state_dict() for w in (windows, changed(windows, samples=samples))]
    torch.testing.assert_close(*heads, rtol=0, atol=0)
    expected = windows.samples[windows.split.train].mean(axis=0).ravel()
    np.testing.assert_allclose(heads[0]["pool.mean"], expected, atol=1e-5)


def test_the_choice_of_penalty_flatters_no_fair_score():
    """Labels are noise, so 0.5 is the truth."""
    windows, scores = planted("binary", 8, 100), []
    setup = setup_of(SAMPLES, "ridge_probe", batch_size=64)
    train, val = np.split(np.arange(100), [50])
    windows = changed(windows, split=Split(train, val, val[:0], train))
    for seed in range(30):
        targets = np.random.default_rng(seed + 1).permutation(np.arange(100) % 2)
        fit = validate_model(setup, changed(windows, targets=targets), 33, lambda *_: None)
        scores.append([fit.val.scores()["bal_acc"], fit.fair.scores()["bal_acc"]])
    chosen, fair = np.mean(scores, axis=0)
    assert fair == pytest.approx(0.5, abs=0.025)
    assert chosen > fair + 0.035


def test_a_constant_feature_is_ignored_and_nan_is_refused():
    windows = planted("binary", 8)
    windows.samples[:, 4] = 1000
    windows.samples[0, 4] = np.nextafter(np.float32(1000), np.float32(2000))
    assert not probed(windows).model.pool.factor[-8:].any()
    windows.samples[7, 0, 0] = np.nan
    with pytest.raises(DivergenceError, match="the input held NaN or infinite values: window 7"):
        probed(windows)


def test_features_are_shared_with_the_linear_probe_and_all_fractions(weights):
    windows = changed(planted("multiclass", n_windows=100), identity="planted")
    fit_model(setup_of(OWN, "linear_probe_mean", weights), windows, 34, lambda *_: None)
    fewer = changed(windows, split=dataclasses.replace(windows.split, train=np.arange(20)))
    Patches.n_seen = 0
    cached = probed(fewer, OWN, weights)
    assert Patches.n_seen <= 1  # A window of noise.
    setup = setup_of(OWN, "ridge_probe", weights, batch_size=64)
    anew = fit_model(setup, fewer, 33, lambda *_: None, fast=False)
    assert Patches.n_seen == 60
    np.testing.assert_allclose(cached.test.y_score, anew.test.y_score, atol=1e-4)


def test_seeds_are_one_fit_only_if_they_cannot_differ(weights):
    windows = changed(planted("multiclass", n_windows=100), identity="planted")
    for setup, is_one in [
        (setup_of(OWN, "ridge_probe", weights), True),
        (setup_of(OWN, "ridge_probe"), False),
        (setup_of(ADAPTING, "ridge_probe", weights), False),
        (setup_of(ADAPTING, "ridge_probe", weights, {"is_used": False}), True),
    ]:
        one, other = (fit_model(setup, windows, s, lambda *_: None).test.y_score for s in (1, 2))
        assert is_deterministic(setup, windows) == np.array_equal(one, other) == is_one
    assert not is_deterministic(setup_of(OWN, "linear_probe_mean", weights), windows)


def test_settings_without_effect_make_no_other_runs_and_are_not_tuned():
    problem = read_task("eeg/motor_imagery").problems()[0]
    setup = problem.setup(read_model("labram"))

    def probe(**settings):
        recipe = setup.recipe.overlaid(Recipe(**settings))
        return next(adapted(problem, replace(setup, recipe=recipe), ["ridge_probe"]))

    assert probe(lr=0.1, max_epochs=2).config == probe().config != probe(monitor="loss").config
    assert "lr" not in problem.config(probe())["training"] | problem.settings_by_origin(probe())[1]
    assert not search_of(problem, probe()).training
    names = [way.adaptation.name for way in adapted(problem, setup, ["ridge_probe", "all"])]
    assert (len(names), names[-1]) == (13, "ridge_probe")
