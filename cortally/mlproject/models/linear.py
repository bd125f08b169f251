"""Linear models on a window's standardised samples."""

from inspect import signature
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from cortally.catalog.labels import Objective
from cortally.mlproject.models.heads import PerLabel


def sample_ridge(objective: Objective = "multiclass") -> Pipeline:
    """Return a ridge regression, or a ridge classifier with balanced classes."""
    alphas = np.logspace(0, 7, 15)
    if objective in ("regression", "retrieval"):
        return _on_samples(RidgeCV(alphas=alphas), objective)
    return _on_samples(RidgeClassifierCV(alphas=alphas, class_weight="balanced"), objective)


def sample_logistic(objective: Objective = "multiclass", C: float = 1.0) -> Pipeline:
    """Return a logistic regression with balanced classes. A smaller ``C`` penalises more."""
    # scikit-learn 1.10 takes the same penalty under another name.
    penalty = {"alpha": 1 / C} if "alpha" in signature(LogisticRegression).parameters else {"C": C}
    head = LogisticRegression(class_weight="balanced", max_iter=1000, **penalty)
    return _on_samples(head, objective)


def _on_samples(head: Any, objective: Objective) -> Pipeline:
    return make_pipeline(
        FunctionTransformer(_flatten),
        StandardScaler(),
        PerLabel(head) if objective == "multilabel" else head,
    )


def _flatten(windows: np.ndarray) -> np.ndarray:
    return windows.reshape(len(windows), -1)
