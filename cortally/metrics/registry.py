"""What is known about each metric by name: its direction, best value and natural range."""

import re
from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class MetricInfo:
    """The worst and the perfect value of a metric. An unbounded end is infinite."""

    worst: float
    perfect: float

    @property
    def higher_is_better(self) -> bool:
        """Whether a larger score is a better one."""
        return self.perfect > self.worst


_SHARE = (
    "acc accuracy bal_acc balanced_accuracy overall_accuracy auc auroc roc_auc auprc ap map "
    "test_test_map test_test_segm_map f1 f1_score f1_macro f1_micro f1_score_macro f1_score_micro "
    "multilabel_f1_score precision recall iou miou multiclass_jaccard_index exact_match "
    "inv_norm_rank_mean inv_norm_rank_median sensitivity specificity bacc"
)
_ERROR = (
    "loss logloss log_loss cross_entropy nll perplexity rmse mse mae bmae mape normalized_rmse "
    "nrmse wer cer batch_mean_rank batch_median_rank batch_std_rank mean_retrieval_rank "
    "median_retrieval_rank std_retrieval_rank"
)
_KNOWN = {
    name: info
    for names, info in [
        (_SHARE, MetricInfo(0, 1)),
        (_ERROR, MetricInfo(inf, 0)),
        ("hamming error error_rate", MetricInfo(1, 0)),
        (
            "pearsonr window_pearsonr pearson pearson_corr spearmanr rsa cka kappa mcc",
            MetricInfo(-1, 1),
        ),
        ("r2 r2_score explained_variance poisson_d2 ceiled", MetricInfo(-inf, 1)),
    ]
    for name in names.split()
}
_RETRIEVAL_FORM = re.compile(r"^batch_|(_(subject|instance)_agg)?(_size[=_]\d+)?$")


def metric_info(name: str) -> MetricInfo | None:
    """Look a metric up, ignoring case and a prefix such as ``test/``; None if it is unknown."""
    plain = re.sub(r"[\s-]+", "_", name.rpartition("/")[2].strip().casefold())
    bare = re.sub(r"^(test|val|valid|eval|train)[_.]", "", plain)
    for spelling in (plain, _RETRIEVAL_FORM.sub("", bare)):
        if spelling in _KNOWN:
            return _KNOWN[spelling]
        if re.match(r"top_?\d+_acc", spelling):
            return _KNOWN["acc"]
    return None
