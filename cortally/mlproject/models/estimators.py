"""Fits a scikit-learn estimator on windows of shape (n_windows, n_channels, n_times)."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.model_selection import train_test_split

from cortally.catalog import ModelSetup
from cortally.mlproject.data import Windows
from cortally.mlproject.models.factories import build
from cortally.mlproject.models.fit import Fit

_BATCH = 1024


def fit_estimator(setup: ModelSetup, windows: Windows, seed: int) -> Fit:
    """Fit on train to score validation, then on both for the test, as the protocol does."""
    split = windows.split
    build(setup, {}, {})  # Imports the estimator's library.
    start = time.perf_counter()
    return Fit(
        val=_fit_predict(setup, windows, seed, split.train, split.val),
        test=_fit_predict(setup, windows, seed, np.union1d(split.train, split.val), split.test),
        seconds=time.perf_counter() - start,
    )


def _fit_predict(
    setup: ModelSetup, windows: Windows, seed: int, fit: NDArray[np.intp], use: NDArray[np.intp]
) -> NDArray[np.floating]:
    def samples(indices: NDArray[np.intp]) -> np.ndarray:
        if not setup.spec.uses_samples:
            return np.zeros((len(indices), 1))
        return windows.take(indices).astype(np.float64)

    limit = setup.spec.max_windows
    if limit and len(fit) > limit:
        # The part left over must also be able to hold one window of each class.
        size = min(limit, len(fit) - len(windows.classes))
        drawn, _ = train_test_split(
            fit, train_size=size, stratify=windows.targets[fit], random_state=0
        )
        fit = np.sort(drawn)
    estimator = build(setup, {}, {"sfreq": windows.sfreq, "random_state": seed})
    estimator.fit(samples(fit), windows.targets[fit])
    scores = np.zeros((len(use), len(windows.classes)))
    for start in range(0, len(use), _BATCH):
        batch = samples(use[start : start + _BATCH])
        scores[start : start + _BATCH, estimator.classes_] = _probabilities(estimator, batch)
    return scores


def _probabilities(estimator: Any, samples: np.ndarray) -> np.ndarray:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(samples)
    margins = estimator.decision_function(samples)
    return softmax(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins, axis=1)
