"""Knows a metric by the name that a table or a run gives it, whether or not cortally computes it.

A name is read as words, so that ``MulticlassF1Score``, ``val_f1_score`` and ``F1 score (%)`` are
one metric. The names are those of scikit-learn, torchmetrics and Keras, and the usual short forms.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf
from typing import Literal

from cortally.metrics.family import (
    CORRELATION,
    ERROR,
    ERROR_RATE,
    EXPLAINED_VARIANCE,
    SHARE,
    MetricInfo,
    plain_name,
)
from cortally.metrics.registry import FAMILIES, plugin_metrics

CeilingKind = Literal["variance", "correlation", "score"]
# The metric of a score that is already divided by its ceiling.
CEILED = "ceiled"
MAX_NAME_LENGTH = 250
# Only the direction of these is known.
RISING, FALLING = MetricInfo(-inf, inf), MetricInfo(inf, -inf)

_SHARES = """
    acc accuracy bacc balacc auc auroc aucroc rocauc auprc aupr aucpr prauc logauc ap map mrr
    f1 f2 fbeta fscore fmeasure precision recall sensitivity specificity selectivity tpr tnr ppv npv
    positive_predictive_value negative_predictive_value true_positive_rate true_negative_rate
    precision_at_recall recall_at_precision precision_at_fixed_recall recall_at_fixed_precision
    sensitivity_at_specificity specificity_at_sensitivity iou miou intersection_over_union
    jaccard jaccard_index dice exact_match hamming_score hit_rate success_rate ndcg normalized_dcg
    reciprocal_rank critical_success_index panoptic_quality uar gmean top1 top5 top10
    rand completeness homogeneity v_measure fowlkes_mallows fowlkes_mallows_index consensus
    normalized_mutual_info nmi bleu sacre_bleu chrf rouge rouge_l meteor bert_score
    word_info_preserved word_information_preserved stoi short_time_objective_intelligibility
"""
_ERRORS = """
    loss logloss nll negative_log_likelihood neg_log_likelihood cross_entropy bce perplexity ppl
    mse rmse mae medae mape smape wmape msle rmsle nrmse nmse rse crps wer cer
    absolute_error squared_error percentage_error log_error logarithmic_error max_error
    log_cosh log_cosh_error coverage_error spectral_error huber hinge poisson deviance brier
    continuous_ranked_probability kl kld kl_divergence kullback_leibler_divergence
    jensen_shannon_divergence minkowski_distance hausdorff_distance edit_distance davies_bouldin
    word_error_rate char_error_rate character_error_rate translation_edit_rate
    negative_likelihood_ratio false_positives false_negatives mean_rank median_rank
    total_variation cosine_distance euclidean_distance bits_per_char bpc
    fid frechet_inception_distance kernel_inception_distance lpips spectral_angle_mapper
    learned_perceptual_image_patch_similarity root_mean_squared_error_using_sliding_window
    error_relative_global_dimensionless_synthesis spectral_distortion_index spatial_distortion_index
"""
_ERROR_RATES = """
    error err error_rate eer misclassification_rate zero_one_loss hamming hamming_loss
    hamming_distance ranking_loss calibration_error ece fpr fnr false_positive_rate
    miss_rate false_discovery_rate false_negative_rate fall_out word_info_lost word_information_lost
"""
_CORRELATIONS = """
    r rho corr corrcoef correlation correlation_coefficient pearson pearsonr pearson_r spearman
    spearmanr spearman_r spearman_rho kendall_tau kendall_rank_corrcoef rsa
"""
_AGREEMENTS = """
    cramers_v theils_u tschuprows_t pearsons_contingency_coefficient
    cka kappa mcc matthews_corrcoef matthews_correlation matthews_correlation_coefficient ccc
    concordance_corrcoef concordance_correlation cosine_similarity silhouette ari adjusted_rand
    adjusted_rand_index adjusted_mutual_info ssim structural_similarity_index_measure
    universal_image_quality_index generalized_intersection_over_union
    distance_intersection_over_union complete_intersection_over_union
