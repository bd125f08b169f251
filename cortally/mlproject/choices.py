"""What a command may change about the tasks and models that it names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Real
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.base.validation import fault_text
from cortally.catalog import ModelSetup, Problem, Recipe, TaskFile, TaskSpec
from cortally.catalog.editions import PAPER
from cortally.catalog.settings import Precision
from cortally.mlproject.edition import paper_editions

_TRIAL = {"batch_size": 8, "max_epochs": 2}
_TRIAL_BATCHES = 5
_PRECISIONS = get_args(Precision)


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The flags of a sweep that decide which runs it has. Each has its flag's name."""

    datasets: Sequence[str] = ()
    data: str | Path | None = None
    edition: str | None = None
    shuffle_labels: bool = False
    fractions: Sequence[float] = (1.0,)
    folds: int | None = None
    repeats: int | None = None
    train_on: Sequence[str] = ()
    grid: bool = False
    debug: bool = False
    max_hours: float | None = None
    checkpoints: Sequence[str] = ()
    random_weights: bool = False
    pretraining_datasets: Sequence[str] = ()
    adaptations: Sequence[str] = ()
    precision: str | None = None
    tracking_uri: str | None = None

    def __post_init__(self) -> None:
        if not all(isinstance(fraction, Real) for fraction in self.fractions):
            raise InputError("train_fractions must be a number, such as 0.05, or a list of them.")
        if bad := [fraction for fraction in self.fractions if not 0 < fraction <= 1]:
            raise InputError(f"--train-fraction is above 0 and at most 1, as 0.05; got {bad[0]:g}.")
        # Runs are looked up by the text of their tags, in which 1 is not 1.0.
        object.__setattr__(self, "fractions", tuple(map(float, self.fractions)))
        if self.max_hours is not None and not 0 < self.max_hours < float("inf"):
            raise InputError(f"The hours per epoch must be above 0; got {self.max_hours:g}.")
        if self.precision not in (None, *_PRECISIONS):
            raise InputError(unknown("precision", str(self.precision), _PRECISIONS))
        if self.edition not in (None, PAPER):
            raise InputError(unknown("edition", str(self.edition), [PAPER]))

    def problems(self, tasks: Sequence[TaskFile]) -> list[Problem]:
        """Pose each task on those of the chosen datasets that it has."""
        known = {"all", *(name for task in tasks for name in task.spec.datasets)}
        if strange := [name for name in self.datasets if name not in known]:
            raise InputError(unknown("dataset", strange[0], known))
        problems: dict[tuple[str, str], Problem] = {}
        for task in tasks:
            own = [name for name in self.datasets if name == "all" or name in task.spec.datasets]
            for posed in task.problems(own or self.datasets, shuffle_labels=self.shuffle_labels):
                problem = self._resplit(posed)
                if problems.setdefault((task.spec.name, problem.dataset_name), problem) != problem:
                    raise InputError(f"Two tasks are called {task.spec.name!r}. Rename one.")
        posed_all = list(problems.values())
        return paper_editions(posed_all) if self.edition else posed_all

    def variants(self, problem: Problem, setup: ModelSetup) -> Iterator[ModelSetup]:
        """Yield the setup as chosen. With the task's grid, a network has one for each point."""
        if setup.recipe is None:
            yield setup
            return
        changed: dict[str, Any] = {"max_hours_per_epoch": self.max_hours} if self.max_hours else {}
        changed |= {"precision": self.precision} if self.precision else {}
        if self.debug:
            seconds = _TRIAL["batch_size"] * _TRIAL_BATCHES * problem.window.duration
            changed |= _TRIAL | {"max_hours_per_epoch": seconds / 3600}
        grid = problem.task.grid if self.grid else {}
        for values in product(*grid.values()):
            point = dict(zip(grid, values, strict=True))
            text = ", ".join(f"{key}={value}" for key, value in point.items())
            yield replace(
                setup,
                label=f"{setup.name} ({text})" if point else setup.name,
                recipe=setup.recipe.overlaid(Recipe(**changed | point)),
            )

    def _resplit(self, problem: Problem) -> Problem:
        given = {"folds": self.folds, "repeats": self.repeats}
        given = {key: value for key, value in given.items() if value is not None}
        if not (given or self.train_on):
            return problem
        values = problem.task.model_dump(exclude_unset=True)
        own, name = values["datasets"][problem.dataset_name], problem.dataset_name
        own["split"] = problem.split.model_dump(exclude_unset=True) | given
        if self.train_on:
            others = [p.dataset_name for p in TaskFile(problem.task).problems(self.train_on)]
            own["train_on"] = [other for other in others if other != name]
            if not own["train_on"]:
                raise InputError(f"--train-on names no other dataset than {name!r}. Add one.")
        try:
            return replace(problem, task=TaskSpec.model_validate(values))
        except ValidationError as error:
            cause = fault_text(error.errors()[0])
            raise InputError(
                f"--folds, --repeats or --train-on do not fit {name!r}: {cause}."
            ) from error
