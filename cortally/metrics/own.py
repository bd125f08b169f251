"""A user's function as a metric of stored predictions."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from cortally.base.errors import InputError
from cortally.metrics.predictions import Predictions

Takes = Literal["labels", "scores", "predictions"]


def apply(function: Callable[..., Any], takes: Takes, predictions: Predictions) -> float:
    """Call it as scikit-learn calls its metrics, or with the predictions themselves."""
    value = np.asarray(function(*_arguments(takes, predictions)))
    if value.size != 1 or value.dtype.kind not in "biuf":
        raise InputError(f"The metric must return one number, not {value!r:.80}")
    return float(value.item())


def _arguments(takes: Takes, predictions: Predictions) -> tuple[Any, ...]:
    y_true, y_score = predictions.y_true, predictions.y_score
    if takes == "predictions":
        return (predictions,)
    if predictions.objective in ("regression", "retrieval"):
        if takes == "labels":
            raise InputError(f"A {predictions.objective} has no labels. Use --takes scores.")
        targets = y_true if predictions.vectors is None else predictions.vectors[y_true]
        return (targets[:, 0], y_score[:, 0]) if y_score.shape[1] == 1 else (targets, y_score)
    if not predictions.has_one_class:
        return y_true, predictions.predicted.astype(int) if takes == "labels" else y_score
    if len(predictions.classes) > 2:
        return y_true, predictions.predicted if takes == "labels" else y_score
    positive = 1 if predictions.positive is None else predictions.positive
    guessed = (predictions.predicted == positive).astype(int)
    return (y_true == positive).astype(int), guessed if takes == "labels" else y_score[:, positive]
