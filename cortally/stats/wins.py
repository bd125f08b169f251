"""Games between models: one on each unit that both have."""

import numpy as np
import pandas as pd

from cortally.base.errors import InputError, TooFewScoresError
from cortally.scores.grid import mean_of_present
from cortally.stats.common import best_first, rounded
from cortally.stats.units import Units

MAX_GAMES = 50_000_000


def outcomes(units: Units, tie_threshold: float | None) -> np.ndarray:
    """Return (n_models, n_models, n_units) results: 1, 0.5 or 0, and NaN for no game."""
    threshold = tie_threshold or 0.0
    if not (np.isfinite(threshold) and threshold >= 0):
        raise InputError(f"tie_threshold must be 0 or more; got {tie_threshold!r}.")
    n_models = len(units.models)
    if not 1 < n_models <= (MAX_GAMES / len(units.names)) ** 0.5:
        raise TooFewScoresError(
            f"Games need at least two models, and at most {MAX_GAMES:,} pairs times datasets."
        )
    differences = rounded(units.cells[:, None] - units.cells)
    results = np.heaviside(differences * (np.abs(differences) > threshold), 0.5)
    results[np.diag_indices(n_models)] = np.nan
    return results


def win_rates(models: tuple[str, ...], results: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return ``model, win_rate``, and the matrix of each row's rate against each column."""
    rates = mean_of_present(results)
    table = pd.DataFrame({"model": models, "win_rate": mean_of_present(rates)})
    table = best_first(table, "win_rate")
    order = list(table["model"])
    return table, pd.DataFrame(rates, models, models).loc[order, order]
