"""The probability of improvement (Agarwal et al. 2021): that a run of a beats a run of b."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cortally.base.notes import warn
from cortally.stats.common import blocks, check_draws, generator, rounded
from cortally.stats.pairs import pair_table
from cortally.stats.seed_bootstrap import seed_weights
from cortally.stats.units import Units


def improvement_table(
    units: Units, pairs: Sequence[tuple[int, int]], n_bootstrap: int, seed: int | None
) -> pd.DataFrame:
    """Return ``model_a, model_b, probability, CI_low, CI_high, n_units``; ties count half."""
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
