"""A linear classifier on a window's samples."""

import numpy as np
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler


def sample_ridge() -> Pipeline:
    """Return a ridge classifier with balanced classes on the standardised samples."""
    return make_pipeline(
        FunctionTransformer(_flatten),
        StandardScaler(),
        RidgeClassifierCV(alphas=np.logspace(0, 7, 15), class_weight="balanced"),
    )


def _flatten(windows: np.ndarray) -> np.ndarray:
    return windows.reshape(len(windows), -1)
