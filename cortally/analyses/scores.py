"""What every analysis is given."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from cortally.analyses.options import TableOptions
from cortally.analyses.result import Result
from cortally.base.errors import InputError
from cortally.base.notes import Note, collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.scores.grid import Grid, dataset_labels
from cortally.scores.partitions import POOLED, fractions, percent
from cortally.scores.repeats import usable
from cortally.scores.unit_errors import UnitErrors
from cortally.stats.normalization import (
    Anchors,
    Scheme,
    find_anchors,
    normalize,
    normalize_for_ranks,
)
from cortally.stats.units import Unit, Units, group_datasets, make_units

ResultT = TypeVar("ResultT", bound=Result)
Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Scores:
    """The rows and options that were given, and all that an analysis needs. None reads the store.

    Attributes
    ----------
    table : DataFrame
        Every comparable row of the ranked fraction, also of models that only set the floor.
    other_fractions : DataFrame
        The rows from other fractions of the training data, which are not ranked.
    notes : tuple of Note
        What was left out or assumed.
    errors : mapping
        How each independent unit of a dataset moves each score. Only analyses that give
        intervals need them, so they are added when the first one is asked for.
    errors_by_fraction : mapping
        The same at each other fraction, only of checkpoints and their twins with random weights.
    all_models : tuple of str
        Colours follow these, so that selecting models or a modality does not change them.
    parts : dict
        Each modality, where there are several. The whole then has no grid, so that no analysis
        can pool them.
    edited : bool
        Whether a selection or a note has changed it since it was prepared.
    """

    table: pd.DataFrame
    other_fractions: pd.DataFrame
    options: TableOptions
    _grid: Grid | None = None
    _table_grid: Grid | None = None
    anchors: dict[str, Anchors] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    all_models: tuple[str, ...] = ()
    parts: dict[str, "Scores"] = field(default_factory=dict)
    errors: UnitErrors = field(default_factory=dict)
    errors_by_fraction: Mapping[float, UnitErrors] = field(default_factory=dict)
    edited: bool = False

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

    @cached_property
    def caveats(self) -> tuple[str, ...]:
        """What the runs stored of their data that bears on the scores."""
        stored = self.rows()["caveat"].dropna().unique() if "caveat" in self.table else []
        return tuple(dict.fromkeys(line for text in stored for line in text.splitlines()))

    @property
    def scope(self) -> str:
        """What every title must add, as in ``fmri, 5% of the training data``; often nothing."""
        modality = "pooled modalities" if self.options.modality == POOLED else self.options.modality
        share = f"{percent(self.fraction)} of the training data" if self.fraction < 1 else ""
        return ", ".join(filter(None, [modality, share]))

    def run(
        self,
        analysis: Callable[Concatenate["Scores", Arguments], ResultT],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> ResultT:
        """Run an analysis. Its result carries its own notes and the table's."""
        if self.parts:
            raise not_pooled(self.parts)
        with collect_notes() as new_notes:
            result = analysis(self, *args, **kwargs)
        scope = self.scope if result.scope is None else result.scope
        notes = (*self.notes, *new_notes, *self.caveats)
        return replace(result, notes=notes, scope=scope, _all_models=self.all_models)

    def units(self, unit: Unit | None = None) -> Units:
        """Return the normalised scores on each task, or with ``unit="dataset"`` each dataset.

        The result has ``models``, the units' ``names``, and ``cells``, an array of models by
        units of means over seeds, with NaN for a gap. As text it reads like ``3 tasks``.
        """
        return make_units(self.grid.models, *normalize(self.grid, self.anchors), unit)

    def ranked_units(self, unit: Unit | None = None) -> Units:
        """Return the same for analyses of who is ahead, in which every dataset counts."""
        runs = normalize_for_ranks(self.grid, self.anchors)
        return make_units(self.grid.models, self.grid.datasets, runs, unit)

    def over_units(self, unit: Unit | None) -> tuple[str, dict[str, Any]]:
        """Return a phrase such as ``3 tasks``, and the counts as settings."""
        unit, groups = group_datasets(self.grid.datasets, unit)
        phrase = counted(len(groups), unit)
        if len(groups) < len(self.grid.datasets):
            phrase += " (each the mean of its datasets)"
        return phrase, {"unit": unit, "n_units": len(groups), "n_models": len(self.grid.models)}

    def narrowed(self, models: Iterable[str] | None, datasets: Iterable[str] | None) -> "Scores":
        """Keep some models and datasets, on the same scale."""
        grid = self.grid.select(models, datasets)
        scored = ~np.isnan(grid.cells).all(axis=1)
        if not scored.all():
            names = np.array(grid.models, object)
            warn(f"Left out, having no score on these datasets: {listing(names[~scored])}.")
            grid = grid.select(names[scored])
        if grid.references != self.grid.references:
            explain_ranks(grid)
        kept = {"keep_models": grid.models, "keep_datasets": tuple(grid.labels)}
        anchors = {label: self.anchors[label] for label in grid.labels}
        options = self.options.model_copy(update=kept)
        return replace(self, _grid=grid, anchors=anchors, options=options, edited=True)

    def among_references(self, also: str | None = None) -> "Scores":
        """Keep only the references, for an analysis in which every model moves the others."""
        kept = [
            *self.grid.references,
            *self.grid.non_references.intersection([also], self.grid.models),
        ]
        if len(kept) == len(self.grid.models):
            return self
        warn(
            "Analyses in which models move each other (profiles, Friedman and Holm, Elo and the "
            "like) have only the references. `reference_models='all'` puts every model into them."
        )
        return self.with_grid(self.grid.select(kept))

    def without(self, models: Collection[str]) -> "Scores":
        """Hand one analysis the other models."""
        kept = set(self.grid.models).difference(models)
        return self.with_grid(self.grid.select(kept)) if models else self

    def with_grid(self, grid: Grid) -> "Scores":
        """Hand one analysis a part of the grid."""
        return replace(self, _grid=grid)

    def rescaled(self, scheme: Scheme) -> "Scores":
        """Return the same grid with another normalisation."""
        with collect_notes(quiet=True):
            return replace(self, anchors=find_anchors(self.whole, self.grid.scale_models, scheme))

    @cached_property
    def whole(self) -> Grid:
        """The analysed datasets with every model of the table, ranked or not."""
        if self._table_grid is None:
            raise not_pooled(self.parts)
        return self._table_grid.select(datasets=self.grid.labels)

    def rows(self) -> pd.DataFrame:
        """Return the score table's rows that are analysed, each with its dataset's ``label``."""
        return self._rows.copy(deep=False)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        rows = self.table.assign(label=dataset_labels(self.table))
        used = rows["model"].isin(self.grid.models) & rows["label"].isin(self.grid.labels)
        return rows[used & usable(rows)].reset_index(drop=True)


