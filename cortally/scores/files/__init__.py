"""Reads score tables as people save them: delimited text, xlsx, Parquet and data frames."""

from cortally.scores.files.reading import read_table, standardize

__all__ = ["read_table", "standardize"]
