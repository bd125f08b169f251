"""How well a linear map from features predicts the responses to held-out stimuli."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from cortally.base.errors import InputError
from cortally.base.phrases import listing, unknown
from cortally.catalog.benchmark import Scoring
from cortally.mlproject.ceilinged.resampling import (
    bootstrap_weights,
    check_rows,
    correlations,
    numbers,
    skipping_nan,
)
from cortally.mlproject.ceilinged.score import Score, over_splits, resampled
from cortally.mlproject.ceilinged.similarity import gram

ALPHAS = np.logspace(-2, 7, 99)
MAPS = ("ridge", "ridgecv", "pls")
_N_SPLITS = 10
_FEWEST_TESTED = 3

Splits = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Tested:
    """Correlations on held-out stimuli: their median over units in each split, as
    (n_splits, n_weights), and their mean over splits for each unit, as (n_weights, n_units)."""

    by_split: np.ndarray
    by_unit: np.ndarray

    @property
    def values(self) -> np.ndarray:
        """The score under each row of weights."""
        return skipping_nan(np.nanmean, self.by_split, 0)


def make_splits(
    items: Sequence[str], scoring: Scoring, categories: Sequence[Any] | None = None
) -> Splits:
    """Divide rows, of which consecutive ones with the same item are stretches of one stimulus."""
    from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

    rows, names = np.arange(len(items)), list(dict.fromkeys(items))
    if scoring.test:
        absent = sorted(set(scoring.test) - set(names))
        if absent:
            raise InputError(f"'test' names stimuli with no response: {listing(absent)}.")
        tests = [rows[np.isin(items, scoring.test)]]
    elif scoring.folds or len(names) < len(items):
        n_folds = scoring.folds or 5
        tests = np.array_split(rows, n_folds)
        if len(names) >= n_folds:
            tests = [rows[np.isin(items, block)] for block in np.array_split(names, n_folds)]
    else:
        kind = ShuffleSplit if categories is None else StratifiedShuffleSplit
        try:
            drawn = kind(_N_SPLITS, train_size=0.9, random_state=1).split(rows, categories)
            tests = [test for _, test in drawn]
        except ValueError as error:
            raise InputError(f"Cannot split the stimuli: {error} Set 'folds'.") from error
    if any(not 0 < len(test) < len(rows) - 1 for test in tests):
        raise InputError(
            f"{len(rows)} stimuli are too few for this split. Add some, or change 'folds'."
        )
    return [(np.setdiff1d(rows, test), test) for test in tests]


def compressed(features: np.ndarray, metric: str) -> np.ndarray:
    """Rotate (n_stimuli, n_times, n_features) into no more features than there are rows.

    Ridge and PLS depend on features only through their inner products, so no prediction changes.
    """
    from scipy.linalg import eigh

    flat = features.reshape(-1, features.shape[-1])
    is_wide = flat.shape[1] > len(flat)
    if not is_wide and metric != "pls":
        return features
    if not is_wide:  # PLS would make components of the rounding error of collinear features.
        flat = flat - flat.mean(axis=0, dtype=float)
    sizes, axes = eigh(gram(flat).T if is_wide else flat.T @ flat, overwrite_a=True)
    first = min(np.searchsorted(sizes, sizes[-1] * 1e-13, "right"), len(sizes) - 1)
    sizes, axes = sizes[first:].clip(0), axes[:, first:]
    rotated = axes * np.sqrt(sizes) if is_wide else flat @ axes
    return np.ascontiguousarray(rotated).reshape(*features.shape[:2], -1)


def held_out(
    features: np.ndarray | None,
    responses: np.ndarray,
    splits: Splits,
    scoring: Scoring,
    weights: np.ndarray,
) -> Tested:
    """Fit and test on each split. With no features, predict the training stimuli's mean.

    Where the splits are folds, their predictions are pooled into one correlation.
    """
    tested = np.concatenate([test for _, test in splits])
    predictions = (_predict(features, responses, *split, scoring) for split in splits)
    pairs: Any = zip(predictions, (test for _, test in splits), strict=True)
    pooled = np.array_equal(tested, np.arange(len(responses)))
    n_tested = len(tested) if pooled else min(len(test) for _, test in splits)
    if n_tested * responses.shape[1] < _FEWEST_TESTED:
        raise InputError(
            f"A correlation needs {_FEWEST_TESTED} test stimuli, and this split of "
            f"{len(responses)} has fewer. Set 'folds', whose predictions are pooled."
        )
    if pooled:
        pairs = [(np.concatenate(list(predictions)), slice(None))]
    by_split, total, count = [], 0.0, 0
    for predicted, test in pairs:
        r = correlations(predicted, responses[test], weights[:, test])
        by_split.append(skipping_nan(np.nanmedian, r, 1))
        total, count = total + np.nan_to_num(r), count + np.isfinite(r)
    return Tested(np.array(by_split), total / np.where(count, count, np.nan))


def _predict(
    features: np.ndarray | None,
    responses: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    scoring: Scoring,
) -> np.ndarray:
    """Leave out the training mean. It is lowest where the test's is highest, so that pooled
    folds would correlate negatively."""
    shape = (len(test), *responses.shape[1:])
    wanted = responses[train].astype(float, copy=False)
    wanted -= wanted.mean(axis=(0, 1))
    if features is None and shape[1] == 1:  # That mean is only rounding error.
        return np.zeros(shape)
    if features is None:
        return np.broadcast_to(wanted.mean(axis=0), shape)
    given, asked = (
        features[rows].reshape(-1, features.shape[-1]).astype(float, copy=False)
        for rows in (train, test)
    )
    if (given.min(axis=0) == given.max(axis=0)).all() or not wanted.any():
        return np.zeros(shape)
    return fit_map(given, wanted.reshape(len(given), -1), scoring)(asked).reshape(shape)


def fit_map(given: np.ndarray, wanted: np.ndarray, scoring: Scoring) -> Any:
    """Fit the linear map, which overwrites both arrays, and return its function."""
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.linear_model import Ridge, RidgeCV

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of slow convergence, and of exactly fitted responses.
        if scoring.metric == "ridge":
            return Ridge(scoring.alpha, copy_X=False).fit(given, wanted).predict
        if scoring.metric == "ridgecv":
            return RidgeCV(ALPHAS).fit(given, wanted).predict
        # Its tolerances are absolute, and would take volts for zeros.
        x_size, y_size = (max(values.max(), -values.min()) for values in (given, wanted))
        given /= x_size
        wanted /= y_size
        n_components = min(scoring.n_components, given.shape[1], len(given) - 1)
        model = PLSRegression(n_components, scale=False, copy=False).fit(given, wanted)
    return lambda asked: model.predict(asked / x_size) * y_size


def predictivity(
    features: Any,
    responses: Any,
    *,
    categories: Sequence[Any] | None = None,
    error: Literal["bootstrap", "splits"] = "bootstrap",
    seed: int = 0,
    **settings: Any,
) -> Score:
    """Return Pearson's r on held-out stimuli: the median over units, then the mean over splits.

    Parameters
    ----------
    features, responses : arrays of shape (n_stimuli, n_features) and (n_stimuli, n_units)
        Both may have an axis of times in the middle. Features are not scaled.
    categories : sequence, optional
        Each stimulus's category, by which the ten shuffled 90/10 splits are stratified.
    error : {"bootstrap", "splits"}
        From resampling the stimuli, or Brain-Score's SD over splits divided by √10.
    **settings
        ``metric`` (``ridge``, ``ridgecv`` or ``pls``), ``alpha``, ``n_components``, and in place
        of shuffled splits ``folds`` or ``test``, which lists row numbers.
    """
    scoring = Scoring.of(settings)
    if scoring.metric not in MAPS:
        raise InputError(unknown("map", scoring.metric, MAPS))
    features = numbers(features, "The features", "stimuli, [times, ]features")
    responses = numbers(responses, "The responses", "stimuli, [times, ]units")
    check_rows(features, responses, at_least=4)
    if features.shape[1] != responses.shape[1]:
        raise InputError(
            f"The features have {features.shape[1]} times and the responses {responses.shape[1]}. "
            "Make them equal, and average the responses over repetitions first."
        )
    splits = make_splits([str(row) for row in range(len(features))], scoring, categories)
    weights = bootstrap_weights(len(features), seed=seed)
    tested = held_out(compressed(features, scoring.metric), responses, splits, scoring, weights)
    return summarized(tested, error, metric="pearsonr")


def summarized(tested: Tested, error: str = "bootstrap", **attrs: Any) -> Score:
    """Return the score, with each unit's value as ``raw``."""
    if error not in ("bootstrap", "splits"):
        raise InputError(unknown("error", error, ["bootstrap", "splits"]))
    if np.isnan(tested.values[0]):
        raise InputError("Every unit has the same response to all stimuli. Check the responses.")
    attrs |= {"raw": tested.by_unit[0].copy(), "splits": tested.by_split[:, 0].copy()}
    if error == "splits":
        return over_splits(tested.by_split[:, 0], **attrs)
    return resampled(tested.values, **attrs)
