"""The Bayesian sign test (Benavoli et al. 2017)."""

from collections.abc import Sequence

import numpy as np

from cortally.stats.common import generator, rounded
from cortally.stats.pairs import shares_of_largest


def sign_test(
    differences: Sequence[np.ndarray], rope: float, n_draws: int, seed: int | None
) -> np.ndarray:
    """Return ``p_a_better, p_equiv, p_b_better`` for each array of differences a - b."""
    rows = []
    for d in map(rounded, differences):
        wins, losses = np.sum(d > rope), np.sum(d < -rope)
        # The larger count is always drawn first, so that swapping a and b is exact.
        counts = np.array([max(wins, losses), len(d) - wins - losses + 1, min(wins, losses)])
        thetas = generator(seed).dirichlet(counts.astype(float) + 1e-4, n_draws).T
        if rope == 0:
            thetas[1] = -1
        shares = shares_of_largest(thetas) / n_draws
        mirrored = shares[::-1]
        rows.append(
            (shares + mirrored) / 2 if wins == losses else shares if wins > losses else mirrored
        )
    return np.array(rows)
