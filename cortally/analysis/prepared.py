"""A score table made ready for analysis: comparable, without gaps, and with a scale."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, TypeVarTuple

import numpy as np
import pandas as pd

from cortally.analysis.narrowing import not_pooled, options_by_modality
from cortally.analysis.options import TableOptions
from cortally.analysis.results import Result
from cortally.base.errors import InputError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.scores.comparable import check_choices, hashes, keep_comparable
from cortally.scores.folds import usable
from cortally.scores.fractions import fractions, percent, split_fractions
from cortally.scores.gaps import settle_gaps
from cortally.scores.grid import Grid, dataset_labels, make_grid
from cortally.scores.modalities import POOLED, split_modalities
from cortally.scores.published import join_published
from cortally.scores.scales import as_fractions, check_one_scale
from cortally.scores.table import tidy
from cortally.scores.variants import guests
from cortally.stats.normalization import (
    Anchors,
    Scheme,
    find_anchors,
    metric_bounds,
    normalize,
    normalize_for_ranks,
)
from cortally.stats.units import Unit, Units, make_units

ResultT = TypeVar("ResultT", bound=Result)
Arguments = TypeVarTuple("Arguments")


@dataclass(frozen=True)
class Prepared:
    """The rows and options that were given, and what follows from them.

    Attributes
    ----------
    table : DataFrame
        Every comparable row of the ranked fraction, also of models that only set the floor.
    other_fractions : DataFrame
        The rows from other fractions of the training data, which only data scaling reads.
    notes : tuple of str
        What was left out or assumed.
    all_models : tuple of str
        Colours follow these, so that selecting models or a modality does not change them.
    parts : dict
        Each modality, where there are several. The whole then has no grid, so that no analysis
        can pool them.
    """

    table: pd.DataFrame
    other_fractions: pd.DataFrame
    options: TableOptions
    _grid: Grid | None = None
    anchors: dict[str, Anchors] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    all_models: tuple[str, ...] = ()
    parts: dict[str, "Prepared"] = field(default_factory=dict)

    @property
    def grid(self) -> Grid:
        """The models and datasets that are analysed."""
        if self._grid is None:
            raise not_pooled(self.parts)
        return self._grid

    @property
    def all_rows(self) -> pd.DataFrame:
        """The rows from which, with the options, all of this can be made again."""
        if self.other_fractions.empty:
            return self.table
        return pd.concat([self.table, self.other_fractions], ignore_index=True)

    @cached_property
    def fraction(self) -> float:
        """The fraction of the training data that is ranked."""
        return float(fractions(self.table).max())

    @property
    def scope(self) -> str:
        """What every title must add, as in ``fmri, 5% of the training data``; often nothing."""
        modality = "pooled modalities" if self.options.modality == POOLED else self.options.modality
        share = f"{percent(self.fraction)} of the training data" * (self.fraction < 1)
        return ", ".join(filter(None, [modality, share]))

    def run(
        self, analysis: Callable[["Prepared", *Arguments], ResultT], *arguments: *Arguments
    ) -> ResultT:
        """Run an analysis. Its result carries its own notes and the table's."""
        if self.parts:
            raise not_pooled(self.parts)
        with collect_notes() as own:
            result = analysis(self, *arguments)
        scope = self.scope if result.scope is None else result.scope
        return replace(result, notes=(*self.notes, *own), scope=scope, _all_models=self.all_models)

    def units(self, unit: Unit | None = None) -> Units:
        """Return the normalised runs of each task or dataset."""
        return make_units(self.grid.models, *normalize(self.grid, self.anchors), unit)

    def ranked_units(self, unit: Unit | None = None) -> Units:
        """Return the same for analyses of who is ahead, in which every dataset counts."""
        runs = normalize_for_ranks(self.grid, self.anchors)
        return make_units(self.grid.models, self.grid.datasets, runs, unit)

    def narrowed(self, models: Iterable[str] | None, datasets: Iterable[str] | None) -> "Prepared":
        """Keep some models and datasets, on the same scale."""
        grid = self.grid.select(models, datasets)
        scored = ~np.isnan(grid.cells).all(axis=1)
        if not scored.all():
            names = np.array(grid.models, object)
            warn(f"Left out, having no score on these datasets: {listing(names[~scored])}.")
            grid = grid.select(names[scored])
        if grid.references != self.grid.references:
            _explain_ranks(grid)
        kept = {"keep_models": grid.models, "keep_datasets": tuple(grid.labels)}
        anchors = {label: self.anchors[label] for label in grid.labels}
        return replace(
            self, _grid=grid, anchors=anchors, options=self.options.model_copy(update=kept)
        )

    def among_references(self, also: str | None = None) -> "Prepared":
        """Leave the guests out of an analysis in which every model moves the others."""
        kept = [*self.grid.references, *self.grid.guests.intersection([also], self.grid.models)]
        if len(kept) == len(self.grid.models):
            return self
        warn(
            "Analyses in which models move each other (profiles, Friedman and Holm, Elo and the "
            "like) have only the references. --reference-models all puts every model into them."
        )
        return self.with_grid(self.grid.select(kept))

    def with_grid(self, grid: Grid) -> "Prepared":
        """Hand one analysis a part of the grid."""
        return replace(self, _grid=grid)

    def rescaled(self, scheme: Scheme) -> "Prepared":
        """Return the same grid with another normalisation."""
        with collect_notes(quiet=True):
            return replace(self, anchors=find_anchors(self.whole, self.grid.references, scheme))

    @cached_property
    def whole(self) -> Grid:
        """The analysed datasets with every model of the table, ranked or not."""
        with collect_notes(quiet=True):
            return make_grid(self.table, self.options.metric_direction).select(
                None, self.grid.labels
            )

    def rows(self) -> pd.DataFrame:
        """Return the rows behind ``grid``, each with its dataset's ``label``."""
        return self._rows.copy(deep=False)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        rows = self.table.assign(label=dataset_labels(self.table))
        used = rows["model"].isin(self.grid.models) & rows["label"].isin(self.grid.labels)
        return rows[used & usable(rows)]


