"""Ranks within datasets, their means, and how far two rankings of the same models agree."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import kendalltau, rankdata, spearmanr

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.scores.grid import Grid, mean_of_present
from cortally.stats.common import best_first, blocks, check_draws, generator, rounded
from cortally.stats.units import Unit, group_datasets, group_means

Ties = Literal["average", "min"]

MIN_MODELS = 3


def dataset_ranks(grid: Grid, ties: Ties = "average") -> np.ndarray:
    """Rank the raw cells of each dataset: 1 is best, and a model without a score has NaN.

    Any other model falls between the references, which keep their ranks: it has 0.5 ahead of
    all, 1.5 behind the first, and the rank of any that it ties with.
    """
    if ties not in ("average", "min"):
        raise InputError(unknown("rule for ties", ties, ["average", "min"]))
    costs = np.where(grid.floored, np.inf, -grid.signs * grid.cells)
    is_reference = grid.is_reference
    references = costs[is_reference]
    ranks = np.empty_like(costs)
    ranks[is_reference] = rankdata(references, method=ties, axis=0, nan_policy="omit")
    for row in np.flatnonzero(~is_reference):
        ahead = (references < costs[row]).sum(axis=0)
        level = (references == costs[row]).sum(axis=0)
        rank = 0.5 + ahead + 0.5 * (level if ties == "average" else level > 0)
        ranks[row] = np.where(np.isnan(costs[row]) | np.isnan(references).all(axis=0), np.nan, rank)
    return ranks


def n_references(grid: Grid, ranks: np.ndarray) -> np.ndarray:
    """Count the references that have a rank in each column."""
    return np.count_nonzero(~np.isnan(ranks[grid.is_reference]), axis=0)


def normalized_ranks(grid: Grid, ranks: np.ndarray) -> np.ndarray:
    """Return the share of the other references that is ahead of each model, from 0 to 1."""
    is_reference = grid.is_reference[:, None]
    n_others = n_references(grid, ranks) - is_reference
    return (ranks - np.where(is_reference, 1, 0.5)) / np.where(n_others > 0, n_others, np.nan)


def mean_ranks(grid: Grid, *, ties: Ties = "average", unit: Unit | None = None) -> pd.DataFrame:
    """Return ``model, mean_rank, normalized_rank, n_datasets``; lower is better.

    The normalised rank is ``(rank - 1) / (k - 1)``, for the k models on that dataset.
    """
    ranks = dataset_ranks(grid, ties)
    present = ~np.isnan(ranks)
    _, groups = group_datasets(grid.datasets, unit)
    shares = normalized_ranks(grid, ranks)
    table = pd.DataFrame(
        {
            "model": grid.models,
            "mean_rank": mean_of_present(group_means(ranks, groups)),
            "normalized_rank": mean_of_present(group_means(shares, groups)),
            "n_datasets": present.sum(axis=1),
        }
    )
    return best_first(table, "mean_rank", higher_is_better=False)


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


def tau_interval(
    a: np.ndarray,
    b: np.ndarray,
    merit: Callable[[np.ndarray], np.ndarray],
    n_bootstrap: int,
    seed: int | None,
) -> tuple[float, float]:
    """Resample the units of two (n_models, n_units) arrays jointly; return tau's 95% interval.

    ``merit`` reduces the last axis. Replicates in which tau is undefined are skipped.
    """
    check_draws("n_bootstrap", n_bootstrap)
    (n_models, n_units), rng, taus = a.shape, generator(seed), [np.empty(0)]
    first, second = np.triu_indices(n_models, 1)
    for size in blocks(n_bootstrap, max(a.size, len(first))):
        drawn = rng.integers(n_units, size=(size, n_units))
        x, y = (np.sign(m[first] - m[second]) for m in (merit(a[:, drawn]), merit(b[:, drawn])))
        both = ~np.isnan(x + y)
        x, y = np.where(both, x, 0), np.where(both, y, 0)
        scale = np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0))
        taus.append((x * y).sum(axis=0)[scale > 0] / scale[scale > 0])
    defined = np.concatenate(taus)
    if len(defined) < 2 or n_models < 3 or n_units < 2:
        return np.nan, np.nan
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)
