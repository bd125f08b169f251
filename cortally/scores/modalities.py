"""Parts a table by modality, since EEG, MEG and fMRI are ranked separately."""

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.scores.table import MODALITY_PREFIX

POOLED = "pooled"
UNSTATED = "unstated"


def split_modalities(table: pd.DataFrame, choice: str | None) -> dict[str | None, pd.DataFrame]:
    """Return the rows of each modality, or of the chosen one; under None if none need parting."""
    own = modalities(table)
    stated = sorted(set(own) - {UNSTATED})
    unstated = listing(table.loc[own == UNSTATED, "task"].unique())
    if choice == POOLED:
        if len(stated) > 1:
            warn(f"One ranking pools {listing(stated)} (modality: {POOLED}).")
        return {None: table}
    if choice is None and len(stated) < 2:
        if stated and unstated:
            warn(f"Ranked with {stated[0]}, though they state no modality: {unstated}.")
        return {None: table}
    tables = dict(iter(table.assign(modality=own).groupby("modality")))
    if choice is None:
        if unstated:
            warn(f"Ranked apart as {UNSTATED!r}, since they state no modality: {unstated}.")
        return tables
    if choice not in tables:
        raise InputError(unknown("modality", choice, [*tables, POOLED]))
    return {choice: tables[choice]}


def modalities(table: pd.DataFrame) -> pd.Series:
    """Return each row's modality: its own, its task's prefix, or that of its dataset or task."""
    own = table.get("modality", pd.Series(None, table.index, object)).astype("string")
    own = own.str.strip().str.lower().replace("", None)
    own = own.fillna(table["task"].str.lower().str.extract(MODALITY_PREFIX, expand=False))
    for keys in (["task", "dataset"], ["task"]) if own.hasnans else ():
        groups = own.groupby([table[key] for key in keys])
        own = own.fillna(groups.transform("first").where(groups.transform("nunique") == 1))
    return own.fillna(UNSTATED).astype(str)
