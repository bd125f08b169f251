"""The runs that a set of tasks, models and seeds calls for, and the key of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from cortally.base.errors import InputError, counted, unknown, warn
from cortally.base.folders import data_folder
from cortally.base.hashing import hash_json
from cortally.base.terminal import say
from cortally.catalog import ModelSetup, ModelSpec, Problem, list_models, read_model, read_task
from cortally.metrics import MULTICLASS_METRICS
from cortally.mlproject.data import Inventory, take_inventory
from cortally.tracking.schema import FLOOR_MODELS

FIRST_SEED = 33
MAX_SEEDS = 1000


@dataclass(frozen=True)
class Cell:
    """One model on one problem, before any recording is looked at."""

    problem: Problem
    setup: ModelSetup
    floor_only: bool


@dataclass(frozen=True)
class Job:
    """One model and seed on one problem. ``floor_only`` marks a floor that nobody asked to rank."""

    inventory: Inventory
    setup: ModelSetup
    seed: int
    floor_only: bool = False

    @property
    def problem(self) -> Problem:
        """The task and dataset."""
        return self.inventory.problem

    @cached_property
    def key(self) -> str:
        """A hash of all that decides the run's result, and of the names that it is filed under."""
        names = [self.problem.task.name, self.problem.dataset_name]
        return hash_json([names, self.inventory.protocol, self.setup.config, self.seed])

    def __str__(self) -> str:
        return f"{self.setup.name} {self.problem.dataset_name} seed {self.seed}"


def first_seeds(n_seeds: int) -> range:
    """Return the protocol's seeds: 33, 34, ..."""
    if not 1 <= n_seeds <= MAX_SEEDS:
        raise InputError(f"--seeds counts the seeds, from 1 to {MAX_SEEDS}; got {n_seeds}.")
    return range(FIRST_SEED, FIRST_SEED + n_seeds)


def plan_cells(
    tasks: Sequence[str | Path],
    models: Sequence[str | Path],
    *,
    datasets: Sequence[str] = (),
    shuffle_labels: bool = False,
    add_floor: bool = True,
) -> list[Cell]:
    """Check all names and settings, and pair each problem with each model."""
    specs = _models(models)
    floors = [read_model(name) for name in FLOOR_MODELS if add_floor and name not in specs]
    cells = []
    for problem in _problems(tasks, datasets, shuffle_labels):
        setups = [problem.setup(model) for model in (*specs.values(), *floors)]
        _check_settings(problem, setups)
        cells += [Cell(problem, setup, setup.name not in specs) for setup in setups]
    return cells


def plan_jobs(
    tasks: Sequence[str | Path],
    models: Sequence[str | Path],
    seeds: Sequence[int],
    *,
    datasets: Sequence[str] = (),
    data: str | Path | None = None,
    shuffle_labels: bool = False,
    add_floor: bool = True,
) -> list[Job]:
    """Plan the cells, then find their recordings. No signal is read."""
    if bad := [seed for seed in seeds if not 0 <= seed < 2**32]:
        raise InputError(f"A seed must lie between 0 and 2**32 - 1; got {bad[0]}.")
    cells = plan_cells(
        tasks, models, datasets=datasets, shuffle_labels=shuffle_labels, add_floor=add_floor
    )
    jobs = []
    first: dict[tuple[str, str], Problem] = {}
    for problem, own in groupby(cells, key=lambda cell: cell.problem):
        inventory = take_inventory(problem, data_folder(data))
        twin = first.setdefault((problem.task.name, inventory.protocol), problem)
        if twin is not problem:
            raise InputError(
                f"The datasets {twin.dataset_name!r} and {problem.dataset_name!r} are the same "
                "recordings with the same split. Give each its own 'root' or pattern."
            )
        n_subjects = len({recording.subject for recording in inventory.recordings})
        say(
            f"{problem.dataset_name}: {counted(len(inventory.recordings), 'recording')} of "
            f"{counted(n_subjects, 'subject')}."
        )
        jobs += [Job(inventory, c.setup, seed, c.floor_only) for c in own for seed in seeds]
    return jobs


def _models(models: Sequence[str | Path]) -> dict[str, ModelSpec]:
    specs: dict[str, ModelSpec] = {}
    for name in [m for model in models for m in (list_models() if model == "all" else [model])]:
        spec = read_model(name)
        if specs.setdefault(spec.name, spec) != spec:
            raise InputError(f"Two models are called {spec.name!r}. Give one another 'name'.")
    return specs


def _problems(
    names: Sequence[str | Path], datasets: Sequence[str], shuffle_labels: bool
) -> list[Problem]:
    """Pose each task on those of ``datasets`` that it has."""
    tasks = [read_task(name) for name in names]
    known = {"all", *(name for task in tasks for name in task.spec.datasets)}
    if strange := [name for name in datasets if name not in known]:
        raise InputError(unknown("dataset", strange[0], known))
    problems: dict[tuple[str, str], Problem] = {}
    for task in tasks:
        own = [name for name in datasets if name == "all" or name in task.spec.datasets]
        for problem in task.problems(own or datasets, shuffle_labels=shuffle_labels):
            if problems.setdefault((task.spec.name, problem.dataset_name), problem) != problem:
                raise InputError(f"Two tasks are called {task.spec.name!r}. Rename one.")
    return list(problems.values())


def _check_settings(problem: Problem, setups: list[ModelSetup]) -> None:
    task = problem.task
    if task.metric not in MULTICLASS_METRICS:
        raise InputError(f"In {task.name!r}: {unknown('metric', task.metric, MULTICLASS_METRICS)}")
    monitors = (*MULTICLASS_METRICS, "loss")
    for recipe in (setup.recipe for setup in setups):
        if recipe and recipe.monitor not in monitors:
            raise InputError(f"In {task.name!r}: {unknown('monitor', recipe.monitor, monitors)}")
    known = {*list_models(), *(setup.name for setup in setups)}
    for name in task.models.keys() - known:
        warn(f"Unused settings under 'models' in {task.name!r}: {unknown('model', name, known)}")
