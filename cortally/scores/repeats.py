"""The rows behind one score: its seeds, folds, subjects and recordings.

A score is the mean over all of a dataset's parts, or there is none. Seeds that are copies of one
fit are no further evidence.
"""

import numpy as np
import pandas as pd

from cortally.base.phrases import listing
from cortally.scores.published import is_published

_SEED = ["model", "label", "seed"]
PARTS = ("fold", "subject", "recording")


def usable(rows: pd.DataFrame) -> pd.Series:
    """Say of each labelled row whether it counts.

    It must be finite, and its seed must have every part. No other score of its cell may have
    failed, since the seeds and subjects that survive are the easy ones.
    """
    return _is_scored(rows) & ~lacks_parts(rows) & ~_in_failed_cell(rows)


def lacks_parts(rows: pd.DataFrame) -> pd.Series:
    """Say of each labelled row whether its seed lacks a score on some part of its dataset.

    A dataset's parts are all on which any model has a score, and its folds are no fewer than a
    row's ``n_splits``. Published scores are held only to each other's. Where each seed tests
    other people, a model needs every seed's.
    """
    names = part_columns(rows)
    if "n_splits" not in rows and all(rows[name].nunique(dropna=False) < 2 for name in names):
        return pd.Series(False, rows.index)
    parts = _parts(rows)
    datasets = parts.groupby(["label", "published"])
    seeds = parts.groupby([*_SEED, "published"], dropna=False)
    wanted = datasets["part"].transform("nunique")
    scored = seeds["scored"].transform("sum")
    short = scored < wanted
    # A row that names no part is not one more part for the others to have.
    stray = seeds["unnamed"].transform("any") & (wanted > 0)
    too_few = scored < parts["n_splits"]
    return short | stray | (too_few & ("fold" in names))


def lacking_parts(rows: pd.DataFrame, among: pd.Series) -> list[str]:
    """Say what each seed of the rows ``among`` lacks, as in ``a on d, seed 0, lacks fold 2``."""
    short = (lacks_parts(rows) & among).to_numpy()
    if not short.any():
        return []
    parts, names = _parts(rows), part_columns(rows)
    wanted = {
        key: dataset.dropna(subset="part").drop_duplicates("part").sort_values("part")
        for key, dataset in parts.groupby(["label", "published"])
    }
    faults = []
    for (model, label, seed), mine in parts[short].groupby(_SEED, dropna=False):
        every, scored = wanted[label, mine["published"].iloc[0]], mine[mine["scored"]]
        absent = every[~every["part"].isin(scored["part"])]
        if len(absent):
            # Name the subjects or recordings that it lacks altogether, and otherwise the folds.
            named = [name for name in names if absent[name].notna().any()]
            lost = [name for name in named if not absent[name].isin(scored[name]).any()]
            varied = [name for name in lost if every[name].nunique() > 1]
            name = (varied or lost or named)[0]
            fault = f"lacks {name} {listing(absent[name].dropna().unique(), limit=6)}"
            draws = absent["draw"].dropna().unique()
            if len(draws):
                fault += f" in seed {listing(draws, limit=4)}"
        elif len(scored) < mine["n_splits"].max():
            fault = f"has {len(scored)} of its {mine['n_splits'].max():g} folds"
        else:
            fault = f"has a score without a {' or '.join(names)}"
        faults.append(f"{model} on {label}{'' if pd.isna(seed) else f', seed {seed},'} {fault}")
    return faults


def has_reason(rows: pd.DataFrame) -> pd.Series:
    """Say of each row whether ``missing_because`` makes it a gap, whatever its score."""
    return rows.reindex(columns=["missing_because"])["missing_because"].notna()


def _is_scored(rows: pd.DataFrame) -> pd.Series:
    return np.isfinite(rows["score"]) & ~has_reason(rows)


def _in_failed_cell(rows: pd.DataFrame) -> pd.Series:
    failed = ~_is_scored(rows)
    if not failed.any():
        return failed
    if part_columns(rows):
        # A score that no model has, as an AUROC for a subject with one class, favours none.
        parts = _parts(rows)
        failed &= parts["part"].notna() | parts["unnamed"] | has_reason(rows)
    return failed.groupby([rows["model"], rows["label"]]).transform("any")


def part_columns(rows: pd.DataFrame) -> list[str]:
    """Return the columns that divide a dataset into parts."""
    return [name for name in PARTS if name in rows]


def _parts(rows: pd.DataFrame) -> pd.DataFrame:
    """Number each combination of fold, subject and recording on which some model has a score.

    Where no seed has all of a dataset's people, each drew its own. Their number is then in
    ``draw`` and not in ``seed``, and is one more thing that tells the parts apart.
    """
    names = part_columns(rows)
    parts = rows[[*_SEED, *names]].copy()
    unnamed = parts[names].isna().all(axis=1)
    scored = _is_scored(rows) & ~unnamed
    units = [name for name in names if name != "fold"]
    is_drawn = pd.Series(False, rows.index)
    if units:
        named = parts[units].notna().any(axis=1)
        unit = parts.groupby(["label", *units], dropna=False).ngroup().where(named)
        seed = parts.groupby(_SEED, dropna=False).ngroup()
        most = unit.groupby(seed).transform("nunique").groupby(parts["label"]).transform("max")
        is_drawn = most < unit.groupby(parts["label"]).transform("nunique")
        if "fold" in names:
            # If a seed tests each person in one fold, another seed may well shuffle them anew.
            n_folds = parts.groupby([unit, "seed"], dropna=False)["fold"].transform("nunique")
            has_turns = named & (n_folds.groupby(parts["label"]).transform("max") < 2)
            parts["fold"] = parts["fold"].mask(has_turns)
    parts = parts.assign(draw=parts["seed"].where(is_drawn), seed=parts["seed"].mask(is_drawn))
    numbers = parts.groupby(["label", "draw", *names], dropna=False).ngroup()
    return parts.assign(
        part=numbers.where(scored.groupby(numbers).transform("any")),
        scored=scored,
        unnamed=unnamed,
        published=is_published(rows),
        n_splits=rows.get("n_splits", np.nan),
    )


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
