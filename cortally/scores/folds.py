"""A seed's score is the mean over all of its dataset's folds, or there is none."""

import numpy as np
import pandas as pd

from cortally.base.phrases import listing
from cortally.scores.published import is_published

_SEED = ["model", "label", "seed"]


def usable(rows: pd.DataFrame) -> pd.Series:
    """Say of each labelled row whether it is finite, and its seed has every fold."""
    return np.isfinite(rows["score"]) & ~lacks_folds(rows)


def lacks_folds(rows: pd.DataFrame) -> pd.Series:
    """Say of each labelled row whether its seed lacks a score on some fold of its dataset.

    A dataset's folds are all that any model has, and no fewer than a row's ``n_splits``.
    Published scores are held only to each other's.
    """
    if "fold" not in rows or (rows["fold"].nunique(dropna=False) < 2 and "n_splits" not in rows):
        return pd.Series(False, rows.index)
    parts = _parts(rows)
    datasets = parts.groupby(["label", "published"])
    several = datasets["fold"].transform("nunique", dropna=False) > 1
    have = parts.groupby([*_SEED, "published"], dropna=False)["scored"].transform("sum")
    wanted = datasets["part"].transform("nunique")
    # A row without a fold is not one more fold for the others to have.
    stray = parts["fold"].isna().groupby([parts[name] for name in _SEED], dropna=False)
    return (several & ((have < wanted) | stray.transform("any"))) | (have < parts["n_splits"])


def lacking_folds(rows: pd.DataFrame, among: pd.Series) -> list[str]:
    """Say what each seed of the rows ``among`` lacks, as in ``a on d, seed 0, lacks fold 2``."""
    short = (lacks_folds(rows) & among).to_numpy()
    if not short.any():
        return []
    parts = _parts(rows)
    wanted = {
        key: own.dropna(subset="part").drop_duplicates("part").sort_values("part")
        for key, own in parts.groupby(["label", "published"])
    }
    faults = []
    for (model, label, seed), own in parts[short].groupby(_SEED, dropna=False):
        every = wanted[label, own["published"].iloc[0]]
        absent = every.loc[~every["part"].isin(own.loc[own["scored"], "part"]), "fold"].unique()
        fault = f"lacks fold {listing(absent)}" if len(absent) else "has a score without a fold"
        if not len(absent) and own["scored"].sum() < own["n_splits"].max():
            fault = f"has {own['scored'].sum()} of its {own['n_splits'].max():g} folds"
        faults.append(f"{model} on {label}{'' if pd.isna(seed) else f', seed {seed},'} {fault}")
    return faults


def _parts(rows: pd.DataFrame) -> pd.DataFrame:
    """Where scores are by recording too, each recording's folds are needed."""
    by = [name for name in ("fold", "recording") if name in rows]
    numbered = rows["fold"].notna()
    return rows[[*_SEED, "fold"]].assign(
        part=rows.groupby(by, dropna=False).ngroup().where(numbered),
        scored=np.isfinite(rows["score"]) & numbered,
        published=is_published(rows),
        n_splits=rows.get("n_splits", np.nan),
    )
