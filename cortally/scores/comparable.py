"""Keeps only scores that were measured alike, or says which were not."""

from collections.abc import Sequence

import pandas as pd

from cortally.base.errors import InputError, MixedProtocolsError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.scores.versions import keep_one_version

_SHORT = 12
COMPARED_WITHIN = {
    "protocol": ["task", "dataset"],
    "checkpoint_hash": ["model"],
    "config": ["task", "dataset", "model"],
}
_MIXED = {
    "protocol": "protocols (data, windows or split)",
    "checkpoint_hash": "files of weights under one name",
    "config": "configurations of one model",
}


def hashes(table: pd.DataFrame) -> set[str]:
    """Return the table's protocols and configurations."""
    return {value for name in COMPARED_WITHIN if name in table for value in table[name].dropna()}


def check_choices(known: set[str], choices: Sequence[str]) -> None:
    """Refuse a choice that is neither ``latest`` nor the start of a known hash."""
    for choice in choices:
        if choice != "latest" and not (choice and any(h.startswith(choice) for h in known)):
            raise InputError(
                f"No run has a protocol or configuration that starts with {choice!r}. Give "
                f"'latest' or one of: {listing(sorted(h[:_SHORT] for h in known))}."
            )


def keep_comparable(table: pd.DataFrame, choices: Sequence[str] = ()) -> pd.DataFrame:
    """Keep one version and protocol a dataset, checkpoint a model, and configuration a cell.

    Where there are several, ``choices`` decides: the start of a hash, or ``latest`` for the
    one with the newest run. A row without a protocol is taken on trust, with a warning.
    """
    table = keep_one_version(table, choices)
    for column in COMPARED_WITHIN:
        if column in table:
            table = _keep_one(table, column, choices)
    if "protocol" in table:
        checked = table.groupby(["task", "dataset"])["protocol"].transform("count") > 0
        if (trusted := checked & table["protocol"].isna()).any():
            warn(
                f"The scores of {listing(table.loc[trusted, 'model'].unique())} record no "
                "protocol, so it is unchecked that they share the others' data and split."
            )
    if "test_set" in table:
        by = [name for name in ("task", "dataset", "fold") if name in table]
        differs = table.groupby(by, dropna=False)["test_set"].transform("nunique") > 1
        if differs.any():
            warn(
                f"The runs on {listing(table.loc[differs, 'dataset'].unique())} were tested on "
                "different examples, by their class counts, so their scores may not be comparable."
            )
    return table


def _keep_one(table: pd.DataFrame, column: str, choices: Sequence[str]) -> pd.DataFrame:
    keys, what = COMPARED_WITHIN[column], _MIXED[column]
    mixed = table.groupby(keys)[column].transform("nunique") > 1
    dropped, undecided = [], []
    for names, rows in table[mixed & table[column].notna()].groupby(keys):
        where = " / ".join(names)
        newest = rows.groupby(column)["start_time"].max() if "start_time" in rows else None
        found = list(rows[column].unique() if newest is None else newest.sort_values().index)
        chosen = [h for h in found if any(h.startswith(choice) for choice in choices)]
        if not chosen and "latest" in choices and newest is not None:
            chosen = found[-1:]
        if len(chosen) == 1:
            dropped += list(rows.index[rows[column] != chosen[0]])
            warn(f"{where} has {len(found)} {what}; only {chosen[0][:_SHORT]} is used.")
        else:
            counts = rows[column].value_counts()
            each = (f"{h[:_SHORT]} ({counted(counts[h], 'run')})" for h in found)
            undecided.append(f"  {where}: {listing(each)}")
    if undecided:
        raise MixedProtocolsError(
            f"These runs mix {what}, listed oldest first:\n"
            + listing(undecided, separator="\n")
            + "\nChoose with --protocol latest or --protocol HASH."
        )
    return table.drop(index=dropped)
