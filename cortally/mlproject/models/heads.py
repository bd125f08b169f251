"""Probabilities from scikit-learn's classifiers, for one class or for several labels."""

from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone


def class_probabilities(estimator: Any, features: np.ndarray) -> np.ndarray:
    """Return a column for each of ``classes_``: from margins by a softmax, from labels 0 or 1."""
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(features)
    if not hasattr(estimator, "decision_function"):
        return (estimator.predict(features)[:, None] == estimator.classes_).astype(float)
    margins = estimator.decision_function(features)
    return softmax(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins, axis=1)


def label_probabilities(estimator: Any, features: np.ndarray) -> np.ndarray:
    """Return a column for each label, in whichever form a multilabel estimator answers."""
    if not hasattr(estimator, "predict_proba"):
        return expit(estimator.decision_function(features))
    found = estimator.predict_proba(features)
    if not isinstance(found, list):
        return found
    pairs = zip(found, estimator.classes_, strict=True)
    return np.column_stack([shares[:, seen == 1].sum(axis=1) for shares, seen in pairs])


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
        found = np.tile(self.frequencies_, (len(features), 1))
        for k, classifier in self.fitted_.items():
            found[:, k] = class_probabilities(classifier, features)[:, 1]
        return found


def fit_classifier(classifier: Any, features: np.ndarray, targets: np.ndarray) -> Any:
    """Fit a copy, with no more folds than the rarest class has windows."""
    copy = clone(classifier)
    if isinstance(folds := getattr(copy, "cv", None), int):
        copy.set_params(cv=min(folds, int(np.unique(targets, return_counts=True)[1].min())))
    return copy.fit(features, targets)
