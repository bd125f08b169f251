"""The interquartile mean of a model's runs, with a stratified bootstrap interval.

Agarwal et al. (2021) introduced both. Their percentile interval is too narrow with few seeds,
so the default draws n - 1 of n seeds and uses Student's t; docs/statistics.md has the steps.
"""

import math
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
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
    runs = np.sort(units.runs, axis=-1)
    counts = np.count_nonzero(~np.isnan(runs), axis=-1)
    samples = {
        row: _ModelRuns(runs[row, n_seeds > 0], n_seeds[n_seeds > 0])
        for row, n_seeds in enumerate(counts)
        if n_seeds.any()
    }
    values = np.full((len(runs), 3), np.nan)
    # Each model's draws start from the same seed, which keeps its interval whatever the others
    # are. Models with the same seed counts would get the same draws, so they share them.
    alike: dict[bytes, list[int]] = {}
    for row, sample in samples.items():
        values[row, 0] = sample.iqm
        if n_bootstrap > 1 and (interval == "datasets" or sample.counts.max() > 1):
            alike.setdefault(sample.counts.tobytes(), []).append(row)
    for rows in alike.values():
        values[rows, 1:] = _intervals([samples[row] for row in rows], interval, n_bootstrap, seed)
    if interval != "datasets" and n_bootstrap > 1:
        _warn_of_single_seeds(units, {units.models[row]: s.counts for row, s in samples.items()})
    table = pd.DataFrame(rounded(values), columns=["IQM", "CI_low", "CI_high"])
    table.insert(0, "model", units.models)
    return best_first(table, "IQM")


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


class _ModelRuns:
    """One model's runs: a sorted, NaN-padded row for each unit, in which each has equal weight."""

    def __init__(self, padded: np.ndarray, counts: np.ndarray) -> None:
        self.padded, self.counts = padded, counts
        self.pooled = padded[~np.isnan(padded)]
        self.weights = np.repeat(1 / counts, counts)
        self.share = len(self.pooled) // 4 / len(self.pooled)
        self.iqm = float(trimmed_means(self.pooled.copy(), self.weights, self.share))

    def resample_units(self, n_bootstrap: int, rng: np.random.Generator) -> np.ndarray:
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

    def degrees_of_freedom(self) -> float:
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


def _intervals(
    samples: list[_ModelRuns], kind: Interval, n_bootstrap: int, seed: int | None
) -> np.ndarray:
    """Return the two ends for each of some samples that have the same seed counts."""
    if kind == "datasets":
        replicates = np.array([s.resample_units(n_bootstrap, generator(seed)) for s in samples])
    else:
        counts = samples[0].counts
        n_drawn = np.maximum(counts - 1, 1) if kind == "seeds" else counts
        replicates = _resample_seeds(samples, n_drawn, n_bootstrap, generator(seed))
    if kind != "seeds":
        return np.percentile(replicates, [2.5, 97.5], axis=1).T
    centres = np.array([[sample.iqm] for sample in samples])
    quantiles = stdtrit([[sample.degrees_of_freedom()] for sample in samples], 0.975)
    return centres + [-1, 1] * quantiles * (replicates - centres).std(axis=1, ddof=1, keepdims=True)


def _resample_seeds(
    samples: list[_ModelRuns], n_drawn: np.ndarray, n_bootstrap: int, rng: np.random.Generator
) -> np.ndarray:
    counts, share = samples[0].counts, samples[0].share
    firsts = np.repeat(counts.cumsum() - counts, n_drawn)
    # One bound for all is several times faster than an array of bounds.
    bound = counts[0] if np.ptp(counts) == 0 else np.repeat(counts, n_drawn)
    weights = np.repeat(1 / n_drawn, n_drawn)
    replicates = []
    for size in blocks(n_bootstrap, 8 * len(firsts)):
        drawn = rng.integers(bound, size=(size, len(firsts))) + firsts
        replicates.append([trimmed_means(s.pooled.take(drawn), weights, share) for s in samples])
    return np.concatenate(replicates, axis=1)


def _warn_of_single_seeds(units: Units, counts: dict[str, np.ndarray]) -> None:
    single = [model for model, n_seeds in counts.items() if n_seeds.max() == 1]
    if single:
        warn(f"No seed interval for {listing(single)}: no {units.unit} has two runs of them.")
    partly = [model for model, n_seeds in counts.items() if n_seeds.min() == 1 < n_seeds.max()]
    if partly:
        warn(
            f"A {units.unit} with one seed adds no spread, so the IQM interval is too narrow "
            f"for {listing(partly)}."
        )
