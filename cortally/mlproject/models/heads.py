"""Fits the baselines' linear classifiers, for one class or for several labels."""

from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, clone


class PerLabel(BaseEstimator):
    """A copy of ``classifier`` for each label.

    Unlike scikit-learn's one-vs-rest, it takes a single label as one, and does not fail on a
    label with under two examples on a side: that gets its frequency.
    """

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, features: np.ndarray, targets: np.ndarray) -> Self:
        """Fit on targets of shape (n_windows, n_labels)."""
        self.frequencies_ = targets.mean(axis=0)
        self.fitted_ = {
            k: fit_classifier(self.classifier, features, label)
            for k, label in enumerate(targets.T.astype(np.int64))
            if np.bincount(label, minlength=2).min() >= 2
        }
        return self

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        """Return the probability of each label."""
        probabilities = np.tile(self.frequencies_, (len(features), 1))
        for k, classifier in self.fitted_.items():
            if hasattr(classifier, "predict_proba"):
                probabilities[:, k] = classifier.predict_proba(features)[:, 1]
            else:  # The softmax of the margin and its negative, as for two classes.
                probabilities[:, k] = expit(2 * classifier.decision_function(features))
        return probabilities


def fit_classifier(classifier: Any, features: np.ndarray, targets: np.ndarray) -> Any:
    """Fit a copy, with no more folds than the rarest class has windows."""
    copy = clone(classifier)
    folds = getattr(copy, "cv", None)
    if isinstance(folds, int):
        copy.set_params(cv=min(folds, int(np.unique(targets, return_counts=True)[1].min())))
    return copy.fit(features, targets)