def explain_ranks(grid: Grid) -> None:
    """Note how models are ranked, if some are not references and ranks are shown."""
    if grid.has_few_references:
        return
    if grid.has_non_references:
        n_others = len(grid.models) - len(grid.references)
        warn(
            f"The references are {listing(grid.references)}. Against them alone, without moving "
            f"any other, {counted(n_others, 'more model')} {'is' if n_others == 1 else 'are each'} "
            "ranked: 0.5 is ahead of all references, and 1.5 between the first two."
        )
    elif len(grid.non_references.intersection(grid.models)) > 1:
        warn(
            "There is no reference model, so the checkpoints or layers are ranked among "
            "themselves, and move each other's mean ranks. Add models such as eegnet and "
            "handcrafted."
        )


def not_pooled(names: Mapping[str, object]) -> InputError:
    """Return the error for whatever would rank several modalities as one."""
    first = next(iter(names))
    return InputError(
        f"The modalities {listing(names)} are ranked separately. Choose one with "
        f"`modality={first!r}`, or in Python with select_modality({first!r}). To rank them as one, "
        "give the modality 'pooled' when loading."
    )


def name_list(names: Iterable[str]) -> list[str]:
    """Let one name stand for a list of one."""
    return [names] if isinstance(names, str) else [str(name) for name in names]