"""
_SKILLS = """
    ceiled d2 d2_absolute_error d2_brier d2_log_loss d2_pinball d2_tweedie brier_skill
"""
_GAINS = """
    return reward itr information_transfer_rate bits_per_spike bps log_likelihood mutual_info
    mutual_information dcg calinski_harabasz dunn_index positive_likelihood_ratio true_positives
    true_negatives snr psnr sdr signal_noise_ratio signal_distortion_ratio inception_score
    peak_signal_noise_ratio_with_blocked_effect visual_information_fidelity pesq
    perceptual_evaluation_speech_quality clip_score d_prime
"""
_KNOWN = {
    name.replace("_", ""): info
    for names, info in [
        (_SHARES, SHARE),
        (_ERRORS, ERROR),
        (_ERROR_RATES, ERROR_RATE),
        (_CORRELATIONS, CORRELATION),
        (_AGREEMENTS, MetricInfo(-1, 1)),
        ("r2 r_squared explained_variance coefficient_of_determination", EXPLAINED_VARIANCE),
        (_SKILLS, MetricInfo(-inf, 1)),
        (_GAINS, RISING),
    ]
    for name in names.split()
}
# These mean too many things to be a metric after just any word.
_WEAK = {"r", "rho", "rand", "poisson", "kl", "ari", "fid", "consensus", "completeness"}
# A dataset may well have one of these in its name.
_EVERYDAY = re.compile(
    r"loss|err(or)?|hinge|huber|deviance|hamming|fallout|recall|precision|m?ap|dice|return|reward"
    r"|sensitivity|specificity|selectivity|homogeneity|meteor|rouge|silhouette|rsa|s[nd]r|bps"
    r"|[fr]\d|top\d+"
)
_OF_A_METRIC = {"mean", "median", "root", "normalized", "balanced", "bal", "pearson", "spearman"}
# Words that say where, when or how a metric was taken, and leave its meaning as it is.
_QUALIFIER = re.compile(
    r"(test|testing|val|valid|validation|eval|dev|train|training|holdout|oof|cv|metrics?|summary"
    r"|best|final|last|max|min|mean|avg|average|median|overall|total|epoch|step|dataloader|idx|split|fold"
    r"|macro|micro|weighted|samples?|binary|multiclass|multilabel|balanced|bal|ov[or]|top|at|k"
    r"|class|subject|set|scores?|values?|results?|performance|metric|fn|in|pct|percent|percentage"
    r"|years?|months?|days?|ms|s|sec|seconds?|[uμm]v|hz|db|bits?|bpm|mm|cm|deg|degrees?)\d*|\d+"
)
_PLAIN = {"score", "scores", "value", "values", "val", "result", "results", "performance", "mean"}
# After one of these, a metric's name no longer tells the direction.
_TURNING = re.compile(
    r"neg|negative|negated|minus|inv|inverse|complement|no[tn]?|lack|to|until|delta|diff|difference|change"
    r"|drop|decrease|reduction|improvement|gain|gap|std|stdev|sd|var|variance|sem|se|standard|rank"
)
_ARROWS = [
    (re.compile(r"[↓⬇▼⇓]|\\downarrow|(lower|smaller|less)[ _](is[ _])?better", re.I), FALLING),
    (re.compile(r"[↑⬆▲⇑]|\\uparrow|(higher|larger|more)[ _](is[ _])?better", re.I), RISING),
]
# These mark a quantity that is no plain score, but do not say which way is better.
_AMOUNT = re.compile(
    r"[(\[]\s*(in )?(years?|months?|days?|min|m?s|sec|seconds?|[uµμm]v|db|bpm|[mc]m|deg|degrees?|°"
    r"|[kmg]i?b)\s*[)\]]"
    r"|(?<![^\W_])(latency|runtime|(run|train|training|fit|inference|wall)[ _]time|[gm]?flops"
    r"|[ab]ic|regret|distance|divergence)(?![^\W_])",
    re.I,
)
_AT = re.compile(r"@|(?<![^\W_])at(?![^\W_])", re.I)
_AFFIXES = re.compile(r"^(top\d+|val|test)|(?<=[a-z]{3})\d+$")
_COMPLEMENT = re.compile(r"(?<![\w.-])1(00)?\s*[-−–]\s*[^\W\d]")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W\dA-Z_]+\d*|\d+")
_RETRIEVAL_FORM = re.compile(r"^batch_|(_(subject|instance)_agg)?(_size[=_]\d+)?$")


@dataclass(frozen=True)
class Heading:
    """A wide table's heading that names a metric.

    ``rest`` holds the words that may name a dataset. Unless it ``is_certain``, the metric's name
    could be a part of the dataset's, as in ``Hearing loss``.
    """

    metric: str
    rest: str
    is_certain: bool


def metric_info(name: str) -> MetricInfo | None:
    """Look a metric up, whatever its case, prefixes, suffixes and unit; None if it is unknown.

    An arrow, or words such as ``lower is better``, overrule the rest of the name.
    """
    plain = plain_name(name)
    bare = re.sub(r"^(test|val|valid|eval|train)[_.]", "", plain)
    for spelling in (plain, bare, _RETRIEVAL_FORM.sub("", bare)):
        for family in FAMILIES:
            if spelling in family.by_plain_name:
                return family.by_plain_name[spelling]
    return _by_words(name) if len(name) <= MAX_NAME_LENGTH else None


def computed_info(name: str) -> MetricInfo | None:
    """Look up a metric that this process computes, which may be a plugin's.

    Benchmarks use :func:`metric_info`, so that no report depends on which plugins are installed.
    """
    added = plugin_metrics([name])
    return added[name].info if added else metric_info(name)


def higher_is_better(name: str) -> bool:
    """Return the direction of a task's metric or of a monitor."""
    info = computed_info(name)
    return info is None or info.higher_is_better


