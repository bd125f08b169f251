"""NumPy functions from predictions to a score, and each metric's direction and perfect value."""

from cortally.metrics.multiclass import (
    MULTICLASS_METRICS,
    chance_bound,
    confusion_matrix,
    multiclass_scores,
)
from cortally.metrics.registry import MetricInfo, metric_info

__all__ = [
    "MULTICLASS_METRICS",
    "MetricInfo",
    "chance_bound",
    "confusion_matrix",
    "metric_info",
    "multiclass_scores",
]
