"""How well the data predict themselves: across repetitions, and across subjects."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any, Literal

import numpy as np

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import counted
from cortally.catalog.benchmark import Scoring
from cortally.mlproject.ceilinged.predictivity import (
    MAPS,
    Splits,
    Tested,
    compressed,
    held_out,
    make_splits,
    summarized,
)
from cortally.mlproject.ceilinged.resampling import (
    bootstrap_weights,
    check_rows,
    correlations,
    numbers,
    skipping_nan,
)
from cortally.mlproject.ceilinged.score import Score, mean_score, resampled
from cortally.mlproject.ceilinged.similarity import agreement, geometry, ranked, rdm, reliable_share

REPEATED = "stimuli, repetitions, [times, ]units"
_N_SPLITS = 10
_MOST_POOLS = 10
_N_FITS = 100

Compare = Callable[[np.ndarray, np.ndarray], Tested]


def spearman_brown(r: Any, *, factor: float = 2.0) -> Any:
    """Return ``factor * r / (1 + (factor - 1) * r)``, the reliability of ``factor`` times the data.

    It bounds explained variance, and its square root bounds a correlation.

    Examples
    --------
    >>> round(spearman_brown(0.8), 3)
    0.889
    """
    with np.errstate(divide="ignore"):
        reliability = np.divide(factor * np.asarray(r), 1 + (factor - 1) * np.asarray(r))
    return reliability if np.ndim(r) else float(reliability)


def presented(responses: np.ndarray, what: str = "The responses") -> np.ndarray:
    """Mark the repetitions that took place, as (n_stimuli, n_repetitions)."""
    gaps = np.array([np.isnan(stimulus).mean(axis=(1, 2)) for stimulus in responses])
    partly = (gaps > 0) & (gaps < 1)
    if partly.any():
        raise InputError(
            f"{what} hold NaN for only some units, first in row {np.argwhere(partly)[0, 0]}. NaN "
            "marks a whole repetition as absent: leave out the unit or the repetition."
        )
    return gaps == 0


def mean_of(responses: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Average the ``chosen`` repetitions of each stimulus."""
    total = responses.sum(axis=1, where=chosen[:, :, None, None], dtype=float)
    total /= np.maximum(chosen.sum(axis=1), 1)[:, None, None]
    return total


def reliability(responses: np.ndarray, scoring: Scoring, weights: np.ndarray) -> Tested:
    """Compare halves of the repetitions by the metric, and correct for their size."""
    there = presented(responses)
    repeated = there.sum(axis=1) > 1
    if repeated.sum() < 4:
        raise InputError(
            f"A split-half ceiling needs 4 stimuli with two or more repetitions; got "
            f"{repeated.sum()}. Set 'ceiling' to across_subjects or none."
        )
    n_single = int((~repeated).sum())
    if n_single:
        warn(
            f"The ceiling leaves out {n_single:,} of {len(repeated):,} stimuli, which have one "
            "repetition. Their responses are noisier, so even a perfect model scores under 1."
        )
    weights, by_split, total = weights[:, repeated], [], 0.0
    for first in _halves(there, scoring.halves):
        a, b = (mean_of(responses, half)[repeated] for half in (first, there & ~first))
        if scoring.metric in MAPS:
            rho = spearman_brown(correlations(a, b, weights))
        elif scoring.metric == "rsa":
            rho = spearman_brown(agreement(ranked(rdm(a)), ranked(rdm(b)), weights)[:, None])
        else:
            rho = reliable_share(a, b, mean_of(responses, there)[repeated], weights)[:, None]
        # Spearman-Brown falls without bound as r nears -1, and would swamp a mean.
        rho = np.maximum(rho, -1)
        by_split.append(skipping_nan(np.nanmedian, rho, 1))
        total = total + rho
    return Tested(np.array(by_split), np.divide(total, len(by_split)))


