"""Reads the runs of an experiment as a score table."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from cortally.base.errors import InputError, counted, listing, unknown, warn
from cortally.scores.table import tidy
from cortally.tracking.schema import Stage, Tag, metric_key, metric_name
from cortally.tracking.search import StoredRun, runs_by_key, search_runs
from cortally.tracking.store import Store

_REQUIRED = (Tag.TASK, Tag.MODEL, Tag.SEED)
_IDENTITY = ("task", "dataset", "model", "seed", "fold", "train_fraction", "protocol", "config")


def read_runs(
    store: Store,
    *,
    filter: str | None = None,
    keys: Collection[str] | None = None,
    metric: str | Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Return a row for each run that counts; of duplicates, the earliest.

    ``keys`` asks for exactly those runs. ``metric``, one name or one for each task, replaces
    the runs' own headline metric.
    """
    if keys is None:
        runs = _without_controls(list(search_runs(store, filter)), filter)
    else:
        runs = [found[0] for found in runs_by_key(store, set(keys)).values()]
    if not runs:
        raise InputError(
            f"The experiment {store.experiment!r} has no finished runs with scores"
            + (f" that match the filter {filter!r}. Loosen it." if filter else _HOW_TO_ADD)
        )
    logged = {metric_name(key) for run in runs for key in run.metrics}
    if isinstance(metric, str) and metric_name(metric) not in logged:
        raise InputError(unknown("metric", metric, logged))
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    later = []
    for row in (_row(run, metric) for run in runs):
        if rows.setdefault(tuple(row[name] for name in _IDENTITY), row) is not row:
            later.append(row["run_id"])
    if later:
        warn(
            f"Left out {counted(len(later), 'run')} with the task, dataset, model and seed of an "
            f"earlier one: {listing(later, limit=3)}. To count one, delete the earlier run."
        )
    return tidy(pd.DataFrame(list(rows.values()))).reset_index(drop=True)


_HOW_TO_ADD = (
    ". Make some with 'cortally run', choose another with --experiment, or give your own runs "
    f"the tags {listing([*_REQUIRED, Tag.METRIC])}."
)


def _without_controls(runs: list[StoredRun], filter: str | None) -> list[StoredRun]:
    kept = [run for run in runs if Tag.CONTROL not in run.tags or Tag.CONTROL in (filter or "")]
    if len(kept) < len(runs):
        warn(
            f"Left out {counted(len(runs) - len(kept), 'run')} on shuffled labels. The filter "
            f"\"tags.`{Tag.CONTROL}` = 'shuffled_labels'\" selects them."
        )
    return kept


def _row(run: StoredRun, metric: str | Mapping[str, str] | None) -> dict[str, Any]:
    tags = {name: value.strip() for name, value in run.tags.items() if value.strip()}
    if absent := [str(tag) for tag in (*_REQUIRED, Tag.METRIC) if tag not in tags]:
        raise InputError(
            f"The run {run.run_id} has the tag {Tag.METRIC} but no value for {listing(absent)}. "
            "Set the tag, or delete the run."
        )
    task = tags[Tag.TASK]
    key = (metric.get(task) if isinstance(metric, Mapping) else metric) or tags[Tag.METRIC]
    if "/" not in key and metric_key(Stage.TEST, key) in run.metrics:
        key = metric_key(Stage.TEST, key)
    return {
        "model": tags[Tag.MODEL],
        "task": task,
        "dataset": tags.get(Tag.DATASET, task),
        "metric": metric_name(key),
        "score": run.value(key),
        "seed": _whole(tags[Tag.SEED]),
        "run_id": run.run_id,
        "fold": _whole(tags.get(Tag.FOLD, "0")),
        "train_fraction": _fraction(run),
        "modality": tags.get(Tag.MODALITY),
        "protocol": tags.get(Tag.PROTOCOL),
        "test_set": tags.get(Tag.TEST_SET),
        "config": tags.get(Tag.CONFIG),
        "deterministic": _is_set(run, Tag.DETERMINISTIC),
        "floor_only": _is_set(run, Tag.FLOOR_ONLY),
        "at_chance": _is_set(run, Tag.AT_CHANCE),
        "control": tags.get(Tag.CONTROL),
        "start_time": run.start_time,
    }


def _whole(text: str) -> str:
    """Spell 7, 07 and 7.0 alike."""
    return re.sub(r"^0*([0-9]+)(\.0*)?$", r"\1", text)


def _is_set(run: StoredRun, tag: Tag) -> bool:
    return run.tags.get(tag, "").casefold() == "true"


def _fraction(run: StoredRun) -> float:
    text = run.tags.get(Tag.TRAIN_FRACTION, "1")
    try:
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise InputError(
        f"The run {run.run_id} has {Tag.TRAIN_FRACTION} = {text!r}. Set it to a number above 0 "
        "and at most 1."
    )
