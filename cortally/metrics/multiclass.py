"""Scores of predictions with one true class per example, as NeuralBench defines them."""

import numpy as np
from numpy.typing import NDArray

MULTICLASS_METRICS = ("bal_acc", "acc", "f1_score_micro", "f1_score_macro", "auroc", "auprc")
_N_PERMUTATIONS = 4000


def confusion_matrix(y_true: NDArray[np.integer], y_score: NDArray[np.floating]) -> np.ndarray:
    """Count examples by true class (rows) and by the class scored highest (columns)."""
    n_classes = y_score.shape[1]
    cells = y_true.astype(np.int64) * n_classes + y_score.argmax(axis=1)
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def multiclass_scores(
    y_true: NDArray[np.integer], y_score: NDArray[np.floating]
) -> dict[str, float]:
    """Compute every multiclass metric, as a fraction; higher is better for all.

    Parameters
    ----------
    y_true : array of shape (n_examples,)
        Class indices.
    y_score : array of shape (n_examples, n_classes)
        Class probabilities.

    Notes
    -----
    In ``bal_acc`` and ``f1_score_macro``, a class that is predicted but never true counts as 0,
    and one that is neither is skipped. ``auroc`` and ``auprc`` average one-vs-rest scores over
    the true classes, and are left out when there is only one.
    """
    from sklearn.metrics import average_precision_score, roc_auc_score

    confusion = confusion_matrix(y_true, y_score)
    hits, n_true, n_predicted = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    seen = n_true + n_predicted > 0
    scores = {
        "bal_acc": _balanced_accuracy(confusion),
        "acc": hits.sum() / len(y_true),
        "f1_score_micro": hits.sum() / len(y_true),
        "f1_score_macro": np.mean(2 * hits[seen] / (n_true + n_predicted)[seen]),
    }
    if len(present := np.flatnonzero(n_true)) > 1:
        for name, area in (("auroc", roc_auc_score), ("auprc", average_precision_score)):
            scores[name] = np.mean([area(y_true == k, y_score[:, k]) for k in present])
    return {name: float(score) for name, score in scores.items()}


def chance_bound(
    y_true: NDArray[np.integer],
    y_score: NDArray[np.floating],
    recordings: np.ndarray | None = None,
    *,
    alpha: float = 0.05,
    seed: int = 0,
) -> float:
    """Return the balanced accuracy that shuffled labels exceed with probability ``alpha``.

    A score beats chance if it is above this bound. Where each recording has a single label, its
    windows are not independent, and labels are shuffled between whole recordings.
    """
    from scipy.stats import random_table

    rng, n_classes = np.random.default_rng(seed), y_score.shape[1]
    names = np.zeros(len(y_true)) if recordings is None else recordings
    _, firsts, members = np.unique(names, return_index=True, return_inverse=True)
    if np.array_equal(y_true[firsts][members], y_true):
        votes = np.zeros((len(firsts), n_classes))
        np.add.at(votes, (members, y_score.argmax(axis=1)), 1)
        labels = np.eye(n_classes)[y_true[firsts]]
        shuffled = [rng.permutation(labels).T @ votes for _ in range(_N_PERMUTATIONS)]
    else:
        counts = confusion_matrix(y_true, y_score)
        shuffled = random_table.rvs(
            counts.sum(1), counts.sum(0), size=_N_PERMUTATIONS, random_state=rng
        )
    null = [_balanced_accuracy(table) for table in shuffled]
    return float(np.quantile(null, 1 - alpha, method="higher"))


def _balanced_accuracy(confusion: np.ndarray) -> np.floating:
    n_true = confusion.sum(1)
    seen = n_true + confusion.sum(0) > 0
    return np.mean((confusion.diagonal() / np.maximum(n_true, 1))[seen])
