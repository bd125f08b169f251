"""The Bayesian hierarchical test (Corani et al. 2017), by Gibbs sampling.

A dataset's fold differences are correlated normals about its own mean, and those means follow
Student's t. The result is about the mean on a new dataset.
"""

from functools import cache

import numpy as np
from scipy import special, stats

from cortally.stats.common import generator, rounded
from cortally.stats.correlated_t import t_masses
from cortally.stats.pairs import shares_of_largest


def hierarchical(
    differences: list[np.ndarray], n_folds: int, rope: float, n_draws: int, seed: int | None
) -> np.ndarray:
    """Return ``p_a_better, p_equiv, p_b_better`` from each dataset's paired differences a - b."""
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
        own = rng.chisquare(n - 1) / (inflation * residual)
        distances = (deltas - centre) ** 2 / variance
        log_mass = base - (grid + 1) / 2 * np.log1p(distances / grid[:, None]).sum(axis=1)
        mass = np.exp(log_mass - log_mass.max()).cumsum()
        df = grid[mass.searchsorted(rng.random() * mass[-1])]
        weights = rng.chisquare(df + 1, len(means)) / (df + distances)
        precision = own + weights / variance
        deltas = (means * own + weights * centre / variance) / precision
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
