"""The head of ``ridge_probe``: a ridge regression on standardised features, in closed form.

Classes and labels are regressed as 0 and 1. The outputs become logits by one factor, that under
which the training windows' leave-one-out predictions are likeliest. So the predicted class is the
ridge classifier's, and validation serves only to choose the penalty.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize_scalar

from cortally.catalog import Recipe
from cortally.metrics import DEFAULT_MONITORS, Predictions
from cortally.metrics.arrays import pieces
from cortally.metrics.selection import FairChoice
from cortally.mlproject.models.adapted import Adapted
from cortally.mlproject.models.faults import check_finite
from cortally.mlproject.models.fit import Indices, Targets
from cortally.mlproject.models.recipe import class_weights, sampler_weights
from cortally.mlproject.models.ridge_path import ReadRows, RidgePath

PENALTIES = tuple(float(penalty) for penalty in np.logspace(3, -5, 17))
"""As shares of a feature's variance. Of two that are equally good, the first is taken."""
PENALTY_MONITORS = DEFAULT_MONITORS | {"regression": "loss"}
"""A correlation would not notice that a large penalty shrinks all predictions to their mean."""
_MOST_CALIBRATED = 2000
# A feature that varies by less than this share of its size varies by rounding.
_ROUNDING = 1e-6


class _Head(NamedTuple):
    weights: np.ndarray
    intercepts: np.ndarray


def solve_head(
    module: Adapted,
    read: Callable[[Indices], np.ndarray],
    targets: Targets,
    recipe: Recipe,
    validate: Callable[[], Predictions],
    choice: FairChoice,
) -> float:
    """Leave in the module the head that is best on validation, and return its penalty.

    ``read`` gives the features of some windows, and ``validate`` the module's predictions of the
    validation part. ``choice`` gets those of every penalty.
    """
    train = targets.windows.split.train
    mean, factor = _standardisation(read, targets)
    _assign(module.pool.get_buffer("mean"), mean)
    _assign(module.pool.get_buffer("factor"), factor)

    def features(rows: np.ndarray) -> np.ndarray:
        return (read(train[rows]).reshape(len(rows), -1).astype(np.float64) - mean) * factor

    def use(head: _Head) -> None:
        _assign(module.head.weight, head.weights.T)
        _assign(module.head.bias, head.intercepts)

    best = None
    for penalty, head in zip(PENALTIES, _heads(features, targets, recipe), strict=True):
        use(head)
        predictions = validate()
        choice.add(predictions)
        merit = choice.merit(predictions)
        if best is None or merit > best[0]:
            best = merit, penalty, head
    assert best
    use(best[2])
    return best[1]


@torch.no_grad()
def _assign(tensor: torch.Tensor, values: np.ndarray) -> None:
    tensor.copy_(torch.from_numpy(values.astype(np.float32)))


def _standardisation(
    read: Callable[[Indices], np.ndarray], targets: Targets
) -> tuple[np.ndarray, np.ndarray]:
    """Return the training part's means, and the inverses of its SDs or 0, as a head stores them."""
    train = targets.windows.split.train
    origin = read(train[:1]).ravel().astype(np.float64)
    sums, squares = np.zeros((2, len(origin)))
    for part in pieces(len(train), len(origin)):
        values = read(train[part])
        where = "In the features of the training part"
        check_finite(targets, train[part], where, "float32", features=torch.from_numpy(values))
        offsets = values.reshape(len(values), -1) - origin
        sums += offsets.sum(axis=0)
        squares += np.square(offsets).sum(axis=0)
    mean = origin + sums / len(train)
    sd = np.sqrt((squares / len(train) - np.square(sums / len(train))).clip(min=0))
    varies = sd > np.maximum(_ROUNDING * np.abs(mean), np.finfo(np.float32).tiny)
    return mean.astype(np.float32), (1 / np.where(varies, sd, np.inf)).astype(np.float32)


def _heads(features: ReadRows, targets: Targets, recipe: Recipe) -> Iterator[_Head]:
    """Yield the head of each penalty."""
    windows, train = targets.windows, targets.windows.split.train
    weights = sampler_weights(windows, recipe)
    if targets.are_classes:
        classes = windows.targets[train]
        if recipe.class_weights and not recipe.sampler:
            weights = class_weights(classes, windows.n_outputs)[classes]
        return _class_heads(features, classes, windows.n_outputs, weights)
    if windows.objective != "multilabel":
        path = RidgePath(features, lambda rows: targets.wanted(train[rows]), weights)
        return (_Head(*path.solution(penalty)) for penalty in PENALTIES)
    labels = windows.targets[train].astype(np.intp)
    if not recipe.class_weights:
        return _label_heads(features, labels, weights)
    # Each label weighs the windows in its own way, and so has its own decomposition.
    by_label = [
        list(_label_heads(features, label[:, None], class_weights(label, 2)[label]))
        for label in labels.T
    ]
    return (
        _Head(np.hstack([h.weights for h in heads]), np.hstack([h.intercepts for h in heads]))
        for heads in zip(*by_label, strict=True)
    )


def _class_heads(
    features: ReadRows, classes: np.ndarray, n_classes: int, weights: np.ndarray
) -> Iterator[_Head]:
    codes = np.eye(n_classes) - 1 / n_classes
    path = RidgePath(features, lambda rows: codes[classes[rows]], weights)
    rows = _calibrated_rows(len(classes))
    left_out = path.left_out(rows)
    for penalty in PENALTIES:
        scale = _logit_scale(left_out(penalty), classes[rows], weights[rows])
        yield _Head(*(scale * part for part in path.solution(penalty)))


def _label_heads(features: ReadRows, labels: np.ndarray, weights: np.ndarray) -> Iterator[_Head]:
    path = RidgePath(features, lambda rows: labels[rows] - 0.5, weights)
    rows = _calibrated_rows(len(labels))
    left_out = path.left_out(rows)
    for penalty in PENALTIES:
        scales = [
            _logit_scale(np.column_stack([np.zeros(len(rows)), margins]), label, weights[rows])
            for margins, label in zip(left_out(penalty).T, labels[rows].T, strict=True)
        ]
        yield _Head(*(np.array(scales) * part for part in path.solution(penalty)))


def _calibrated_rows(n_rows: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(n_rows)[:_MOST_CALIBRATED]


def _logit_scale(outputs: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> float:
    """Return the factor that minimises the cross-entropy.

    As in Platt scaling, the targets are smoothed by one window, so that the factor stays finite
    where the classes are separated.
    """
    below_top = (outputs - outputs.max(axis=1, keepdims=True)).T.copy()
    of_truth = below_top[classes, np.arange(len(classes))]
    doubt = 2 / (len(classes) + 2)
    gain = weights @ ((1 - doubt) * of_truth + doubt * below_top.mean(axis=0))

    def loss(log_scale: float) -> float:
        scale = np.exp(log_scale)
        return float(weights @ np.log(np.exp(scale * below_top).sum(axis=0)) - scale * gain)

    best = minimize_scalar(loss, bounds=(-4, 12), method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x))
