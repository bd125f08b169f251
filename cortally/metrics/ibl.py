"""The metrics of the IBL benchmark, under its names, in float64."""

import math
from collections.abc import Sequence

import numpy as np

from cortally.metrics.groups import Rows
from cortally.metrics.multiclass import balanced_accuracy, confusion_matrix, curve_areas
from cortally.metrics.poisson import poisson_scores
from cortally.metrics.regression import regression_scores

REGION_METRICS = ("precision", "recall", "f1-score")


def trial_scores(labels: np.ndarray, logits: np.ndarray) -> dict[str, float]:
    """Return ``bacc``, ``f1`` and ``ap`` of logits of shape (n_trials, n_classes).

    The first two average over the classes that are true or predicted, and ``ap`` over the true.
    Rows that are all probabilities already are not put through the softmax again.
    """
    logits = logits.astype(np.float64)
    are_shares = logits.min() >= 0 and np.allclose(logits.sum(1), 1, atol=0.01)
    confusion = confusion_matrix(labels, logits)
    seen = confusion.sum(0) + confusion.sum(1)
    odds = {k: logits[:, k] if are_shares else _log_odds(logits, k) for k in np.unique(labels)}
    return {
        "bacc": float(balanced_accuracy(confusion)),
        "f1": float(np.mean(2 * confusion.diagonal()[seen > 0] / seen[seen > 0])),
        "ap": float(np.mean([curve_areas(labels == k, own)[1] for k, own in odds.items()])),
    }


def trace_scores(values: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Return ``r2``, ``mae`` and ``pearson`` over all points. No unit is too small for them.

    A constant target has an ``r2`` of 1 if it is met exactly, and else 0.
    """
    scores = regression_scores(*(Rows(x.reshape(-1, 1)) for x in (values, predicted)))
    r2 = float(scores["mae"] == 0) if math.isnan(scores["r2_score"]) else scores["r2_score"]
    return {"r2": r2, "mae": scores["mae"], "pearson": scores["pearsonr"]}


def rate_scores(counts: np.ndarray, log_rates: np.ndarray) -> dict[str, float]:
    """Return ``poisson_d2``, and the ``mae`` between counts and rates, over all points."""
    return {
        "poisson_d2": poisson_scores(counts.reshape(-1, 1), log_rates.reshape(-1, 1))["poisson_d2"],
        "mae": float(np.abs(np.exp(log_rates.astype(np.float64)) - counts).mean()),
    }


def region_scores(labels: np.ndarray, shares: np.ndarray, names: Sequence[str]) -> dict[str, float]:
    """Return each region's precision, recall and F1, and their means; an absent region has 0."""
    confusion = confusion_matrix(labels, shares)
    totals = confusion.sum(0), confusion.sum(1), (confusion.sum(0) + confusion.sum(1)) / 2
    table = np.array([confusion.diagonal() / np.where(total, total, 1) for total in totals]).T
    return {
        f"{name}/{metric}": float(score)
        for name, row in zip([*names, "macro"], [*table, table.mean(0)], strict=True)
        for metric, score in zip(REGION_METRICS, row, strict=True)
    }


def _log_odds(logits: np.ndarray, k: int) -> np.ndarray:
    """They order the trials as the softmax does, and do not saturate into ties."""
    return logits[:, k] - np.logaddexp.reduce(np.delete(logits, k, axis=1), axis=1)
