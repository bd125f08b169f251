"""Turns the arrays of a user's own loop into predictions, or says what is wrong with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.phrases import listing, unknown
from cortally.catalog.labels import Objective
from cortally.metrics.arrays import Groups
from cortally.metrics.probabilities import from_logits, unsaturated


def as_array(values: Any) -> np.ndarray:
    """Accept lists, arrays, series and PyTorch tensors on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values
    return np.asarray(values)


def as_numbers(what: str, values: Any) -> np.ndarray:
    """Return finite numbers, a row for each example."""
    numbers = as_array(values)
    if numbers.dtype.kind not in "biuf" or numbers.ndim not in (1, 2) or not numbers.size:
        raise InputError(
            f"{what} must be numbers of shape (n_examples, n_outputs), not {numbers.dtype} of "
            f"shape {numbers.shape}. Pass a row for each test example."
        )
    numbers = numbers.reshape(len(numbers), -1)
    finite = np.isfinite(numbers).all(axis=1)
    if not finite.all():
        remedy = "Check the model's training" if what == "y_score" else "Leave that example out"
        raise InputError(f"{what} is NaN or infinite in row {finite.argmin()}. {remedy}.")
    return numbers if numbers.dtype == np.float32 else numbers.astype(np.float64, copy=False)


def as_probabilities(y_score: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return (n_examples, n_classes) probabilities, and the classes, from those or logits."""
    scores = as_numbers("y_score", y_score).astype(np.float64)
    in_range = scores.min() >= 0 and scores.max() <= 1
    if scores.shape[1] == 1:
        if not in_range:
            raise InputError(
                "A y_score of one column must be the probability of the second of two classes. "
                "Apply a sigmoid to logits, or pass one column per class."
            )
        scores = np.hstack([1 - scores, scores])
    if in_range and np.allclose(scores.sum(axis=1), 1, atol=0.01):
        return unsaturated(scores, "multiclass"), scores.argmax(axis=1)
    return from_logits(scores, "multiclass")


def as_targets(y_true: Any, classes: Sequence[Any] | None, shape: tuple[int, ...]) -> np.ndarray:
    """Return class indices, for scores of the given shape."""
    labels = as_array(y_true)
    if labels.shape not in (shape[:1], (shape[0], 1)):
        raise InputError(
            f"y_true has shape {labels.shape}, and y_score has {shape[0]} rows. Pass one class "
            "for each row."
        )
    known = list(range(shape[1])) if classes is None else as_array(classes).tolist()
    index = {label: i for i, label in enumerate(known)}
    if all(isinstance(label, str) for label in known):
        # Numbers then name classes that are spelt in digits, and are otherwise their indices.
        spelt = {int(label): i for label, i in index.items() if str(label).isdecimal()}
        index |= spelt or {i: i for i in range(len(known))}
    values = labels.ravel().tolist()
    strange = [value for value in dict.fromkeys(values) if value not in index]
    if strange:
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


def class_fields(
    y_true: Any, y_score: Any, classes: Sequence[Any] | None, positive: Any
) -> dict[str, Any]:
    """Return the fields of predictions with one class for each example."""
    scores, y_pred = as_probabilities(y_score)
    names = _class_names(classes, scores.shape[1])
    targets = as_targets(y_true, classes, scores.shape)
    if positive is not None and str(positive) not in names:
        raise InputError(unknown("positive class", str(positive), names.tolist()))
    index = None if positive is None else names.tolist().index(str(positive))
    return {
        "y_true": targets,
        "y_score": scores,
        "y_pred": y_pred,
        "classes": names,
        "positive": index,
    }


def label_fields(y_true: Any, y_score: Any, classes: Sequence[Any] | None) -> dict[str, Any]:
    """Return the fields of multilabel predictions. Scores outside 0 to 1 make them all logits."""
    targets, scores = _alike(y_true, y_score)
    if not np.isin(targets, (0, 1)).all():
        raise InputError("For multilabel, y_true must hold 0 or 1 in a column for each label.")
    y_pred = None
    if scores.min() < 0 or scores.max() > 1:
        scores, y_pred = from_logits(scores, "multilabel")
    names = _class_names(classes, scores.shape[1])
    return {
        "y_true": targets.astype(np.uint8),
        "y_score": scores,
        "y_pred": y_pred,
        "classes": names,
    }


def number_fields(y_true: Any, y_score: Any, objective: Objective, items: Any) -> dict[str, Any]:
    """Return the fields of predicted numbers or vectors. Each distinct vector is kept once."""
    targets, scores = _alike(y_true, y_score)
    fields = {"y_true": targets, "y_score": scores, "classes": np.array([], str)}
    if targets.shape[1] == 1:
        if objective == "retrieval":
            raise InputError("For retrieval, y_true and y_score must hold a vector in each row.")
        return fields
    # Adding 0 turns -0.0 into 0.0, which has other bytes.
    rows = np.ascontiguousarray(targets + 0).view(f"V{targets[0].nbytes}").ravel()
    stimuli = Groups.of(rows)
    fields |= {"y_true": stimuli.members, "vectors": targets[stimuli.firsts]}
    if items is None:
        return fields
    return fields | {"item": Groups.of(np.array(as_names("items", items, len(rows)))).members}


def _alike(y_true: Any, y_score: Any) -> tuple[np.ndarray, np.ndarray]:
    targets, scores = as_numbers("y_true", y_true), as_numbers("y_score", y_score)
    if targets.shape != scores.shape:
        raise InputError(
            f"y_true has shape {targets.shape}, and y_score {scores.shape}. Pass the target of "
            "each row, in the shape of its prediction."
        )
    return targets, scores


def _class_names(classes: Sequence[Any] | None, n_columns: int) -> np.ndarray:
    names = as_array(range(n_columns) if classes is None else classes).astype(str)
    if names.shape != (n_columns,) or len(set(names)) != n_columns:
        raise InputError(f"classes must name each of y_score's {n_columns} columns once.")
    return names
