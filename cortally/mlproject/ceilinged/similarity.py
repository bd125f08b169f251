"""RSA and CKA: how alike two representations of the same stimuli are, with no fitted map."""

import math
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.mlproject.ceilinged.resampling import CHUNK, bootstrap_weights, check_rows, numbers
from cortally.mlproject.ceilinged.score import Score, resampled

_AXES = "stimuli, [times, ]features"


def gram(values: np.ndarray, *, center_rows: bool = False) -> np.ndarray:
    """Return the inner products of the rows, after centring each column or else each row."""
    from scipy.linalg.blas import dsyrk

    values = values.reshape(len(values), -1)
    means = values.mean(axis=1, keepdims=True, dtype=float) if center_rows else None
    products, step = np.zeros((len(values),) * 2, order="F"), max(256, CHUNK // len(values))
    for first in range(0, values.shape[1], step):
        part = values[:, first : first + step].astype(float)
        part -= part.mean(axis=0) if means is None else means
        products = dsyrk(1.0, part.T, beta=1.0, c=products, trans=1, overwrite_c=True)
    for row in range(len(products)):
        products[row + 1 :, row] = products[row, row + 1 :]
    return products.T


def rdm(values: Any) -> np.ndarray:
    """Return 1 − Pearson's r between each pair of rows, as (n_stimuli, n_stimuli)."""
    values = numbers(values, "The patterns", _AXES)
    flat = [row for row, pattern in enumerate(values) if pattern.min() == pattern.max()]
    if flat:
        raise InputError(
            f"Row {flat[0]} has the same value for every feature or unit, so its correlation with "
            "other stimuli is not defined. Use more features or units, or CKA."
        )
    products = gram(values, center_rows=True)
    norms = np.sqrt(np.diag(products))
    products /= norms
    products /= norms[:, None]
    return np.subtract(1, products, out=products)


def ranked(matrix: np.ndarray) -> np.ndarray:
    """Replace dissimilarities by their ranks, centred and scaled; the diagonal becomes 0."""
    from scipy.spatial.distance import squareform
    from scipy.stats import rankdata

    # Rounding error must not order two equal dissimilarities.
    ranks = rankdata(squareform(matrix, checks=False).round(12))
    return squareform((ranks - ranks.mean()) / len(ranks))


def u_centered(values: np.ndarray, size: float | None = None) -> np.ndarray:
    """Return the matrix whose product with another of its kind sums to the unbiased HSIC."""
    products, n = gram(values), len(values)
    np.fill_diagonal(products, 0)
    size = size or max(products.max(), -products.min()) or 1.0
    products /= size
    sums = products.sum(axis=0) / (n - 2)
    products -= sums
    products -= sums[:, None] - sums.sum() / (n - 1)
    np.fill_diagonal(products, 0)
    # Of stimuli that are all equally far apart, only rounding error is left.
    return products if max(products.max(), -products.min()) > 1e-10 else products * 0


def agreement(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Correlate two matrices over pairs of different stimuli, for each row of weights."""

    def total(matrix: np.ndarray) -> np.ndarray:
        return ((weights @ matrix) * weights).sum(axis=1)

    with np.errstate(invalid="ignore", divide="ignore"):
        n_pairs = weights.sum(axis=1) ** 2 - (weights**2).sum(axis=1)
        mean_a, mean_b = total(a) / n_pairs, total(b) / n_pairs
        spread = (total(a * a) / n_pairs - mean_a**2) * (total(b * b) / n_pairs - mean_b**2)
        r = (total(a * b) / n_pairs - mean_a * mean_b) / np.sqrt(spread)
    return np.where(spread > 0, r.clip(-1, 1), 0.0)


def reliable_share(
    a: np.ndarray, b: np.ndarray, whole: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the square of the CKA that noiseless responses would have with ``whole``.

    The HSIC of two halves, whose noise is independent, is that of their signal with itself.
    """
    size = float(np.square(whole - whole.mean(axis=0)).sum()) / len(whole) or 1.0
    halves, both = u_centered(a, size) * u_centered(b, size), u_centered(whole, size) ** 2
    shared, total = (((weights @ matrix) * weights).sum(axis=1) for matrix in (halves, both))
    return np.divide(shared, total, out=np.zeros_like(total), where=total > 0)


def geometry(values: np.ndarray, metric: str) -> np.ndarray:
    """Return the matrix of a representation whose :func:`agreement` is its RSA or CKA."""
    return ranked(rdm(values)) if metric == "rsa" else u_centered(values)


def rsa(first: Any, second: Any, *, seed: int = 0) -> Score:
    """Return Spearman's correlation between the RDMs of two (n_stimuli, n_features) arrays.

    The error is from a bootstrap over stimuli, in which the dissimilarities keep their ranks.
    """
    return _compare(first, second, "rsa", seed)


def cka(first: Any, second: Any, *, unbiased: bool = True, seed: int = 0) -> Score:
    """Return the linear CKA of two (n_stimuli, n_features) arrays, whatever their units.

    It is HSIC(K, L) / √(HSIC(K, K) HSIC(L, L)). The unbiased form is 0 on average for unrelated
    arrays, and has an error from a bootstrap over stimuli. The biased form rises towards 1 with
    the number of features.
    """
    if unbiased:
        return _compare(first, second, "cka", seed)
    a, b = (gram(values) for values in _pair(first, second))
    norms = math.sqrt(np.vdot(a, a)) * math.sqrt(np.vdot(b, b))
    return Score(np.vdot(a, b) / norms if norms else 0.0, metric="cka")


def _pair(first: Any, second: Any) -> tuple[np.ndarray, np.ndarray]:
    pair = numbers(first, "The first patterns", _AXES), numbers(second, "The second ones", _AXES)
    check_rows(*pair, at_least=4)
    return pair


def _compare(first: Any, second: Any, metric: str, seed: int) -> Score:
    a, b = (geometry(values, metric) for values in _pair(first, second))
    return resampled(agreement(a, b, bootstrap_weights(len(a), seed=seed)), metric=metric)
