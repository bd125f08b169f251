"""Parts a table into what is never ranked together: modalities, and fractions of training data."""

from collections.abc import Collection, Sequence

import pandas as pd

from cortally.base.errors import InputError, RunChoiceError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.scores.comparable import COMPARED_WITHIN, keep_comparable
from cortally.scores.table import MODALITY_PREFIX, base_name, rows_named
from cortally.tracking.schema import FLOOR_MODELS

POOLED = "pooled"
UNSTATED = "unstated"


def split_modalities(table: pd.DataFrame, choice: str | None) -> dict[str | None, pd.DataFrame]:
    """Return the rows of each modality, or of the chosen one; under None if none need parting."""
    by_row = modalities(table)
    stated = sorted(set(by_row) - {UNSTATED})
    unstated = listing(table.loc[by_row == UNSTATED, "task"].unique())
    if choice == POOLED:
        if len(stated) > 1:
            warn(f"One ranking pools {listing(stated)} (modality: {POOLED}).")
        return {None: table}
    if choice is None and len(stated) < 2:
        if stated and unstated:
            warn(f"Ranked with {stated[0]}, though they state no modality: {unstated}.")
        return {None: table}
    tables = dict(iter(table.assign(modality=by_row).groupby("modality")))
    if choice is None:
        if unstated:
            warn(f"Ranked apart as {UNSTATED!r}, since they state no modality: {unstated}.")
        return tables
    if choice not in tables:
        raise InputError(unknown("modality", choice, [*tables, POOLED]))
    return {choice: tables[choice]}


def modalities(table: pd.DataFrame) -> pd.Series:
    """Return each row's modality: its own, its task's prefix, or that of its dataset or task."""
    names = table.get("modality", pd.Series(None, table.index, object)).astype("string")
    names = names.str.strip().str.lower().replace("", None)
    names = names.fillna(table["task"].str.lower().str.extract(MODALITY_PREFIX, expand=False))
    for keys in (["task", "dataset"], ["task"]):
        if not names.hasnans:
            break
        groups = names.groupby([table[key] for key in keys])
        names = names.fillna(groups.transform("first").where(groups.transform("nunique") == 1))
    return names.fillna(UNSTATED).astype(str)


def fractions(table: pd.DataFrame) -> pd.Series:
    """Return each row's fraction of the training data. Without one, it is all of them."""
    if "train_fraction" not in table:
        return pd.Series(1.0, table.index)
    given = table["train_fraction"]
    values = pd.to_numeric(given, errors="coerce").astype(float).mask(given.isna(), 1.0)
    bad = ~values.between(0, 1, "right")
    if bad.any():
        raise InputError(
            f"train_fraction is {given[bad].iloc[0]} in {rows_named(table[bad])}. Make it a "
            "number above 0 and at most 1, such as 0.05 for 5%."
        )
    return values


def percent(fraction: float) -> str:
    """Return ``5%`` for 0.05."""
    return f"{100 * fraction:.10g}%"


def split_fractions(
    table: pd.DataFrame, models: Collection[str] | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows to rank, and the others.

    The ranked fraction is the largest that one of ``models`` has, leaving floors aside.
    """
    by_row = fractions(table)
    if by_row.min() == 1:
        return table, table[:0]
    named = table["model"].isin(table["model"] if models is None else models)
    learned = named & ~table["model"].map(base_name).isin(FLOOR_MODELS)
    top = next(by_row[rows].max() for rows in (learned, named, by_row > 0) if rows.any())
    ranked, others = table[by_row == top], table[by_row != top]
    share = percent(top) if top < 1 else "all"
    if top < 1:
        warn(f"Every ranked score is from {share} of the training data.")
    absent = sorted(set(others["model"]).difference(ranked["model"]) & set(models or ()))
    if absent:
        raise RunChoiceError(
            f"{listing(absent)} has no score from {share} of the training data, as the other "
            "models have. Train it so, or choose one fraction with `filter`."
        )
    if len(others):
        warn(
            f"Not ranked, and shown under data scaling: {counted(len(others), 'score')} from "
            f"{listing(map(percent, sorted(set(by_row) - {top})))} of the training data."
        )
    for column in ("model", "task", "dataset"):
        absent = sorted(set(others[column]).difference(ranked[column]))
        if absent:
            warn(f"Left out, having no score from {share} of the training data: {listing(absent)}.")
    return ranked, others


def join_fractions(
    ranked: pd.DataFrame, others: pd.DataFrame, choices: Sequence[str]
) -> pd.DataFrame:
    """Return the ranked rows, and those of other fractions that were measured as they were."""
    for column, keys in COMPARED_WITHIN.items():
        if column in ranked:
            theirs = others[keys].join(ranked.groupby(keys)[column].first(), on=keys)[column]
            differs = theirs.notna() & others[column].notna() & (others[column] != theirs)
            if differs.any():
                cells = (f"{r.model} on {r.dataset}" for r in others[differs].itertuples())
                warn(
                    f"Left out of data scaling, having another {column} than the ranked runs: "
                    f"{listing(dict.fromkeys(cells))}."
                )
            others = others[~differs]
    rows = pd.concat([ranked, others], ignore_index=True)
    return keep_comparable(rows, choices, missing="ignore")
