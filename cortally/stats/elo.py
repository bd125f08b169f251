"""Win rates and Elo ratings, from one game between two models on each unit that both have.

The ratings are a Bradley-Terry fit, as in TabArena, with an interval over resampled units.
"""

import math

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, log_expit

from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import warn
from cortally.base.phrases import unknown
from cortally.scores.grid import mean_of_present
from cortally.stats.common import best_first, blocks, check_draws, generator, rounded
from cortally.stats.units import Units

_PENALTY = 0.5 / (1e6 * math.log(10) ** 2)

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


def elo_table(
    models: tuple[str, ...],
    results: np.ndarray,
    n_bootstrap: int,
    seed: int | None,
    calibration: str | None,
) -> pd.DataFrame:
    """Return ``model, ELO, CI_low, CI_high``. The mean, or the calibration model, has 1000."""
    check_draws("n_bootstrap", n_bootstrap)
    if calibration is not None and calibration not in models:
        raise InputError(unknown("calibration model", calibration, models))
    anchor = None if calibration is None else models.index(calibration)
    points = np.nan_to_num(results)
    n_models, _, n_units = points.shape
    if connected_components(points.sum(axis=2), connection="strong")[0] > 1:
        warn("Some models never lose to the rest, so the size of their lead in Elo means nothing.")
    table = pd.DataFrame({"model": models, "ELO": ratings(points.sum(axis=2)[None], anchor)[0]})
    table[["CI_low", "CI_high"]] = np.nan
    if n_bootstrap > 1 and n_units > 1:
        rng, replicates = generator(seed), []
        for size in blocks(n_bootstrap, max(n_models**2, n_units)):
            times_drawn = rng.multinomial(n_units, np.full(n_units, 1 / n_units), size)
            replicates.append(ratings(np.moveaxis(points @ times_drawn.T, 2, 0), anchor))
        ends = np.percentile(np.concatenate(replicates), [2.5, 97.5], axis=0)
        table[["CI_low", "CI_high"]] = ends.T
    return best_first(table.round(6), "ELO")


def ratings(wins: np.ndarray, anchor: int | None = None) -> np.ndarray:
    """Fit a batch of (n_models, n_models) win counts by Newton's method with step halving."""
    games, identity = wins + wins.swapaxes(1, 2), np.eye(wins.shape[1])

    def objective(t: np.ndarray) -> np.ndarray:
        fit = (wins * log_expit(t[:, :, None] - t[:, None])).sum(axis=(1, 2))
        return fit - _PENALTY * (t**2).sum(axis=1)

    skills = np.zeros(wins.shape[:2])
    value = objective(skills)
    for _ in range(200):
        p = expit(skills[:, :, None] - skills[:, None])
        q = p.swapaxes(1, 2)
        gradient = (wins * q - wins.swapaxes(1, 2) * p).sum(axis=2) - 2 * _PENALTY * skills
        weights = games * p * q
        curvature = identity * (weights.sum(axis=2, keepdims=True) + 2 * _PENALTY) - weights
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        step -= step.mean(axis=1, keepdims=True)
        while True:
            trial = objective(skills + step)
            worse = trial < value - 1e-9 * (1 + abs(value))
            if not worse.any():
                break
            step[worse] /= 2
        skills, value = skills + step, trial
        if np.abs(step).max() < 1e-7:
            break
    zero = skills.mean(axis=1, keepdims=True) if anchor is None else skills[:, [anchor]]
    return 1000 + 400 * (skills - zero) / math.log(10)
