"""Gives each file of weights its own rows, where runs have filed several under one name.

That happens when a file is overwritten, when a registered model is deleted and made again, and
when the models that two runs logged have one name and step.
"""

from collections.abc import Sequence

import pandas as pd

from cortally.base.model_uris import checkpoint_of, marked
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.scores.repeats import has_reason
from cortally.scores.table import texts, tidy

_FROM_REGISTRY = ["model_uri", "model_id", "registered_at"]


def tell_apart(table: pd.DataFrame, choices: Sequence[str] = ()) -> pd.DataFrame:
    """Mark the checkpoints of one name with their hashes, unless ``choices`` has one of those.

    A failure counts only for weights that also have a score, as it does under one name.
    """
    if "checkpoint_hash" not in table or "family" not in table:
        return table
    rows = table.reset_index(drop=True)
    hashes = texts(rows, "checkpoint_hash").astype(object)
    is_file = hashes.isin([h for h in hashes.dropna().unique() if _is_sha256(h)])
    models = rows.loc[is_file & rows["family"].notna(), "model"]
    names = models.map({model: checkpoint_of(model) for model in models.unique()}).dropna()
    rows = _with_registry(rows, [names, hashes[names.index]])
    scored = names[~has_reason(rows)[names.index]]
    told: dict[str, list[str]] = {}
    for name, files in hashes[scored.index].groupby(scored).unique().items():
        if len(files) > 1 and not any(file.startswith(tuple(choices)) for file in files):
            told[name] = sorted(files)
    if not told:
        return rows.set_axis(table.index)
    each = (listing(marked(name, file) for file in files) for name, files in told.items())
    warn(
        "Different files of weights were filed under one name, and are told apart by the start of "
        f"their SHA-256: {listing(each, limit=3, separator='; ')}."
    )
    shared = names[names.isin(list(told))]
    rows.loc[shared.index, "model"] = list(map(marked, models[shared.index], hashes[shared.index]))
    unscored = [row for row, name in shared.items() if hashes[row] not in told[name]]
    return tidy(rows.set_axis(table.index)[~rows.index.isin(unscored)], max_models=None)


def _is_sha256(text: str) -> bool:
    return len(text) == 64 and set(text) <= set("0123456789abcdef")


def _with_registry(rows: pd.DataFrame, checkpoint: list[pd.Series]) -> pd.DataFrame:
    """A run that was reused, but could not be tagged, takes the tags of its checkpoint's others."""
    if "model_uri" not in rows or checkpoint[0].empty:
        return rows
    columns = list(rows.columns.intersection([*_FROM_REGISTRY, "family"]))
    stated = rows.loc[checkpoint[0].index, columns]
    is_tagged = stated["model_uri"].notna()
    known = stated.where(is_tagged, axis=0).groupby(checkpoint).transform("first")
    lacking = known[~is_tagged & known["model_uri"].notna()]
    if len(lacking):
        rows = rows.copy()
        rows.loc[lacking.index, columns] = lacking
    return rows
