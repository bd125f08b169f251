"""How far Kendall's tau between two rankings would move on other datasets."""

from collections.abc import Callable

import numpy as np

from cortally.stats.common import blocks, check_draws, generator


def tau_interval(
    a: np.ndarray,
    b: np.ndarray,
    merit: Callable[[np.ndarray], np.ndarray],
    n_bootstrap: int,
    seed: int | None,
) -> tuple[float, float]:
    """Resample the units of two (n_models, n_units) arrays jointly; return tau's 95% interval.

    ``merit`` reduces the last axis. Replicates in which tau is undefined are skipped.
    """
    check_draws("n_bootstrap", n_bootstrap)
    (n_models, n_units), rng, taus = a.shape, generator(seed), [np.empty(0)]
    first, second = np.triu_indices(n_models, 1)
    for size in blocks(n_bootstrap, max(a.size, len(first))):
        drawn = rng.integers(n_units, size=(size, n_units))
        x, y = (np.sign(m[first] - m[second]) for m in (merit(a[:, drawn]), merit(b[:, drawn])))
        both = ~np.isnan(x + y)
        x, y = np.where(both, x, 0), np.where(both, y, 0)
        scale = np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0))
        taus.append((x * y).sum(axis=0)[scale > 0] / scale[scale > 0])
    defined = np.concatenate(taus)
    if len(defined) < 2 or n_models < 3 or n_units < 2:
        return np.nan, np.nan
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)
