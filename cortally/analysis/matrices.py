"""A matrix of models by datasets, as evaluma's constructor takes it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from cortally.analysis.options import TableOptions
from cortally.analysis.prepared import prepare
from cortally.analysis.scores import Scores
from cortally.base.errors import InputError
from cortally.scores.files.layouts import dataset_metrics


def prepare_matrix(
    matrix: pd.DataFrame,
    runs: pd.DataFrame | None,
    metrics: Mapping[str, str] | None,
    options: dict[str, Any],
) -> Scores:
    """Take the scores from ``runs`` if they are given, and else from the matrix."""
    if not isinstance(matrix, pd.DataFrame) or {"model", "score"} <= set(matrix):
        raise InputError(
            "Benchmark takes a DataFrame of models by datasets. For a table with a row for each "
            "score, use cortally.load_df."
        )
    if runs is None:
        cells = matrix.rename_axis(index="model", columns="dataset").reset_index()
        rows = cells.melt("model", value_name="score").dropna(subset="score")
    else:
        rows = runs[runs["model"].isin(matrix.index) & runs["dataset"].isin(matrix.columns)]
    if metrics is not None:
        rows = rows.assign(metric=rows["dataset"].map(metrics).fillna("score"))
    elif "metric" not in rows:
        for column, values in dataset_metrics(list(map(str, matrix))).items():
            rows = rows.assign(
                **{column: rows["dataset"].map(dict(zip(matrix, values, strict=True)))}
            )
    checked = TableOptions.for_tables(options | {"missing": "ignore"})
    return prepare(rows.reset_index(drop=True), checked)
