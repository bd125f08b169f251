"""Keeps scores of one version: of a benchmark, of cortally, of a task file, of a library."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from cortally.base.errors import MixedProtocolsError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.catalog.settings import settings_text
from cortally.scores.table import GAP_POLICIES, flags, texts
from cortally.tracking.schema import FLOOR_MODELS

_DATASET = ["task", "dataset"]
_CELL = [*_DATASET, "model"]


def keep_one_version(table: pd.DataFrame, choices: Sequence[str] = ()) -> pd.DataFrame:
    """Keep each dataset's highest version, or the one whose protocol is among ``choices``.

    A row without a version has that of its protocol, or else is taken on trust, with a warning.
    """
    if "version" not in table or table["version"].isna().all():
        return table
    table = table.assign(version=table["version"].map(_spelt, "ignore").astype(object))
    if "protocol" in table:
        same = table.groupby([*_DATASET, "protocol"])["version"]
        known = same.transform("first").where(same.transform("nunique") == 1)
        table["version"] = table["version"].where(table["version"].notna(), known)
    versions = table.groupby(_DATASET)["version"].transform("nunique")
    trusted = (versions > 0) & table["version"].isna()
    if trusted.any():
        warn(
            f"The scores of {listing(table.loc[trusted, 'model'].unique())} on "
            f"{listing(table.loc[trusted, 'dataset'].unique(), limit=4)} state no version, so it "
            "is unchecked that they are of the same version as the others."
        )
    dropped = []
    for (_, dataset), rows in table[(versions > 1) & ~trusted].groupby(_DATASET):
        hashes = rows.get("protocol", pd.Series("", rows.index)).fillna("").astype(str)
        chosen = rows.loc[hashes.str.startswith(tuple(choices)), "version"].unique()
        version = _highest(list(chosen if len(chosen) else rows["version"].unique()), dataset)
        old = rows[rows["version"] != version]
        lost = sorted(set(old["model"]) - set(rows.loc[rows["version"] == version, "model"]))
        loss = f" That leaves no score of {listing(lost)} there." if lost else ""
        warn(
            f"Only version {version} of {dataset} is used, and not {counted(len(old), 'score')} of "
            f"version {listing(sorted(old['version'].unique()))}.{loss}"
        )
        dropped += list(old.index)
    return table.drop(index=dropped)


def keep_corrected(
    table: pd.DataFrame, asked: Collection[str] | None, missing: str
) -> pd.DataFrame:
    """Leave out the runs whose scores a later fix changes. ``asked`` are the models to rank."""
    summaries = texts(table, "lacks_fix")
    outdated = summaries.notna()
    if not outdated.any():
        return table
    lost = _lost(table, outdated, asked)
    why = listing(summaries[lost if lost.any() else outdated].unique(), limit=3, separator=" ")
    if lost.any():
        _refuse_or_note(
            f"The runs of {_cells(table[lost])} are from before a fix that changes their scores. "
            f"{why}",
            "Repeat the command that made them, which trains only what the fix affects",
            missing,
        )
    else:
        warn(f"Left out {counted(int(outdated.sum()), 'run')} from before a fix. {why}")
    return as_gaps(table, outdated, lost, "has only runs from before a fix")


def keep_one_edit(
    table: pd.DataFrame, choices: Sequence[str], asked: Collection[str] | None, missing: str
) -> pd.DataFrame:
    """Keep the runs that took the same preprocessing and training from their task.

    The edit that counts is that of a configuration among ``choices``, or else the newest.
    """
    settings = texts(table, "task_settings")
    if settings.nunique() < 2:
        return table
    precedence = pd.DataFrame(
        {
            "chosen": texts(table, "config").fillna("").astype(str).str.startswith(tuple(choices)),
            "ranked": _is_ranked(table, asked),
            "start_time": table.get("start_time", 0),
        }
    )
    order = precedence.sort_values(list(precedence), ascending=False).index
    rows = table[_DATASET].assign(settings=settings).loc[order].dropna()
    changes = {
        (*place, text): change
        for place, edits in rows.drop_duplicates().groupby(_DATASET)["settings"]
        for text, change in _changes(list(edits)).items()
    }
    if not changes:
        return table
    change = pd.Series(map(changes.get, rows.itertuples(index=False, name=None)), rows.index)
    change = change.reindex(table.index)
    lost = _lost(table, change.notna(), asked)
    # A floor that was not run again only sets the scale, and is better than none.
    is_floor = table["model"].isin(FLOOR_MODELS) & ~_is_ranked(table, asked)
    stale = change.notna() & ~(is_floor & _lost(table, change.notna(), table["model"].unique()))
    if lost.any():
        each = (f"{_cells(cells)} had {text}" for text, cells in table[lost].groupby(change[lost]))
        _refuse_or_note(
            "Models were run under different edits of their task's preprocessing or training: "
            f"{listing(each, limit=3, separator='; ')}.",
            "Run all models with one task file, which trains only what has changed"
            + _way_back(table[_is_ranked(table, asked)], change, table.index[lost][0]),
            missing,
        )
    elif not choices and (stale & _is_ranked(table, asked)).any():
        return table  # Each model has both edits, so the user has to choose a configuration.
    elif stale.any():
        warn(
            f"Left out {counted(int(stale.sum()), 'run')} under another edit of their task, with "
            f"{listing(change[stale].unique(), limit=3, separator='; ')}."
        )
    return as_gaps(table, stale, lost, "was run under another edit of its task")


def keep_one_library(
    table: pd.DataFrame, asked: Collection[str] | None, missing: str
) -> pd.DataFrame:
    """Leave out each cell whose runs have different minor versions of their model's library."""
    versions = texts(table, "libraries")
    if versions.nunique() < 2:
        return table
    by = [table[name] for name in table.columns.intersection([*_CELL, "train_fraction"])]
    mixed = versions.groupby(by, dropna=False).transform("nunique") > 1
    lost = _lost(table, mixed, asked)
    if lost.any():
        _refuse_or_note(
            f"The runs of {_cells(table[lost])} mix versions of the library that defines the "
            f"model: {listing(sorted(versions[lost].dropna().unique()), limit=4, separator='; ')}.",
            "Repeat 'cortally run' with all their seeds, which trains them with the installed one",
            missing,
        )
    return as_gaps(table, mixed, lost, "mixes versions of its library")


