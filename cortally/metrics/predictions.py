"""Predictions of any objective, with all that their metrics need."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cortally.catalog.labels import Objective
from cortally.metrics.groups import Groups, Rows
from cortally.metrics.multiclass import (
    confusion_matrix,
    detection_rates,
    multiclass_scores,
    vote_shares,
)
from cortally.metrics.multilabel import label_confusions, multilabel_scores
from cortally.metrics.names import BY_RECORDING, BY_SUBJECT, RATES, VOTE_METRICS
from cortally.metrics.regression import binned_mae, regression_scores, target_bins, window_pearsonr
from cortally.metrics.retrieval import batch_scores, retrieval_scores


@dataclass(frozen=True)
class Predictions:
    """One row per example.

    Attributes
    ----------
    y_true : array
        By objective: indices into ``classes``; 0 or 1 for each label; a column of numbers; or,
        where there are ``vectors``, indices of its rows.
    y_score : array of shape (n_examples, n_outputs)
        Probabilities of the classes or labels, or predicted numbers.
    example, subject, recording : arrays of shape (n_examples,)
        The example's number in its dataset, and where it came from.
    vectors : array of shape (n_stimuli, n_outputs), optional
        The target of each stimulus.
    item : array of shape (n_examples,), optional
        For retrieval, the number of each example's item.
    positive : int, optional
        The index of the class that sensitivity refers to.
    batch_size : int
        How many consecutive examples the ``batch_`` metrics of retrieval rank together.
    """

    y_true: np.ndarray
    y_score: np.ndarray
    example: np.ndarray
    subject: np.ndarray
    recording: np.ndarray
    classes: np.ndarray
    objective: Objective = "multiclass"
    vectors: np.ndarray | None = None
    item: np.ndarray | None = None
    positive: int | None = None
    batch_size: int = 64

    @property
    def has_one_class(self) -> bool:
        """Whether each example belongs to exactly one class."""
        return self.objective in ("binary", "multiclass")

    @property
    def targets(self) -> Rows:
        """The numbers or vectors that were to be predicted."""
        return Rows(self.y_true) if self.vectors is None else Rows(self.vectors, self.y_true)

    @property
    def items(self) -> np.ndarray:
        """Each example's item. Without ``item``, each stimulus is one."""
        return self.y_true if self.item is None else self.item

    def scores(self, *, full_retrieval: bool = True) -> dict[str, float]:
        """Compute every metric. One that is not defined for these predictions is NaN."""
        if self.has_one_class:
            return self._class_scores()
        if self.objective == "multilabel":
            return multilabel_scores(self.y_true, self.y_score)
        if self.objective == "regression":
            return self._number_scores()
        rows = self.targets, Rows(self.y_score)
        full = retrieval_scores(*rows, self.items, self.subject) if full_retrieval else {}
        return full | batch_scores(*rows, self.batch_size)

    def confusion(self) -> np.ndarray | None:
        """Count examples by truth (rows) and prediction (columns): once, or for each label."""
        if self.objective == "multilabel":
            return label_confusions(self.y_true, self.y_score)
        return confusion_matrix(self.y_true, self.y_score) if self.has_one_class else None

    def by_subject(self) -> dict[str, Any] | None:
        """Return each person's target and prediction, where each has one class or one number.

        For classes, the prediction is the share of votes, and each class has its rates.
        """
        if not (people := self._people()):
            return None
        y_true, y_score = self._per_group(people)
        table = {
            "subject": self.subject[people.firsts].tolist(),
            "n_examples": people.sizes.tolist(),
            "y_true": y_true.ravel().tolist(),
            "y_score": (y_score if self.has_one_class else y_score.ravel()).tolist(),
        }
        if not self.has_one_class:
            return table
        counts = confusion_matrix(y_true, y_score)
        rates = {name: detection_rates(counts, k) for k, name in enumerate(self.classes.tolist())}
        return table | {"classes": rates}

    def _people(self) -> Groups | None:
        if self.objective == "multilabel" or self.vectors is not None:
            return None
        return Groups.with_one_target(self.subject, self.y_true)

    def _per_group(self, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
        if self.has_one_class:
            return self.y_true[groups.firsts], vote_shares(self.y_score, groups)
        # Without the first row's value, equal rows have exactly equal means.
        origin = self.y_score[0]
        return self.y_true[groups.firsts], origin + groups.means(Rows(self.y_score - origin))

    def _class_scores(self) -> dict[str, float]:
        def with_rates(y_true: np.ndarray, y_score: np.ndarray) -> dict[str, float]:
            scores = multiclass_scores(y_true, y_score)
            if self.positive is None:
                return scores
            return scores | detection_rates(confusion_matrix(y_true, y_score), self.positive)

        scores = with_rates(self.y_true, self.y_score)
        recordings = Groups.with_one_target(self.recording, self.y_true)
        for by, groups in ((BY_RECORDING, recordings), (BY_SUBJECT, self._people())):
            voted = with_rates(*self._per_group(groups)) if groups else {}
            scores |= {by + name: voted[name] for name in (*VOTE_METRICS, *RATES) if name in voted}
        return scores

    def _number_scores(self) -> dict[str, float]:
        scores = regression_scores(self.targets, Rows(self.y_score))
        if self.vectors is not None:
            return scores | {"window_pearsonr": window_pearsonr(self.targets, Rows(self.y_score))}
        if (target_bins(self.y_true) >= 0).all():
            scores["bmae"] = binned_mae(self.y_true, self.y_score)
        if people := self._people():
            means = regression_scores(*map(Rows, self._per_group(people)))
            scores |= {BY_SUBJECT + name: score for name, score in means.items()}
        return scores
