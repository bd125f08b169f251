"""Reads the runs of an experiment as a score table."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.scores.run_rows import REQUIRED_TAGS, mapped_row, tagged_row
from cortally.scores.table import tidy
from cortally.tracking.schema import Kind, Stage, Tag, metric_key, metric_name
from cortally.tracking.search import StoredRun, runs_by_key, search_runs
from cortally.tracking.store import Store

Row = dict[str, Any]
_IDENTITY = (
    *("task", "dataset", "model", "seed", "fold", "recording"),
    *("train_fraction", "protocol", "config", "source", "version"),
)


def read_runs(
    store: Store,
    *,
    filter: str | None = None,
    keys: Collection[str] | None = None,
    metric: str | Mapping[str, str] | None = None,
    split: str = "test",
    fields: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Return a row for each run that counts; of duplicates, the earliest.

    ``keys`` asks for exactly those runs. ``metric``, one name or one for each task, replaces
    the runs' own headline metric. ``fields`` says where runs without cortally's tags keep each
    column.
    """
    if split not in ("test", "val"):
        raise InputError(unknown("split", split, ["test", "val"]))
    if fields and (metric or split == "val"):
        raise InputError("With mapped runs, choose the metric and split as score=metrics.NAME.")
    # Runs become rows as they arrive: 50,000 of them, held whole, would fill 200 MB.
    runs: Iterator[StoredRun]
    if keys is None:
        runs = _without_controls(search_runs(store, filter, tagged=not fields), filter)
    else:
        runs = (found[0] for found in runs_by_key(store, set(keys)).values())
    if split == "val":
        runs = _with_validation(runs)
    if (first := next(runs, None)) is None:
        remedy = (
            ". Make some with 'cortally run', choose another with --experiment, or give your own "
            f"runs the tags {listing(REQUIRED_TAGS)}."
        )
        raise InputError(
            f"The experiment {store.experiment!r} has no finished runs with scores"
            + (f" that match the filter {filter!r}. Loosen it." if filter else remedy)
        )
    runs = chain([first], runs)
    rows = _mapped(runs, fields, store) if fields else _tagged(runs, metric, split)
    return tidy(_as_table(_earliest(rows))).reset_index(drop=True)


def _without_controls(runs: Iterable[StoredRun], filter: str | None) -> Iterator[StoredRun]:
    n_controls = 0
    for run in runs:
        if Tag.CONTROL not in run.tags or Tag.CONTROL in (filter or ""):
            yield run
        else:
            n_controls += 1
    if n_controls:
        warn(
            f"Left out {counted(n_controls, 'run')} on shuffled labels. The filter "
            f"\"tags.{Tag.CONTROL} = 'shuffled_labels'\" selects them."
        )


def _with_validation(runs: Iterable[StoredRun]) -> Iterator[StoredRun]:
    warn("These are validation scores. They chose each network's epoch, so do not report them.")
    n_runs = n_imported = 0
    for run in runs:
        n_runs += 1
        if run.tags.get(Tag.KIND) == Kind.IMPORT:
            n_imported += 1
        else:
            yield run
    if n_imported == n_runs > 0:
        raise InputError("All these runs are imported test scores, so use --split test.")
    if n_imported:
        warn(f"Left out {counted(n_imported, 'imported score')}, which are test scores.")


def _tagged(
    runs: Iterable[StoredRun], metric: str | Mapping[str, str] | None, split: str
) -> Iterator[Row]:
    keys: set[str] = set()
    for run in runs:
        keys.update(run.metrics)
        yield tagged_row(run, metric, split)
    if isinstance(metric, str) and keys.isdisjoint([metric, metric_key(Stage.TEST, metric)]):
        raise InputError(unknown("metric", metric, map(metric_name, keys)))


def _mapped(runs: Iterable[StoredRun], fields: Mapping[str, str], store: Store) -> Iterator[Row]:
    logged: set[str] = set()
    n_runs = n_lacking = 0
    for run in runs:
        n_runs += 1
        if row := mapped_row(run, fields, store.experiment):
            yield row
        else:
            n_lacking += 1
            logged |= {f"params.{key}" for key in run.params}
            logged |= {f"metrics.{key}" for key in run.metrics}
    wanted = listing({"model": Tag.MODEL, "score": Tag.METRIC, **fields}.values())
    if n_lacking == n_runs:
        raise InputError(
            f"No finished run of {store.experiment!r} has all of {wanted}. Map model and score to "
            f"what they have: {listing(sorted(logged), limit=20)}."
        )
    if n_lacking:
        warn(f"Left out {counted(n_lacking, 'run')} without one of {wanted}.")


def _earliest(rows: Iterable[Row]) -> Iterator[Row]:
    """Rows without a seed are not known to be repeats, so they all stay."""
    seen: set[tuple[Any, ...]] = set()
    later = []
    for row in rows:
        identity = (
            *map(row.get, _IDENTITY),
            None if row["task"].startswith(f"{row.get('modality')}/") else row.get("modality"),
            row["run_id"] if row["seed"] is None else None,
        )
        if identity in seen:
            later.append(row["run_id"])
        else:
            seen.add(identity)
            yield row
    if later:
        warn(
            f"Left out {counted(len(later), 'run')} with the task, dataset, model and seed of an "
            f"earlier one: {listing(later, limit=3)}. To count one, delete the earlier run."
        )


def _as_table(rows: Iterable[Row]) -> pd.DataFrame:
    """Leave out empty columns, and free each list before the next is converted."""
    columns: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    converted = ((name, pd.Series(columns.pop(name))) for name in list(columns))
    kept = {name: own for name, own in converted if name == "score" or own.notna().any()}
    return pd.DataFrame(kept, copy=False)
