"""Ranks within datasets, averaged within each task and then over tasks."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.scores.grid import Grid, mean_of_present
from cortally.stats.common import best_first
from cortally.stats.units import Unit, group_datasets, group_means

Ties = Literal["average", "min"]


def dataset_ranks(grid: Grid, ties: Ties = "average") -> np.ndarray:
    """Rank the raw cells of each dataset: 1 is best, and a model without a score has NaN.

    A guest falls between the references, which keep their ranks: it has 0.5 ahead of all, 1.5
    behind the first, and the rank of any that it ties with.
    """
    if ties not in ("average", "min"):
        raise InputError(unknown("rule for ties", ties, ["average", "min"]))
    costs = np.where(grid.floored, np.inf, -grid.signs * grid.cells)
    own = grid.is_reference
    ranks = np.empty_like(costs)
    ranks[own] = rankdata(costs[own], method=ties, axis=0, nan_policy="omit")
    for row in np.flatnonzero(~own):
        ahead, level = (costs[own] < costs[row]).sum(axis=0), (costs[own] == costs[row]).sum(axis=0)
        rank = 0.5 + ahead + 0.5 * (level if ties == "average" else level > 0)
        ranks[row] = np.where(np.isnan(costs[row]) | np.isnan(costs[own]).all(axis=0), np.nan, rank)
    return ranks


def n_references(grid: Grid, ranks: np.ndarray) -> np.ndarray:
    """Count the references that have a rank in each column."""
    return np.count_nonzero(~np.isnan(ranks[grid.is_reference]), axis=0)


def normalized_ranks(grid: Grid, ranks: np.ndarray) -> np.ndarray:
    """Return the share of the other references that is ahead of each model, from 0 to 1."""
    own = grid.is_reference[:, None]
    n_others = n_references(grid, ranks) - own
    return (ranks - np.where(own, 1, 0.5)) / np.where(n_others > 0, n_others, np.nan)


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
