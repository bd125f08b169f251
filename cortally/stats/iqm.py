"""The interquartile mean of a model's runs, with a stratified bootstrap interval.

Agarwal et al. (2021) introduced both. Their percentile interval is too narrow with few seeds,
so the default draws n - 1 of n seeds and uses Student's t; docs/statistics.md has the steps.
"""

import math
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cortally.base.errors import InputError, listing, unknown, warn
from cortally.stats.common import best_first, blocks, check_draws, generator, rounded
from cortally.stats.units import Units

Interval = Literal["seeds", "uncorrected", "datasets"]


def iqm_table(
    units: Units, *, interval: Interval = "seeds", n_bootstrap: int = 10_000, seed: int | None = 0
) -> pd.DataFrame:
    """Return ``model, IQM, CI_low, CI_high``, best first, with 95% intervals.

    ``seeds`` and ``uncorrected`` resample seeds within each unit; ``datasets`` resamples the
    units too. A model with nothing to resample has NaN ends.
    """
    if interval not in get_args(Interval):
        raise InputError(unknown("interval", interval, get_args(Interval)))
    check_draws("n_bootstrap", n_bootstrap)
    rows = []
    single: list[str] = []
    partly_single: list[str] = []
    for model, padded in zip(units.models, np.sort(units.runs, axis=-1), strict=True):
        counts = np.count_nonzero(~np.isnan(padded), axis=1)
        if not counts.any():
            rows.append((model, math.nan, math.nan, math.nan))
            continue
        sample = _Sample(padded[counts > 0], counts[counts > 0])
        ends = (math.nan, math.nan)
        if interval != "datasets" and sample.counts.min() == 1:
            (single if sample.counts.max() == 1 else partly_single).append(model)
        if n_bootstrap > 1 and model not in single:
            # A generator for each model keeps its interval whatever the others are.
            ends = sample.interval(interval, n_bootstrap, generator(seed))
        rows.append((model, *rounded(np.array([sample.iqm, *ends]))))
    if single:
        warn(f"No seed interval for {listing(single)}: no {units.unit} has two seeds of them.")
    if partly_single:
        warn(
            f"A {units.unit} with one seed adds no spread, so the IQM interval is too narrow "
            f"for {listing(partly_single)}."
        )
    return best_first(pd.DataFrame(rows, columns=["model", "IQM", "CI_low", "CI_high"]), "IQM")


def trimmed_means(values: np.ndarray, weights: np.ndarray, share: float) -> np.ndarray:
    """Average each row after trimming ``share`` of its weight from each end.

    A value on an edge counts in part. ``values`` may be reordered in place.
    """
    if np.ptp(weights) == 0:
        values.sort(axis=-1)
        return values @ _kept(np.ones(values.shape[-1]), share)
    order = values.argsort(axis=-1)
    weights = np.take_along_axis(np.broadcast_to(weights, values.shape), order, axis=-1)
    return (np.take_along_axis(values, order, axis=-1) * _kept(weights, share)).sum(axis=-1)


def _kept(sorted_weights: np.ndarray, share: float) -> np.ndarray:
    upper = sorted_weights.cumsum(axis=-1)
    upper = (upper / upper[..., -1:]).clip(share, 1 - share)
    return np.diff(upper, prepend=share, axis=-1) / (1 - 2 * share)


class _Sample:
    """One model's runs: a sorted, NaN-padded row for each unit, in which each has equal weight."""

    def __init__(self, padded: np.ndarray, counts: np.ndarray) -> None:
        self.padded, self.counts = padded, counts
        self.pooled = padded[~np.isnan(padded)]
        self.weights = np.repeat(1 / counts, counts)
        self.share = len(self.pooled) // 4 / len(self.pooled)
        self.iqm = float(trimmed_means(self.pooled.copy(), self.weights, self.share))

    def interval(
        self, kind: Interval, n_bootstrap: int, rng: np.random.Generator
    ) -> tuple[float, float]:
        if kind == "datasets":
            replicates = self._resample_units(n_bootstrap, rng)
        else:
            n_drawn = np.maximum(self.counts - 1, 1) if kind == "seeds" else self.counts
            replicates = self._resample_seeds(n_drawn, n_bootstrap, rng)
        if kind != "seeds":
            low, high = np.percentile(replicates, [2.5, 97.5])
            return low, high
        margin = stdtrit(self._degrees_of_freedom(), 0.975) * (replicates - self.iqm).std(ddof=1)
        return self.iqm - margin, self.iqm + margin

    def _resample_seeds(
        self, n_drawn: np.ndarray, n_bootstrap: int, rng: np.random.Generator
    ) -> np.ndarray:
        firsts = np.repeat(self.counts.cumsum() - self.counts, n_drawn)
        # One bound for all is several times faster than an array of bounds.
        bound = self.counts[0] if np.ptp(self.counts) == 0 else np.repeat(self.counts, n_drawn)
        weights = np.repeat(1 / n_drawn, n_drawn)
        replicates = []
        for size in blocks(n_bootstrap, len(firsts)):
            drawn = rng.integers(bound, size=(size, len(firsts)))
            drawn += firsts
            replicates.append(trimmed_means(self.pooled.take(drawn), weights, self.share))
        return np.concatenate(replicates)

    def _resample_units(self, n_bootstrap: int, rng: np.random.Generator) -> np.ndarray:
        n_units, depth = len(self.counts), self.counts.max()
        # Units are drawn from a stream of their own, so that all models get the same ones.
        unit_rng, seed_rng = rng.spawn(2)
        replicates = []
        for size in blocks(n_bootstrap, self.padded.size):
            units = unit_rng.integers(n_units, size=(size, n_units, 1))
            counts = self.counts[units]
            values = self.padded[units, seed_rng.integers(counts, size=(size, n_units, depth))]
            weights = (np.arange(depth) < counts) / counts
            replicates.append(
                trimmed_means(values.reshape(size, -1), weights.reshape(size, -1), self.share)
            )
        return np.concatenate(replicates)

    def _degrees_of_freedom(self) -> float:
        """Satterthwaite's, from the variance of each unit's runs clipped to what is kept."""
        order = self.pooled.argsort()
        kept = self.pooled[order][_kept(self.weights[order], self.share) > 1e-12]
        counts = self.counts[self.counts > 1]
        clipped = self.padded[self.counts > 1].clip(kept[0], kept[-1])
        shares = np.nanvar(clipped - clipped[:, :1], axis=1, ddof=1) / counts
        if not shares.any():
            return math.inf
        shares /= shares.max()
        return float(shares.sum() ** 2 / (shares**2 / (counts - 1)).sum())
