"""Predictions of any objective, with all that their metrics need."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cortally.catalog.labels import ONE_CLASS, Objective
from cortally.metrics.arrays import Groups, Rows, pieces, room_for
from cortally.metrics.by_group import per_group
from cortally.metrics.classification import (
    confusion_matrix,
    confusion_of,
    decisions,
    detection_rates,
    label_confusions,
)
from cortally.metrics.registry import FAMILIES
from cortally.metrics.retrieval import ALL_ITEMS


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
    y_pred : array in the shape of ``y_true``, optional
        The predicted classes or labels, where ``y_score`` does not imply them all. Read them
        through :attr:`predicted`.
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
    y_pred: np.ndarray | None = None

    @property
    def predicted(self) -> np.ndarray:
        """The class, or the labels, that the model gave each example.

        Unless it said otherwise, that is the class scored highest, or the labels above one half.
        """
        if self.y_pred is not None:
            return self.y_pred
        return self.y_score.argmax(axis=1) if self.has_one_class else decisions(self.y_score)

    def answering(self, y_score: np.ndarray, y_pred: np.ndarray) -> "Predictions":
        """Return these examples with other scores, and classes or labels."""
        implied = replace(self, y_score=y_score, y_pred=None)
        is_implied = np.array_equal(implied.predicted, y_pred)
        return implied if is_implied else replace(implied, y_pred=y_pred)

    @property
    def has_one_class(self) -> bool:
        """Whether each example belongs to exactly one class."""
        return self.objective in ONE_CLASS

    @property
    def targets(self) -> Rows:
        """The numbers or vectors that were to be predicted."""
        return Rows(self.y_true) if self.vectors is None else Rows(self.vectors, self.y_true)

    @property
    def items(self) -> np.ndarray:
        """Each example's item. Without ``item``, each stimulus is one."""
        return self.y_true if self.item is None else self.item

    def only(self, rows: np.ndarray) -> "Predictions":
        """Return some of the examples, by their places. Many long vectors stay out of memory."""
        width = self.y_score.shape[1]
        y_score = room_for((len(rows), width), self.y_score.dtype)
        for part in pieces(len(rows), width):
            y_score[part] = self.y_score[rows[part]]
        names = ("y_true", "example", "subject", "recording", "item", "y_pred")
        arrays = {name: getattr(self, name) for name in names}
        kept = {name: array[rows] for name, array in arrays.items() if array is not None}
        return replace(self, y_score=y_score, **kept)

    def scores(self, *, full_retrieval: bool = True) -> dict[str, float]:
        """Compute every metric. One that is not defined for these predictions is NaN."""
        traits = {"positive": self.positive is not None, "vectors": self.vectors is not None}
        return {
            name: float(score)
            for family in FAMILIES
            if family.applies(self.objective, **traits)
            and (full_retrieval or family is not ALL_ITEMS)
            for name, score in family.compute(self).items()
        }

    def confusion(self) -> np.ndarray | None:
        """Count examples by truth (rows) and prediction (columns): once, or for each label."""
        if self.objective == "multilabel":
            return label_confusions(self.y_true, self.predicted)
        return confusion_of(self) if self.has_one_class else None

    def by_subject(self) -> dict[str, Any] | None:
        """Return each person's target and prediction, where each has one class or one number.

        For classes, the prediction is the share of votes, and each class has its rates.
        """
        if self.objective == "multilabel" or self.vectors is not None:
            return None
        if not (people := Groups.with_one_target(self.subject, self.y_true)):
            return None
        y_true, y_score = per_group(self, people)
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
