"""Performance profiles (Dolan and Moré 2002): how often a model is within a factor of the best."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cortally.base.errors import TooFewScoresError
from cortally.base.notes import warn
from cortally.base.phrases import counted
from cortally.scores.grid import Grid
from cortally.stats.common import best_first, rounded
from cortally.stats.units import Unit, group_datasets, group_means

MAX_ROWS = 5_000_000


@dataclass(frozen=True)
class Profiles:
    """``tau, model, fraction_within_tau`` at 1 and at every ratio, and the area of each model."""

    table: pd.DataFrame
    areas: pd.Series


def performance_profiles(grid: Grid, unit: Unit | None = None) -> Profiles:
    """Compute the profiles on raw cells. The area is over ``log10(tau)``; higher is better."""
    ratios = _ratios(grid, unit)
    finite = np.isfinite(ratios)
    taus = np.union1d([1.0], ratios[finite])
    if len(taus) * len(grid.models) > MAX_ROWS:
        raise TooFewScoresError(f"The profiles would have over {MAX_ROWS:,} rows. Select models.")
    within = {
        model: np.searchsorted(np.sort(its_ratios), taus, side="right") / len(its_ratios)
        for model, its_ratios in zip(grid.models, ratios, strict=True)
    }
    areas = np.log10(taus[-1] / np.where(finite, ratios, taus[-1])).mean(axis=1)
    order = best_first(pd.DataFrame({"model": grid.models, "area": areas}), "area")
    table = pd.DataFrame(
        {
            "tau": np.tile(taus, len(order)),
            "model": np.repeat(order["model"].to_numpy(), len(taus)),
            "fraction_within_tau": np.concatenate([within[model] for model in order["model"]]),
        }
    )
    return Profiles(table, order.set_index("model")["area"].rename("aup"))


def _ratios(grid: Grid, unit: Unit | None) -> np.ndarray:
    if (np.isnan(grid.cells) & ~grid.floored).any():
        raise TooFewScoresError(
            "Performance profiles need a score in every cell. Use "
            '`missing="drop-models"`, drop-datasets or floor.'
        )
    _, groups = group_datasets(grid.datasets, unit)
    for task, members in groups.items():
        if len({(grid.datasets[j].metric, grid.signs[j]) for j in members}) > 1:
            raise TooFewScoresError(
                f"The task {task!r} has no mean raw score, since its datasets use different "
                "metrics. Ask for the profiles with unit='dataset'."
            )
    signs = grid.signs[[members[0] for members in groups.values()]]
    floored = group_means(grid.floored.astype(float), groups) > 0
    merits = np.where(floored, -np.inf, signs * group_means(grid.cells, groups))
    cells, best = signs * merits, signs * merits.max(axis=0)
    is_best = np.isclose(cells, best, rtol=1e-13, atol=0) & ~floored
    positive = (cells > 0) & (best > 0) & ~floored
    n_undefined = int(np.sum(~positive & ~is_best & ~floored))
    if n_undefined:
        warn(
            f"In the profiles, {counted(n_undefined, 'cell')} never came within any factor of the "
            "best: a ratio needs scores above 0."
        )
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratios = rounded(np.where(signs > 0, best / cells, cells / best))
    return np.where(is_best, 1.0, np.where(positive, ratios, np.inf))
