"""Scores of predicted classes and labels, as NeuralBench defines them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cortally.catalog.labels import ONE_CLASS
from cortally.metrics.arrays import Groups, PredictionArrays, Rows
from cortally.metrics.family import ERROR_RATE, SHARE, Family

_OF_CLASSES = ("bal_acc", "acc", "f1_score_micro", "f1_score_macro", "auroc", "auprc")
_OF_POSITIVE = ("sensitivity", "specificity")


def confusion_matrix(
    y_true: NDArray[np.integer], y_score: NDArray[np.floating], y_pred: np.ndarray | None = None
) -> np.ndarray:
    """Count examples by true class (rows) and by ``y_pred``, or else the class scored highest."""
    n_classes = y_score.shape[1]
    y_pred = y_score.argmax(axis=1) if y_pred is None else y_pred
    cells = y_true.astype(np.int64) * n_classes + y_pred.astype(np.int64)
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def confusion_of(predictions: PredictionArrays) -> np.ndarray:
    """Count examples by true class (rows) and by predicted class (columns)."""
    return confusion_matrix(predictions.y_true, predictions.y_score, predictions.y_pred)


def multiclass_scores(
    y_true: NDArray[np.integer], y_score: NDArray[np.floating], y_pred: np.ndarray | None = None
) -> dict[str, float]:
    """Compute every multiclass metric, as a fraction; higher is better for all.

    Parameters
    ----------
    y_true : array of shape (n_examples,)
        Class indices.
    y_score : array of shape (n_examples, n_classes)
        Class probabilities.
    y_pred : array of shape (n_examples,), optional
        The predicted classes. By default, those scored highest.

    Notes
    -----
    In ``bal_acc`` and ``f1_score_macro``, a class that is predicted but never true counts as 0,
    and one that is neither is skipped. ``auroc`` and ``auprc`` average one-vs-rest scores over
    the true classes, and are NaN when there is only one.
    """
    confusion = confusion_matrix(y_true, y_score, y_pred)
    hits, n_true, n_predicted = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    seen = n_true + n_predicted > 0
    scores = {
        "bal_acc": balanced_accuracy(confusion),
        "acc": hits.sum() / len(y_true),
        "f1_score_micro": hits.sum() / len(y_true),
        "f1_score_macro": np.mean(2 * hits[seen] / (n_true + n_predicted)[seen]),
    }
    present = np.flatnonzero(n_true)
    each = [curve_areas(y_true == k, y_score[:, k]) for k in present]
    scores["auroc"], scores["auprc"] = np.mean(each, axis=0) if len(each) > 1 else (np.nan, np.nan)
    return {name: float(score) for name, score in scores.items()}


def curve_areas(positive: np.ndarray, score: np.ndarray) -> tuple[float, float]:
    """Return the area under the ROC curve, and the average precision, as scikit-learn does.

    Its checks of the input take longer than an epoch of a probe.
    """
    _, places, counts = np.unique(score, return_inverse=True, return_counts=True)
    hits, counts = np.bincount(places, positive)[::-1], counts[::-1]
    above, misses = hits.cumsum(), counts - hits
    auroc = misses @ (above - hits / 2) / (above[-1] * misses.sum()) if misses.any() else np.nan
    return float(auroc), float(hits @ (above / counts.cumsum()) / above[-1])


def balanced_accuracy(confusion: np.ndarray) -> Any:
    """Return the mean recall of the classes that are true or predicted, for a table or a stack."""
    n_true = confusion.sum(-1)
    n_seen = np.count_nonzero(n_true + confusion.sum(-2), axis=-1)
    return np.sum(confusion.diagonal(0, -2, -1) / np.maximum(n_true, 1), axis=-1) / n_seen


def detection_rates(confusion: np.ndarray, positive: int) -> dict[str, float]:
    """Return the sensitivity and specificity for one class; NaN where a side has no example."""
    hits, n_true = confusion[positive, positive], confusion[positive].sum()
    false_alarms, n_others = confusion[:, positive].sum() - hits, confusion.sum() - n_true
    return {
        "sensitivity": float(hits / n_true) if n_true else np.nan,
        "specificity": float(1 - false_alarms / n_others) if n_others else np.nan,
    }


def vote_shares(y_pred: np.ndarray, n_classes: int, groups: Groups) -> np.ndarray:
    """Return for each group the share of its examples that are given each class."""
    return groups.means(Rows(np.eye(n_classes), y_pred))


def _rates(predictions: PredictionArrays) -> dict[str, float]:
    assert predictions.positive is not None
    return detection_rates(confusion_of(predictions), predictions.positive)


CLASSES = Family(
    ONE_CLASS,
    dict.fromkeys(_OF_CLASSES, SHARE),
    lambda p: multiclass_scores(p.y_true, p.y_score, p.y_pred),
    main=_OF_CLASSES,
)
RATES = Family(
    ONE_CLASS, dict.fromkeys(_OF_POSITIVE, SHARE), _rates, main=_OF_POSITIVE, needs="positive"
)


_SHARES = ("f1_score_macro", "f1_score_micro", "acc", "exact_match")
_METRICS = dict.fromkeys(_SHARES, SHARE) | {"hamming": ERROR_RATE}


def label_confusions(y_true: np.ndarray, y_pred: np.ndarray) -> np.ndarray:
    """Count examples for each label, by its truth (rows) and by its prediction (columns)."""
    cells = 2 * y_true.astype(np.int64) + y_pred
    return np.stack([np.bincount(label, minlength=4).reshape(2, 2) for label in cells.T])


def f1_score(hits: np.ndarray, n_true_plus_predicted: np.ndarray) -> np.ndarray:
    """Return F1, which is 0 for a label that is neither true nor predicted anywhere."""
    return 2 * hits / np.maximum(n_true_plus_predicted, 1)


def multilabel_scores(y_true: np.ndarray, y_pred: np.ndarray) -> dict[str, float]:
    """Compute every multilabel metric. ``acc`` counts each label of each example once.

    Parameters
    ----------
    y_true, y_pred : arrays of shape (n_examples, n_labels)
        0 or 1.
    """
    true, predicted = y_true.astype(bool), y_pred.astype(bool)
    hits, totals = (true & predicted).sum(0), true.sum(0) + predicted.sum(0)
    right = true == predicted
    scores = {
        "f1_score_macro": f1_score(hits, totals).mean(),
        "f1_score_micro": f1_score(hits.sum(), totals.sum()),
        "acc": right.mean(),
        "exact_match": right.all(axis=1).mean(),
        "hamming": 1 - right.mean(),
    }
    return {name: float(score) for name, score in scores.items()}


LABELS = Family(
    ("multilabel",), _METRICS, lambda p: multilabel_scores(p.y_true, p.predicted), main=_METRICS
)
