"""A score table becomes runs, once however often it is imported."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted
from cortally.base.terminal import progress_bar
from cortally.report.tables import to_records
from cortally.scores.fractions import fractions
from cortally.scores.grid import make_grid
from cortally.scores.scales import as_fractions, check_one_scale
from cortally.scores.table import rows_named, tidy
from cortally.tracking import schema
from cortally.tracking.schema import Kind, Stage, Tag, metric_name, named_key
from cortally.tracking.search import StoredRun, search_runs
from cortally.tracking.writer import RunWriter, open_run
from cortally.workflows.destination import Destination

_CELL = {
    "model": Tag.MODEL,
    "task": Tag.TASK,
    "dataset": Tag.DATASET,
    "seed": Tag.SEED,
    "fold": Tag.FOLD,
    "train_fraction": Tag.TRAIN_FRACTION,
}
_IDENTITY = (*_CELL.values(), Tag.RECORDING, Tag.PROTOCOL, Tag.CONFIG, Tag.VERSION)


@dataclass(frozen=True)
class Imported:
    """How many scores were new, replaced an earlier import's, or were there already."""

    new: int
    replaced: int
    unchanged: int
    keys: tuple[str, ...]


def import_scores(
    frame: pd.DataFrame, destination: Destination, *, source: str, metrics: Sequence[str] = ()
) -> Imported:
    """Check the whole table, then log a run for each score that the experiment lacks.

    ``metrics`` are further columns to log, each under its own name.
    """
    table = as_fractions(tidy(frame))
    check_one_scale(table, across_datasets=False)
    versions = table.reindex(columns=["version"])["version"]
    with collect_notes(quiet=True):
        for _, rows in table.groupby([fractions(table), versions], dropna=False):
            make_grid(rows, {})  # Refuses duplicates, and two metrics on one dataset.
    if (gaps := ~np.isfinite(table["score"])).any():
        warn(f"Skipped {counted(int(gaps.sum()), 'empty score')}, in {rows_named(table[gaps])}.")
    store = destination.open(create=True)
    earlier: dict[tuple[str | None, ...], list[StoredRun]] = {}
    with collect_notes(quiet=True):
        for stored in search_runs(store, f"tags.`{Tag.KIND}` = '{Kind.IMPORT}'"):
            earlier.setdefault(tuple(map(stored.tags.get, _IDENTITY)), []).append(stored)
    counts: Counter[str] = Counter()
    plans = [_as_run(row, source, metrics) for row in to_records(table[~gaps])]
    replaced = [_replaced(earlier.get(tuple(map(p[1].get, _IDENTITY)), []), *p) for p in plans]
    with progress_bar("Importing", len(plans)) as advance:
        for (key, tags, numbers), old in zip(plans, replaced, strict=True):
            current = next(
                (run.run_id for run in old if run.tags.get(Tag.KEY) == tags[Tag.KEY]), None
            )
            counts["unchanged" if current else "replaced" if old else "new"] += 1
            if current is None:
                with open_run(
                    store, f"{tags[Tag.MODEL]} {tags[Tag.DATASET]}", Kind.IMPORT, tags
                ) as run:
                    run.log(metrics=numbers, tags={Tag.METRIC: key})
                current = run.run_id
            for stale in (stored.run_id for stored in old if stored.run_id != current):
                RunWriter(store, stale).log(tags={Tag.SUPERSEDED_BY: current})
            advance()
    keys = tuple(tags[Tag.KEY] for _, tags, _ in plans)
    return Imported(counts["new"], counts["replaced"], counts["unchanged"], keys)


def _replaced(
    same_cell: list[StoredRun], key: str, tags: dict[Tag, str], metrics: dict[str, float]
) -> list[StoredRun]:
    """Return the earlier imports that a score stands in for: its source's, and its own copy."""
    if other := next((run for run in same_cell if run.tags[Tag.METRIC] != key), None):
        raise InputError(
            f"{tags[Tag.MODEL]} on {tags[Tag.DATASET]} is already imported with the metric "
            f"{metric_name(other.tags[Tag.METRIC])!r}, and this table has {metric_name(key)!r}. "
            "Import it into another --experiment, or delete the earlier runs."
        )
    return [
        run
        for run in same_cell
        if run.tags.get(Tag.SOURCE) == tags[Tag.SOURCE] or run.value(key) == metrics[key]
    ]


def _as_run(
    row: dict[str, Any], source: str, more: Sequence[str]
) -> tuple[str, dict[Tag, str], dict[str, float]]:
    name = metric_name(row["metric"])
    key = named_key(Stage.TEST, name)
    texts = (_CELL | schema.TEXT_TAGS).items()
    tags = {tag: str(row[column]) for column, tag in texts if row.get(column) is not None}
    tags |= {tag: "true" for column, tag in schema.FLAG_TAGS.items() if row.get(column)}
    tags[Tag.SOURCE] = source
    if metric_name(key) != name:
        tags[Tag.METRIC_NAME] = name
    metrics = {
        name: row[name] for name in (*schema.NUMBER_METRICS, *more) if row.get(name) is not None
    }
    metrics[key] = row["score"]
    return key, tags | {Tag.KEY: hash_json([tags, metrics])}, metrics
