"""Marks, in an analysis's table, the scores on datasets that a model saw in pretraining."""

import pandas as pd

from cortally.analyses.scores import Scores
from cortally.scores.table import flags

HOLLOW_MARKER = "A hollow marker is a score on a dataset that the model saw in pretraining."


def with_overlap(table: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    """Add the column ``overlap``, if any ranked score of the benchmark is marked."""
    return with_overlap_of(table, scores.rows())


def with_overlap_of(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Add the column ``overlap``, if any of these rows of the score table is marked.

    A row is marked if its ``model`` saw its ``dataset``. One with no dataset of the benchmark is a
    mean, over its ``task`` or over all, and is marked if the model saw any dataset in that.
    """
    seen = rows[flags(rows, "overlap")]
    if seen.empty:
        return table
    tasks = set(rows["task"])
    places = ["dataset", "label"]
    datasets = {name for column in places for name in rows[column]}
    marked = {
        (model, task, dataset)
        for model, its_task, *names in seen[["model", "task", *places]].itertuples(index=False)
        for task in (its_task, None)
        for dataset in (*names, None)
    }
    wanted = table.reindex(columns=["model", "task", "dataset"]).itertuples(index=False)
    return table.assign(
        overlap=[
            (model, task if task in tasks else None, dataset if dataset in datasets else None)
            in marked
            for model, task, dataset in wanted
        ]
    )
