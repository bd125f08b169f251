"""The training jobs that a selection of tasks, models and seeds calls for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import Any

from cortally.base.errors import InputError
from cortally.base.folders import data_folder
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.base.terminal import say
from cortally.catalog import ModelSetup, ModelSpec, Problem, list_models, read_model, read_task
from cortally.catalog.lookup import is_stored
from cortally.catalog.model import InitialWeights
from cortally.mlproject.adaptations import adapted, by_layer, check_presets, presets_of
from cortally.mlproject.checks import check_settings, not_applicable
from cortally.mlproject.data.audit import AuditedSplit, audited_splits
from cortally.mlproject.edition import describe_edition, edition_of
from cortally.mlproject.entries import Entry, entries_of
from cortally.mlproject.models.fit import with_plugin_metrics
from cortally.mlproject.options import Selection
from cortally.mlproject.selection import posed_problems, variants
from cortally.mlproject.training import TrainingJob
from cortally.tracking.schema import FLOOR_MODELS

_FAMILIES = {
    "all": None,
    "all_classic": "task_specific",
    "all_fm": "foundation",
    "all_baseline": "baseline",
}
_DEFAULT_MODELS = {"eeg": "eegnet", "meg": "eegnet", "fmri": "fmri_mlp", "emg": "handcrafted"}


@dataclass(frozen=True)
class Cell:
    """One model on one problem, before any recording is looked at."""

    problem: Problem
    setup: ModelSetup
    floor_only: bool


def plan(selection: Selection, *, add_floor: bool = True) -> list[TrainingJob]:
    """Return a job for each model, split and seed. Recordings are read, and not preprocessed."""
    return jobs_of(plan_cells(selection, add_floor=add_floor), selection)


def plan_job(selection: Selection) -> TrainingJob:
    """Plan exactly one run."""
    jobs = plan(selection, add_floor=False)
    chosen = [job for job in jobs if selection.fold in (None, job.audited.fold)]
    if not chosen:
        raise InputError(f"The folds are 0 to {jobs[-1].audited.fold}; got {selection.fold}.")
    if len(chosen) > 1:
        raise InputError(
            f"This is several runs: {listing(chosen, limit=5)}. Name one dataset, model, fold and "
            "fraction, or use 'cortally run'."
        )
    return chosen[0]


def plan_cells(selection: Selection, *, add_floor: bool = True) -> list[Cell]:
    """Check all names and settings, and pair each problem with each model that applies to it."""
    named = _models([model for model in selection.models if not is_stored(model)])
    problems = posed_problems(selection, [read_task(name) for name in selection.tasks])
    entries = entries_of(list(named.values()), selection, problems)
    check_presets([entry.spec for entry in entries], selection.adaptations, selection.layers)
    has_family = any(map(_is_family, selection.models))
    in_family = {name for name in named if has_family and name not in selection.models}
    floors = _models(FLOOR_MODELS) if add_floor and not selection.debug else {}
    added = [Entry.plain(spec) for name, spec in floors.items() if name not in named]
    cells = []
    for problem in problems:
        asked = entries or [Entry.plain(read_model(_DEFAULT_MODELS[problem.task.modality]))]
        setups = [problem.setup(entry.spec) for entry in (*asked, *added)]
        check_settings(problem, setups)
        reasons = [not_applicable(problem, setup.spec) for setup in setups]
        if all(reasons[: len(asked)]):
            raise InputError(f"None of the models applies to {problem.task.name!r}. {reasons[0]}")
        for entry, reason in zip(entries, reasons, strict=False):
            if reason and entry.spec.name not in in_family:
                warn(f"{entry.spec.name} is not run on {problem.task.name!r}. {reason}")
        cells += _distinct(
            Cell(problem, row, entry in added)
            for entry, setup, reason in zip((*asked, *added), setups, reasons, strict=True)
            if not reason
            for initial in entry.weights()
            for row in _rows(problem, setup, initial, selection)
        )
    return cells


def _distinct(cells: Iterable[Cell]) -> list[Cell]:
    """Two URIs may name one version, and the versions of one architecture share their twin."""
    by_name: dict[str, Cell] = {}
    for cell in cells:
        first = by_name.setdefault(cell.setup.name, cell)
        if first is not cell and first.setup.config != cell.setup.config:
            raise InputError(f"Two models are called {cell.setup.name!r}. Give one another 'name'.")
    return list(by_name.values())


def _rows(
    problem: Problem, setup: ModelSetup, initial: InitialWeights, selection: Selection
) -> list[ModelSetup]:
    """Return the model with these weights under each adaptation and grid point, with its twin."""
    rows = [
        with_plugin_metrics(problem, variant)
        for adaptation in adapted(problem, setup.starting_from(initial), presets_of(selection))
        for variant in variants(selection, problem, adaptation)
    ]
    if initial.twin is None:
        return rows
    twins = _rows(problem, setup, initial.twin, selection)
    return [replace(row, twin=twin) for row, twin in zip(rows, twins, strict=True)]


def jobs_of(cells: Sequence[Cell], selection: Selection) -> list[TrainingJob]:
    """Find, split and audit the cells' windows, and return their jobs."""
    seeds = selection.seeds[:1] if selection.debug else selection.seeds
    fractions = sorted(set(selection.train_fractions), reverse=True)
    first: dict[tuple[str, str], Problem] = {}
    jobs = []
    for problem, its_cells in groupby(cells, key=lambda cell: cell.problem):
        folds = audited_splits(problem, data_folder(selection.data), trial=selection.debug)
        twin = first.setdefault((problem.task.name, folds[0].protocol), problem)
        if twin is not problem:
            raise InputError(
                f"The datasets {twin.dataset_name!r} and {problem.dataset_name!r} are the same "
                "recordings with the same split. Give each its own 'root' or pattern."
            )
        recordings = folds[0].examples.recordings
        n_subjects = len({selected.recording.subject for selected in recordings})
        say(
            f"{problem.dataset_name}: {counted(len(recordings), 'recording')} of "
            f"{counted(n_subjects, 'subject')}."
        )
        if selection.edition and edition_of(folds[0]) not in (None, selection.edition):
            warn(f"This edition of {problem.dataset_name} has {describe_edition(folds[0])}.")
        splits = [replace(fold, fraction=fraction) for fraction in fractions for fold in folds]
        jobs += [
            TrainingJob(split, cell.setup, seed, cell.floor_only)
            for cell, split, seed in product(
                _layered(its_cells, folds[0], selection), splits, seeds
            )
        ]
    return jobs


