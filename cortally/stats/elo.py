"""Elo ratings as a Bradley-Terry fit, as in TabArena, with an interval over resampled units."""

import math

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, log_expit

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import unknown
from cortally.stats.common import best_first, blocks, check_draws, generator

_PENALTY = 0.5 / (1e6 * math.log(10) ** 2)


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
        while (
            worse := (trial := objective(skills + step)) < value - 1e-9 * (1 + abs(value))
        ).any():
            step[worse] /= 2
        skills, value = skills + step, trial
        if np.abs(step).max() < 1e-7:
            break
    zero = skills.mean(axis=1, keepdims=True) if anchor is None else skills[:, [anchor]]
    return 1000 + 400 * (skills - zero) / math.log(10)
