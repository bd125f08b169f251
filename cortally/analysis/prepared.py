"""A score table made ready for analysis: comparable, without gaps, and with a scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cortally.analysis.options import TableOptions
from cortally.analysis.results import Result
from cortally.base.errors import collect_notes, listing, warn
from cortally.scores.comparable import keep_comparable
from cortally.scores.gaps import settle_gaps
from cortally.scores.grid import Grid, dataset_labels, make_grid
from cortally.scores.table import tidy
from cortally.stats.normalization import Anchors, find_anchors, normalize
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

    def rows(self) -> pd.DataFrame:
        """Return the finite rows behind ``grid``, each with its dataset's ``label``."""
        rows = self.table.assign(label=dataset_labels(self.table))
        used = rows["model"].isin(self.grid.models) & rows["label"].isin(self.grid.labels)
        return rows[used & np.isfinite(rows["score"])]


def prepare(frame: pd.DataFrame, options: TableOptions, notes: tuple[str, ...] = ()) -> Prepared:
    """Check a table and apply the options. ``notes`` are those of whatever read the table."""
    with collect_notes(quiet=True) as own:
        table = keep_comparable(tidy(frame), options.protocol)
        whole = make_grid(table, options.metric_direction)
        grid = settle_gaps(whole.select(_ranked(table, options)), table, options.missing)
        anchors = find_anchors(
            whole.select(datasets=grid.labels),
            grid.models,
            options.normalization,
            options.norm_ref_low,
            options.norm_ref_high,
        )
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
