"""Predictions of any objective, with their scores and the tables that a run stores of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cortally.metrics.arrays import Groups, PredictionArrays
from cortally.metrics.by_group import per_group
from cortally.metrics.classification import (
    confusion_matrix,
    confusion_of,
    detection_rates,
    label_confusions,
)
from cortally.metrics.registry import families_of, plugin_metrics
from cortally.metrics.retrieval import ALL_ITEMS


@dataclass(frozen=True)
class Predictions(PredictionArrays):
    """A model's predictions of some examples, which can score themselves."""

    def scores(self, *, full_retrieval: bool = True, also: Iterable[str] = ()) -> dict[str, float]:
        """Compute every built-in metric, and those in ``also`` that plugins add.

        A metric that is not defined for these predictions is NaN.
        """
        families = [
            family for family in families_of(self) if full_retrieval or family is not ALL_ITEMS
        ]
        scores = {
            name: float(score)
            for family in families
            for name, score in family.compute(self).items()
        }
        for name, metric in plugin_metrics(also).items():
            if self.objective in metric.objectives:
                scores[name] = metric.score(self, name)
        return scores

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
        people = Groups.with_one_target(self.subject, self.y_true)
        if not people:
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
