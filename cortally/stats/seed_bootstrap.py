"""The stratified bootstrap of seeds, as weights on a model's runs."""

import numpy as np


def seed_weights(counts: np.ndarray, depth: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw n - 1 of each unit's n seeds; return each one's share, as (size, n_units, depth).

    Drawing one fewer undoes the bootstrap's shrinking of the variance by (n - 1) / n.
    """
    n_drawn = np.maximum(counts - 1, 1)
    drawn = rng.integers(np.maximum(counts, 1)[:, None], size=(size, len(counts), n_drawn.max()))
    drawn += np.arange(size * len(counts)).reshape(size, -1, 1) * depth
    shares = (
        (np.arange(n_drawn.max()) < n_drawn[:, None]) * (counts > 0)[:, None] / n_drawn[:, None]
    )
    weights = np.broadcast_to(shares, drawn.shape).ravel()
    return np.bincount(drawn.ravel(), weights, size * len(counts) * depth).reshape(size, -1, depth)
