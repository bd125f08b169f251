"""Scores of predicted vectors by the rank of the true item among candidates."""

import numpy as np

from cortally.metrics.arrays import Groups, Rows, pieces
from cortally.metrics.family import CORRELATION, ERROR, SHARE, Family
from cortally.metrics.regression import regression_scores

FULL = "full_retrieval/"
_TOP = (1, 5, 10)
_FORMS = ("", "_subject-agg", "_instance-agg")
_SET_SIZE = 250
_SIZES = ("", f"_size={_SET_SIZE}")
_OF_RANKS = ("mean_retrieval_rank", "median_retrieval_rank", "std_retrieval_rank")
_SUMMARIES = (*(f"top{k}_acc" for k in _TOP), "inv_norm_rank_mean", "inv_norm_rank_median")
_IN_BATCH = {n: "batch_" + n.replace("_retrieval", "") for n in (*_SUMMARIES, *_OF_RANKS)}
_INFO = dict.fromkeys(_SUMMARIES, SHARE) | dict.fromkeys(_OF_RANKS, ERROR)
# Scores this close, relative to the query's length, differ only by rounding.
_TIE = 1e-12


def retrieval_scores(
    y_true: Rows, y_score: Rows, items: np.ndarray, subjects: np.ndarray
) -> dict[str, float]:
    """Rank every form of query against all items, and against the 250 most frequent.

    Of equally frequent items, those that appear first are kept.
    """
    whole = common = _by_form(y_true, y_score, items, subjects)
    groups = Groups.of(items)
    if len(groups) > _SET_SIZE:
        frequent = np.lexsort((groups.firsts, -groups.sizes))[:_SET_SIZE]
        kept = np.flatnonzero(np.isin(groups.members, frequent))
        common = _by_form(y_true.only(kept), y_score.only(kept), items[kept], subjects[kept])
    return {
        f"{FULL}{name}{size}": score
        for size, scores in zip(_SIZES, (whole, common), strict=True)
        for name, score in scores.items()
    }


def batch_scores(y_true: Rows, y_score: Rows, batch_size: int) -> dict[str, float]:
    """Rank each example against the targets of its own batch, batches being cut in order."""
    ranks, sizes = [], []
    for start in range(0, len(y_true), batch_size):
        batch = slice(start, start + batch_size)
        candidates = _to_unit_length(y_true[batch].copy())
        ranks.append(_ranks(y_score[batch], candidates, np.arange(len(candidates))))
        sizes.append(np.full(len(candidates), len(candidates)))
    scores = _summaries(np.concatenate(ranks), np.concatenate(sizes))
    return {_IN_BATCH[name]: score for name, score in scores.items()} | {
        "batch_pearson_corr": regression_scores(y_true, y_score)["pearsonr"]
    }


def _by_form(
    y_true: Rows, y_score: Rows, items: np.ndarray, subjects: np.ndarray
) -> dict[str, float]:
    by_item = Groups.of(items)
    candidates = _to_unit_length(by_item.means(y_true))
    pairs = Groups.of(subjects).members * len(by_item) + by_item.members
    scores: dict[str, float] = {}
    for form, names in zip(_FORMS, (np.arange(len(items)), pairs, items), strict=True):
        queries = Groups.of(names)
        truth = by_item.members[queries.firsts]
        ranks = np.concatenate(
            [_ranks(q, candidates, truth[some]) for some, q in queries.means_in_pieces(y_score)]
        )
        summaries = _summaries(ranks, np.full(len(ranks), len(candidates)))
        scores |= {name + form: score for name, score in summaries.items()}
    return scores


def _to_unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale in place. A vector of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.divide(vectors, lengths, out=vectors, where=lengths > 0)


def _ranks(queries: np.ndarray, candidates: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Count the candidates that score above the true one, and half of the others that tie."""
    ranks = np.empty(len(queries))
    for part in pieces(len(queries), len(candidates)):
        scores = queries[part] @ candidates.T
        scores -= np.take_along_axis(scores, truth[part, None], axis=1)
        margin = _TIE * np.linalg.norm(queries[part], axis=1, keepdims=True)
        ranks[part] = ((scores > margin).sum(1) + (scores >= -margin).sum(1) - 1) / 2
    return ranks


def _summaries(ranks: np.ndarray, n_candidates: np.ndarray) -> dict[str, float]:
    choice = n_candidates > 1
    inverse = 1 - ranks[choice] / (n_candidates[choice] - 1) if choice.any() else np.array([np.nan])
    scores = {f"top{k}_acc": np.mean(ranks < k) for k in _TOP} | {
        "inv_norm_rank_mean": inverse.mean(),
        "inv_norm_rank_median": _lower_median(inverse),
        "mean_retrieval_rank": ranks.mean(),
        "median_retrieval_rank": _lower_median(ranks),
        "std_retrieval_rank": ranks.std(ddof=1) if len(ranks) > 1 else np.nan,
    }
    return {name: float(score) for name, score in scores.items()}


def _lower_median(values: np.ndarray) -> float:
    """NeuralBench takes PyTorch's median, which is the lower of two middle values."""
    return float(np.sort(values)[(len(values) - 1) // 2])


ALL_ITEMS = Family(
    ("retrieval",),
    {f"{FULL}{n}{form}{size}": _INFO[n] for size in _SIZES for form in _FORMS for n in _INFO},
    lambda p: retrieval_scores(p.targets, Rows(p.y_score), p.items, p.subject),
    main=[
        *(f"{FULL}top{k}_acc{form}" for k in (1, 5) for form in ("", "_subject-agg")),
        *(f"{FULL}{name}" for name in ("top5_acc_instance-agg", "inv_norm_rank_mean")),
    ],
)
BATCHES = Family(
    ("retrieval",),
    {_IN_BATCH[name]: info for name, info in _INFO.items()} | {"batch_pearson_corr": CORRELATION},
    lambda p: batch_scores(p.targets, Rows(p.y_score), p.batch_size),
    main=["batch_top5_acc", "batch_inv_norm_rank_mean"],
    ranks=False,
)
