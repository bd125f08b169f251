"""A score table made ready for analysis: comparable, without gaps, and with a scale."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cortally.analysis.options import TableOptions
from cortally.analysis.results import Result
from cortally.base.errors import InputError, collect_notes, listing, warn
from cortally.scores.comparable import keep_comparable
from cortally.scores.gaps import settle_gaps
from cortally.scores.grid import Grid, dataset_labels, make_grid
from cortally.scores.published import join_published
from cortally.scores.scales import as_fractions, check_one_scale
from cortally.scores.table import tidy
from cortally.stats.normalization import (
    Anchors,
    find_anchors,
    metric_bounds,
    normalize,
    normalize_for_ranks,
)
from cortally.stats.units import Unit, Units, make_units

ResultT = TypeVar("ResultT", bound=Result)


@dataclass(frozen=True)
class Prepared:
    """The rows and options that were given, and what follows from them.

    Attributes
    ----------
    table : DataFrame
        Every comparable row, also of models that only set the floor.
    grid : Grid
        The models and datasets that are analysed.
    notes : tuple of str
        What was left out or assumed.
    """

    table: pd.DataFrame
    options: TableOptions
    grid: Grid
    anchors: dict[str, Anchors]
    notes: tuple[str, ...]

    def run(self, analysis: Callable[..., ResultT], *arguments: Any) -> ResultT:
        """Run an analysis. Its result carries its own notes and the table's."""
        with collect_notes() as own:
            result = analysis(self, *arguments)
        # Colours follow the whole table, so that selecting models does not change them.
        models = tuple(self.table["model"].unique())
        return replace(result, notes=(*self.notes, *own), _all_models=models)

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
        kept = {"keep_models": grid.models, "keep_datasets": tuple(grid.labels)}
        anchors = {label: self.anchors[label] for label in grid.labels}
        return replace(
            self, grid=grid, anchors=anchors, options=self.options.model_copy(update=kept)
        )

    def rows(self) -> pd.DataFrame:
        """Return the finite rows behind ``grid``, each with its dataset's ``label``."""
        rows = self.table.assign(label=dataset_labels(self.table))
        used = rows["model"].isin(self.grid.models) & rows["label"].isin(self.grid.labels)
        return rows[used & np.isfinite(rows["score"])]


def prepare(frame: pd.DataFrame, options: TableOptions, notes: tuple[str, ...] = ()) -> Prepared:
    """Check a table and apply the options. ``notes`` are those of whatever read the table."""
    low, high = options.norm_ref_low, options.norm_ref_high
    if "perfect" in frame and high == 100:
        raise InputError("The column 'perfect' makes all scores fractions, so give bounds as such.")
    with collect_notes(quiet=True) as own:
        table = keep_comparable(join_published(as_fractions(tidy(frame))), options.protocol)
        own_scales = options.normalization == "minmax" or isinstance(high, dict | str)
        check_one_scale(table, across_datasets=not own_scales)
        whole = make_grid(table, options.metric_direction)
        grid = settle_gaps(whole.select(_ranked(table, options)), table, options.missing)
        if options.metric_type_bounds is not None:
            low, high = metric_bounds(grid, options.metric_type_bounds)
        scaled = whole.select(datasets=grid.labels)
        anchors = find_anchors(scaled, grid.models, options.normalization, low, high)
        grid = grid.select(options.keep_models, options.keep_datasets)
    for note in own:
        if note not in notes:
            warn(note)
    anchors = {label: anchors[label] for label in grid.labels}
    return Prepared(table, options, grid, anchors, tuple(dict.fromkeys([*notes, *own])))


def _ranked(table: pd.DataFrame, options: TableOptions) -> tuple[str, ...] | None:
    """By default all models are ranked, except floors that nobody named."""
    if options.models is not None or "floor_only" not in table:
        return options.models
    unnamed = table["floor_only"].eq(True).groupby(table["model"]).any()
    if unnamed.all() or not unnamed.any():
        return None
    warn(f"Used as the floor, and ranked only if named: {listing(unnamed.index[unnamed])}.")
    return tuple(unnamed.index[~unnamed])
