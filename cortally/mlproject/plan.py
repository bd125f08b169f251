"""The runs that a set of tasks, models and seeds calls for, and the key of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from pathlib import Path
from typing import Any

from cortally.base.errors import InputError
from cortally.base.folders import data_folder
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.base.terminal import say
from cortally.catalog import (
    ModelSetup,
    ModelSpec,
    Problem,
    define_model,
    list_models,
    read_model,
    read_task,
)
from cortally.catalog.model import InitialWeights
from cortally.catalog.settings import as_list
from cortally.mlproject.adaptations import adapted, check_presets
from cortally.mlproject.checks import check_settings, not_applicable
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.edition import describe_edition, edition_of
from cortally.mlproject.options import Selection
from cortally.mlproject.pretraining import check_pretraining
from cortally.mlproject.selection import posed_problems, variants
from cortally.mlproject.starts import starts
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


def first_seeds(n_seeds: int) -> Sequence[int]:
    """Return the protocol's seeds: 33, 34, ..."""
    return Selection(n_seeds=n_seeds).seeds


def given_models(models: Any) -> list[Any]:
    """Take one model, a list of them, or a dict from names to them."""
    if isinstance(models, Mapping):
        return [define_model(model, name=name) for name, model in models.items()]
    return list(as_list(models))


def plan_cells(
    tasks: Sequence[str | Path],
    models: Sequence[Any],
    choices: Selection,
    *,
    add_floor: bool = True,
) -> list[Cell]:
    """Check all names and settings, and pair each problem with each model that applies to it."""
    named = _models(models)
    check_presets(named.values(), choices.adaptations)
    by_hand = [
        name for name in named if not any(_is_family(model) for model in models) or name in models
    ]
    floors = {name: read_model(name) for name in FLOOR_MODELS if add_floor and not choices.debug}
    cells, started = [], starts(list(named.values()), choices)
    problems = posed_problems(choices, [read_task(name) for name in tasks])
    for problem in problems:
        specs = named or _models([_DEFAULT_MODELS[problem.task.modality]])
        setups = [problem.setup(model) for model in (floors | specs).values()]
        setups.sort(key=lambda setup: [*specs, *floors].index(setup.name))
        check_settings(problem, setups)
        reasons = {setup.name: not_applicable(problem, setup.spec) for setup in setups}
        if all(reasons[name] for name in specs):
            reason = reasons[next(iter(specs))]
            raise InputError(f"None of the models applies to {problem.task.name!r}. {reason}")
        for name in (name for name in specs if reasons[name] and name in by_hand):
            warn(f"{name} is not run on {problem.task.name!r}. {reasons[name]}")
        cells += [
            Cell(problem, variant, setup.name not in specs)
            for setup in setups
            if not reasons[setup.name]
            for start in started.get(setup.name, [InitialWeights(setup.name)])
            for way in adapted(problem, setup.starting_from(start), choices.adaptations)
            for variant in variants(choices, problem, way)
        ]
    check_pretraining([cell.setup for cell in cells], problems)
    return cells


def plan_jobs(
    tasks: Sequence[str | Path],
    models: Sequence[Any],
    seeds: Sequence[int],
    choices: Selection,
    *,
    add_floor: bool = True,
) -> list[Job]:
    """Plan the cells, and their jobs."""
    if bad := [seed for seed in seeds if not 0 <= seed < 2**32]:
        raise InputError(f"A seed must lie between 0 and 2**32 - 1; got {bad[0]}.")
    return jobs_of(plan_cells(tasks, models, choices, add_floor=add_floor), seeds, choices)


def jobs_of(cells: Sequence[Cell], seeds: Sequence[int], choices: Selection) -> list[Job]:
    """Find, split and audit the cells' windows. Nothing is preprocessed."""
    jobs = []
    first: dict[tuple[str, str], Problem] = {}
    for problem, own in groupby(cells, key=lambda cell: cell.problem):
        folds = audited_splits(problem, data_folder(choices.data), trial=choices.debug)
        twin = first.setdefault((problem.task.name, folds[0].protocol), problem)
        if twin is not problem:
            raise InputError(
                f"The datasets {twin.dataset_name!r} and {problem.dataset_name!r} are the same "
                "recordings with the same split. Give each its own 'root' or pattern."
            )
        members = folds[0].examples.recordings
        n_subjects = len({member.recording.subject for member in members})
        say(
            f"{problem.dataset_name}: {counted(len(members), 'recording')} of "
            f"{counted(n_subjects, 'subject')}."
        )
        if choices.edition and edition_of(folds[0]) not in (None, choices.edition):
            warn(f"This edition of {problem.dataset_name} has {describe_edition(folds[0])}.")
        fractions = sorted(set(choices.train_fractions), reverse=True)
        splits = [replace(fold, fraction=fraction) for fraction in fractions for fold in folds]
        jobs += [
            Job(split, cell.setup, seed, cell.floor_only)
            for cell, split, seed in product(own, splits, seeds[:1] if choices.debug else seeds)
        ]
    return jobs


def plan_job(task: str | Path, model: Any, seed: int, fold: int | None, choices: Selection) -> Job:
    """Plan exactly one run."""
    jobs = plan_jobs([task], [model], [seed], choices, add_floor=False)
    chosen = [job for job in jobs if fold in (None, job.inventory.fold)]
    if not chosen:
        raise InputError(f"The folds are 0 to {jobs[-1].inventory.fold}; got {fold}.")
    if len(chosen) > 1:
        raise InputError(
            f"This is several runs: {listing(chosen, limit=5)}. Name one dataset, model, fold and "
            "fraction, or use 'cortally run'."
        )
    return chosen[0]


def _is_family(model: Any) -> bool:
    return isinstance(model, str) and model in _FAMILIES


def _models(models: Sequence[Any]) -> dict[str, ModelSpec]:
    specs: dict[str, ModelSpec] = {}
    for name in models:
        for spec in _family(str(name)) if _is_family(name) else [read_model(name)]:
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