def is_plain_score(name: str) -> bool:
    """Say whether a name, such as ``score`` or ``mean_test_score``, names no metric at all."""
    words = _words(name)
    is_named = not _PLAIN.isdisjoint(words) and not _AMOUNT.search(name)
    return is_named and all(map(_QUALIFIER.fullmatch, words))


def is_bare_error(name: str) -> bool:
    """Say whether a name says only ``error``, which may be a rate or an amount in some unit."""
    words = _words(name)
    is_rate = "%" in name or not {"rate", "calibration", "pct", "percent"}.isdisjoint(words)
    return not is_rate and not {"error", "err"}.isdisjoint(words)


def read_heading(heading: str) -> Heading | None:
    """Find the metric in a heading such as ``Age MAE (years)``, ``rmse_bnci`` or ``BNCI ↓``."""
    if len(heading) > MAX_NAME_LENGTH:
        return None
    arrow, words = _arrow(heading), _words(heading)
    mark = {FALLING: " ↓", RISING: " ↑", None: ""}[arrow]
    bracketed = _words(" ".join(_BRACKETS.findall(heading)))
    span = _metric_span(heading, _words(_AT.split(heading)[0])) or _metric_span(heading, words)
    if span is None:
        if bracketed == ["r"]:
            return Heading(f"r{mark}", " ".join(words[:-1]), True)
        if not arrow and _AMOUNT.search(heading):
            return Heading(heading, " ".join(words), True)
        return Heading(f"score{mark}", " ".join(words), True) if arrow else None
    start, end = span
    is_certain = bool(arrow) or not _EVERYDAY.fullmatch("".join(words[start:end]))
    is_certain |= words[start] in bracketed
    while start and words[start - 1] in _OF_A_METRIC:
        start -= 1
    others = [*words[:start], *words[end:]]
    rest = " ".join(others)
    if _COMPLEMENT.search(heading) or all(map(_QUALIFIER.fullmatch, others)):
        is_numbered = not _COMPLEMENT.search(heading) and any(map(str.isdigit, others))
        return Heading(heading, rest if is_numbered else "", True)
    turning = [word for word in others if _TURNING.fullmatch(word)]
    unit = " (%)" if "%" in heading else ""
    return Heading("_".join([*turning, *words[start:end]]) + unit + mark, rest, is_certain)


