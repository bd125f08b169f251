"""Reads the runs of an experiment as a score table."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from cortally.base.errors import InputError, counted, listing, unknown, warn
from cortally.scores.run_rows import REQUIRED_TAGS, mapped_row, tagged_row
from cortally.scores.table import tidy
from cortally.tracking.schema import Kind, Tag, metric_name
from cortally.tracking.search import StoredRun, runs_by_key, search_runs
from cortally.tracking.store import Store

_IDENTITY = (
    *("task", "dataset", "model", "seed", "fold", "recording"),
    *("train_fraction", "protocol", "config", "source"),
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
    if keys is None:
        runs = _without_controls(list(search_runs(store, filter, tagged=not fields)), filter)
    else:
        runs = [found[0] for found in runs_by_key(store, set(keys)).values()]
    if split == "val":
        runs = _with_validation(runs)
    if not runs:
        remedy = (
            ". Make some with 'cortally run', choose another with --experiment, or give your own "
            f"runs the tags {listing(REQUIRED_TAGS)}."
        )
        raise InputError(
            f"The experiment {store.experiment!r} has no finished runs with scores"
            + (f" that match the filter {filter!r}. Loosen it." if filter else remedy)
        )
    logged = {metric_name(key) for run in runs for key in run.metrics}
    if isinstance(metric, str) and metric_name(metric) not in logged:
        raise InputError(unknown("metric", metric, logged))
    rows = _mapped(runs, fields, store) if fields else [tagged_row(r, metric, split) for r in runs]
    table = pd.DataFrame(_earliest(rows))
    unused = [name for name in table if name != "score" and table[name].isna().all()]
    return tidy(table.drop(columns=unused)).reset_index(drop=True)


def _without_controls(runs: list[StoredRun], filter: str | None) -> list[StoredRun]:
    kept = [run for run in runs if Tag.CONTROL not in run.tags or Tag.CONTROL in (filter or "")]
    if len(kept) < len(runs):
        warn(
            f"Left out {counted(len(runs) - len(kept), 'run')} on shuffled labels. The filter "
            f"\"tags.`{Tag.CONTROL}` = 'shuffled_labels'\" selects them."
        )
    return kept


def _with_validation(runs: list[StoredRun]) -> list[StoredRun]:
    warn("These are validation scores. They chose each network's epoch, so do not report them.")
    kept = [run for run in runs if run.tags.get(Tag.KIND) != Kind.IMPORT]
    if runs and not kept:
        raise InputError("All these runs are imported test scores, so use --split test.")
    if len(kept) < len(runs):
        warn(f"Left out {counted(len(runs) - len(kept), 'imported score')}, which are test scores.")
    return kept


def _mapped(runs: list[StoredRun], fields: Mapping[str, str], store: Store) -> list[dict[str, Any]]:
    rows = [row for run in runs if (row := mapped_row(run, fields, store.experiment))]
    wanted = listing({"model": Tag.MODEL, "score": Tag.METRIC, **fields}.values())
    if not rows:
        logged = {f"params.{key}" for run in runs for key in run.params}
        logged |= {f"metrics.{key}" for run in runs for key in run.metrics}
        raise InputError(
            f"No finished run of {store.experiment!r} has all of {wanted}. Map model and score to "
            f"what they have: {listing(sorted(logged), limit=20)}."
        )
    if len(rows) < len(runs):
        warn(f"Left out {counted(len(runs) - len(rows), 'run')} without one of {wanted}.")
    return rows


def _earliest(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Rows without a seed are not known to be repeats, so they all stay."""
    first: dict[tuple[Any, ...], dict[str, Any]] = {}
    later = []
    for row in rows:
        identity = (*map(row.get, _IDENTITY), row["run_id"] if row["seed"] is None else None)
        if first.setdefault(identity, row) is not row:
            later.append(row["run_id"])
    if later:
        warn(
            f"Left out {counted(len(later), 'run')} with the task, dataset, model and seed of an "
            f"earlier one: {listing(later, limit=3)}. To count one, delete the earlier run."
        )
    return list(first.values())
