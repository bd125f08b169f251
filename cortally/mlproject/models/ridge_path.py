"""Weighted ridge regression for any number of penalties, from one eigendecomposition."""

from collections.abc import Callable

import numpy as np

from cortally.metrics.arrays import pieces

ReadRows = Callable[[np.ndarray], np.ndarray]
"""From the numbers of some rows to their values, of shape (rows, columns)."""


class RidgePath:
    """Minimises the weighted mean of the squared errors, plus a penalty times the squared weights.

    The intercept is not penalised. That is scikit-learn's ``Ridge`` with ``alpha`` equal to the
    penalty times the sum of ``row_weights``. With more rows than features, only some rows are in
    memory at a time.

    Parameters
    ----------
    features, targets : callable
        They read rows. The features' means should be small beside their spread.
    row_weights : array of shape (n_rows,)
    """

    def __init__(self, features: ReadRows, targets: ReadRows, row_weights: np.ndarray) -> None:
        self._features, self._targets = features, targets
        self._shares = row_weights / row_weights.sum()
        rows = np.arange(len(row_weights))
        width, n_targets = features(rows[:1]).shape[1], targets(rows[:1]).shape[1]
        is_tall = len(rows) > width
        self._x_mean, self._y_mean = np.zeros(width), np.zeros(n_targets)
        products = np.zeros((width, n_targets))
        squares = np.zeros((width, width) if is_tall else (0, 0))
        for part in pieces(len(rows), width + n_targets):
            x, y, shares = features(rows[part]), targets(rows[part]), self._shares[part]
            self._x_mean += shares @ x
            self._y_mean += shares @ y
            products += x.T @ (shares[:, None] * y)
            if is_tall:
                x = np.sqrt(shares)[:, None] * x
                squares += x.T @ x
        if is_tall:
            variances, axes = np.linalg.eigh(squares - np.outer(self._x_mean, self._x_mean))
        else:
            variances, axes = self._decompose_by_rows(rows)
        self._variances, self._axes = variances.clip(min=0), axes
        self._products = axes.T @ (products - np.outer(self._x_mean, self._y_mean))

    def solution(self, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights, of shape (n_features, n_targets), and the intercepts."""
        weights = self._axes @ (self._products / (self._variances + penalty)[:, None])
        return weights, self._y_mean - self._x_mean @ weights

    def left_out(self, rows: np.ndarray) -> Callable[[float], np.ndarray]:
        """Return a function from a penalty to each row's prediction by a fit without that row."""
        on_axes = (self._features(rows) - self._x_mean) @ self._axes
        targets, squares = self._targets(rows), np.square(on_axes)

        def predict(penalty: float) -> np.ndarray:
            inverse = 1 / (self._variances + penalty)
            errors = targets - self._y_mean - on_axes @ (self._products * inverse[:, None])
            leverages = self._shares[rows] * (1 + squares @ inverse)
            return targets - errors / np.maximum(1 - leverages, 1e-12)[:, None]

        return predict

    def _decompose_by_rows(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The products of the rows are the smaller matrix, and have the same eigenvalues."""
        x = np.sqrt(self._shares)[:, None] * (self._features(rows) - self._x_mean)
        variances, mixtures = np.linalg.eigh(x @ x.T)
        is_real = variances > 1e-12 * variances[-1]
        return variances[is_real], x.T @ (mixtures[:, is_real] / np.sqrt(variances[is_real]))
