"""A share of the training windows. A smaller share is always part of a larger one."""

import math

import numpy as np

from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.splits import RANDOM_STATE


def take_fraction(examples: Examples, rows: np.ndarray, fraction: float) -> np.ndarray:
    """Take whole events in a fixed random order until each class has its share of ``rows``.

    The last event may be cut short, and every class keeps at least one window.
    """
    if fraction == 1:
        return rows
    ranks = np.random.default_rng(RANDOM_STATE).permutation(examples.events.max() + 1)
    order = rows[np.argsort(ranks[examples.events[rows]], kind="stable")]
    has_classes = examples.spec.dataset.labels.names and examples.targets.ndim == 1
    classes = examples.targets[order] if has_classes else np.zeros(len(order))
    pools = (order[classes == name] for name in np.unique(classes))
    kept = [pool[: math.ceil(round(fraction * len(pool), 9))] for pool in pools]
    return np.sort(np.concatenate(kept))
