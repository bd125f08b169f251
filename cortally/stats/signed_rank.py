"""The Bayesian signed-rank test (Benavoli et al. 2017), for many pairs at once.

With Dirichlet weights w on the differences d and on one pseudo-observation at 0,
``theta_b = sum_ij w_i w_j H(-d_i - d_j - 2 rope)``, and ``theta_a`` likewise. The weights of the
data are exchangeable, so they are given to each pair's differences in sorted order. The inner
sum is then a prefix sum that all pairs share, and a draw costs a pair O(D), not O(D^2).
"""

from collections.abc import Sequence

import numpy as np

from cortally.stats.common import blocks, generator, rounded
from cortally.stats.pairs import shares_of_largest

_PRIOR = 0.5


def signed_rank(
    differences: Sequence[np.ndarray], rope: float, n_draws: int, seed: int | None
) -> np.ndarray:
    """Return ``p_a_better, p_equiv, p_b_better`` for each array of differences a - b."""
    probabilities = np.zeros((len(differences), 3))
    for n_units in {len(d) for d in differences}:
        rows = [row for row, d in enumerate(differences) if len(d) == n_units]
        tests = [_Pair(differences[row], rope) for row in rows]
        rng = generator(seed)
        for size in blocks(n_draws, 4 * n_units):
            draws = _Draws(rng, n_units, size)
            probabilities[rows] += [test.count(draws) for test in tests]
    return probabilities / n_draws


class _Draws:
    """``before[c]`` is the weight of the c smallest differences, for a block of draws."""

    def __init__(self, rng: np.random.Generator, n_units: int, size: int) -> None:
        self.before = np.zeros((n_units + 1, size))
        np.cumsum(rng.standard_exponential((n_units, size)), axis=0, out=self.before[1:])
        self.prior = rng.standard_gamma(_PRIOR, size)
        total = self.before[-1] + self.prior
        self.before /= total
        self.prior /= total


class _Below:
    """The weight of all sums ``d_i + d_j`` under a threshold, those on it counting half."""

    def __init__(self, ascending: np.ndarray, threshold: float) -> None:
        self.prior_share = 0.5 + 0.5 * np.sign(threshold)
        limits = rounded(threshold - np.append(ascending, 0))
        sides = [np.searchsorted(ascending, limits, side) for side in ("left", "right")]
        self.steps = []
        for counts in sides[:1] if np.array_equal(sides[0], sides[1]) else sides:
            # Neighbours with the same count of partners are one stretch of the prefix sums.
            edges = np.flatnonzero(np.diff(counts[:-1], prepend=-1, append=-1))
            self.steps.append((edges, counts[edges[:-1]], counts[-1]))

    def weight(self, draws: _Draws) -> np.ndarray:
        total = np.zeros_like(draws.prior)
        for edges, counts, count_of_prior in self.steps:
            stretches = np.diff(draws.before[edges], axis=0)
            total += np.einsum("ij,ij->j", stretches, draws.before[counts])
            total += 2 * draws.prior * draws.before[count_of_prior]
        return total / len(self.steps) + self.prior_share * draws.prior**2


class _Pair:
    """A pair and its mirror image are computed as one, so that swapping them is exact."""

    def __init__(self, differences: np.ndarray, rope: float) -> None:
        forward, mirrored = (np.sort(rounded(d)) for d in (differences, -differences))
        self.symmetric = np.array_equal(forward, mirrored)
        self.swapped = mirrored.tolist() < forward.tolist()
        ascending = mirrored if self.swapped else forward
        self.lower, self.upper = _Below(ascending, -2 * rope), _Below(ascending, 2 * rope)

    def count(self, draws: _Draws) -> np.ndarray:
        lower, upper = self.lower.weight(draws), self.upper.weight(draws)
        counts = shares_of_largest(np.stack([1 - upper, upper - lower, lower]))
        if self.symmetric:
            return (counts + counts[::-1]) / 2
        return counts[::-1] if self.swapped else counts
