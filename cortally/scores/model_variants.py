"""What a table says of its models: which are checkpoints, and how they were adapted and tuned."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.phrases import listing
from cortally.scores.grid import positions
from cortally.scores.published import is_published
from cortally.scores.table import rows_named

EVERY_MODEL = "all"


def stated(table: pd.DataFrame, column: str) -> pd.Series:
    """Return a column's text by model, for the models that have any."""
    if column not in table:
        return pd.Series(dtype=object)
    rows = table[["model", column]].dropna().drop_duplicates()
    texts = rows[column].astype(str).str.strip().astype(object)
    return texts[texts != ""].groupby(rows["model"][texts != ""]).first()


def checkpoints(table: pd.DataFrame) -> pd.DataFrame:
    """Return the ``family`` and ``step`` of each model that is a checkpoint.

    A family alone makes none, since a table may group its models so: it needs a step or a hash.
    """
    families = stated(table, "family")
    marked = stated(table, "step").index.union(stated(table, "checkpoint_hash").index)
    families = families[families.index.isin(marked)]
    rows = table[table["model"].isin(families.index)]
    rows = rows.assign(step=_counts(rows, "step"), family=rows.get("family"))
    for column in ("family", "step"):
        for model, values in rows.dropna(subset=column).groupby("model")[column].unique().items():
            if len(values) > 1:
                raise InputError(
                    f"{model} is a checkpoint of more than one {column}: "
                    f"{listing(values, limit=4)}. Give each checkpoint its own model name, or "
                    "rename the column."
                )
    return pd.DataFrame({"family": families, "step": rows.groupby("model")["step"].first()})


def non_references(
    table: pd.DataFrame, ranked: Sequence[str], references: Sequence[str]
) -> frozenset[str]:
    """Return the models that are ranked against the others without being ranked among them."""
    checkpoint_names = checkpoints(table).index
    if EVERY_MODEL in references:
        return frozenset()
    if references:
        positions("reference model", references, list(ranked))
        return frozenset(ranked).difference(references)
    return frozenset(ranked).intersection(checkpoint_names)


def curves(table: pd.DataFrame) -> pd.DataFrame:
    """Return the checkpoints that have a step, each with the name of its ``curve``.

    A curve is one family under one adaptation, tuned or not.
    """
    points = checkpoints(table).dropna(subset="step")
    adaptations, trials = stated(table, "adaptation"), tuning_budgets(table)["max"]
    names = []
    for model, family, step in points.itertuples():
        head, _, rest = model.partition(f"{family}:{step}")
        if head or rest[:1] not in ("", "+", " "):  # It is not one of cortally's labels.
            rest = f"+{adaptations[model]}" if model in adaptations else ""
            if trials.fillna(0).get(model):
                rest += "+tuned"
        names.append(family + rest)
    points = points.assign(curve=names).rename_axis("model")
    for (curve, step), same in points.groupby(["curve", "step"]):
        if len(same) > 1:
            raise InputError(
                f"{listing(same.index)} are all step {step} of {curve}. Give them different values "
                "of 'family' or 'adaptation'."
            )
    return points.sort_values(["curve", "step"])


def tuning_budgets(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each model's ``min`` and ``max`` number of trials. A published one's is unknown."""
    trials = _counts(rows, "tuning_trials")
    return (
        trials.mask(trials.isna() & ~is_published(rows), 0)
        .groupby(rows["model"])
        .agg(["min", "max"])
    )


def _counts(rows: pd.DataFrame, column: str) -> pd.Series:
    given = rows.get(column, pd.Series(np.nan, rows.index))
    values = pd.to_numeric(given, errors="coerce").astype(float)
    bad = given.notna() & ~(values.between(0, 1e15) & (values == values.round()))
    if bad.any():
        raise InputError(
            f"{column} is {given[bad].iloc[0]} in {rows_named(rows[bad])}. Make it a whole "
            "number, 0 or more."
        )
    return values.astype("Int64")
