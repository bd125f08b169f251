"""A metric that task files can name."""

import numpy as np

import cortally


def _cost(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """A missed positive costs five times as much as a false alarm."""
    return float(np.mean(np.where(y_true == 1, 5, 1) * (y_true != y_pred)))


CLINICAL_COST = cortally.Metric(_cost, takes="labels", worst=5, perfect=0, objectives=["binary"])
