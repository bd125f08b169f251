"""The spread that stands beside each cell's mean."""

import numpy as np
import pandas as pd

from cortally.scores.columns import numbers
from cortally.scores.grid import Grid, sample_sd


def cell_spreads(grid: Grid, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's sample SD, and the number of scores behind it; NaN where unknown.

    The spread is over seeds, except that a cell of one row may state its own.
    """
    sd = sample_sd(grid.runs)
    n = np.count_nonzero(~np.isnan(grid.runs), axis=-1).astype(float)
    alone = rows[~rows.duplicated(["model", "label"], keep=False)]
    at = grid.places(alone)
    sd[at], n[at] = numbers(alone, "sd"), numbers(alone, "n")
    return sd, np.where(n > 1, n, np.nan)