def _halves(there: np.ndarray, rule: str) -> Iterator[np.ndarray]:
    """Mark one half of each stimulus's own repetitions, however many it has."""
    from sklearn.model_selection import ShuffleSplit

    counts, places = there.sum(axis=1), there.cumsum(axis=1) - 1
    if rule == "odd_even":
        yield there & (places % 2 == 0)
        return
    splitter = ShuffleSplit(_N_SPLITS, train_size=0.5, random_state=1)
    drawn = {count: list(splitter.split(np.arange(count))) for count in set(counts) - {0, 1}}
    for index in range(_N_SPLITS):
        first = np.zeros_like(there)
        for count, splits in drawn.items():
            first[counts == count] = np.isin(places[counts == count], splits[index][0])
        yield first & there


def split_half(
    responses: Any,
    *,
    halves: Literal["random", "odd_even"] = "random",
    error: Literal["bootstrap", "splits"] = "bootstrap",
    seed: int = 0,
) -> Score:
    """Return the reliability of the mean of all repetitions, which bounds variance.

    Each unit's r between two halves of the repetitions is corrected by Spearman-Brown. The result
    is the median over units, then the mean over ten random splits.

    Parameters
    ----------
    responses : array of shape (n_stimuli, n_repetitions, n_units)
        NaN marks a repetition that did not take place. An axis of times may precede the units.
    halves : {"random", "odd_even"}
        With ``odd_even`` there is one split, into alternate repetitions.
    error : {"bootstrap", "splits"}
        From resampling the stimuli, or Brain-Score's SD over splits divided by √10.
    """
    responses = numbers(responses, "The responses", REPEATED, gaps=True)
    weights = bootstrap_weights(len(responses), seed=seed)
    tested = reliability(responses, Scoring.of({"halves": halves}), weights)
    return summarized(tested, error, bounds="variance")


def comparer(scoring: Scoring, splits: Splits, weights: np.ndarray) -> Compare:
    """Return the metric, as a function of a source's and a target's responses."""

    def compare(source: np.ndarray, target: np.ndarray) -> Tested:
        if scoring.metric in MAPS:
            # The penalty is absolute, and must not depend on the unit of the responses.
            source = source / (source.std(axis=(0, 1)).mean() or 1)
            return held_out(compressed(source, scoring.metric), target, splits, scoring, weights)
        r = agreement(geometry(source, scoring.metric), geometry(target, scoring.metric), weights)
        return Tested(r[None], r[:, None])

    return compare


def held_out_subject(subjects: Sequence[np.ndarray], index: int, compare: Compare) -> np.ndarray:
    """Score the pooled units of the other subjects against one, under each row of weights."""
    others = [*subjects[:index], *subjects[index + 1 :]]
    return compare(np.concatenate(others, axis=-1), subjects[index]).values


def extrapolated(subjects: Sequence[np.ndarray], index: int, compare: Compare) -> np.ndarray:
    """Do the same for pools of every size, and return the limit of ever more subjects."""
    others = [*subjects[:index], *subjects[index + 1 :]]
    if len(others) < 2:
        raise InputError("Extrapolation needs three subjects or more. Use across_subjects.")
    sizes, curve = range(2, len(subjects) + 1), []
    for size in sizes:
        pools = (np.concatenate([others[i] for i in p], -1) for p in _pools(len(others), size - 1))
        curve.append(np.mean([compare(pool, subjects[index]).by_unit for pool in pools], axis=0))
    limits = np.array([fit_saturation(sizes, draw)[0] for draw in np.swapaxes(curve, 0, 1)])
    center = np.nanmedian(skipping_nan(np.nanmedian, limits[1 : _N_FITS + 1], 0))
    return np.r_[center, skipping_nan(np.nanmedian, limits[1:], 1)]


def _pools(n_subjects: int, size: int) -> list[Any]:
    if math.comb(n_subjects, size) <= _MOST_POOLS:
        return list(combinations(range(n_subjects), size))
    rng = np.random.default_rng(size)
    return [rng.choice(n_subjects, size, replace=False) for _ in range(_MOST_POOLS)]


