"""The metrics of the IBL benchmark, under its names, in float64."""

import math
from collections.abc import Sequence

import numpy as np

from cortally.base.errors import InputError
from cortally.metrics.arrays import Rows, pieces
from cortally.metrics.classification import balanced_accuracy, confusion_matrix, curve_areas
from cortally.metrics.regression import regression_scores

_NO_DEVIANCE = 1e-9


def poisson_scores(counts: np.ndarray, log_rates: np.ndarray) -> dict[str, float]:
    """Return ``poisson_d2`` and ``bps``. Higher is better, and each unit's mean count scores 0.

    Parameters
    ----------
    counts, log_rates : array of shape (n_bins, n_units)
        Events in each bin, and the natural logarithm of their expected number.

    Notes
    -----
    ``poisson_d2`` is the mean over units of the share of Poisson deviance explained. ``bps`` is
    the gain in log-likelihood in bits per spike, so it weights units by their spikes. Both leave
    out silent units, ``poisson_d2`` also constant ones, and they are NaN if no unit remains.
    """
    if counts.min() < 0:
        raise InputError(f"Counts cannot be negative, and one is {counts.min():g}. Correct them.")
    spikes, model, saturated = np.zeros((3, counts.shape[1]))
    for part in pieces(*counts.shape):
        y, eta = counts[part].astype(np.float64), log_rates[part].astype(np.float64)
        spikes += y.sum(0)
        model += (np.exp(eta) - y * eta).sum(0)
        saturated += (y - y * np.log(np.where(y > 0, y, 1))).sum(0)
    fires = spikes > 0
    spikes, model, saturated = spikes[fires], model[fires], saturated[fires]
    null = spikes - spikes * np.log(spikes / len(counts))
    # The sums' rounding errors grow with their size, so a constant unit is also found directly.
    varies = (null - saturated >= _NO_DEVIANCE) & (counts.max(0) > counts.min(0))[fires]
    explained = 1 - (model - saturated)[varies] / (null - saturated)[varies]
    gain_in_bits = (null - model).sum() / math.log(2)
    return {
        "poisson_d2": float(explained.mean()) if varies.any() else math.nan,
        "bps": float(gain_in_bits / spikes.sum()) if fires.any() else math.nan,
    }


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
    precisions = [curve_areas(labels == k, odds[k])[1] for k in odds]
    return {
        "bacc": float(balanced_accuracy(confusion)),
        "f1": float(np.mean(2 * confusion.diagonal()[seen > 0] / seen[seen > 0])),
        "ap": float(np.mean(precisions)),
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
