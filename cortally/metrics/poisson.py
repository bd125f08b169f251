"""Scores of predicted log-rates against counts."""

import math

import numpy as np

from cortally.base.errors import InputError
from cortally.metrics.groups import pieces

_NO_DEVIANCE = 1e-9


def poisson_scores(counts: np.ndarray, log_rates: np.ndarray) -> dict[str, float]:
    """Return ``poisson_d2`` and ``bps``. Higher is better, and each unit's mean count scores 0.

    Parameters
    ----------
    counts, log_rates : array of shape (n_bins, n_units)
        Events in each bin, and the natural logarithm of their expected number.

    Notes
    -----
    ``poisson_d2`` is the mean over units of the share of Poisson deviance explained. ``bps`` is
    the gain in log-likelihood in bits per spike, so it weights units by their spikes. Both leave
    out silent units, ``poisson_d2`` also constant ones, and they are NaN if no unit remains.
    """
    if counts.min() < 0:
        raise InputError(f"Counts cannot be negative, and one is {counts.min():g}. Correct them.")
    spikes, model, saturated = np.zeros((3, counts.shape[1]))
    for part in pieces(*counts.shape):
        y, eta = counts[part].astype(np.float64), log_rates[part].astype(np.float64)
        spikes += y.sum(0)
        model += (np.exp(eta) - y * eta).sum(0)
        saturated += (y - y * np.log(np.where(y > 0, y, 1))).sum(0)
    fires = spikes > 0
    spikes, model, saturated = spikes[fires], model[fires], saturated[fires]
    null = spikes - spikes * np.log(spikes / len(counts))
    # The sums' rounding errors grow with their size, so a constant unit is also found directly.
    varies = (null - saturated >= _NO_DEVIANCE) & (counts.max(0) > counts.min(0))[fires]
    explained = 1 - (model - saturated)[varies] / (null - saturated)[varies]
    return {
        "poisson_d2": float(explained.mean()) if varies.any() else math.nan,
        "bps": float((null - model).sum() / math.log(2) / spikes.sum())
        if fires.any()
        else math.nan,
    }
