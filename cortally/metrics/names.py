"""Which metrics each objective has, and which of them a run logs."""

import math
from collections.abc import Collection, Mapping

from cortally.catalog.labels import Objective
from cortally.metrics.multiclass import MULTICLASS_METRICS
from cortally.metrics.multilabel import MULTILABEL_METRICS
from cortally.metrics.regression import REGRESSION_METRICS
from cortally.metrics.retrieval import BATCH_METRICS, FULL, RETRIEVAL_METRICS

BY_RECORDING, BY_SUBJECT = "full/", "subject/"
VOTE_METRICS = ("bal_acc", "acc", "auroc")
RATES = ("sensitivity", "specificity")
DEFAULT_MONITORS = {
    "binary": "bal_acc",
    "multiclass": "bal_acc",
    "multilabel": "f1_score_macro",
    "regression": "pearsonr",
    "retrieval": "batch_top5_acc",
}
_MAIN = {
    *(*MULTICLASS_METRICS, *MULTILABEL_METRICS, *REGRESSION_METRICS, *RATES),
    *("window_pearsonr", "loss", "batch_top5_acc", "batch_inv_norm_rank_mean"),
    *(BY_RECORDING + name for name in VOTE_METRICS),
    *(BY_SUBJECT + name for name in (*VOTE_METRICS, *RATES, "pearsonr", "mae")),
    *(f"{FULL}top{k}_acc{form}" for k in (1, 5) for form in ("", "_subject-agg")),
    *(f"{FULL}{name}" for name in ("top5_acc_instance-agg", "inv_norm_rank_mean")),
}


def metric_names(objective: Objective, *, positive: bool, vectors: bool) -> tuple[str, ...]:
    """Return the metrics that can rank models, given a positive class or vectors as targets."""
    if objective == "retrieval":
        return RETRIEVAL_METRICS
    if objective == "multilabel":
        return MULTILABEL_METRICS
    if objective == "regression" and vectors:
        return (*REGRESSION_METRICS, "window_pearsonr")
    if objective == "regression":
        return (*REGRESSION_METRICS, "bmae", *(BY_SUBJECT + name for name in REGRESSION_METRICS))
    rates = RATES if positive else ()
    votes = (by + name for by in (BY_RECORDING, BY_SUBJECT) for name in (*VOTE_METRICS, *rates))
    return (*MULTICLASS_METRICS, *rates, *votes)


def monitor_names(objective: Objective, *, positive: bool, vectors: bool) -> tuple[str, ...]:
    """Return the validation scores that can choose a network's epoch."""
    in_batch = BATCH_METRICS if objective == "retrieval" else ()
    return ("loss", *in_batch, *metric_names(objective, positive=positive, vectors=vectors))


def main_scores(scores: Mapping[str, float], also: Collection[str]) -> dict[str, float]:
    """Keep the main scores that are defined, and those named in ``also`` even if they are not."""
    return {
        name: score
        for name, score in scores.items()
        if name in also or (name in _MAIN and not math.isnan(score))
    }