def parse_settings(text: object) -> dict[str, Any]:
    """Read a value of the column ``task_settings``. Anything else states no settings."""
    try:
        settings = json.loads(str(text))
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _changes(edits: list[str]) -> dict[str, str]:
    """Describe how each edit contradicts those before it that count.

    A model that sets a key itself does not take it from the task, so an edit may lack keys.
    """
    counting: dict[str, Any] = {}
    changes = {}
    for text in edits:
        settings = parse_settings(text)
        differing = {k: value for k, value in settings.items() if counting.get(k, value) != value}
        if differing:
            theirs = settings_text({key: counting[key] for key in differing})
            changes[text] = f"{settings_text(differing)}, where the others have {theirs}"
        else:
            counting |= settings
    return changes


def _way_back(ranked: pd.DataFrame, change: pd.Series, row: Any) -> str:
    """Say how to choose the edit of this row, if every model has runs of it."""
    rows = ranked[(ranked[_DATASET] == ranked.loc[row, _DATASET]).all(axis=1)]
    of_edit = rows[change[rows.index] == change[row]]
    if "config" not in rows or set(of_edit["model"]) != set(rows["model"]):
        return ""
    return f", or choose the earlier edit with `protocol={rows.loc[row, 'config'][:12]!r}`"


def _is_ranked(table: pd.DataFrame, asked: Collection[str] | None) -> pd.Series:
    if asked is not None:
        return table["model"].isin(asked)
    return ~flags(table, "floor_only").groupby(table["model"]).transform("any")


def _lost(table: pd.DataFrame, unfit: pd.Series, asked: Collection[str] | None) -> pd.Series:
    """Mark the rows of the ranked cells that have no fit run."""
    return unfit.groupby([table[name] for name in _CELL]).transform("all") & _is_ranked(
        table, asked
    )


def _cells(rows: pd.DataFrame) -> str:
    cells = rows.drop_duplicates(_CELL)
    return listing((f"{row.model} on {row.dataset}" for row in cells.itertuples()), limit=4)


def _refuse_or_note(fault: str, remedy: str, missing: str) -> None:
    if missing == "raise":
        raise MixedProtocolsError(f"{fault} {remedy}, or count them as gaps with {GAP_POLICIES}.")
    warn(f"{fault} They count as missing.")


def as_gaps(table: pd.DataFrame, unfit: pd.Series, lost: pd.Series, because: str) -> pd.DataFrame:
    """Drop the unfit rows. A lost cell keeps one without a score, so that it shows as a gap."""
    gaps = table[lost].drop_duplicates(_CELL).index
    table = table[~unfit | table.index.isin(gaps)].copy()
    blank = ["score", "protocol", "config", "lacks_fix", "task_settings", "libraries"]
    for column in table.columns.intersection(blank):
        table[column] = table[column].mask(table.index.isin(gaps))
    if len(gaps):
        table["missing_because"] = texts(table, "missing_because").mask(
            table.index.isin(gaps), because
        )
    return table


def _spelt(version: object) -> str:
    """Spell 2, 2.0 and v2 alike."""
    return re.sub(r"^[vV]?0*([0-9]+)(\.0+)*$", r"\1", str(version).strip())


def _highest(versions: list[str], dataset: str) -> str:
    if len(versions) == 1:
        return versions[0]
    if not all(re.fullmatch(r"[vV]?[0-9]{1,18}(\.[0-9]{1,18})*", version) for version in versions):
        raise MixedProtocolsError(
            f"{dataset} has the versions {listing(map(repr, sorted(versions)))}, which have no "
            "order. Number them, or keep the scores of one."
        )
    return max(
        versions, key=lambda version: ([*map(int, version.lstrip("vV").split("."))], version)
    )
