"""A score without each group of test subjects in turn."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cortally.metrics.multiclass import balanced_accuracy, confusion_matrix
from cortally.metrics.predictions import Predictions

_BY_EXAMPLE = ("y_true", "y_score", "example", "subject", "recording", "item")


def scores_without(
    predictions: Predictions, metric: str, groups: Mapping[str, int]
) -> dict[int, float | None]:
    """Return the score without each group that is tested; None if it is the only one."""
    names, places = np.unique(predictions.subject, return_inverse=True)
    owners = np.array([groups[name] for name in names.tolist()])[places]
    if len(tested := np.unique(owners).tolist()) == 1:
        return {tested[0]: None}
    if metric == "bal_acc" and predictions.has_one_class:  # Most tasks have it, and counts add up.
        y_true, y_score = predictions.y_true, predictions.y_score
        each = np.array(
            [confusion_matrix(y_true[owners == g], y_score[owners == g]) for g in tested]
        )
        return dict(zip(tested, balanced_accuracy(each.sum(axis=0) - each).tolist(), strict=True))
    arrays = {n: a for n in _BY_EXAMPLE if (a := getattr(predictions, n)) is not None}
    rests = (replace(predictions, **{n: a[owners != g] for n, a in arrays.items()}) for g in tested)
    return {g: rest.scores().get(metric, np.nan) for g, rest in zip(tested, rests, strict=True)}
