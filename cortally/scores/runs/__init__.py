"""Reads runs as a score table: those of a store, and those that were exported from one."""

from cortally.scores.runs.reading import read_exported_runs, read_runs

__all__ = ["read_exported_runs", "read_runs"]