def fit_saturation(sizes: Any, values: Any) -> tuple[np.ndarray, np.ndarray]:
    """Fit v₀(1 − exp(−x/τ)), with v₀ in [0, 1], to each column of ``values``; return v₀ and τ.

    For a given τ the best v₀ has a closed form, so all columns search finer grids of τ at once.
    """
    x = np.asarray(sizes, float)[:, None, None]
    y = np.asarray(values, float).reshape(len(x), 1, -1)
    best, reach, columns = np.full(y.shape[-1], 2.0), 5.0, np.arange(y.shape[-1])
    for _ in range(6):
        logs = best + np.linspace(-reach, reach, 21)[:, None]
        shape = -np.expm1(-x / np.exp(logs))
        limits = ((shape * y).sum(axis=0) / (shape**2).sum(axis=0)).clip(0, 1)
        chosen = ((limits * shape - y) ** 2).sum(axis=0).argmin(axis=0)
        best, reach = logs[chosen, columns], reach / 10
    return limits[chosen, columns], np.exp(best)


def rdm_bounds(subjects: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Return each subject's RSA with the mean RDM of all and of the others: (n, 2, n_weights)."""
    total = sum(map(rdm, subjects))
    of_all, bounds = ranked(np.asarray(total)), []
    for matrix in map(rdm, subjects):
        ranks = ranked(matrix)
        bounds.append(
            [agreement(ranks, mean, weights) for mean in (of_all, ranked(total - matrix))]
        )
    return np.array(bounds)


def across_subjects(
    subjects: Sequence[Any], *, extrapolate: bool = False, seed: int = 0, **settings: Any
) -> Score:
    """Return how well the other subjects predict each one, on average. It bounds a correlation.

    Parameters
    ----------
    subjects : list of arrays of shape (n_stimuli, n_units)
        Responses to the same stimuli, in the same order.
    extrapolate : bool
        Fit each unit's curve over the number of subjects, and return its limit.
    **settings
        The metric, as for :func:`predictivity`. It may also be ``rsa`` or ``cka``.
    """
    scoring, arrays = Scoring.of(settings), _of_subjects(subjects)
    rows = [str(row) for row in range(len(arrays[0]))]
    splits = make_splits(rows, scoring) if scoring.metric in MAPS else []
    compare = comparer(scoring, splits, bootstrap_weights(len(rows), seed=seed))
    each = extrapolated if extrapolate else held_out_subject
    parts = {str(i): resampled(each(arrays, i, compare)) for i in range(len(arrays))}
    return mean_score(parts, bounds="correlation")


def rsa_bounds(subjects: Sequence[Any], *, seed: int = 0) -> Score:
    """Return the mean RSA of a subject with the mean RDM of all. It bounds a correlation.

    The result's ``lower`` leaves that subject out of the mean. Report both: of N subjects of pure
    noise, the upper bound is still about 1/√N.
    """
    arrays = _of_subjects(subjects)
    bounds = rdm_bounds(arrays, bootstrap_weights(len(arrays[0]), seed=seed)).mean(axis=0)
    return resampled(bounds[0], lower=resampled(bounds[1]), bounds="correlation")


def check_subjects(n_subjects: int) -> None:
    """Refuse too few for a ceiling across subjects."""
    if n_subjects < 2:
        raise InputError(
            f"A ceiling across subjects needs two or more; got {counted(n_subjects, 'subject')}. "
            "With repetitions use split_half, and else 'ceiling: none'."
        )


def _of_subjects(subjects: Sequence[Any]) -> list[np.ndarray]:
    check_subjects(len(subjects))
    arrays = [
        numbers(array, "A subject's responses", "stimuli, [times, ]units") for array in subjects
    ]
    for array in arrays:
        check_rows(arrays[0], array, at_least=4)
    return arrays