def prepare(frame: pd.DataFrame, options: TableOptions, notes: tuple[str, ...] = ()) -> Prepared:
    """Check a table and apply the options. ``notes`` are those of whatever read the table."""
    if "perfect" in frame and options.norm_ref_high == 100:
        raise InputError("The column 'perfect' makes all scores fractions, so give bounds as such.")
    with collect_notes(quiet=True) as own:
        table = join_published(as_fractions(tidy(frame)))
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
    return replace(data, notes=tuple(dict.fromkeys([*notes, *own])))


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


def _one_ranking(table: pd.DataFrame, options: TableOptions) -> Prepared:
    low, high = options.norm_ref_low, options.norm_ref_high
    table, other_fractions = split_fractions(table, options.models)
    check_choices(hashes(table), options.protocol)
    table = keep_comparable(table, options.protocol)
    own_scales = options.normalization == "minmax" or isinstance(high, dict | str)
    check_one_scale(table, across_datasets=not own_scales)
    whole = make_grid(table, options.metric_direction)
    grid = whole.select(ranked_models(table, options))
    grid = replace(grid, guests=guests(table, grid.models, options.reference_models))
    grid = settle_gaps(grid, table, options.missing)
    if options.metric_type_bounds is not None:
        low, high = metric_bounds(grid, options.metric_type_bounds)
    scaled = whole.select(datasets=grid.labels)
    anchors = find_anchors(scaled, grid.references, options.normalization, low, high)
    grid = grid.select(options.keep_models, options.keep_datasets)
    _explain_ranks(grid)
    anchors = {label: anchors[label] for label in grid.labels}
    models = tuple(dict.fromkeys([*table["model"].unique(), *other_fractions["model"].unique()]))
    return Prepared(table, other_fractions, options, grid, anchors, all_models=models)


def _explain_ranks(grid: Grid) -> None:
    if grid.has_guests:
        n_guests = len(grid.models) - len(grid.references)
        warn(
            f"The references are {listing(grid.references)}. Against them alone, without moving "
            f"any other, {counted(n_guests, 'more model')} {'is' if n_guests == 1 else 'are each'} "
            "ranked: 0.5 is ahead of all references, and 1.5 between the first two."
        )
    elif len(grid.guests.intersection(grid.models)) > 1:
        warn(
            "There is no reference model, so the checkpoints are ranked among themselves, and "
            "move each other's ranks. Add models such as eegnet and handcrafted."
        )


def _by_modality(
    tables: Mapping[Any, pd.DataFrame], options: TableOptions, notes: list[str]
) -> Prepared:
    """In the whole's notes, a modality's own begin with its name."""
    parts, marked = {}, []
    shared = [note for note in notes if note.partition(": ")[0] not in tables]
    for name, narrowed in options_by_modality(tables, options).items():
        with collect_notes(quiet=True) as own:
            own += [
                note.removeprefix(f"{name}: ") for note in notes if note.startswith(f"{name}: ")
            ]
            part = _one_ranking(tables[name], narrowed)
        parts[name] = replace(part, notes=(*shared, *own))
        marked += [f"{name}: {note}" for note in own]
    if len(parts) == 1:
        return next(iter(parts.values()))
    table, other_fractions = (
        pd.concat([getattr(part, rows) for part in parts.values()], ignore_index=True)
        for rows in ("table", "other_fractions")
    )
    models = tuple(sorted({model for part in parts.values() for model in part.all_models}))
    parts = {name: replace(part, all_models=models) for name, part in parts.items()}
    return Prepared(table, other_fractions, options, notes=tuple(marked), parts=parts)
