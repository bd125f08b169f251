"""Scores of whole recordings and people, where each has one target."""

from dataclasses import replace

import numpy as np

from cortally.metrics.arrays import Groups, PredictionArrays, Rows
from cortally.metrics.classification import CLASSES, RATES, vote_shares
from cortally.metrics.family import Family
from cortally.metrics.regression import NUMBERS

BY_RECORDING, BY_SUBJECT = "full/", "subject/"


def per_group(predictions: PredictionArrays, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's target, and its shares of votes or its mean prediction."""
    y_true, y_score = predictions.y_true[groups.firsts], predictions.y_score
    if predictions.has_one_class:
        return y_true, vote_shares(predictions.predicted, y_score.shape[1], groups)
    # Without the first row's value, equal rows have exactly equal means.
    return y_true, y_score[0] + groups.means(Rows(y_score - y_score[0]))


def _grouped(family: Family, names: list[str], *prefixes: str) -> Family:
    """Return some metrics of a family again, with a group in place of each example."""
    metrics = {by + name: family.metrics[name] for by in prefixes for name in names}

    def compute(predictions: PredictionArrays) -> dict[str, float]:
        scores: dict[str, float] = {}
        for by in prefixes:
            owners = predictions.subject if by == BY_SUBJECT else predictions.recording
            groups = Groups.with_one_target(owners, predictions.y_true)
            if groups:
                y_true, y_score = per_group(predictions, groups)
                voted = replace(predictions, y_true=y_true, y_score=y_score, y_pred=None)
                of_groups = family.compute(voted)
                scores |= {by + name: of_groups[name] for name in names}
        return scores

    return replace(family, metrics=metrics, compute=compute, main=metrics)


VOTES = _grouped(CLASSES, ["bal_acc", "acc", "auroc"], BY_RECORDING, BY_SUBJECT)
VOTED_RATES = replace(
    _grouped(RATES, list(RATES.metrics), BY_RECORDING, BY_SUBJECT),
    main=[BY_SUBJECT + name for name in RATES.metrics],
)
SUBJECT_MEANS = replace(
    _grouped(NUMBERS, list(NUMBERS.metrics), BY_SUBJECT),
    main=[f"{BY_SUBJECT}pearsonr", f"{BY_SUBJECT}mae"],
    needs="numbers",
)
