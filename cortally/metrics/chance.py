"""Whether predictions do better than they would against shuffled targets."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from cortally.metrics.arrays import Groups, Rows
from cortally.metrics.classification import (
    balanced_accuracy,
    confusion_matrix,
    f1_score,
    vote_shares,
)
from cortally.metrics.predictions import Predictions
from cortally.metrics.regression import moments
from cortally.metrics.retrieval import FULL

_N_PERMUTATIONS = 4000
# With more units than this, a shuffled score is taken to be normal.
_MOST_SHUFFLED = 2000
_VALUES_AT_ONCE = 2**18


@dataclass(frozen=True)
class ChanceTest:
    """A score, and the bound that shuffled targets exceed with a small probability."""

    what: str
    score: float
    bound: float

    @property
    def passed(self) -> bool:
        """Whether the score is above the bound. One that is not defined is not."""
        return round(self.score - self.bound, 12) > 0


class _Shuffled(NamedTuple):
    """A score, and its values with shuffled targets, in random order."""

    what: str
    score: float
    null: np.ndarray


def chance_test(
    predictions: Predictions, scores: Mapping[str, float], *, alpha: float = 0.05
) -> ChanceTest | None:
    """Test predictions, given their ``scores``. None if the targets leave nothing to tell apart."""
    return joint_chance_test([(predictions, scores)], alpha=alpha)


def joint_chance_test(
    folds: Iterable[tuple[Predictions, Mapping[str, float]]], *, alpha: float = 0.05
) -> ChanceTest | None:
    """Test the mean score of several folds, with targets shuffled within each.

    Repeated splits test the same examples again, and so add no evidence. The variance of the
    shuffled mean is therefore multiplied by how often an example is tested, on average.
    """
    tests, examples = [], []
    for number, (predictions, scores) in enumerate(folds):
        test = _shuffle(predictions, scores, seed=number)
        if test:
            tests.append(test)
            examples.append(predictions.example)
    if not tests:
        return None
    null = np.mean([test.null for test in tests], axis=0)
    bound = _upper(null, alpha)
    if len(tests) > 1:
        tested = np.concatenate(examples)
        bound = null.mean() + (bound - null.mean()) * math.sqrt(len(tested) / len(set(tested)))
    # A constant has no correlation. Beside other folds it counts as the 0 that it deserves.
    values = np.array([test.score for test in tests])
    score = math.nan if np.isnan(values).all() else np.nan_to_num(values).mean()
    return ChanceTest(tests[0].what, float(score), float(bound))


def chance_bound(
    y_true: NDArray[np.integer],
    y_score: NDArray[np.floating],
    recordings: np.ndarray | None = None,
    *,
    alpha: float = 0.05,
    seed: int = 0,
) -> float:
    """Return the balanced accuracy that shuffled labels exceed with probability ``alpha``.

    A score beats chance if it is above this bound. Where each recording has a single label, its
    windows are not independent, and labels are shuffled between whole recordings.
    """
    rng = np.random.default_rng(seed)
    return _upper(_accuracy_null(y_true, y_score, y_score.argmax(axis=1), recordings, rng), alpha)


def _shuffle(predictions: Predictions, scores: Mapping[str, float], seed: int) -> _Shuffled | None:
    y_true, rng = predictions.y_true, np.random.default_rng(seed)
    if predictions.has_one_class:
        people = Groups.with_one_target(predictions.subject, y_true)
        units = predictions.subject if people else predictions.recording
        null = _accuracy_null(y_true, predictions.y_score, predictions.predicted, units, rng)
        return _Shuffled("balanced accuracy", scores["bal_acc"], null)
    if predictions.objective == "multilabel":
        return _Shuffled("macro F1", scores["f1_score_macro"], _f1_null(predictions, rng))
    if predictions.objective == "regression":
        if math.isnan(scores["r2_score"]):
            return None
        return _Shuffled("correlation", scores["pearsonr"], _correlation_null(predictions, rng))
    n_items = len(np.unique(predictions.items))
    if n_items < 3:
        return None
    # By chance, the rank of each item's one query is uniform on 0 .. N - 1.
    spread = math.sqrt((n_items + 1) / (12 * n_items * (n_items - 1)))
    score = scores[f"{FULL}inv_norm_rank_mean_instance-agg"]
    return _Shuffled("inverse normalised rank over items", score, _normal_null(0.5, spread, rng))


def _accuracy_null(
    y_true: np.ndarray,
    y_score: np.ndarray,
    y_pred: np.ndarray,
    recordings: np.ndarray | None,
    rng: Generator,
) -> np.ndarray:
    groups = None if recordings is None else Groups.with_one_target(recordings, y_true)
    if groups:
        votes = np.rint(vote_shares(y_pred, y_score.shape[1], groups) * groups.sizes[:, None])
        labels = np.eye(y_score.shape[1])[y_true[groups.firsts]]
        blocks = _permutations(len(labels), labels.shape[1], rng)
        shuffled = np.concatenate([labels[orders].swapaxes(1, 2) @ votes for orders in blocks])
    else:
        from scipy.stats import random_table

        counts = confusion_matrix(y_true, y_score, y_pred)
        shuffled = random_table.rvs(
            counts.sum(1), counts.sum(0), size=_N_PERMUTATIONS, random_state=rng
        )
    return np.asarray(balanced_accuracy(np.asarray(shuffled)))


def _f1_null(predictions: Predictions, rng: Generator) -> np.ndarray:
    true, predicted = predictions.y_true.astype(float), predictions.predicted
    weights = f1_score(np.ones(1), true.sum(0) + predicted.sum(0)) / true.shape[1]
    return _product_null(Rows(true), Rows(predicted), _units(predictions), weights, rng)


def _correlation_null(predictions: Predictions, rng: Generator) -> np.ndarray:
    true, predicted = predictions.targets, Rows(predictions.y_score)
    (true_mean, true_sd), (mean, sd) = moments(true), moments(predicted)
    scale = len(true) * np.count_nonzero(true_sd) * true_sd * sd
    weights = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
    return _product_null(true, predicted, _units(predictions), weights, rng, (true_mean, mean))


def _units(predictions: Predictions) -> Groups:
    """Examples that share a stimulus, or their person's or recording's one target, stay whole."""
    if predictions.vectors is not None:
        return Groups.of(predictions.y_true)
    return (
        Groups.with_one_target(predictions.subject, predictions.y_true)
        or Groups.with_one_target(predictions.recording, predictions.y_true)
        or Groups.of(np.arange(len(predictions.y_true)))
    )


def _product_null(
    true: Rows,
    predicted: Rows,
    units: Groups,
    weights: np.ndarray,
    rng: Generator,
    centres: tuple[np.ndarray | float, np.ndarray | float] = (0.0, 0.0),
) -> np.ndarray:
    """Draw a weighted sum of targets times predictions, as targets move between units."""
    targets = (true[units.firsts] - centres[0]) * weights
    sums = (units.means(predicted) - centres[1]) * units.sizes[:, None]
    if len(units) <= _MOST_SHUFFLED:
        products, order = targets @ sums.T, np.arange(len(units))
        blocks = _permutations(len(units), 1, rng)
        return np.concatenate([products[orders, order].sum(axis=1) for orders in blocks])
    mean = targets.mean(0) @ sums.sum(0)
    targets, sums = targets - targets.mean(0), sums - sums.mean(0)
    variance = np.sum((targets.T @ targets) * (sums.T @ sums)) / (len(units) - 1)
    return _normal_null(mean, np.sqrt(variance), rng)


def _permutations(n_units: int, width: int, rng: Generator) -> Iterator[np.ndarray]:
    """Yield the units' random orders as rows, in blocks. Each unit has ``width`` values."""
    step = max(1, _VALUES_AT_ONCE // (n_units * width))
    for start in range(0, _N_PERMUTATIONS, step):
        n_rows = min(step, _N_PERMUTATIONS - start)
        yield rng.permuted(np.tile(np.arange(n_units), (n_rows, 1)), axis=1)


def _normal_null(mean: float, sd: float, rng: Generator) -> np.ndarray:
    """Return evenly spaced quantiles, so that a bound from them has no sampling error."""
    from scipy.special import ndtri

    levels = (rng.permutation(_N_PERMUTATIONS) + 0.5) / _N_PERMUTATIONS
    return np.asarray(mean + sd * ndtri(levels))


def _upper(null: ArrayLike, alpha: float) -> float:
    return float(np.quantile(np.asarray(null), 1 - alpha, method="higher"))
