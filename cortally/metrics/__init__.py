"""NumPy functions from predictions to a score, and each metric's direction and perfect value."""

from cortally.metrics.registry import MetricInfo, metric_info

__all__ = ["MetricInfo", "metric_info"]