def layered_cells(cells: Sequence[Cell], selection: Selection) -> list[Cell]:
    """Return a cell for each layer that is probed. Finding the layers takes the recordings."""
    if not selection.layers:
        return list(cells)
    layered = []
    for problem, its_cells in groupby(cells, key=lambda cell: cell.problem):
        audited = audited_splits(problem, data_folder(selection.data))[0]
        layered += _layered(its_cells, audited, selection)
    return layered


def _layered(cells: Iterable[Cell], audited: AuditedSplit, selection: Selection) -> list[Cell]:
    return [
        replace(cell, setup=setup)
        for cell in cells
        for setup in by_layer(cell.setup, audited, selection.layers)
    ]


def _is_family(model: Any) -> bool:
    return isinstance(model, str) and model in _FAMILIES


def _models(models: Sequence[Any]) -> dict[str, ModelSpec]:
    specs: dict[str, ModelSpec] = {}
    for name in models:
        members = _family(str(name)) if _is_family(name) else [read_model(name)]
        for spec in members:
            if spec.name in FLOOR_MODELS and spec != read_model(spec.name):
                raise InputError(
                    f"{spec.name!r} is the name of a floor. Give yours another 'name'."
                )
            if specs.setdefault(spec.name, spec) != spec:
                raise InputError(f"Two models are called {spec.name!r}. Give one another 'name'.")
    return specs


def _family(name: str) -> list[ModelSpec]:
    specs = [s for s in map(read_model, list_models()) if _FAMILIES[name] in (None, s.family)]
    if not specs:
        raise InputError(f"The catalogue has no model for {name}. See 'cortally list models'.")
    return specs
