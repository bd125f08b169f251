"""A jackknife of a score over the test subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cortally.metrics.by_group import BY_RECORDING, BY_SUBJECT
from cortally.metrics.multiclass import balanced_accuracy, confusion_matrix
from cortally.metrics.predictions import Predictions

# Each group costs one more scoring, and that of vectors is slow.
MOST_GROUPS, MOST_GROUPS_OF_VECTORS = 50, 10
_BY_EXAMPLE = ("y_true", "y_score", "example", "subject", "recording", "item")


def subject_names(folds: Sequence[Predictions]) -> list[str]:
    """Return everyone who is tested, in order."""
    return sorted({name for own in folds for name in own.subject.tolist()})


def jackknife(folds: Sequence[Predictions], scores: Sequence[float], metric: str) -> np.ndarray:
    """Return the pseudo-values of the mean of the folds' ``scores``, with a mean of 0.

    There is one for each subject, or for each group of them. A fold that has no score without
    them is left out too. If no fold then remains, the values are NaN.
    """
    names = subject_names(folds)
    n_groups = min(len(names), MOST_GROUPS if folds[0].vectors is None else MOST_GROUPS_OF_VECTORS)
    groups = {name: number % n_groups for number, name in enumerate(names)}
    table = np.tile(np.array(scores, float), (n_groups, 1))
    for column, own in enumerate(folds):
        for group, score in scores_without(own, metric, groups).items():
            table[group, column] = score
    without = np.ma.masked_invalid(table).mean(axis=1).filled(np.nan)
    return (n_groups - 1) * (without.mean() - without)


def vote_weight(folds: Sequence[Predictions], metric: str) -> float:
    """Return one vote's part of a subject, if the metric counts right and wrong votes; else 0."""
    if not folds[0].has_one_class or not metric.startswith((BY_RECORDING, BY_SUBJECT)):
        return 0
    if metric.startswith(BY_SUBJECT):
        return 1
    return len(subject_names(folds)) / len({name for own in folds for name in own.recording})


def scores_without(
    predictions: Predictions, metric: str, groups: Mapping[str, int]
) -> dict[int, float]:
    """Return the score without each group that is tested; NaN if there is none."""
    names, places = np.unique(predictions.subject, return_inverse=True)
    owners = np.array([groups[name] for name in names.tolist()])[places]
    if len(tested := np.unique(owners).tolist()) == 1:
        return {tested[0]: np.nan}
    if metric == "bal_acc" and predictions.has_one_class:  # Most tasks have it, and counts add up.
        y_true, y_score = predictions.y_true, predictions.y_score
        each = np.array(
            [confusion_matrix(y_true[owners == g], y_score[owners == g]) for g in tested]
        )
        return dict(zip(tested, balanced_accuracy(each.sum(axis=0) - each).tolist(), strict=True))
    arrays = {n: a for n in _BY_EXAMPLE if (a := getattr(predictions, n)) is not None}
    rests = (replace(predictions, **{n: a[owners != g] for n, a in arrays.items()}) for g in tested)
    return {g: rest.scores().get(metric, np.nan) for g, rest in zip(tested, rests, strict=True)}
