"""Applies a selection to the tasks and models that it names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cortally.base.errors import InputError
from cortally.base.imports import lacks_extra
from cortally.base.phrases import unknown
from cortally.base.terminal import say
from cortally.base.validation import fault_text
from cortally.catalog import ModelSetup, Problem, Recipe, TaskFile, TaskSpec
from cortally.catalog.lookup import (
    as_task,
    is_file_name,
    list_tasks,
    read_suite,
    read_task,
    refuse_recordings,
)
from cortally.mlproject.data.sources.pyntbci import recordings_file
from cortally.mlproject.edition import paper_editions
from cortally.mlproject.options import Selection
from cortally.tracking.schema import MODALITIES

DEMO = "demo"
DEMO_MODELS = ("eegnet", "ridge", "handcrafted", "dummy")
_TRIAL = {"batch_size": 8, "max_epochs": 2}
_TRIAL_BATCHES = 5


def spelled_out(selection: Selection, modality: str | None = None) -> Selection:
    """Replace a suite, ``all`` and ``demo`` by the tasks that they stand for.

    A suite supplies the tasks and the datasets that are not named. With a ``modality``, the
    catalogue's tasks are those of that modality, and need not be named with it.
    """
    prefix = f"{modality}/" if modality else ""
    names, datasets = [as_task(task) for task in selection.tasks], selection.datasets
    every = [name for name in list_tasks() if name.partition("/")[0] in MODALITIES]
    if selection.suite:
        suite = read_suite(str(selection.suite))
        every, names, datasets = list(suite.tasks), names or ["all"], datasets or suite.datasets
    every = [name for name in every if is_file_name(name) or name.startswith(prefix)]
    tasks: list[str | Path] = []
    for name in names:
        if name == "all_multi_dataset":
            tasks += [task for task in every if len(read_task(task).problems(["all"])) > 1]
        elif name == "all":
            tasks += every
        elif prefix and not is_file_name(str(name)):
            if f"{prefix}{name}" not in list_tasks():
                refuse_recordings(str(name))
            tasks.append(prefix + str(name).removeprefix(prefix))
        else:
            tasks.append(demo_task() if name == DEMO else name)
    if not tasks:
        raise InputError(
            "There is no task to run. Name one of 'cortally list tasks', or a `suite`."
        )
    return selection.replace(tasks=tasks, datasets=datasets, suite=None)


def demo_task() -> str:
    """Return the task of the real recordings if they are installed, else the simulated one."""
    if recordings_file():
        say("Demo on real EEG: five people's c-VEP recordings (Thielen et al. 2021).")
        return "demo/cvep"
    say(f"Demo on simulated EEG, made with MNE. {lacks_extra('Real EEG', 'pyntbci', 'demo')}")
    return "demo/simulated"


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
    grid = {key: values for key, values in grid.items() if key in setup.recipe_keys}
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        text = ", ".join(f"{key}={value}" for key, value in point.items())
        label = f"{setup.name} ({text})" if point else setup.name
        yield replace(setup, label=label).with_training(Recipe(**changed | point))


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
