"""Bayesian tests of whether one model of a pair is better, or the two are practically equivalent.

The sign and signed-rank tests compare scores across tasks or datasets. The correlated t-test
compares the folds of one dataset, and the hierarchical test those of several.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy import special, stats
from scipy.special import stdtr

from cortally.base.errors import TooFewScoresError
from cortally.base.notes import warn
from cortally.stats.common import blocks, check_draws, generator, rounded
from cortally.stats.pairs import PROBABILITIES, check_rope, pair_table, shares_of_largest
from cortally.stats.units import Units

_PRIOR = 0.5

# With fewer, the signed-rank test calls one of two equal models better too often.
FEWEST_CALIBRATED = 10


def compare_pairs(
    units: Units,
    pairs: Sequence[tuple[int, int]],
    *,
    test: str = "signed_rank",
    rope: float = 0.01,
    n_draws: int = 50_000,
    seed: int | None = 0,
) -> tuple[pd.DataFrame, list[int]]:
    """Return ``model_a, model_b, p_a_better, p_equiv, p_b_better``, and each pair's unit count.

    A pair is compared on the units that both have; with fewer than two it gets NaN.
    """
    check_rope(rope)
    check_draws("n_draws", n_draws, least=1)
    differences = [d[~np.isnan(d)] for d in (units.cells[a] - units.cells[b] for a, b in pairs)]
    counts = [len(d) for d in differences]
    if max(counts) < 2:
        raise TooFewScoresError(
            f"A test across {units.unit}s needs at least two on which both models have a score. "
            "Add a task or a dataset."
        )
    if min(counts) < FEWEST_CALIBRATED:
        warn(
            f"Some Bayesian comparisons rest on fewer than {FEWEST_CALIBRATED} {units.unit}s, "
            "where the test is too sure of itself. Read them as descriptions."
        )
    rows = [row for row, count in enumerate(counts) if count >= 2]
    probabilities = np.full((len(pairs), 3), np.nan)
    probabilities[rows] = TESTS[test]([differences[row] for row in rows], rope, n_draws, seed)
    return pair_table(units.models, pairs, probabilities, PROBABILITIES), counts


def sign_test(
    differences: Sequence[np.ndarray], rope: float, n_draws: int, seed: int | None
) -> np.ndarray:
    """Return ``p_a_better, p_equiv, p_b_better`` for each array of differences a - b.

    This is the Bayesian sign test (Benavoli et al. 2017).
    """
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
        if wins == losses:
            rows.append((shares + mirrored) / 2)
        else:
            rows.append(shares if wins > losses else mirrored)
    return np.array(rows)


def signed_rank(
    differences: Sequence[np.ndarray], rope: float, n_draws: int, seed: int | None
) -> np.ndarray:
    """Return ``p_a_better, p_equiv, p_b_better`` for each array of differences a - b.

    This is the Bayesian signed-rank test (Benavoli et al. 2017), for many pairs at once. With
    Dirichlet weights w on the differences d and on one pseudo-observation at 0,
    ``theta_b = sum_ij w_i w_j H(-d_i - d_j - 2 rope)``, and ``theta_a`` likewise. The weights of
    the data are exchangeable, so they are given to each pair's differences in sorted order. The
    inner sum is then a prefix sum that all pairs share, and a draw costs a pair O(D), not O(D^2).
    """
    probabilities = np.zeros((len(differences), 3))
    for n_units in {len(d) for d in differences}:
        rows = [row for row, d in enumerate(differences) if len(d) == n_units]
        tests = [_MirroredPair(differences[row], rope) for row in rows]
        rng = generator(seed)
        for size in blocks(n_draws, 4 * n_units):
            draws = _Draws(rng, n_units, size)
            probabilities[rows] += [test.count(draws) for test in tests]
    return probabilities / n_draws


TESTS = {"signed_rank": signed_rank, "sign": sign_test}


def correlated_t(differences: np.ndarray, n_folds: int, rope: float) -> np.ndarray:
    """Return the posterior mass of the mean of a - b above, within and below the ROPE.

    This is the Bayesian correlated t-test (Corani and Benavoli 2015), for the folds of one dataset.
    """
    d = rounded(differences)
    if np.ptp(d) == 0:
        return np.array([d[0] > rope, abs(d[0]) <= rope, d[0] < -rope], float)
    scale = np.sqrt(d.var(ddof=1) * (1 / len(d) + 1 / (n_folds - 1)))
    return t_masses(len(d) - 1, d.mean(), scale, rope)


def hierarchical(
    differences: list[np.ndarray], n_folds: int, rope: float, n_draws: int, seed: int | None
) -> np.ndarray:
    """Return ``p_a_better, p_equiv, p_b_better`` from each dataset's paired differences a - b.

    This is the Bayesian hierarchical test (Corani et al. 2017), by Gibbs sampling. A dataset's fold
    differences are correlated normals about its own mean, and those means follow Student's t. The
    result is about the mean on a new dataset.
    """
    exact = [rounded(d) for d in differences]
    if np.ptp(np.concatenate(exact)) == 0:
        d = exact[0][0]
        return np.array([d > rope, abs(d) <= rope, d < -rope], float)
    n = np.array([len(d) for d in exact])
    means = rounded(np.array([d.mean() for d in exact]))
    squares = np.array([np.sum((d - d.mean()) ** 2) * (np.ptp(d) > 0) for d in exact])
    # A pair and its mirror image are sampled as one, so that swapping them is exact.
    sign = 1 if sorted(means) >= sorted(-means) else -1
    scale = max(np.abs(d).max() for d in exact)
    squares = np.where(squares > 0, squares, n * max(rope, 1e-6 * scale) ** 2 / 3) / scale**2
    order = np.lexsort((squares, sign * means))
    df, centre, spread = _sample(
        sign * means[order] / scale, squares[order], n[order], 1 / n_folds, n_draws, generator(seed)
    )
    shares = shares_of_largest(t_masses(df, centre, spread, rope / scale)) / len(df)
    return shares[::sign]


def t_masses(
    df: float | np.ndarray, centre: float | np.ndarray, scale: float | np.ndarray, rope: float
) -> np.ndarray:
    """Split Student's t into its mass above, within and below the ROPE, along a first axis."""
    above, below = stdtr(df, (centre - rope) / scale), stdtr(df, (-centre - rope) / scale)
    within = np.maximum(1 - (above + below), 0) * (rope > 0)
    return np.stack([above, within, below])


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
        if np.array_equal(sides[0], sides[1]):
            del sides[1]
        self.steps = []
        for counts in sides:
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


