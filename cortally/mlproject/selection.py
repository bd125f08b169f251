"""Applies a selection to the tasks and models that it names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from pydantic import ValidationError

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.base.validation import fault_text
from cortally.catalog import ModelSetup, Problem, Recipe, TaskFile, TaskSpec
from cortally.mlproject.edition import paper_editions
from cortally.mlproject.options import Selection

_TRIAL = {"batch_size": 8, "max_epochs": 2}
_TRIAL_BATCHES = 5


def posed_problems(selection: Selection, tasks: Sequence[TaskFile]) -> list[Problem]:
    """Pose each task on those of the chosen datasets that it has."""
    known = {"all", *(name for task in tasks for name in task.spec.datasets)}
    strange = [name for name in selection.datasets if name not in known]
    if strange:
        raise InputError(unknown("dataset", strange[0], known))
    problems: dict[tuple[str, str], Problem] = {}
    for task in tasks:
        named = [name for name in selection.datasets if name == "all" or name in task.spec.datasets]
        for posed in task.problems(
            named or selection.datasets, shuffle_labels=selection.shuffle_labels
        ):
            problem = _resplit(selection, posed)
            if problems.setdefault((task.spec.name, problem.dataset_name), problem) != problem:
                raise InputError(f"Two tasks are called {task.spec.name!r}. Rename one.")
    posed_all = list(problems.values())
    return paper_editions(posed_all) if selection.edition else posed_all


def variants(selection: Selection, problem: Problem, setup: ModelSetup) -> Iterator[ModelSetup]:
    """Yield the setup as chosen. With the task's grid, a network has one for each point."""
    if setup.recipe is None:
        yield setup
        return
    changed: dict[str, Any] = (
        {"max_hours_per_epoch": selection.max_hours} if selection.max_hours else {}
    )
    changed |= {"precision": selection.precision} if selection.precision else {}
    if selection.debug:
        seconds = _TRIAL["batch_size"] * _TRIAL_BATCHES * problem.window.duration
        changed |= _TRIAL | {"max_hours_per_epoch": seconds / 3600}
    grid = problem.task.grid if selection.grid else {}
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        text = ", ".join(f"{key}={value}" for key, value in point.items())
        yield replace(
            setup,
            label=f"{setup.name} ({text})" if point else setup.name,
            recipe=setup.recipe.overlaid(Recipe(**changed | point)),
        )


def _resplit(selection: Selection, problem: Problem) -> Problem:
    given = {"folds": selection.folds, "repeats": selection.repeats}
    given = {key: value for key, value in given.items() if value is not None}
    if not (given or selection.train_on):
        return problem
    values = problem.task.model_dump(exclude_unset=True)
    dataset, name = values["datasets"][problem.dataset_name], problem.dataset_name
    dataset["split"] = problem.split.model_dump(exclude_unset=True) | given
    if selection.train_on:
        others = [p.dataset_name for p in TaskFile(problem.task).problems(selection.train_on)]
        dataset["train_on"] = [other for other in others if other != name]
        if not dataset["train_on"]:
            raise InputError(f"`train_on` names no other dataset than {name!r}. Add one.")
    try:
        return replace(problem, task=TaskSpec.model_validate(values))
    except ValidationError as error:
        cause = fault_text(error.errors()[0])
        raise InputError(
            f"`folds`, `repeats` or `train_on` do not fit {name!r}: {cause}."
        ) from error
