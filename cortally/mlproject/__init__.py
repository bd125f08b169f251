"""The side that makes runs: recordings in, one MLflow run per model and seed out."""
