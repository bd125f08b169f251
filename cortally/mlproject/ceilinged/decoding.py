"""A decoding task as a benchmark."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cortally.base.errors import InputError
from cortally.catalog import read_task
from cortally.metrics.lookup import computed_info
from cortally.mlproject.ceilinged.interface import BenchmarkBase
from cortally.mlproject.ceilinged.score import Score
from cortally.mlproject.checks import check_targets
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.data.windows.cutting import load_windows
from cortally.mlproject.model_check import check_on_task
from cortally.mlproject.models import check_model_fits, fit_model
from cortally.mlproject.options import FIRST_SEED, Selection
from cortally.mlproject.selection import posed_problems

if TYPE_CHECKING:
    from cortally.mlproject.training import TrainingJob


class TaskBenchmark(BenchmarkBase):
    """Trains a model by the task's protocol, on its core dataset or on ``dataset``.

    Labels are exact, so the ceiling is the metric's best value. An error cannot be divided by
    that: its score is the share of dummy's error that the model removes.
    """

    def __init__(
        self, task: str | Path, *, dataset: str | None = None, data: str | Path | None = None
    ) -> None:
        self._selection = Selection(tasks=[task], datasets=[dataset] if dataset else [], data=data)
        problems = posed_problems(self._selection, [read_task(task)])
        spec = problems[0].task
        self.metric, info = spec.metric, computed_info(spec.metric)
        self._is_error = info is not None and not info.higher_is_better
        if info and not (info.perfect == 0 if self._is_error else 0 < info.perfect < math.inf):
            raise InputError(
                f"{spec.metric} is perfect at {info.perfect:g}, which cannot serve as a ceiling. "
                "Give the task a score that rises to a value above 0, or an error that falls to 0."
            )
        super().__init__(
            "-".join([spec.name, *([dataset] if dataset else []), spec.metric]),
            Score(info.perfect if info else 1.0, 0.0, bounds="score"),
            spec.version,
            ("decoding", spec.modality),
            "\n".join(dict.fromkeys(filter(None, (p.dataset.citation for p in problems)))) or None,
        )

    def __call__(self, candidate: Any, *, seed: int = 33) -> Score:
        """Return the mean over folds and datasets. The error is the standard error among them."""
        raw = self._raw(candidate, seed)
        if not self._is_error:
            return Score(
                raw / self.ceiling, raw.error / self.ceiling, raw=raw, ceiling=self.ceiling
            )
        floor = self._raw("dummy", seed).center
        return Score(1 - raw.center / floor, raw.error / floor, raw=raw, ceiling=self.ceiling)

    def jobs(self, selection: Selection, *, add_floor: bool = False) -> list["TrainingJob"]:
        """Plan the runs that ``cortally run`` would make of the selection's models and seeds."""
        from cortally.mlproject.plan import plan  # It imports MLflow.

        mine = self._selection
        selection = selection.replace(tasks=mine.tasks, datasets=mine.datasets, data=mine.data)
        return plan(selection, add_floor=add_floor)

    def preallocate_memory(self, candidate: Any) -> None:
        for job, windows in self._loaded(candidate, FIRST_SEED):
            check_model_fits(job.setup, windows)
            check_on_task(job.setup, windows)

    def _loaded(self, candidate: Any, seed: int) -> Iterator[tuple["TrainingJob", Windows]]:
        jobs = self.jobs(Selection(models=[candidate], seed=seed))
        if len({job.setup.name for job in jobs}) > 1:
            raise InputError(
                "A benchmark scores one model at a time. Use cortally.run for several."
            )
        for job in jobs:
            windows = load_windows(job.audited, job.setup.preprocessing)
            check_targets(job.problem, job.setup, windows)
            yield job, windows

    def _raw(self, candidate: Any, seed: int) -> Score:
        fits = (
            fit_model(job.setup, windows, seed, lambda *_: None)
            for job, windows in self._loaded(candidate, seed)
        )
        parts = np.array([fit.test.scores(also=[self.metric])[self.metric] for fit in fits])
        error = parts.std(ddof=1) / math.sqrt(len(parts)) if len(parts) > 1 else math.nan
        return Score(parts.mean(), error, raw=parts, metric=self.metric)
