"""Judges what is finished of a planned sweep, without training and without the recordings."""

from collections.abc import Mapping, Sequence
from itertools import chain, product
from typing import Any

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.model_uris import unmarked
from cortally.base.notes import collect_notes
from cortally.base.phrases import listing
from cortally.benchmark import Benchmark
from cortally.catalog.fixes import hashed_fixes
from cortally.loading import load_runs
from cortally.mlproject.plan import Cell
from cortally.mlproject.record import planned_tags
from cortally.tracking.predictions import definition_tags
from cortally.tracking.schema import Tag
from cortally.tracking.search import failed_runs, search_runs
from cortally.tracking.store import Store

_MATCHED: tuple[Tag, ...] = (Tag.TASK, Tag.DATASET, Tag.MODEL, Tag.DEFINITION, Tag.CONFIG)
_MATCHED += (Tag.SEED, Tag.FOLD, Tag.TRAIN_FRACTION)


class CachedSweep:
    """The stored runs whose task settings, model settings and seed are those planned."""

    def __init__(
        self, cells: Sequence[Cell], seeds: Sequence[int], fractions: Sequence[float], store: Store
    ) -> None:
        self._cells, self._seeds, self._fractions, self._store = cells, seeds, fractions, store
        self._runs: dict[tuple[str | None, ...], dict[str, Mapping[str, str]]] = {}
        with collect_notes(quiet=True):
            for run in search_runs(store, f"tags.`{Tag.DEFINITION}` LIKE '%'"):
                keys = self._runs.setdefault(tuple(map(run.tags.get, _MATCHED)), {})
                keys[run.tags[Tag.KEY]] = run.tags
        self._failed = {tuple(map(tags.get, _MATCHED)): tags for tags in failed_runs(store)}

    def status(self) -> pd.DataFrame:
        """Return ``finished/expected`` for each dataset and model, with failures marked."""
        rows: dict[tuple[str, str], dict[str, str]] = {}
        for cell in self._cells:
            planned = self._keys(cell)
            absent = [wanted for wanted, keys in planned.items() if not keys]
            n_failed = sum(wanted in self._failed for wanted in absent)
            text = f"{len(planned) - len(absent)}/{len(planned)}"
            row = rows.setdefault((cell.problem.task.name, cell.problem.dataset_name), {})
            row[cell.setup.name] = f"{text} ({n_failed} failed)" if n_failed else text
        return pd.DataFrame({"task": t, "dataset": d, **row} for (t, d), row in rows.items())

    def is_finished(self, cell: Cell) -> bool:
        """Whether the cell has all of its runs."""
        return all(self._keys(cell).values())

    def load(self, reading: dict[str, Any]) -> Benchmark:
        """Read the finished runs. A planned model or dataset with none is a gap like any other."""
        stored = [(cell, [*chain(*self._keys(cell).values())]) for cell in self._cells]
        ranked = [(cell, keys) for cell, keys in stored if not cell.floor_only]
        empty = [f"{c.setup.name} on {c.problem.dataset_name}" for c, keys in ranked if not keys]
        if len(empty) == len(ranked) or (empty and reading.get("missing", "raise") == "raise"):
            raise InputError(
                f"No finished run of {listing(empty)}. Train without `plot_cached=True`, or go on "
                'with `missing="drop-models"`, drop-datasets, floor or ignore.'
            )
        failed = [
            {**self._failed[wanted], **planned_tags(cell.setup)}
            for cell, _ in ranked
            for wanted, keys in self._keys(cell).items()
            if not keys and wanted in self._failed
        ]
        with collect_notes(quiet=True):
            benchmark = load_runs(
                self._store.experiment,
                tracking_uri=self._store.uri,
                keys={key: planned_tags(cell.setup) for cell, keys in stored for key in keys},
                metric={cell.problem.task.name: cell.problem.task.metric for cell in self._cells},
                models=sorted({cell.setup.name for cell, keys in ranked if keys}),
                failed=failed,
                **reading,
            )
        return (
            benchmark._noting(f"Planned, but not finished: {listing(empty)}.")
            if empty
            else benchmark
        )

    def _keys(self, cell: Cell) -> dict[tuple[str, ...], list[str]]:
        """Return the keys of the stored runs that serve for each planned one."""
        fixes = hashed_fixes([cell.problem.config(cell.setup)])
        needed = {fix.name for fix in fixes if not fix.in_data}
        definition = definition_tags(cell.problem.task.metric)

        def serves(tags: Mapping[str, str]) -> bool:
            applied = set(tags.get(Tag.FIXES, "").split())
            return needed <= applied and definition.items() <= tags.items()

        return {
            wanted: [key for key, tags in self._runs.get(wanted, {}).items() if serves(tags)]
            for wanted in self._wanted(cell)
        }

    def _wanted(self, cell: Cell) -> list[tuple[str, ...]]:
        problem, setup = cell.problem, cell.setup
        names = (problem.task.name, problem.dataset_name, unmarked(setup.name))
        hashes = (problem.definition, setup.config)
        each = product(self._seeds, range(problem.split.n_splits), set(self._fractions))
        return [(*names, *hashes, *map(str, numbers)) for numbers in each]
