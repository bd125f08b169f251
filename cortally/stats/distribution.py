"""Score distributions (Agarwal et al. 2021): the share of normalised runs above each threshold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.stats.aggregates import aggregate_table
from cortally.stats.common import blocks, check_draws, generator, rounded
from cortally.stats.seed_bootstrap import seed_weights
from cortally.stats.units import Units

_N_THRESHOLDS = 201
_MAX_THRESHOLDS = 2000


def score_distribution(
    units: Units, taus: Sequence[float] | None, n_bootstrap: int, seed: int | None
) -> pd.DataFrame:
    """Return ``tau, model, fraction_above_tau, CI_low, CI_high``; the band covers seeds."""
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
        own = runs[units.models.index(model)]
        own = own[~np.isnan(own[:, 0])]
        counts = np.count_nonzero(~np.isnan(own), axis=1)
        above = (own.reshape(-1, 1) > thresholds) / len(own)
        table = pd.DataFrame({"tau": thresholds, "model": model})
        table["fraction_above_tau"] = rounded(np.repeat(1 / counts, own.shape[1]) @ above)
        table[["CI_low", "CI_high"]] = np.nan
        if n_bootstrap > 1 and counts.max() > 1:
            rng = generator(seed)
            replicates = [
                seed_weights(counts, own.shape[1], size, rng).reshape(size, -1) @ above
                for size in blocks(n_bootstrap, own.size)
            ]
            ends = np.percentile(np.concatenate(replicates), [2.5, 97.5], axis=0)
            table[["CI_low", "CI_high"]] = rounded(ends.T)
        elif n_bootstrap > 1:
            single.append(model)
        tables.append(table)
    if single:
        warn(f"The score distribution has no band for {listing(single)}, for lack of seeds.")
    return pd.concat(tables, ignore_index=True)
