"""Correlations on the stimuli as they are, and on each bootstrap resample of them.

A resample is a row of weights, which count how often each stimulus was drawn. The first row is
all ones. Scores that share the weights can be divided and averaged resample by resample.
"""

import warnings
from typing import Any

import numpy as np

from cortally.base.errors import InputError

N_RESAMPLES = 200
CHUNK = 2**20
_FLAT = 1e-10


def bootstrap_weights(n_stimuli: int, n_resamples: int = N_RESAMPLES, seed: int = 0) -> np.ndarray:
    """Return weights of shape (1 + n_resamples, n_stimuli)."""
    rng = np.random.default_rng(seed)
    drawn = rng.multinomial(n_stimuli, np.full(n_stimuli, 1 / n_stimuli), n_resamples)
    return np.vstack([np.ones(n_stimuli), drawn])


def correlations(predicted: np.ndarray, measured: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return Pearson's r of each unit over stimuli and times, as (n_weights, n_units).

    Both arrays are (n_stimuli, n_times, n_units). A unit that is constant in ``measured`` gives
    NaN, and one that is constant only in ``predicted`` gives 0.
    """
    n_stimuli, n_times, n_units = measured.shape
    step = max(1, CHUNK // max(n_stimuli * n_times, len(weights)))
    parts = (slice(first, first + step) for first in range(0, n_units, step))
    return np.hstack([_pearson(predicted[..., p], measured[..., p], weights) for p in parts])


def _pearson(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> np.ndarray:
    a, b = _standardized(a), _standardized(b)
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = weights / weights.sum(axis=1, keepdims=True)
        mean_a, mean_b = shares @ a.mean(axis=1), shares @ b.mean(axis=1)
        var_a = shares @ (a * a).mean(axis=1) - mean_a**2
        var_b = shares @ (b * b).mean(axis=1) - mean_b**2
        r = (shares @ (a * b).mean(axis=1) - mean_a * mean_b) / np.sqrt(var_a * var_b)
    return np.where(var_b > _FLAT, np.where(var_a > _FLAT, r.clip(-1, 1), 0), np.nan)


def _standardized(values: np.ndarray) -> np.ndarray:
    """After this, no threshold depends on whether the values are in tesla or in microvolts."""
    values = values.astype(float)
    mean = values.mean(axis=(0, 1))
    values -= mean
    spread = values.std(axis=(0, 1))
    values /= np.where(spread > 1e-12 * np.abs(mean), spread, np.inf)
    return values


def skipping_nan(function: Any, values: Any, axis: int) -> np.ndarray:
    """Apply ``np.nanmean`` or ``np.nanmedian``, which give NaN where there is nothing else."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return function(values, axis=axis)


def numbers(values: Any, what: str, axes: str, *, gaps: bool = False) -> np.ndarray:
    """Return an array with the ``axes`` named, where ``[times, ]`` may be absent."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{what} have rows of different shapes. Make them ({axes}).") from error
    n_axes = axes.count(",") + 1
    fewest_axes = n_axes - 1 if "[" in axes else n_axes
    if not fewest_axes <= array.ndim <= n_axes or not array.size:
        raise InputError(f"{what} have the shape {array.shape}. Make them ({axes}).")
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} are of the type {array.dtype}. Make them real numbers.")
    for row, part in enumerate(array):
        is_bad = np.isinf(part) if gaps else ~np.isfinite(part)
        if is_bad.any():
            raise InputError(f"{what} hold NaN or an infinity, first in row {row}. Correct them.")
    return array if array.ndim == n_axes else array[..., None, :]


def check_rows(first: np.ndarray, second: np.ndarray, at_least: int) -> None:
    """Refuse two arrays that cannot have a row for each of the same stimuli."""
    if len(first) != len(second):
        raise InputError(
            f"One array has {len(first):,} rows and the other {len(second):,}. Give both a row "
            "for each stimulus, in the same order."
        )
    if len(first) < at_least:
        raise InputError(f"This needs {at_least} stimuli or more; got {len(first)}. Add some.")
