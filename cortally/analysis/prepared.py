"""A score table made ready for analysis: comparable, without gaps, and with a scale."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from cortally.analysis.asked import needed_rows, split_asked, with_compatible
from cortally.analysis.narrowing import options_by_modality, without_unused_choices
from cortally.analysis.options import TableOptions
from cortally.analysis.scores import Scores, explain_ranks
from cortally.base.errors import InputError
from cortally.base.notes import Note, collect_notes, warn
from cortally.base.phrases import listing
from cortally.scores.comparable import ABOUT_LOGGING, check_choices, hashes, keep_comparable
from cortally.scores.gaps import settle_gaps
from cortally.scores.grid import make_grid, positions
from cortally.scores.model_variants import checkpoints, non_references
from cortally.scores.partitions import split_fractions, split_modalities
from cortally.scores.published import join_published
from cortally.scores.scales import as_fractions, check_one_scale
from cortally.scores.table import tidy
from cortally.stats.normalization import (
    find_anchors,
    metric_bounds,
)


def prepare(frame: pd.DataFrame, options: TableOptions, notes: tuple[str, ...] = ()) -> Scores:
    """Check a table and apply the options. ``notes`` are those of whatever read the table."""
    if "perfect" in frame and options.norm_ref_high == 100:
        raise InputError("The column 'perfect' makes all scores fractions, so give bounds as such.")
    with collect_notes(quiet=True) as own:
        table = join_published(as_fractions(tidy(frame)), options.models)
        tables = split_modalities(table, options.modality)
        if len(tables) == 1:
            data = _one_ranking(next(iter(tables.values())), options)
        else:
            check_choices(hashes(table), options.protocol)
            data = _by_modality(tables, options, [*notes, *own])
    own += [note for note in data.notes if note not in own]
    for note in own:
        if note not in notes:
            warn(note)
    return replace(data, notes=tuple(map(Note, dict.fromkeys([*notes, *own]))))


def ranked_models(table: pd.DataFrame, options: TableOptions) -> tuple[str, ...] | None:
    """By default all models are ranked, except floors that nobody named."""
    named = sorted(set(options.reference_models).intersection(table["model"].unique()))
    if options.models is not None or "floor_only" not in table:
        return options.models and (*options.models, *named)
    unnamed = table["floor_only"].eq(True).groupby(table["model"]).any()
    unnamed &= ~unnamed.index.isin(named)
    if unnamed.all() or not unnamed.any():
        return None
    warn(f"Used as the floor, and ranked only if named: {listing(unnamed.index[unnamed])}.")
    return tuple(unnamed.index[~unnamed])


def _one_ranking(table: pd.DataFrame, options: TableOptions) -> Scores:
    low, high = options.norm_ref_low, options.norm_ref_high
    table, other_fractions = split_fractions(table, options.models)
    check_choices(hashes(table), options.protocol)
    known = sorted(table["model"].unique())
    ranked = tuple(known[i] for i in positions("model", ranked_models(table, options), known))
    own_scales = options.normalization == "minmax" or isinstance(high, dict | str)

    def comparable(rows: pd.DataFrame) -> pd.DataFrame:
        rows = keep_comparable(rows, options.protocol, ranked, options.missing)
        check_one_scale(rows, across_datasets=not own_scales)
        return rows

    def analysable(rows: pd.DataFrame) -> pd.DataFrame:
        rows = comparable(rows)
        make_grid(rows, options.metric_direction)
        checkpoints(rows)
        return rows

    asked, others = split_asked(table, ranked, options)
    asked = comparable(asked)
    lost = sorted(set(ranked).difference(asked["model"].unique()))
    if lost and options.models:
        raise InputError(
            f"No score of {listing(lost)} has the protocol and version that count. Choose others "
            "with --protocol HASH, run those models again, or leave them out of -m."
        )
    options = without_unused_choices(options, table, asked)
    table = with_compatible(asked, others, analysable)
    if "missing_because" in table or len(others):
        table = tidy(table)
    other_fractions = other_fractions[needed_rows(other_fractions, options)]
    other_fractions = other_fractions.drop(columns=ABOUT_LOGGING, errors="ignore")
    whole = make_grid(table, options.metric_direction)
    grid = whole.select(ranked if options.models else set(ranked).intersection(whole.models))
    grid = replace(
        grid, non_references=non_references(table, grid.models, options.reference_models)
    )
    grid = settle_gaps(grid, table, options.missing)
    if options.metric_type_bounds is not None:
        low, high = metric_bounds(grid, options.metric_type_bounds)
    scaled = whole.select(datasets=grid.labels)
    anchors = find_anchors(scaled, grid.references, options.normalization, low, high)
    grid = grid.select(options.keep_models, options.keep_datasets)
    explain_ranks(grid)
    anchors = {label: anchors[label] for label in grid.labels}
    models = tuple(dict.fromkeys([*table["model"].unique(), *other_fractions["model"].unique()]))
    return Scores(table, other_fractions, options, grid, anchors, all_models=models)


def _by_modality(
    tables: Mapping[Any, pd.DataFrame], options: TableOptions, notes: list[str]
) -> Scores:
    """In the whole's notes, a modality's own begin with its name."""
    parts, marked = {}, []
    shared = [note for note in notes if note.partition(": ")[0] not in tables]
    for name, narrowed in options_by_modality(tables, options).items():
        with collect_notes(quiet=True) as own:
            own += [
                note.removeprefix(f"{name}: ") for note in notes if note.startswith(f"{name}: ")
            ]
            part = _one_ranking(tables[name], narrowed)
        parts[name] = replace(part, notes=tuple(map(Note, [*shared, *own])))
        marked += [f"{name}: {note}" for note in own]
    if len(parts) == 1:
        return next(iter(parts.values()))
    table, other_fractions = (
        pd.concat([getattr(part, rows) for part in parts.values()], ignore_index=True)
        for rows in ("table", "other_fractions")
    )
    models = tuple(sorted({model for part in parts.values() for model in part.all_models}))
    parts = {name: replace(part, all_models=models) for name, part in parts.items()}
    return Scores(table, other_fractions, options, notes=tuple(map(Note, marked)), parts=parts)
