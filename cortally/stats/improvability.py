"""How much of a model's error would go by switching to the best model (as in TabArena)."""

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.scores.grid import Grid, mean_of_present
from cortally.stats.common import best_first, rounded
from cortally.stats.units import Unit, group_datasets, group_means


def improvability(grid: Grid, unit: Unit | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the mean of ``100 (e - e_best) / e`` for each model, and its terms; lower is better.

    ``e`` is a raw cell's distance from the perfect score. A floored cell takes the largest.
    """
    errors = np.abs(grid.cells - _perfect_scores(grid))
    errors = np.where(grid.floored, np.fmax.reduce(errors, axis=0), errors)
    best = np.fmin.reduce(errors, axis=0)
    shares = 100 * (errors - best) / np.where(errors == 0, 1, errors)
    means = mean_of_present(group_means(shares, group_datasets(grid.datasets, unit)[1]))
    table = pd.DataFrame({"model": grid.models, "improvability": rounded(means)})
    terms = pd.DataFrame(
        {
            "model": np.repeat(np.array(grid.models, object), len(best)),
            "dataset": grid.labels * len(grid.models),
            "error": errors.ravel(),
            "best_error": np.tile(best, len(grid.models)),
            "improvability": shares.ravel(),
        }
    )
    terms = terms.dropna(subset="error").reset_index(drop=True)
    return best_first(table, "improvability", higher_is_better=False), terms


def _perfect_scores(grid: Grid) -> np.ndarray:
    perfect = []
    for dataset, cells in zip(grid.datasets, grid.cells.T, strict=True):
        if dataset.info is None and dataset.higher_is_better:
            raise InputError(
                f"Improvability needs the perfect value of the metric {dataset.metric!r} on "
                f"{dataset.label!r}. Give it in a column 'perfect'."
            )
        low, high = (
            sorted((dataset.info.worst, dataset.info.perfect)) if dataset.info else (0, np.inf)
        )
        if ((cells < low) | (cells > high)).any():
            raise InputError(
                f"Scores on {dataset.label!r} lie outside {low:g} to {high:g}, so their error is "
                "unknown. If they are in percent, add a column 'perfect' that holds 100."
            )
        perfect.append(high if dataset.higher_is_better else low)
    return np.array(perfect, float)
