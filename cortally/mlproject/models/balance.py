"""Weights against imbalance, and the windows that each epoch draws. All use train alone."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cortally.catalog import Recipe
from cortally.metrics.regression import target_bins
from cortally.mlproject.data.windows import Windows

# The protocol's seeds drive initialisation and dropout only.
_ORDER_SEED = 33


def class_weights(targets: np.ndarray, n_classes: int) -> NDArray[np.float64]:
    """Return ``n / (K n_k)`` over the K classes present, and 1 for an absent class."""
    counts = np.bincount(targets, minlength=n_classes)
    return np.where(counts, len(targets) / (np.count_nonzero(counts) * np.maximum(counts, 1)), 1)


def positive_weights(targets: np.ndarray) -> NDArray[np.float64]:
    """Return each label's negatives over its positives, or 1 if it has no positive."""
    positives = np.count_nonzero(targets, axis=0)
    return np.where(positives, (len(targets) - positives) / np.maximum(positives, 1), 1)


def epoch_size(windows: Windows, recipe: Recipe) -> int:
    """Return how many windows an epoch draws: as many as train has, or its hours allow."""
    n_windows = len(windows.split.train)
    if recipe.max_hours_per_epoch is None:
        return n_windows
    allowed = recipe.max_hours_per_epoch * 3600 * windows.sfreq / windows.samples.shape[2]
    return int(min(n_windows, max(2, allowed + 1e-6)))


def epochs(windows: Windows, recipe: Recipe) -> Iterator[NDArray[np.intp]]:
    """Yield each epoch's windows in order: shuffled, or drawn with replacement by a sampler."""
    rng, train = np.random.default_rng(_ORDER_SEED), windows.split.train
    size, chances = epoch_size(windows, recipe), None
    if recipe.sampler:
        targets = windows.targets[train]
        strata = target_bins(targets) if recipe.sampler == "bin_balanced" else targets
        weights = class_weights(strata, 0)[strata]
        chances = weights / weights.sum()
    while True:
        yield (
            rng.permutation(train)[:size] if chances is None else rng.choice(train, size, p=chances)
        )