def attainable(ceiling: float, kind: CeilingKind, metric: str) -> float | None:
    """Return the best value of ``metric`` under a ceiling above zero; None if it does not tell.

    A ``variance`` ceiling ρ allows the correlation √ρ, and a ``correlation`` ceiling c explains
    the variance c². A ceiling of the kind ``score`` is on the metric's own scale.
    """
    if plain_name(metric) == CEILED:
        return 1.0
    if kind == "score":
        return ceiling
    info = metric_info(metric)
    if info and info.kind == "correlation":
        return math.sqrt(ceiling) if kind == "variance" else ceiling
    if info and info.kind == "variance":
        return ceiling if kind == "variance" else ceiling**2
    return None


def _metric_span(heading: str, words: Sequence[str]) -> tuple[int, int] | None:
    """The longest of the last known runs of words, but not the ``Err`` of ``ErrP``, nor ``d2``."""
    whole_words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", heading).casefold())
    for end in range(len(words), 0, -1):
        for start in range(end):
            name = "".join(words[start:end])
            is_fragment = _EVERYDAY.fullmatch(name) and name not in whole_words
            if name in _KNOWN and name not in (*_WEAK, "d2") and not is_fragment:
                return start, end
    return None


@lru_cache(maxsize=10_000)
def _by_words(name: str) -> MetricInfo | None:
    arrow, outside, inside = _arrow(name), _BRACKETS.sub(" ", name), _BRACKETS.findall(name)
    if any(map(_TURNING.fullmatch, _words(" ".join(inside)))):
        return arrow
    # In 'FPR at 95% TPR', the second metric is only the point at which the first was taken.
    first, whole = _words(_AT.split(outside)[0]), _words(outside)
    info = None if _COMPLEMENT.search(outside) else _by_last_words(first) or _by_last_words(whole)
    if info is None and inside and is_plain_score(outside):  # As in 'Score (RMSE)'.
        info = _by_last_words(_words(inside[0]))
    if arrow and (info is None or info.higher_is_better != arrow.higher_is_better):
        return arrow
    return info


def _by_last_words(words: Sequence[str]) -> MetricInfo | None:
    """The metric is the longest known run of words that only qualifiers follow."""
    for end in range(len(words), 0, -1):
        for start in range(end):
            joined = "".join(words[start:end])
            for spelling in (joined, _AFFIXES.sub("", joined)):
                if spelling in _KNOWN:
                    return _after(words[:start], spelling)
        if not _QUALIFIER.fullmatch(words[end - 1]):
            break
    return None


def _after(prefix: Sequence[str], metric: str) -> MetricInfo | None:
    """Any prefix may name a stage or an output. scikit-learn's ``neg_`` turns an error round."""
    info = _KNOWN[metric]
    turning = [word for word in prefix if _TURNING.fullmatch(word)]
    if turning in (["neg"], ["negative"], ["negated"]) and not info.higher_is_better:
        return replace(info, worst=-info.worst, perfect=0)
    if turning == ["rank"] and info == CORRELATION:
        return info
    if turning or (metric in _WEAK and not all(map(_QUALIFIER.fullmatch, prefix))):
        return None
    return info


def _arrow(name: str) -> MetricInfo | None:
    return next((info for pattern, info in _ARROWS if pattern.search(name)), None)


def _words(name: str) -> list[str]:
    text = re.sub(r"['’]s\b", "", unicodedata.normalize("NFKC", name)).replace("κ", "kappa")
    for pattern, _ in _ARROWS:
        text = pattern.sub(" ", text)
    return [word.casefold() for word in _WORD.findall(text)]
