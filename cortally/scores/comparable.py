"""Keeps only scores that were measured alike, or says which were not."""

from collections.abc import Sequence

import pandas as pd

from cortally.base.errors import InputError, MixedProtocolsError, counted, listing, warn

_SHORT = 12
_MIXES = {
    "protocol": (["task", "dataset"], "protocols (data, windows or split)"),
    "config": (["task", "dataset", "model"], "configurations of one model"),
}


def keep_comparable(table: pd.DataFrame, choices: Sequence[str] = ()) -> pd.DataFrame:
    """Keep one protocol for each dataset and one configuration for each cell.

    Where there are several, ``choices`` decides: the start of a hash, or ``latest`` for the
    one with the newest run. A row without a protocol is taken on trust, with a warning.
    """
    if "train_fraction" in table and (partial := table["train_fraction"] < 1).any():
        warn(f"Left out {counted(partial.sum(), 'score')} from a fraction of the training data.")
        table = table[~partial]
    columns = [column for column in _MIXES if column in table]
    hashes = {value for column in columns for value in table[column].dropna()}
    for choice in choices:
        if choice != "latest" and not (choice and any(h.startswith(choice) for h in hashes)):
            raise InputError(
                f"No run has a protocol or configuration that starts with {choice!r}. Give "
                f"'latest' or one of: {listing(sorted(h[:_SHORT] for h in hashes))}."
            )
    for column in columns:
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
    keys, what = _MIXES[column]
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
