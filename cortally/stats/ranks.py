"""Ranks within datasets, averaged within each task and then over tasks."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from cortally.base.errors import InputError, unknown
from cortally.scores.grid import Grid, mean_of_present
from cortally.stats.common import best_first
from cortally.stats.units import Unit, group_datasets, group_means

Ties = Literal["average", "min"]


def dataset_ranks(grid: Grid, ties: Ties = "average") -> np.ndarray:
    """Rank the raw cells of each dataset: 1 is best, and a model without a score has NaN."""
    if ties not in ("average", "min"):
        raise InputError(unknown("rule for ties", ties, ["average", "min"]))
    costs = np.where(grid.floored, np.inf, -grid.signs * grid.cells)
    return rankdata(costs, method=ties, axis=0, nan_policy="omit")


def mean_ranks(grid: Grid, *, ties: Ties = "average", unit: Unit | None = None) -> pd.DataFrame:
    """Return ``model, mean_rank, normalized_rank, n_datasets``; lower is better.

    The normalised rank is ``(rank - 1) / (k - 1)``, for the k models on that dataset.
    """
    ranks = dataset_ranks(grid, ties)
    present = ~np.isnan(ranks)
    n_others = present.sum(axis=0) - 1
    _, groups = group_datasets(grid.datasets, unit)
    shares = (ranks - 1) / np.where(n_others > 0, n_others, np.nan)
    table = pd.DataFrame(
        {
            "model": grid.models,
            "mean_rank": mean_of_present(group_means(ranks, groups)),
            "normalized_rank": mean_of_present(group_means(shares, groups)),
            "n_datasets": present.sum(axis=1),
        }
    )
    return best_first(table, "mean_rank", higher_is_better=False)
