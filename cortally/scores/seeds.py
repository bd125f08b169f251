"""Finds the scores whose seeds are copies of one fit, and so no further evidence."""

import pandas as pd

from cortally.scores.folds import part_columns


def fitted_once(rows: pd.DataFrame) -> set[tuple[str, str]]:
    """Return each model and dataset label that is marked deterministic, and whose seeds agree."""
    if "deterministic" not in rows:
        return set()
    cell = ["model", "label"]
    parts = part_columns(rows)
    agree = rows.groupby([*cell, *parts], dropna=False)["score"].transform("nunique") == 1
    once = (agree & rows["deterministic"].eq(True)).groupby([rows[name] for name in cell]).all()
    return set(once.index[once])


def unchanged_by_seeds(rows: pd.DataFrame) -> list[str]:
    """Return the models that were fitted once on each of their datasets."""
    cells = set(zip(rows["model"], rows["label"], strict=True))
    return sorted({model for model, _ in cells} - {model for model, _ in cells - fitted_once(rows)})
