"""The studies that a set of jobs calls for, all that decides each, and what each has found."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cortally.base.hashing import hash_json
from cortally.base.model_uris import unmarked
from cortally.base.phrases import counted
from cortally.catalog import ModelSetup
from cortally.catalog.search import SearchSpace, TunedBy
from cortally.metrics import DEFAULT_MONITORS, main_scores
from cortally.metrics.lookup import higher_is_better
from cortally.mlproject.options import FIRST_SEED
from cortally.mlproject.training import TrainingJob
from cortally.mlproject.tuning.sampling import Trial
from cortally.mlproject.tuning.space import Params, Space, search_of
from cortally.tracking.schema import Tag, TrialEnd

SUFFIX = "+tuned"
_VERSION = 1  # Of the way in which trials are drawn, pruned and scored.
_CHANGE_A_MONITOR = ("monitor", "batch_size", "label_smoothing", "class_weights", "loss_scale")


@dataclass(frozen=True, eq=False)
class Study:
    """The search for the settings of ``job``'s model on its split. Trials have its seed."""

    job: TrainingJob
    space: Space
    sampler_seed: int
    prune: bool

    @property
    def metric(self) -> str:
        """The score of the validation part by which trials are compared."""
        return self.job.problem.task.metric

    @property
    def maximizes(self) -> bool:
        """Whether a larger value is a better one."""
        return higher_is_better(self.metric)

    @cached_property
    def watched(self) -> str | None:
        """What it prunes by: the metric if every epoch has it, else a monitor that trials share."""
        recipe, objective = self.job.setup.recipe, self.job.problem.task.objective
        if not (self.prune and recipe):
            return None
        if objective != "retrieval" and main_scores({self.metric: 0}, []):
            return self.metric
        varied = any(f"training.{key}" in self.space.distributions for key in _CHANGE_A_MONITOR)
        return None if varied else recipe.monitor or DEFAULT_MONITORS[objective]

    def directed(self, score: float) -> float:
        """Give a value of :attr:`watched` the sign with which it improves as the metric does."""
        assert self.watched
        return score if higher_is_better(self.watched) == self.maximizes else -score

    @cached_property
    def method(self) -> str:
        """A hash of what the studies of all folds and fractions share."""
        problem = self.job.problem
        names = [problem.task.name, problem.dataset_name, self.metric]
        search = [self.space.identity(), self.sampler_seed, self.prune, _VERSION]
        plugins = sorted(self.job.setup.plugin_metrics.items())
        return hash_json([*names, self.job.setup.identity(), *search, *plugins])

    @cached_property
    def key(self) -> str:
        """A hash of the method, the data and the split."""
        return hash_json([self.method, self.job.key])

    @property
    def tags(self) -> dict[Tag, object]:
        """What the runs of the study and of its trials are filed under."""
        problem, audited = self.job.problem, self.job.audited
        return {
            Tag.TASK: problem.task.name,
            Tag.DATASET: problem.dataset_name,
            Tag.MODEL: unmarked(self.job.setup.name),
            Tag.MODALITY: problem.task.modality,
            Tag.SEED: self.job.seed,
            Tag.FOLD: audited.fold,
            Tag.TRAIN_FRACTION: audited.fraction,
            Tag.PROTOCOL: audited.protocol,
        }

    def tuned(self, params: Params, study_run: str, n_trials: int) -> ModelSetup:
        """Return the model with the chosen settings, under its new name."""
        setup = self.space.applied(self.job.setup, params)
        tuning = TunedBy(study_run, n_trials, self.method)
        twin = None
        if setup.twin:  # Its name and its method are known without its own study's outcome.
            of_twin = replace(self, job=replace(self.job, setup=setup.twin))
            twin = of_twin.tuned(params, study_run, n_trials)
        return replace(setup, label=setup.name + SUFFIX, tuning=tuning, twin=twin)

    def __str__(self) -> str:
        return str(self.job).removesuffix(f" seed {self.job.seed}")


def plan_studies(
    jobs: Sequence[TrainingJob], *, sampler_seed: int, prune: bool
) -> list[Study | None]:
    """Return each job's study, which its seeds share, or None if there is nothing to tune.

    A model that is tuned anywhere has a study everywhere, so that it keeps one name.
    """
    ranked = (job for job in jobs if not job.floor_only)
    tunable = {j.setup.name for j in ranked if search_of(j.problem, j.setup) != SearchSpace()}
    studies: dict[str, Study] = {}
    firsts = [replace(job, seed=FIRST_SEED) for job in jobs]
    for job in firsts:
        if job.setup.name in tunable and not job.floor_only and job.key not in studies:
            space = Space.of(job.problem, job.setup)
            studies[job.key] = Study(job, space, sampler_seed, prune and bool(job.setup.recipe))
    return [studies.get(job.key) for job in firsts]


@dataclass(frozen=True)
class StudyResult:
    """A study, its run, and the trials that count for its budget."""

    study: Study
    run_id: str
    trials: list[Trial]

    @property
    def complete(self) -> list[Trial]:
        """The trials that have a value."""
        return [trial for trial in self.trials if trial.value is not None]

    @property
    def fitted(self) -> list[Trial]:
        """The trials that are complete or pruned."""
        return [trial for trial in self.trials if trial.state != TrialEnd.FAILED]

    @property
    def best(self) -> Trial:
        """The best trial. Of equals it is the earliest, so a tie keeps the untuned settings."""
        choose = max if self.study.maximizes else min
        return choose(self.complete, key=lambda trial: trial.value or 0.0)

    @cached_property
    def setup(self) -> ModelSetup:
        """The tuned model."""
        return self.study.tuned(self.best.params, self.run_id, len(self.trials))

    def rows(self) -> list[dict[str, Any]]:
        """Return a record of each trial."""
        best = self.best if self.complete else None
        return [
            {"trial": trial.number, "state": str(trial.state), "value": trial.value}
            | {"best": trial is best, **self.study.space.settings(trial.params)}
            | {"error": trial.error, "run_id": trial.run_id}
            for trial in self.trials
        ]

    def summary(self) -> str:
        """Say in a sentence which trial won."""
        states = [trial.state for trial in self.trials]
        others = (end for end in (TrialEnd.PRUNED, TrialEnd.FAILED) if end in states)
        counts = ", ".join(f"{states.count(end)} {end}" for end in others)
        remark = f" ({counts})" if counts else ""
        return (
            f"Of {counted(len(states), 'trial')}{remark}, trial "
            f"{self.best.number} is the best, with val/{self.study.metric} {self.best.value:.3f}"
        )

    def description(self) -> str:
        """Return Markdown with the best settings, as a model's file takes them."""
        groups: dict[str, dict[str, Any]] = {}
        for name, value in self.study.space.settings(self.best.params).items():
            group, _, key = name.partition(".")
            groups.setdefault(group, {})[key] = value
        lines = (f"    {group}: {json.dumps(values)}" for group, values in groups.items())
        return "\n".join([f"{self.summary()}.", "", *lines])[:5000]
