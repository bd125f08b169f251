"""Finds the rows that only sum up others, such as ``Average``, which are no further evidence."""

import re

import numpy as np
import pandas as pd

from cortally.base.notes import warn
from cortally.base.phrases import listing

_OF = (
    r"(?:of|over|across)?(?:all)?(?:score|acc|accuracy|f1|auc|auroc|kappa|rmse|mae"
    r"|\d*(?:dataset|task|subject|fold|seed)s)?"
)
_AVERAGE = re.compile(
    r"(?:average|avg|mean|median|grand|overall|total|macro|micro|weighted|geo|geometric|harmonic)*"
    rf"(?:average|avg|mean|median|iqm|ranks?|ranking|wins){_OF}(?:sd|std|sem?)?"
)
# These can also be the name of a dataset or a person, so their scores decide.
_TOTAL = re.compile(rf"(?:grand|sub)?(?:total|sum|overall|summary|aggregated?|all){_OF}")
_EXTREME = re.compile(r"(?:min|max)(?:imum)?")
_SPREAD = re.compile(r"sd|std|st?d?dev|standard(?:deviation|error)|sem|stderr")
# Each column, and those within which its rows are summed up.
_WITHIN = {
    "task": ["model"],
    "dataset": ["model"],
    "subject": ["model", "task", "dataset"],
    "recording": ["model", "task", "dataset"],
    "fold": ["model", "task", "dataset"],
    "seed": ["model", "task", "dataset"],
    "model": ["task", "dataset"],
}
# Of the largest score: enough for a mean of rounded scores, itself rounded.
_ROUNDING = 0.01


def is_summary(name: str) -> bool:
    """Say whether a name, such as ``Avg. rank (↓)`` or ``Mean ± SD``, is that of a summary."""
    return any(kind.fullmatch(bare(name)) for kind in (_AVERAGE, _TOTAL, _EXTREME, _SPREAD))


def bare(name: str) -> str:
    """Return ``'avgrank'`` for ``'Avg. rank (↓)'``."""
    return re.sub(r"(?<=.)\([^()]*\)|[\W_]", "", name).casefold()


def without_summaries(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the summary rows of a table whose names are text, and say which they were.

    A row is kept if there is nothing beside it to sum up, or if cortally measured it.
    """
    for column in [name for name in _WITHIN if name in table]:
        names = [name for name in table[column].unique() if is_summary(name)]
        others = table[~table[column].isin([*names, ""])]
        if others.empty:
            continue
        for name in names:
            rows = (table[column] == name).to_numpy()
            if column == "task":  # One with datasets of its own is a task, whatever its name.
                rows = rows & (table["dataset"] == "").to_numpy()
            if "protocol" in table:
                rows = rows & table["protocol"].isna().to_numpy()
            table = table[~_summing_up(table, rows, others, column, name)]
    return table


def _summing_up(
    table: pd.DataFrame, rows: np.ndarray, others: pd.DataFrame, column: str, name: str
) -> np.ndarray:
    within = _WITHIN[column]
    means = others.groupby([*within, column])["score"].mean()
    peers = means.groupby(within).agg(["min", "max", "mean", "sum", "size"])
    compared = table[rows].groupby(within)[["score"]].mean().join(peers, how="inner")
    if compared.empty:
        return np.zeros(len(table), bool)
    if not _agrees(bare(name), compared.dropna(), is_model=column == "model"):
        if column != "model":
            warn(f"{name!r} counts as a {column}, since its scores do not sum up the others.")
        return np.zeros(len(table), bool)
    if len(within) > 2:  # A model that has only its mean on a dataset keeps it.
        rows = rows & pd.MultiIndex.from_frame(table[within]).isin(compared.index)
    lost = sorted(set(table["model"][rows]) - set(table["model"][~rows]) - {name})
    warn(
        f"Left out {name!r}, which seems to be a summary. Rename it if it is a {column}."
        + (f" There is no other score of {listing(lost)}." if lost else "")
    )
    return rows


def _agrees(name: str, compared: pd.DataFrame, *, is_model: bool) -> bool:
    """Say whether most of these scores are what the name says of their peers'."""
    score, low, high = compared["score"], compared["min"], compared["max"]
    slack = _ROUNDING * np.maximum(low.abs(), high.abs())
    if is_model:  # 'mean' is also a usual baseline, and 'average' an ensemble.
        is_mean = (score - compared["mean"]).abs() <= slack / 10
        is_telling = (compared["size"] > 1) & (high - low > slack)
        return bool(is_mean.all() and is_telling.any())
    if _AVERAGE.fullmatch(name):
        return True
    if _TOTAL.fullmatch(name):
        is_sum = (score - compared["sum"]).abs() <= slack * compared["size"]
        fits = is_sum | score.between(low - slack, high + slack)
    elif _EXTREME.fullmatch(name):
        fits = (score - compared[name[:3]]).abs() <= slack / 10
    else:
        fits = score.between(0, high - low + slack)
    return bool((~fits).sum() * 2 < max(len(fits), 1))