class _MirroredPair:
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


def _sample(
    means: np.ndarray,
    squares: np.ndarray,
    n: np.ndarray,
    correlation: float,
    n_sweeps: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return draws of the t's degrees of freedom, centre and scale, less the first tenth."""
    grid, log_prior = _df_prior()
    constant = special.gammaln((grid + 1) / 2) - special.gammaln(grid / 2) - np.log(grid) / 2
    base = log_prior + len(means) * constant
    inflation = (1 + (n - 1) * correlation) / n
    deltas, centre, variance = means, means.mean(), max(means.var(), 1e-12)
    draws = np.empty((n_sweeps, 3))
    for draw in draws:
        residual = squares / (1 - correlation) + (means - deltas) ** 2 / inflation
        data_precision = rng.chisquare(n - 1) / (inflation * residual)
        distances = (deltas - centre) ** 2 / variance
        log_mass = base - (grid + 1) / 2 * np.log1p(distances / grid[:, None]).sum(axis=1)
        mass = np.exp(log_mass - log_mass.max()).cumsum()
        df = grid[mass.searchsorted(rng.random() * mass[-1])]
        weights = rng.chisquare(df + 1, len(means)) / (df + distances)
        precision = data_precision + weights / variance
        deltas = (means * data_precision + weights * centre / variance) / precision
        deltas += rng.standard_normal(len(means)) / np.sqrt(precision)
        centre = rng.normal(weights @ deltas / weights.sum(), np.sqrt(variance / weights.sum()))
        variance = max(weights @ (deltas - centre) ** 2 / rng.chisquare(len(means) - 1), 1e-24)
        draw[:] = df, centre, np.sqrt(variance)
    return draws[n_sweeps // 10 :].T


@cache
def _df_prior() -> tuple[np.ndarray, np.ndarray]:
    """``df - 1`` is Gamma, with shape uniform on (1, 2) and rate uniform on (0.01, 0.1)."""
    edges = np.geomspace(1e-3, 2000, 81)
    steps = (np.arange(20) + 0.5) / 20
    shapes, rates = 1 + steps[:, None], 0.01 + 0.09 * steps
    below = stats.gamma.cdf(edges[:, None, None], shapes, scale=1 / rates).mean(axis=(1, 2))
    return 1 + np.sqrt(edges[1:] * edges[:-1]), np.log(np.maximum(np.diff(below), 1e-300))
