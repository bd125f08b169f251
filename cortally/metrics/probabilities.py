"""Probabilities that keep the order of the scores from which they come.

A logit above 37 gives a probability of exactly 1, and a ranking metric would see only ties. So
probabilities that rounding has made equal are moved apart, by one step of a float64 for each
example. A million examples move by at most 3e-10, and whatever reads them gets the true order.
"""

import numpy as np
from scipy.special import expit, logsumexp, softmax

from cortally.catalog.labels import Objective

_ONE = np.float64(1).view(np.int64)


def from_logits(logits: np.ndarray, objective: Objective) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities of (n_examples, n_outputs) logits, and the classes or labels."""
    logits = np.asarray(logits, np.float64)
    if objective == "multilabel":
        return _in_order(expit(logits), logits), logits > 0
    return _in_order(softmax(logits, axis=1), _log_odds(logits)), logits.argmax(axis=1)


def to_logits(probabilities: np.ndarray, n_examples: int) -> np.ndarray:
    """Return centred logits for the class probabilities of some of ``n_examples`` examples.

    Below a logit of -708 a probability holds only its rank. Those ranks are spread over as many
    logits again, so that they stay in order among others that are scaled a little differently.
    """
    logs = np.log(np.maximum(probabilities, np.finfo(probabilities.dtype).tiny))
    limit = n_examples * np.finfo(np.float64).tiny
    is_rank = probabilities < limit
    if probabilities[is_rank].any():  # Otherwise they are true zeros, as of a forest's votes.
        logs[is_rank] = np.log(limit) * (2 - probabilities[is_rank] / limit)
    return logs - logs.mean(axis=1, keepdims=True)


def is_saturated(probabilities: np.ndarray) -> np.ndarray:
    """Say which lie so near 0 or 1 that they, or their complements, have lost half their digits."""
    precision = probabilities.dtype if probabilities.dtype.kind == "f" else np.dtype(np.float64)
    return np.minimum(probabilities, 1 - probabilities) < np.sqrt(np.finfo(precision).eps)


def unsaturated(
    probabilities: np.ndarray, objective: Objective, margins: np.ndarray | None = None
) -> np.ndarray:
    """Return a model's own probabilities, with their ties near 0 and 1 broken.

    A class's probability of 1 is ordered by what is left for the other classes. The model's
    ``margins``, of the same shape, break the ties that remain.
    """
    saturated, values = is_saturated(probabilities), probabilities.astype(np.float64)
    if not saturated.any() or values.min() < 0 or values.max() > 1:
        return values
    keys = [values]
    if objective != "multilabel":
        is_sure = saturated & (values > 0.5)
        rest = np.where(is_sure, 0, values).sum(axis=1, keepdims=True)
        keys.append(np.where(is_sure, -rest, 0))
    if margins is not None:
        odds = margins if objective == "multilabel" else _log_odds(margins)
        keys.append(np.where(saturated, odds, 0))
    return _in_order(values, *keys)


def _log_odds(logits: np.ndarray) -> np.ndarray:
    """Return each class's log(p / (1 - p)), which does not saturate."""
    if logits.shape[1] == 1:
        return np.zeros_like(logits)
    shifted = logits - logits.max(axis=1, keepdims=True)
    # Sorted, so that the order of the classes does not change the rounding.
    of_others = logsumexp(np.sort(shifted, axis=1)[:, :-1], axis=1, keepdims=True)
    with_top = 1 + np.maximum(np.exp(of_others) - np.exp(shifted), 0)
    return np.where(shifted == 0, -of_others, shifted - np.log(with_top))


def _in_order(probabilities: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Make each column rise strictly with its keys, of which the first counts most."""
    ordered = probabilities.copy()
    if not len(ordered):
        return ordered
    for k, column in enumerate(ordered.T):
        table = np.array([key[:, k] for key in reversed(keys)])
        order = np.lexsort(table)
        is_first = np.append(True, (table[:, order[1:]] != table[:, order[:-1]]).any(axis=0))
        values = column[order[is_first]]
        if (np.diff(values) <= 0).any():
            # Positive floats have the order of their bits, read as integers.
            steps = np.arange(len(values))
            bits = np.maximum(np.abs(values), steps * np.finfo(float).tiny).view(np.int64)
            bits = np.minimum(np.maximum.accumulate(bits - steps), _ONE - steps[-1]) + steps
            column[order] = bits.view(np.float64)[is_first.cumsum() - 1]
    return ordered
