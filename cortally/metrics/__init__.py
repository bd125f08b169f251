"""NumPy functions from predictions to a score, and each metric's direction and perfect value."""

from cortally.metrics.chance import ChanceTest, chance_bound, chance_test
from cortally.metrics.classification import confusion_matrix, multiclass_scores
from cortally.metrics.family import MetricInfo
from cortally.metrics.lookup import metric_info
from cortally.metrics.predictions import Predictions
from cortally.metrics.registry import DEFAULT_MONITORS, main_scores, metric_names, monitor_names

__all__ = [
    "DEFAULT_MONITORS",
    "ChanceTest",
    "MetricInfo",
    "Predictions",
    "chance_bound",
    "chance_test",
    "confusion_matrix",
    "main_scores",
    "metric_info",
    "metric_names",
    "monitor_names",
    "multiclass_scores",
]
