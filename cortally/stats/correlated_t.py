"""The Bayesian correlated t-test (Corani and Benavoli 2015) for cross-validation on one dataset."""

import numpy as np
from scipy.special import stdtr

from cortally.stats.common import rounded


def correlated_t(differences: np.ndarray, n_folds: int, rope: float) -> np.ndarray:
    """Return the posterior mass of the mean of a - b above, within and below the ROPE."""
    d = rounded(differences)
    if np.ptp(d) == 0:
        return np.array([d[0] > rope, abs(d[0]) <= rope, d[0] < -rope], float)
    scale = np.sqrt(d.var(ddof=1) * (1 / len(d) + 1 / (n_folds - 1)))
    return t_masses(len(d) - 1, d.mean(), scale, rope)


def t_masses(
    df: float | np.ndarray, centre: float | np.ndarray, scale: float | np.ndarray, rope: float
) -> np.ndarray:
    """Split Student's t into its mass above, within and below the ROPE, along a first axis."""
    above, below = stdtr(df, (centre - rope) / scale), stdtr(df, (-centre - rope) / scale)
    within = np.maximum(1 - (above + below), 0) * (rope > 0)
    return np.stack([above, within, below])
