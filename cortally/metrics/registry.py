"""Every metric that runs compute, which objectives have it, and which of them a run logs."""

import math
from collections.abc import Collection, Mapping

from cortally.catalog.labels import Objective
from cortally.metrics import by_group, classification, regression, retrieval

FAMILIES = [
    classification.CLASSES,
    classification.RATES,
    by_group.VOTES,
    by_group.VOTED_RATES,
    classification.LABELS,
    regression.NUMBERS,
    regression.WINDOWS,
    regression.BINNED,
    by_group.SUBJECT_MEANS,
    retrieval.ALL_ITEMS,
    retrieval.BATCHES,
]


DEFAULT_MONITORS = {
    "binary": "bal_acc",
    "multiclass": "bal_acc",
    "multilabel": "f1_score_macro",
    "regression": "pearsonr",
    "retrieval": "batch_top5_acc",
}


def every_metric() -> set[str]:
    """Return the metrics that can rank models on some task."""
    return {name for family in FAMILIES if family.ranks for name in family.metrics}


def metric_names(objective: Objective, *, positive: bool, vectors: bool) -> tuple[str, ...]:
    """Return the metrics that can rank models, given a positive class or vectors as targets."""
    names, ranking = monitor_names(objective, positive=positive, vectors=vectors), every_metric()
    return tuple(name for name in names if name in ranking)


def monitor_names(objective: Objective, *, positive: bool, vectors: bool) -> tuple[str, ...]:
    """Return the validation scores that can choose a network's epoch."""
    families = (f for f in FAMILIES if f.applies(objective, positive=positive, vectors=vectors))
    return ("loss", *(name for family in families for name in family.metrics))


def main_scores(scores: Mapping[str, float], also: Collection[str]) -> dict[str, float]:
    """Keep the main scores that are defined, and those named in ``also`` even if they are not."""
    main = {"loss", *(name for family in FAMILIES for name in family.main)}
    return {
        name: score
        for name, score in scores.items()
        if name in also or (name in main and not math.isnan(score))
    }
