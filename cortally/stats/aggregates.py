"""One number for each model from its normalised scores."""

from typing import Literal, get_args

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.scores.grid import mean_of_present
from cortally.stats.common import best_first, rounded
from cortally.stats.units import Units

Aggregate = Literal["trimmed_mean", "mean", "median"]


def aggregate(cells: np.ndarray, how: Aggregate) -> np.ndarray:
    """Reduce the last axis over the N values present; a trim drops ``N // 4`` from each end."""
    if how not in get_args(Aggregate):
        raise InputError(unknown("aggregate", how, get_args(Aggregate)))
    ordered = np.sort(cells, axis=-1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=-1, keepdims=True)
    dropped = {"mean": 0, "trimmed_mean": counts // 4, "median": (counts - 1) // 2}[how]
    place = np.arange(ordered.shape[-1])
    kept = (place >= dropped) & (place < counts - dropped)
    return rounded(mean_of_present(np.where(kept, ordered, np.nan)))


def aggregate_table(units: Units, how: Aggregate) -> pd.DataFrame:
    """Return ``model, score``; higher is better."""
    table = pd.DataFrame({"model": units.models, "score": aggregate(units.cells, how)})
    return best_first(table, "score")


def optimality_gaps(units: Units, gamma: float = 1.0) -> pd.DataFrame:
    """Return ``model, optimality_gap``: ``gamma - mean(min(z, gamma))``; lower is better."""
    if not np.isfinite(gamma):
        raise InputError(f"gamma is the normalised score that counts as solved; got {gamma!r}.")
    gaps = gamma - mean_of_present(mean_of_present(np.minimum(units.runs, gamma)))
    table = pd.DataFrame({"model": units.models, "optimality_gap": rounded(gaps)})
    return best_first(table, "optimality_gap", higher_is_better=False)
