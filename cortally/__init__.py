"""cortally: benchmarks of brain-decoding models, kept in MLflow."""

__version__ = "0.1.0"
