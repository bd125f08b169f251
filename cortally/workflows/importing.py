"""A score table becomes runs, once however often it is imported."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.base.terminal import progress_bar
from cortally.report.tables import to_records
from cortally.scores.grid import check_repeats, dataset_labels
from cortally.scores.partitions import fractions
from cortally.scores.published import PUBLISHED
from cortally.scores.scales import as_fractions, check_one_scale
from cortally.scores.table import rows_named, texts, tidy
from cortally.tracking import schema
from cortally.tracking.mlflow_private import context_tags
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import Kind, Stage, Tag, metric_name, named_key
from cortally.tracking.search import search_runs
from cortally.tracking.superseding import supersede, superseding_tag
from cortally.tracking.writer import open_run, retag
from cortally.workflows.request import Destination

_CELL = {
    "model": Tag.MODEL,
    "task": Tag.TASK,
    "dataset": Tag.DATASET,
    "seed": Tag.SEED,
    "fold": Tag.FOLD,
    "train_fraction": Tag.TRAIN_FRACTION,
}
_IDENTITY = (*_CELL.values(), Tag.SUBJECT, Tag.RECORDING, Tag.PROTOCOL, Tag.CONFIG, Tag.VERSION)
OWN = "imported"
_FILE = "file "
_MAX_NAME = 60

Clash = Literal["raise", "same-source", "keep-apart"]
_Plan = tuple[str, dict[Tag, str], dict[str, float]]
"""The key of a score's metric, and the tags and metrics of its run."""


@dataclass(frozen=True)
class Imported:
    """How many scores were new, replaced an earlier import's, or were there already."""

    new: int
    replaced: int
    unchanged: int
    keys: tuple[str, ...]


def import_scores(
    frame: pd.DataFrame,
    destination: Destination,
    *,
    source: str,
    origin: str,
    metrics: Sequence[str] = (),
    clash: Clash = "raise",
) -> Imported:
    """Check the whole table, then log a run for each score that the experiment lacks.

    ``metrics`` are further columns to log, each under its own name. A model is never joined
    to or replaced by another source's of the same name: ``clash`` says whether to refuse that, to
    take the sources as one, or to rename the model. Rows that name no source are from ``origin``.
    """
    table = as_fractions(tidy(frame))
    check_one_scale(table, across_datasets=False)
    versions = table.reindex(columns=["version"])["version"]
    for _, rows in table.groupby([fractions(table), versions], dropna=False):
        check_repeats(rows.assign(label=dataset_labels(rows)))
    # An empty score beside others of its cell is kept, or the surviving seeds would be ranked.
    cells = [table["model"], table["task"], table["dataset"]]
    gaps = ~np.isfinite(table["score"]).groupby(cells).transform("any")
    if gaps.any():
        warn(f"Skipped {counted(int(gaps.sum()), 'empty score')}, in {rows_named(table[gaps])}.")
    store = destination.open(create=True)
    earlier: dict[tuple[str | None, ...], list[StoredRun]] = {}
    with collect_notes(quiet=True):
        for stored in search_runs(store, f"tags.`{Tag.KIND}` = '{Kind.IMPORT}'"):
            earlier.setdefault(tuple(map(stored.tags.get, _IDENTITY)), []).append(stored)
    counts: Counter[str] = Counter()
    table = table[~gaps].reset_index(drop=True)
    plans = [_as_run(row, source, metrics) for row in to_records(table)]
    stored_runs = [run for runs in earlier.values() for run in runs]
    named = texts(table, "source")
    origins = named.mask(named.isin([PUBLISHED, OWN])).fillna(origin).astype(str).str[:1000]
    clashes = _clashes(table, origins, plans, stored_runs)
    if clashes and clash == "keep-apart":
        renamed = table["model"] + " (" + origins.map(_short_name) + ")"
        table["model"] = table["model"].mask(table["model"].isin(clashes), renamed)
        plans = [_as_run(row, source, metrics) for row in to_records(table)]
        clashes = _clashes(table, origins, plans, stored_runs)
    for (_, tags, _), name in zip(plans, origins, strict=True):
        tags[Tag.IMPORTED_FROM] = name  # It is no part of the key: a copy is the same score.
    replaced = [_replaced(earlier.get(tuple(map(p[1].get, _IDENTITY)), []), *p) for p in plans]
    if clashes and clash != "same-source":
        each = (f"{model} (in {other})" for model, other in clashes.items())
        apart = 'add `clash="keep-apart"`, which adds the source to their names'
        raise InputError(
            f"Another source has models of the same names: {listing(each, limit=6)}. If the "
            f"models differ, {apart if clash == 'raise' else 'rename them'}. "
            'If these scores correct or continue that source, add `clash="same-source"`.'
        )
    # The sources are one from now on, so that the next correction needs no flag.
    joined = {tags[Tag.MODEL]: tags for _, tags, _ in plans if tags[Tag.MODEL] in clashes}
    for stored in stored_runs:
        if stored.tags[Tag.MODEL] in joined and stored.tags.get(Tag.SOURCE) == source:
            origin = joined[stored.tags[Tag.MODEL]][Tag.IMPORTED_FROM]
            retag(store, stored, {Tag.IMPORTED_FROM: origin})
    with progress_bar("Importing", len(plans)) as advance:
        for (key, tags, numbers), old in zip(plans, replaced, strict=True):
            current = next(
                (run.run_id for run in old if run.tags.get(Tag.KEY) == tags[Tag.KEY]), None
            )
            counts["unchanged" if current else "replaced" if old else "new"] += 1
            stale = [stored.run_id for stored in old if stored.run_id != current]
            if current is None:
                name = f"{tags[Tag.MODEL]} {tags[Tag.DATASET]}"
                with open_run(store, name, Kind.IMPORT, tags | superseding_tag(stale)) as run:
                    run.log(metrics=numbers, tags={Tag.METRIC: key})
                current = run.run_id
            supersede(store, current, stale)
            advance()
    keys = tuple(tags[Tag.KEY] for _, tags, _ in plans)
    return Imported(counts["new"], counts["replaced"], counts["unchanged"], keys)


