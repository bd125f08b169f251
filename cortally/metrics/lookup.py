"""Knows a metric by the name that a table gives it, whether or not cortally computes it."""

import re
from math import inf

from cortally.metrics.info import (
    CORRELATION,
    ERROR,
    ERROR_RATE,
    EXPLAINED_VARIANCE,
    SHARE,
    MetricInfo,
    plain_name,
)
from cortally.metrics.registry import FAMILIES

_SHARES = (
    "accuracy balanced_accuracy overall_accuracy auc roc_auc ap map test_test_map "
    "test_test_segm_map f1 f1_score f1_macro f1_micro multilabel_f1_score precision recall iou "
    "miou multiclass_jaccard_index bacc"
)
_OTHERS = {
    name: info
    for names, info in [
        (_SHARES, SHARE),
        ("loss logloss log_loss cross_entropy nll perplexity mse mape nrmse wer cer", ERROR),
        ("error error_rate", ERROR_RATE),
        ("pearson pearson_corr spearmanr rsa", CORRELATION),
        ("cka kappa mcc", MetricInfo(-1, 1)),
        ("r2 explained_variance", EXPLAINED_VARIANCE),
        ("poisson_d2 ceiled", MetricInfo(-inf, 1)),
    ]
    for name in names.split()
}
_RETRIEVAL_FORM = re.compile(r"^batch_|(_(subject|instance)_agg)?(_size[=_]\d+)?$")


def metric_info(name: str) -> MetricInfo | None:
    """Look a metric up, ignoring case and a prefix such as ``test/``; None if it is unknown."""
    plain = plain_name(name)
    bare = re.sub(r"^(test|val|valid|eval|train)[_.]", "", plain)
    for spelling in (plain, bare, _RETRIEVAL_FORM.sub("", bare)):
        for known in (*(family.by_plain_name for family in FAMILIES), _OTHERS):
            if spelling in known:
                return known[spelling]
        if re.match(r"top_?\d+_acc", spelling):
            return SHARE
    return None
