"""Scores of predictions with any number of true labels per example."""

import numpy as np

from cortally.metrics.family import Family
from cortally.metrics.info import ERROR_RATE, SHARE

_SHARES = ("f1_score_macro", "f1_score_micro", "acc", "exact_match")
_METRICS = dict.fromkeys(_SHARES, SHARE) | {"hamming": ERROR_RATE}


def decisions(y_score: np.ndarray) -> np.ndarray:
    """A label is predicted where its probability is above one half."""
    return y_score > 0.5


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
