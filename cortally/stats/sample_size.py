"""How many seeds, or test subjects, it takes to find a difference."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np
from scipy import stats

from cortally.stats.variance_components import VarianceComponents

MOST = 100_000


def power(
    components: VarianceComponents, contrast: np.ndarray, difference: float, alpha: float
) -> float:
    """Return the chance that the two-sided test finds a true difference, in its direction."""
    estimate = components.estimate(contrast[None])
    error, df = estimate.error.item(), estimate.df.item()
    if difference > 1e4 * error:
        return 1.0
    return float(stats.nct.sf(stats.t.isf(alpha / 2, df), df, difference / error))


def fewest(
    components: VarianceComponents,
    contrast: np.ndarray,
    difference: float,
    alpha: float,
    wanted: float,
) -> tuple[float, float]:
    """Return the seeds needed with today's subjects, and the subjects with today's seeds.

    Both are for each dataset. Where no number up to ``MOST`` is enough, it is infinite.
    """

    def with_seeds(n: int) -> VarianceComponents:
        ratio = (components.seed_df + 1) / n
        spreads = tuple(
            spread and replace(spread, seed_noise=spread.seed_noise * factor)
            for spread, factor in zip(components.spreads, ratio.T, strict=True)
        )
        variance, df = components.seed_variance * ratio, np.full_like(ratio, n - 1)
        return replace(components, seed_variance=variance, seed_df=df, spreads=spreads)

    def with_subjects(n: int) -> VarianceComponents:
        return replace(components, spreads=tuple(s and s.supposing(n) for s in components.spreads))

    counts, needed = range(2, MOST + 1), []
    for grown in (with_seeds, with_subjects):
        at = bisect_left(counts, wanted, key=lambda n: power(grown(n), contrast, difference, alpha))
        needed.append(counts[at] if at < len(counts) else np.inf)
    return needed[0], needed[1]
