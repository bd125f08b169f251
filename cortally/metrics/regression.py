"""Scores of predicted numbers and vectors."""

import numpy as np

from cortally.metrics.arrays import Rows, pieces
from cortally.metrics.family import CORRELATION, ERROR, EXPLAINED_VARIANCE, Family, MetricInfo

_METRICS = {
    "pearsonr": CORRELATION,
    "rmse": ERROR,
    "mae": ERROR,
    "r2_score": EXPLAINED_VARIANCE,
    "normalized_rmse": ERROR,
}
BIN_EDGES = (0.0, 40.0, 90.0, 300.0, 600.0)


def moments(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and population SD, which is exactly 0 for a constant."""
    origin = rows[:1][0]
    parts = list(pieces(len(rows), rows.width))
    mean = sum((rows[part] - origin).sum(0) for part in parts) / len(rows)
    squares = sum(np.square(rows[part] - origin - mean).sum(0) for part in parts)
    return origin + mean, np.sqrt(squares / len(rows))


def regression_scores(y_true: Rows, y_score: Rows) -> dict[str, float]:
    """Compute each metric for each output over the examples, and average over the outputs.

    ``pearsonr``, ``r2_score`` and ``normalized_rmse`` skip an output whose target is constant,
    and are NaN if all are. ``pearsonr`` is also NaN if the whole prediction is constant; one
    constant output among others counts as 0.
    """
    (true_mean, true_sd), (mean, sd) = moments(y_true), moments(y_score)
    sums = np.zeros((3, y_true.width))
    for part in pieces(len(y_true), y_true.width):
        true, predicted = y_true[part], y_score[part]
        sums[0] += np.abs(predicted - true).sum(0)
        sums[1] += np.square(predicted - true).sum(0)
        sums[2] += ((predicted - mean) * (true - true_mean)).sum(0)
    mae, mse, covariance = sums / len(y_true)
    varies = true_sd > 0
    relative = np.sqrt(mse[varies]) / true_sd[varies]
    return {
        "pearsonr": _mean_correlation(covariance, true_sd, sd),
        "rmse": float(np.sqrt(mse).mean()),
        "mae": float(mae.mean()),
        "r2_score": float(1 - np.square(relative).mean()) if varies.any() else np.nan,
        "normalized_rmse": float(relative.mean()) if varies.any() else np.nan,
    }


def window_pearsonr(y_true: Rows, y_score: Rows) -> float:
    """Return the mean over examples of the correlation between a vector and its prediction."""
    statistics = []
    for part in pieces(len(y_true), y_true.width):
        true, predicted = (rows[part] - rows[part][:, :1] for rows in (y_true, y_score))
        covariance = ((true - true.mean(1, keepdims=True)) * predicted).mean(1)
        statistics.append([covariance, true.std(1), predicted.std(1)])
    return _mean_correlation(*np.concatenate(statistics, axis=1))


def target_bins(targets: np.ndarray) -> np.ndarray:
    """Return the bin of each target, counted from 0, or -1 if it lies in none."""
    bins = np.digitize(targets.ravel(), BIN_EDGES[1:-1])
    return np.where(((targets >= BIN_EDGES[0]) & (targets <= BIN_EDGES[-1])).ravel(), bins, -1)


def binned_mae(y_true: np.ndarray, y_score: np.ndarray) -> float:
    """Return the plain mean of the MAE in each bin of targets that is not empty."""
    bins, errors = target_bins(y_true), np.abs(y_score.ravel() - y_true.ravel())
    means = [errors[bins == number].mean() for number in np.unique(bins[bins >= 0])]
    return float(np.mean(means)) if means else np.nan


def _mean_correlation(covariance: np.ndarray, true_sd: np.ndarray, sd: np.ndarray) -> float:
    defined = (true_sd > 0) & (sd > 0)
    if not defined.any():
        return np.nan
    correlations = covariance[defined] / true_sd[defined] / sd[defined]
    return float(correlations.clip(-1, 1).sum() / np.count_nonzero(true_sd))


NUMBERS = Family(
    ("regression",),
    _METRICS,
    lambda p: regression_scores(p.targets, Rows(p.y_score)),
    main=_METRICS,
)
WINDOWS = Family(
    ("regression",),
    {"window_pearsonr": MetricInfo(-1, 1, "correlation")},  # One vector for all has a score here.
    lambda p: {"window_pearsonr": window_pearsonr(p.targets, Rows(p.y_score))},
    main=["window_pearsonr"],
    needs="vectors",
)
BINNED = Family(
    ("regression",),
    {"bmae": ERROR},
    lambda p: {"bmae": binned_mae(p.y_true, p.y_score)} if target_bins(p.y_true).min() >= 0 else {},
    needs="numbers",
)
