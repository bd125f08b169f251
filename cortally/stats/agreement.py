"""How far two rankings of the same models agree."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import kendalltau, spearmanr

from cortally.stats.common import rounded

MIN_MODELS = 3


@dataclass(frozen=True)
class Agreement:
    """Kendall's tau-b with its two-sided p, and Spearman's rho, over ``n_models`` models."""

    tau: float
    p_value: float
    rho: float
    n_models: int


def rank_agreement(a: np.ndarray, b: np.ndarray) -> Agreement:
    """Compare two values for each model, over the models that have both.

    With fewer than three such models, or a constant side, the statistics are NaN.
    """
    pairs = rounded(np.array([a, b], dtype=float))
    a, b = pairs[:, ~np.isnan(pairs).any(axis=0)]
    if len(a) < MIN_MODELS or (a == a[0]).all() or (b == b[0]).all():
        return Agreement(math.nan, math.nan, math.nan, len(a))
    tau, p_value = kendalltau(a, b)
    return Agreement(float(tau), float(p_value), float(spearmanr(a, b).statistic), len(a))