def path_origin(path: Path) -> str:
    """Name a file or folder as a source. The folders above it are only hashed."""
    path = path.resolve()
    return f"{_FILE}{path.name} #{hash_json(str(path))[:8]}"


def table_origin(table: pd.DataFrame, file: Path) -> str:
    """Name a table's source by its citation, unless that may be one dataset's, or by its file."""
    citations = texts(table, "citation")
    n_datasets = texts(table, "dataset").fillna(texts(table, "task")).nunique()
    if citations.notna().all() and citations.nunique() == 1 < n_datasets:
        return str(citations.iloc[0])
    return path_origin(file)


def _short_name(origin: str) -> str:
    if origin.startswith(_FILE):
        return Path(origin.removeprefix(_FILE).rpartition(" #")[0]).stem
    return origin if len(origin) <= _MAX_NAME else f"{origin[:_MAX_NAME]} {hash_json(origin)[:4]}"


def _clashes(
    table: pd.DataFrame,
    origins: pd.Series,
    plans: Sequence[_Plan],
    stored: Sequence[StoredRun],
) -> dict[str, str]:
    """Return each model whose name another source uses too, with the name of that source."""
    by_model: dict[str, list[StoredRun]] = {}
    for run in stored:
        by_model.setdefault(run.tags[Tag.MODEL], []).append(run)
    planned = [tags for _, tags, _ in plans]
    keys = {run.tags.get(Tag.KEY) for run in stored}
    is_new = [tags[Tag.KEY] not in keys for tags in planned]
    # Release 0.1.0 stored no source. A table is known by most of its scores being there.
    is_known = sum(is_new) < len(planned) / 2
    user = context_tags({}).get(Tag.USER)
    clashes = {}
    for model, rows in table.groupby("model"):
        sources = origins[rows.index].unique()
        if len(sources) > 1:
            clashes[model] = listing(map(_short_name, sources), separator=" and ")
            continue
        new = [planned[i] for i in rows.index if is_new[i]]
        if not new:
            continue
        cells = {tuple(map(tags.get, _IDENTITY)) for tags in new}
        for run in by_model.get(model, []):
            if run.tags.get(Tag.SOURCE) != new[0][Tag.SOURCE]:
                continue  # Published models are ranked apart from one's own.
            theirs = run.tags.get(Tag.IMPORTED_FROM)
            is_own = run.tags[Tag.SOURCE] != PUBLISHED
            if is_own and run.tags.get(Tag.USER) != user:
                clashes[model] = f"an import by {run.tags.get(Tag.USER)}"
            elif theirs != sources[0] and not (theirs is None and is_known):
                # One's own scores may come in several files, as long as none replaces another.
                unnamed = all(name.startswith(_FILE) for name in (theirs or _FILE, sources[0]))
                if not (is_own and unnamed) or tuple(map(run.tags.get, _IDENTITY)) in cells:
                    clashes[model] = _short_name(theirs) if theirs else "an earlier import"
    return clashes


def _replaced(
    same_cell: list[StoredRun], key: str, tags: dict[Tag, str], metrics: dict[str, float]
) -> list[StoredRun]:
    """Return the earlier imports that a score stands in for: its source's, and its own copy."""
    other = next((run for run in same_cell if run.tags[Tag.METRIC] != key), None)
    if other:
        raise InputError(
            f"{tags[Tag.MODEL]} on {tags[Tag.DATASET]} is already imported with the metric "
            f"{metric_name(other.tags[Tag.METRIC])!r}, and this table has {metric_name(key)!r}. "
            "Import it into another `experiment`."
        )
    return [
        run
        for run in same_cell
        if run.tags.get(Tag.SOURCE) == tags[Tag.SOURCE] or run.value(key) == metrics[key]
    ]


def _as_run(row: dict[str, Any], source: str, more: Sequence[str]) -> _Plan:
    name = metric_name(row["metric"])
    key = named_key(Stage.TEST, name)
    columns = (_CELL | schema.TEXT_TAGS).items()
    tags = {tag: str(row[column]) for column, tag in columns if row.get(column) is not None}
    tags |= {tag: "true" for column, tag in schema.FLAG_TAGS.items() if row.get(column)}
    tags[Tag.SOURCE] = source
    if metric_name(key) != name:
        tags[Tag.METRIC_NAME] = name
    metrics = {
        name: row[name] for name in (*schema.NUMBER_METRICS, *more) if row.get(name) is not None
    }
    tags[Tag.KEY] = hash_json([tags, metrics | {key: row["score"]}])
    return key, tags, metrics | {key: np.nan if row["score"] is None else row["score"]}
