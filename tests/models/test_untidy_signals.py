"""The baselines on simulated windows with flat channels, too low a rank, or very little data."""

import numpy as np
import pytest

from cortally.mlproject.data.splits import Split
from cortally.mlproject.models.handcrafted import FullRank
from tests.planted import changed, fit, planted

PIPELINES = [
    *("cov_ts_lr", "cov_ts_ridge", "xdawn_ts_lr", "cospectra_log_lr"),
    *("hudgins_lda", "hudgins_ridge"),
]
BASELINES = [*PIPELINES, "ridge", "logistic", "dummy", "chance"]


def with_samples(windows, samples):
    names = tuple(f"E{k}" for k in range(samples.shape[1]))
    return changed(windows, samples=samples.astype(np.float32), channels=names)


def flat_in(rows):
    def change(samples):
        samples[rows, 4] = 0
        return samples

    return change


def projected(samples):
    artefacts = np.linalg.qr(np.random.default_rng(1).normal(size=(5, 2)))[0]
    return samples - artefacts @ artefacts.T @ samples


FAULTS = {
    "flat": flat_in(slice(None)),
    "flat in training": flat_in(slice(80)),
    "flat in the test": flat_in(slice(80, None)),
    "flat in some recordings": flat_in(slice(20, 50)),
    "average reference": lambda x: x - x.mean(axis=1, keepdims=True),
    "projected": projected,
    "copied": lambda x: x[:, [0, 1, 2, 3, 4, 0, 0]],
    "more channels than samples": lambda x: np.tile(x[..., ::4], (1, 3, 1)),
    "one channel": lambda x: x[:, :1],
    "one channel and a flat one": lambda x: x[:, :2] * [[1], [0]],
    "two samples": lambda x: x[..., [0, 6]],
    "volts": lambda x: x * 1e-6,
    "tesla": lambda x: x * 1e-13,
}


@pytest.mark.parametrize("model", BASELINES)
def test_every_baseline_learns_from_untidy_signals(model):
    clean = planted("binary", n_windows=100)
    for name, change in FAULTS.items():
        windows = with_samples(clean, change(clean.samples.astype(float)))
        score = fit(model, windows).test.scores()["bal_acc"]
        assert score >= 0.7 or model in ("dummy", "chance"), name


@pytest.mark.parametrize("model", BASELINES)
@pytest.mark.parametrize("counts", [(1, 1, 1), (1, 2, 9), (2, 2, 2)])
def test_every_baseline_takes_few_windows_of_a_class(model, counts):
    windows = planted("multiclass", n_windows=100)
    rows = [np.flatnonzero(windows.targets[:60] == k)[:n] for k, n in enumerate(counts)]
    train = np.sort(np.concatenate(rows))
    split = Split(train, windows.split.val, windows.split.test, train)
    assert fit(model, changed(windows, split=split)).test.y_score.shape == (20, 3)


def faint():
    windows = planted("binary")
    noise = np.random.default_rng(2).normal(scale=14, size=windows.samples.shape)
    return with_samples(windows, windows.samples + noise)


@pytest.mark.parametrize("level", [0, 3.7])
def test_xdawn_scores_as_without_a_flat_channel(level):
    windows = faint()
    padded = with_samples(windows, np.insert(windows.samples, 2, level, axis=1))
    expected = fit("xdawn_ts_lr", windows).test.y_score
    np.testing.assert_allclose(fit("xdawn_ts_lr", padded).test.y_score, expected, atol=1e-6)


def test_xdawn_ignores_a_direction_that_only_the_test_has():
    """As when ICA removed a component from the training recordings alone."""
    windows = faint()
    cleaned = projected(windows.samples.astype(float))
    partly = np.concatenate([cleaned[:320], windows.samples[320:]])
    expected, found = (fit("xdawn_ts_lr", with_samples(windows, x)).test for x in (cleaned, partly))
    assert expected.scores()["auroc"] > 0.6
    np.testing.assert_allclose(found.y_score, expected.y_score, atol=1e-3)


def test_windows_of_full_rank_are_left_alone_whatever_their_units():
    samples = np.random.default_rng(0).normal(size=(9, 3, 20)) * [[1], [1e-5], [1e-13]]
    assert FullRank().fit_transform(samples) is samples
