"""Score distributions and the probability of improvement (Agarwal et al. 2021).

Both look at single runs, and get their intervals from a stratified bootstrap of seeds.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.stats.aggregates import aggregate_table
from cortally.stats.common import blocks, check_draws, generator, rounded
from cortally.stats.pairs import pair_table
from cortally.stats.units import Units

_N_THRESHOLDS = 201
_MAX_THRESHOLDS = 2000


def score_distribution(
    units: Units, taus: Sequence[float] | None, n_bootstrap: int, seed: int | None
) -> pd.DataFrame:
    """Return ``tau, model, fraction_above_tau, CI_low, CI_high``.

    The fraction is the share of normalised runs above each threshold, and the band covers seeds.
    """
    check_draws("n_bootstrap", n_bootstrap)
    runs = np.sort(rounded(units.runs), axis=-1)
    if taus is None:
        low, high = np.nanpercentile(runs, [0.5, 99.5])
        taus = list(np.linspace(min(low, 0), max(high, 1), _N_THRESHOLDS))
    if not 0 < len(taus) <= _MAX_THRESHOLDS or not np.isfinite(taus).all():
        raise InputError(f"taus must be 1 to {_MAX_THRESHOLDS:,} finite normalised scores.")
    thresholds = np.unique(rounded(np.array(taus, float)))
    tables, single = [], []
    for model in aggregate_table(units, "mean").dropna()["model"]:
        scores = runs[units.models.index(model)]
        scores = scores[~np.isnan(scores[:, 0])]
        counts = np.count_nonzero(~np.isnan(scores), axis=1)
        above = (scores.reshape(-1, 1) > thresholds) / len(scores)
        table = pd.DataFrame({"tau": thresholds, "model": model})
        table["fraction_above_tau"] = rounded(np.repeat(1 / counts, scores.shape[1]) @ above)
        table[["CI_low", "CI_high"]] = np.nan
        if n_bootstrap > 1 and counts.max() > 1:
            rng = generator(seed)
            replicates = [
                seed_weights(counts, scores.shape[1], size, rng).reshape(size, -1) @ above
                for size in blocks(n_bootstrap, scores.size)
            ]
            ends = np.percentile(np.concatenate(replicates), [2.5, 97.5], axis=0)
            table[["CI_low", "CI_high"]] = rounded(ends.T)
        elif n_bootstrap > 1:
            single.append(model)
        tables.append(table)
    if single:
        warn(f"The score distribution has no band for {listing(single)}, for lack of seeds.")
    return pd.concat(tables, ignore_index=True)


def improvement_table(
    units: Units, pairs: Sequence[tuple[int, int]], n_bootstrap: int, seed: int | None
) -> pd.DataFrame:
    """Return ``model_a, model_b, probability, CI_low, CI_high, n_units``.

    The probability is that a run of a beats a run of b. Ties count half.
    """
    check_draws("n_bootstrap", n_bootstrap)
    runs = np.sort(rounded(units.runs), axis=-1)
    counts = np.count_nonzero(~np.isnan(runs), axis=-1)
    rows: list[tuple[float, ...]] = []
    for a, b in pairs:
        shared = (counts[a] > 0) & (counts[b] > 0)
        if not shared.any():
            rows.append((np.nan, np.nan, np.nan, 0))
            continue
        # A pair and its mirror image get the same draws, whatever the models are called.
        swapped = np.nan_to_num(runs[b]).tolist() < np.nan_to_num(runs[a]).tolist()
        first, second = (b, a) if swapped else (a, b)
        value, low, high = _estimate(runs[first, shared], runs[second, shared], n_bootstrap, seed)
        ends = (1 - value, 1 - high, 1 - low) if swapped else (value, low, high)
        rows.append((*rounded(np.array(ends)), int(shared.sum())))
    if n_bootstrap > 1 and any(np.isnan(row[1]) and row[3] for row in rows):
        warn("A probability of improvement has no interval where a model has only one seed.")
    return pair_table(units.models, pairs, rows, ["probability", "CI_low", "CI_high", "n_units"])


def seed_weights(counts: np.ndarray, depth: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw n - 1 of each unit's n seeds; return each one's share, as (size, n_units, depth).

    Drawing one fewer undoes the bootstrap's shrinking of the variance by (n - 1) / n.
    """
    n_drawn = np.maximum(counts - 1, 1)
    drawn = rng.integers(np.maximum(counts, 1)[:, None], size=(size, len(counts), n_drawn.max()))
    drawn += np.arange(size * len(counts)).reshape(size, -1, 1) * depth
    shares = (
        (np.arange(n_drawn.max()) < n_drawn[:, None]) * (counts > 0)[:, None] / n_drawn[:, None]
    )
    weights = np.broadcast_to(shares, drawn.shape).ravel()
    return np.bincount(drawn.ravel(), weights, size * len(counts) * depth).reshape(size, -1, depth)


def _estimate(
    a: np.ndarray, b: np.ndarray, n_bootstrap: int, seed: int | None
) -> tuple[float, float, float]:
    n_a, n_b = (np.count_nonzero(~np.isnan(side), axis=1) for side in (a, b))
    wins = np.nan_to_num(np.heaviside(a[:, :, None] - b[:, None, :], 0.5))
    value = float(np.mean(wins.sum(axis=(1, 2)) / (n_a * n_b)))
    if n_bootstrap < 2 or min(n_a.max(), n_b.max()) < 2:
        return value, np.nan, np.nan
    rng, replicates = generator(seed), []
    for size in blocks(n_bootstrap, a.size):
        left, right = (seed_weights(n, a.shape[1], size, rng).swapaxes(0, 1) for n in (n_a, n_b))
        replicates.append(((left @ wins) * right).sum(axis=2).mean(axis=0))
    low, high = np.percentile(np.concatenate(replicates), [2.5, 97.5])
    return value, low, high
