"""Reads the runs of an experiment as a score table."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.scores.gaps import UNSCORED
from cortally.scores.runs.overlap import Overlap
from cortally.scores.runs.provenance import Provenance
from cortally.scores.runs.reruns import settle_reruns
from cortally.scores.runs.rows import REQUIRED_TAGS, RunReader, ScoreRow
from cortally.scores.table import tidy
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import Kind, Stage, Tag, metric_key, metric_name
from cortally.tracking.search import (
    logged_values,
    may_count,
    runs_by_key,
    search_runs,
    unfinished_runs,
)
from cortally.tracking.store import Store
from cortally.tracking.superseding import current_exported_runs

_HISTORIES = ("last", "mean")
_ENDINGS = {"FAILED": "failed", "KILLED": "was killed", "FINISHED": UNSCORED}


def read_runs(
    store: Store,
    *,
    filter: str | None = None,
    keys: Collection[str] | None = None,
    metric: str | Mapping[str, str] | None = None,
    split: str = "test",
    fields: Mapping[str, str | Sequence[str]] | None = None,
    history: str | None = None,
    failed: Sequence[Mapping[Any, object]] | None = None,
    needs: Callable[[str], bool] = lambda model: True,
) -> pd.DataFrame:
    """Return a row for each run that counts.

    Parameters
    ----------
    keys : collection of str, optional
        Read exactly those runs. A mapping gives each key tags to read its run with.
    metric : str or mapping, optional
        One name, or one for each task, in place of the runs' own headline metric.
    fields : mapping, optional
        Where runs without cortally's tags keep each column.
    history : {"last", "mean"}, optional
        What the score is, where a run logged it several times.
    failed : list of mappings, optional
        With this, even if it is empty, each failure in the store is a row without a score. It
        lists the tags of further failures, which may have left no run.
    needs : callable
        Says whether a model matters. No run of another is a reason to refuse.
    """
    if split not in ("test", "val"):
        raise InputError(unknown("split", split, ["test", "val"]))
    if history not in (None, *_HISTORIES):
        raise InputError(unknown("history", str(history), _HISTORIES))
    reader = RunReader(store.experiment, fields or {}, metric, split)
    # Runs become rows as they arrive: 50,000 of them, held whole, would fill 200 MB.
    runs: Iterator[StoredRun]
    if keys is None:
        stored = search_runs(store, filter, tagged="score" not in reader.fields)
        runs = _earliest_of_each_key(_without_controls(stored, filter))
        absent = None
    else:
        by_key = runs_by_key(store, set(keys))
        planned = keys if isinstance(keys, Mapping) else {}
        runs = (_with_tags(same[0], planned.get(key, {})) for key, same in by_key.items())
        absent = set(keys) - by_key.keys()
    if split == "val":
        runs = _with_validation(runs)
    first = next(runs, None)
    if first is None:
        remedy = (
            ". Make some with 'cortally run', choose another with `experiment`, or give your own "
            f"runs the tags {listing(REQUIRED_TAGS)}."
        )
        raise InputError(
            f"The experiment {store.experiment!r} has no finished runs with scores"
            + (f" that match the filter {filter!r}. Loosen it." if filter else remedy)
        )
    provenance, overlap = Provenance(store), Overlap(store)
    unscored: list[StoredRun] = []
    watched = overlap.watch(provenance.watch(chain([first], runs)))
    rows = _finished_rows(watched, reader, metric, needs, unscored)
    if failed is not None:
        failures = _failures(store, filter, absent, failed)
        rows = _with_failures(rows, chain(failures, unscored), reader, needs)
    table = overlap.complete(provenance.complete(_as_table(rows), needs))
    table = _apply_history(table, store, history, needs)
    return tidy(settle_reruns(table, store.uri), max_models=None).reset_index(drop=True)


def read_exported_runs(
    runs: Sequence[StoredRun], name: str, metric: str | None, fields: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """Do the same for the runs of an export, oldest first. It has no files and no histories."""
    runs = list(_without_controls(filter(may_count, current_exported_runs(runs)), None))
    finished = [run for run in runs if run.status == "FINISHED" and Tag.METRIC in run.tags]
    if not finished:
        raise InputError(f"{name} has no finished runs with scores. Export the training runs too.")
    unfinished = [
        run for run in runs if run.status != "FINISHED" and run.tags.get(Tag.KIND) != Kind.IMPORT
    ]
    reader, provenance = RunReader(name, fields, metric, "test"), Provenance(None)
    counting = provenance.watch(_earliest_of_each_key(finished))
    rows = _finished_rows(counting, reader, metric, lambda model: True, unscored=[])
    rows = _with_failures(rows, unfinished, reader, lambda model: True)
    table = provenance.complete(_as_table(rows), lambda model: True)
    return settle_reruns(table.drop(columns="history_key", errors="ignore"), None)


def _is_selected(run: StoredRun, filter: str | None) -> bool:
    return Tag.CONTROL not in run.tags or Tag.CONTROL in (filter or "")


def _without_controls(runs: Iterable[StoredRun], filter: str | None) -> Iterator[StoredRun]:
    n_controls = 0
    for run in runs:
        if _is_selected(run, filter):
            yield run
        else:
            n_controls += 1
    if n_controls:
        warn(
            f"Left out {counted(n_controls, 'run')} on shuffled labels. The filter "
            f"\"tags.{Tag.CONTROL} = 'shuffled_labels'\" selects them."
        )


def _earliest_of_each_key(runs: Iterable[StoredRun]) -> Iterator[StoredRun]:
    """Runs with one key did the same work. Taking the first leaves nobody a choice of score."""
    seen: set[tuple[str | None, ...]] = set()
    later = []
    for run in runs:
        work = (run.tags.get(Tag.KEY, run.run_id), run.tags.get(Tag.MODEL))
        if work in seen:
            later.append(run.run_id)
        else:
            seen.add(work)
            yield run
    if later:
        warn(
            f"Left out {counted(len(later), 'run')} with the key of an earlier one: "
            f"{listing(later, limit=3)}."
        )


def _with_validation(runs: Iterable[StoredRun]) -> Iterator[StoredRun]:
    warn("These are validation scores, for choosing among models. Report test scores.")
    n_runs = n_imported = 0
    for run in runs:
        n_runs += 1
        if run.tags.get(Tag.KIND) == Kind.IMPORT:
            n_imported += 1
        else:
            yield run
    if n_imported == n_runs > 0:
        raise InputError('All these runs are imported test scores, so use `split="test"`.')
    if n_imported:
        warn(f"Left out {counted(n_imported, 'imported score')}, which are test scores.")


def _finished_rows(
    runs: Iterable[StoredRun],
    reader: RunReader,
    metric: str | Mapping[str, str] | None,
    needs: Callable[[str], bool],
    unscored: list[StoredRun],
) -> Iterator[ScoreRow]:
    """Yield the rows. By the last, ``unscored`` has the other runs, unless they are parents."""
    metrics: set[str] = set()
    parents: set[str | None] = set()
    lacking = []
    n_rows = 0
    for run in runs:
        metrics.update(run.metrics)
        parents.add(run.tags.get(Tag.PARENT))
        try:
            row = reader.finished(run)
        except InputError:
            if _is_unasked(run, needs):
                continue
            raise
        if row is None:
            lacking.append(run)
        else:
            n_rows += 1
            yield row
    mapped = {name: places[0] for name, places in reader.fields.items()}
    wanted = listing({"model": Tag.MODEL, "score": Tag.METRIC, **mapped}.values())
    if not n_rows:
        params = {name for run in lacking for name in run.params}
        logged = [*(f"metrics.{key}" for key in metrics), *(f"params.{key}" for key in params)]
        raise InputError(
            f"No finished run has all of {wanted}. Map model and score to what they have: "
            f"{listing(sorted(logged), limit=20)}."
        )
    if lacking:
        warn(f"Left out {counted(len(lacking), 'run')} without one of {wanted}.")
    unscored += [run for run in lacking if run.run_id not in parents]
    if isinstance(metric, str) and metrics.isdisjoint([metric, metric_key(Stage.TEST, metric)]):
        raise InputError(unknown("metric", metric, map(metric_name, metrics)))


def _is_unasked(run: StoredRun, needs: Callable[[str], bool]) -> bool:
    return Tag.MODEL in run.tags and not needs(run.tags[Tag.MODEL].strip())


def _failures(
    store: Store,
    filter: str | None,
    absent_keys: set[str] | None,
    reported: Sequence[Mapping[Any, object]],
) -> list[StoredRun]:
    """Return the unfinished runs among those asked for, by filter or else by key."""
    if absent_keys is None:
        runs = [run for run in unfinished_runs(store, filter) if _is_selected(run, filter)]
    elif absent_keys:
        runs = [run for run in unfinished_runs(store) if run.tags.get(Tag.KEY) in absent_keys]
    else:
        runs = []
    return runs + [_with_tags(StoredRun("", 0, {}, {}, {}, "FAILED"), tags) for tags in reported]


def _with_tags(run: StoredRun, tags: Mapping[Any, object]) -> StoredRun:
    """A value of None removes its tag."""
    every = {**run.tags, **tags}.items()
    return replace(run, tags={str(tag): str(value) for tag, value in every if value is not None})


def _with_failures(
    rows: Iterable[ScoreRow],
    unfinished: Iterable[StoredRun],
    reader: RunReader,
    needs: Callable[[str], bool],
) -> Iterator[ScoreRow]:
    """Add a row for each run that ended without a score, where another has one to compare.

    A run that is still going on says nothing about its model. Nor does a model that was only
    ever interrupted, as by Ctrl-C; but a killed seed beside finished ones may have been a bad one.
    So may one that finished without the score: MLflow ends a crashed script's open run as FINISHED.
    """
    firsts: dict[tuple[Any, ...], ScoreRow] = {}
    cells = set()
    for row in rows:
        place = (row["task"], row["dataset"], row["train_fraction"])
        firsts.setdefault(place, row)
        cells.add((row["model"], *place))
        yield row | {"missing_because": None}
    models = {cell[0] for cell in cells}
    running: dict[str, None] = {}
    unrelated: dict[str, None] = {}
    for run in unfinished:
        try:
            failure = reader.unfinished(run)
        except InputError:
            if _is_unasked(run, needs):
                continue
            raise
        if failure is None or failure["floor_only"]:
            continue
        cell = f"{failure['model']} on {failure['dataset']}"
        place = (failure["task"], failure["dataset"], failure["train_fraction"])
        scored = firsts.get(place)
        if run.status not in _ENDINGS:
            running[cell] = None
        elif run.status == "FINISHED" and (failure["model"], *place) not in cells:
            continue
        elif scored is None or (run.status == "KILLED" and failure["model"] not in models):
            unrelated[cell] = None
        else:
            seed = "a run" if failure["seed"] is None else f"seed {failure['seed']}"
            yield failure | {
                "metric": scored["metric"],
                "modality": failure["modality"] or scored["modality"],
                "history_key": None,
                "missing_because": f"has {seed} that {_ENDINGS[run.status]}",
            }
    if running:
        warn(f"Not counted, since they have not finished: runs of {listing(running, limit=4)}.")
    if unrelated:
        warn(f"Not ranked, since no run finished: {listing(unrelated, limit=4)}.")


def _as_table(rows: Iterable[ScoreRow]) -> pd.DataFrame:
    """Leave out empty columns, and free each list before the next is converted."""
    columns: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    converted = ((name, pd.Series(columns.pop(name))) for name in list(columns))
    kept = {name: values for name, values in converted if name == "score" or values.notna().any()}
    return pd.DataFrame(kept, copy=False)


def _apply_history(
    table: pd.DataFrame, store: Store, history: str | None, needs: Callable[[str], bool]
) -> pd.DataFrame:
    """A search gives the value at a metric's highest step, which may be neither choice."""
    if "history_key" not in table:
        return table
    keys = table.pop("history_key")
    if history is None:
        keys = keys.where(table["model"].map(needs))
    for key, rows in table.groupby(keys):
        logged = logged_values(store, list(rows["run_id"]), key)
        for index, run_id, model in zip(rows.index, rows["run_id"], rows["model"], strict=True):
            values = logged.get(run_id, [])
            if len(values) < 2 or len(np.unique(values)) < 2:
                continue
            if history is None:
                raise InputError(
                    f"{key} was logged {len(values):,} times in the run {run_id} of {model}: "
                    f"{listing((f'{value:.3g}' for value in values), limit=5)}. Say which is the "
                    'score: `history="last"` for the value logged last (after epochs, or a '
                    'correction), or `history="mean"` (over folds).'
                )
            if history == "last":
                table.loc[index, "score"] = values[-1]
            else:
                table.loc[index, "score"] = fmean(values) if np.isfinite(values).all() else np.nan
    return table
