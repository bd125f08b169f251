"""Turns the arrays of a user's own loop into predictions, or says what is wrong with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from cortally.base.errors import InputError, listing


def as_array(values: Any) -> np.ndarray:
    """Accept lists, arrays, series and PyTorch tensors on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values
    return np.asarray(values)


def as_probabilities(y_score: Any) -> np.ndarray:
    """Return (n_examples, n_classes) probabilities from probabilities or logits."""
    scores = as_array(y_score)
    if scores.dtype.kind not in "biuf" or scores.ndim not in (1, 2) or not scores.size:
        raise InputError(
            f"y_score must be numbers of shape (n_examples, n_classes), not {scores.dtype} of "
            f"shape {scores.shape}. Pass the model's probabilities or logits."
        )
    scores = scores.astype(np.float64).reshape(len(scores), -1)
    if not np.isfinite(scores).all():
        row = np.flatnonzero(~np.isfinite(scores).all(axis=1))[0]
        raise InputError(f"y_score is NaN or infinite in row {row}. Check the model's training.")
    in_range = scores.min() >= 0 and scores.max() <= 1
    if scores.shape[1] == 1:
        if not in_range:
            raise InputError(
                "A y_score of one column must be the probability of the second of two classes. "
                "Apply a sigmoid to logits, or pass one column per class."
            )
        return np.hstack([1 - scores, scores])
    if in_range and np.allclose(scores.sum(axis=1), 1, atol=0.01):
        return scores
    return softmax(scores, axis=1)


def as_targets(y_true: Any, classes: Sequence[Any] | None, shape: tuple[int, ...]) -> np.ndarray:
    """Return class indices, for scores of the given shape."""
    labels = as_array(y_true)
    if labels.shape not in (shape[:1], (shape[0], 1)):
        raise InputError(
            f"y_true has shape {labels.shape}, and y_score has {shape[0]} rows. Pass one class "
            "for each row."
        )
    known = list(range(shape[1])) if classes is None else as_array(classes).tolist()
    if len(set(known)) != shape[1] or len(known) != shape[1]:
        raise InputError(f"classes must name each of y_score's {shape[1]} columns once.")
    index = {label: i for i, label in enumerate(known)}
    if all(isinstance(label, str) for label in known):
        # Numbers then name classes that are spelt in digits, and are otherwise their indices.
        spelt = {int(label): i for label, i in index.items() if str(label).isdecimal()}
        index |= spelt or {i: i for i in range(len(known))}
    values = labels.ravel().tolist()
    if strange := [value for value in dict.fromkeys(values) if value not in index]:
        raise InputError(
            f"y_true holds {listing(map(repr, strange), limit=5)}, and y_score's columns are the "
            f"classes {listing(map(repr, known))}. Pass classes=[...] in the order of the columns."
        )
    return np.array([index[value] for value in values], np.int64)


def as_names(what: str, values: Any, n_examples: int) -> list[str]:
    """Return one name for each example."""
    names = as_array(values)
    if names.shape != (n_examples,):
        raise InputError(f"{what} has shape {names.shape}. Pass one for each of {n_examples} rows.")
    return [str(name) for name in names.tolist()]
