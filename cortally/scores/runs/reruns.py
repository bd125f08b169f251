"""Finds the runs that a script left behind when it was run again."""

from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.scores.params import differing, without

_CELL = ["model", "task", "dataset", "train_fraction"]
# One line of a program may well be tried twice. More often than that, it is in a loop.
_IN_A_LOOP = 3


class _Logged(NamedTuple):
    """What the column ``own_loop`` holds for a run of ``start_run``."""

    params: str
    order: str | None
    loop: str | None
    has_fold: bool


def settle_reruns(table: pd.DataFrame, uri: str | None) -> pd.DataFrame:
    """Drop each run of ``start_run`` that a later one repeats. The rows are oldest first."""
    if "own_loop" not in table:
        return table
    columns = [*_CELL, "seed", "fold", "modality", "metric", "run_id", "config", "own_loop"]
    columns += ["logged_by", "logged_params", "missing_because"]
    columns += ["test_set", "test_people", "test_recordings", "pseudonym_key"]
    rows = table.reindex(columns=columns).dropna(subset="own_loop")
    scored = rows[rows["test_set"].notna() & rows["missing_because"].isna()]
    scored = scored.assign(params=[_Logged(*logged).params for logged in scored["own_loop"]])
    same = [*_CELL, "seed", "modality", "metric", "logged_by", "params", "test_set"]
    superseded = []
    for _, group in scored[scored.duplicated(same, keep=False)].groupby(same, dropna=False):
        superseded += _superseded(group, uri)
    if superseded:
        warn(
            f"Left out {counted(len(superseded), 'earlier run')} of "
            f"{listing(rows.loc[superseded, 'model'].unique(), limit=4)}, which the same user ran "
            "again with the same params and test set. If they are folds, give start_run fold=."
        )
    table, rows = table.drop(index=superseded, columns="own_loop"), rows.drop(index=superseded)
    if "config" in table:
        table.loc[rows.index, "config"] = _one_config_for_equal_settings(rows)
    return table


def _superseded(group: pd.DataFrame, uri: str | None) -> list[Any]:
    """Runs that name no fold also give way to a later loop that numbers its folds from 0."""
    runs = list(group.itertuples())
    logged = [_Logged(*run.own_loop) for run in runs]
    repeats = Counter((run.fold, about.loop) for run, about in zip(runs, logged, strict=True))
    has_old = any(about.order is None for about in logged)
    tests: dict[int, tuple[Any, ...] | None] = {}

    def test_of(i: int) -> tuple[Any, ...] | None:
        if i not in tests:
            run = runs[i]
            tagged = (logged[i].order, str(run.test_people), str(run.test_recordings))
            tests[i] = _stored_test(run.run_id, uri) if has_old else tagged
        return tests[i]

    def repeats_it(later: int, earlier: int) -> bool:
        loop = logged[earlier].loop
        if loop and loop == logged[later].loop and repeats[runs[earlier].fold, loop] >= _IN_A_LOOP:
            return False
        new, old = test_of(later), test_of(earlier)
        if new is None or old is None:
            return False
        keys = {runs[i].pseudonym_key for i in (later, earlier) if pd.notna(runs[i].pseudonym_key)}
        # Under another key the same people have other names, and only the order can be compared.
        return new[0] == old[0] if len(keys) > 1 else new == old

    dropped = []
    for i, run in enumerate(runs):
        later = range(i + 1, len(runs))
        renumbered = not logged[i].has_fold and any(
            logged[j].has_fold and runs[j].fold == run.fold for j in later
        )
        if any(repeats_it(j, i) for j in later if renumbered or runs[j].fold == run.fold):
            dropped.append(run.Index)
    return dropped


def _stored_test(run_id: str, uri: str | None) -> tuple[Any, ...] | None:
    """Release 0.1.0 wrote no such tags. A run without sound predictions has no known test set."""
    from cortally.tracking.predictions import describe_test_set, load_predictions

    if uri is None:
        return None
    with suppress(InputError):
        return tuple(describe_test_set(load_predictions(run_id, tracking_uri=uri)))
    return None


def _one_config_for_equal_settings(rows: pd.DataFrame) -> pd.Series:
    """Runs whose params differ only in paths, times or IDs, or by fold, are of one configuration.

    Where a seed was run twice, the hashes stay apart, so that ``protocol`` can choose. If each
    seed has a hash of its own, as with its own folder, their newest runs share one.
    """
    finished = rows["missing_because"].isna()
    rows = rows.assign(settings=_apart_from_folds(rows, finished))
    alike = [*_CELL, "settings"]
    repeats = rows[finished].groupby([*alike, "seed", "fold"], dropna=False)
    rows["age"] = repeats.cumcount(ascending=False).reindex(rows.index, fill_value=0)
    rows["n_seeds"] = rows.groupby([*_CELL, "config"], dropna=False)["seed"].transform("nunique")
    groups = rows.groupby(alike, dropna=False)
    stays = (groups["age"].transform("max") > 0) & (groups["n_seeds"].transform("max") > 1)
    joined = rows.groupby([*alike, "age"], dropna=False)["config"].transform("last")
    return joined.mask(stays, rows["config"])


def _apart_from_folds(rows: pd.DataFrame, finished: pd.Series) -> pd.Series:
    """Return each run's params, less those that only change with the fold, as its subject does."""
    params = rows["logged_params"].copy()
    by_cell = rows.groupby(_CELL, dropna=False)
    varied = by_cell[["logged_params", "fold"]].transform("nunique").gt(1).all(axis=1)
    for _, cell in rows[varied].groupby(_CELL, dropna=False):
        texts = cell.loc[finished[cell.index], "logged_params"]
        within = (differing(fold) for _, fold in texts.groupby(cell["fold"]))
        by_fold = set(differing(texts)).difference(*within)
        params[cell.index] = [without(text, by_fold) for text in cell["logged_params"]]
    return params
