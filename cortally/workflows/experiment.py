"""One training run: ``cortally train``, and the same in the shape of a NeuralBench experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.base.shortages import shortages_named
from cortally.base.validation import check_types
from cortally.catalog.lookup import as_task
from cortally.mlproject.devices import on_device
from cortally.mlproject.edition import edition_of
from cortally.mlproject.executor import check_jobs, execute
from cortally.mlproject.jobs import Outcome
from cortally.mlproject.options import Compute
from cortally.mlproject.plan import plan_job
from cortally.mlproject.pretraining import saw_in_pretraining
from cortally.mlproject.status import status
from cortally.mlproject.training import TrainingJob
from cortally.tracking.launched import vacant
from cortally.tracking.schema import Kind, Stage, Tag, metric_key
from cortally.tracking.writer import open_run
from cortally.workflows.request import TRAIN, Request, RunRows

LOSSES = {
    "binary": "CrossEntropyLoss",
    "multiclass": "CrossEntropyLoss",
    "multilabel": "BCEWithLogitsLoss",
    "regression": "MSELoss",
    "retrieval": "ClipLoss",
}


def train_one(request: Request) -> RunRows:
    """Plan and train the request's only run."""
    return RunRows(score_rows([_train(plan_job(request.selection), request)]), [])


def score_rows(outcomes: Sequence[Outcome[TrainingJob]]) -> pd.DataFrame:
    """Return training runs as rows of the score table."""
    rows = []
    for outcome in outcomes:
        job = outcome.job
        row = {
            "model": job.setup.name,
            "task": job.problem.task.name,
            "dataset": job.problem.dataset_name,
            "metric": job.problem.task.metric,
            "score": outcome.score,
            "seed": job.seed,
            "run_id": outcome.run_id,
        }
        edition = edition_of(job.audited)
        rows.append(row | {"edition": edition} if edition else row)
    return pd.DataFrame(rows)


def _train(job: TrainingJob, request: Request) -> Outcome[TrainingJob]:
    """Train the job, unless its key is finished. A launched run then points to the earlier one."""
    store, launched = request.destination.open(create=True), request.destination.launched
    checked = check_jobs([job], store, request.training, Compute(workers=1))
    outcomes = execute(checked, adopt=launched)
    if outcomes.failures:
        raise outcomes.failures[0][1]
    (outcome,) = outcomes.finished
    if outcome.reused and vacant(store, launched):
        tags = {
            Tag.SAME_AS: outcome.run_id,
            Tag.DESCRIPTION: f"Already finished as the run {store.run_link(outcome.run_id)}.",
        }
        with open_run(store, f"{job} (reused)", Kind.TRAIN, tags, adopt=launched):
            pass
    return outcome


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """A run to make, with the arguments of ``cortally train``. The model may be an object."""

    task: str | Path
    model: Any = "eegnet"
    seed: int = 33
    dataset: str | None = None
    fold: int | None = None
    train_fraction: float = 1.0
    data: str | Path | None = None
    edition: str | None = None
    device: Any = None
    experiment: str | None = None
    tracking_uri: str | None = None

    def __post_init__(self) -> None:
        as_task(self.task)
        check_types(Experiment, vars(self))

    @cached_property
    def _request(self) -> Request:
        alike = ("seed", "fold", "data", "edition", "device", "experiment", "tracking_uri")
        return TRAIN.request(
            {name: getattr(self, name) for name in alike}
            | {"tasks": [self.task], "models": [self.model], "train_fractions": self.train_fraction}
            | {"datasets": self.dataset or ()}
        )

    @cached_property
    def _job(self) -> TrainingJob:
        return plan_job(self._request.selection)

    @property
    def config(self) -> dict[str, Any]:
        """What is trained, under NeuralBench's names."""
        job = self._job
        task, setup = job.problem.task, job.setup
        return {
            "task_name": task.name,
            "dataset_name": job.problem.dataset_name,
            "model_name": setup.name,
            "seed": self.seed,
            "fold": job.audited.fold,
            "train_fraction": self.train_fraction,
            "loss": LOSSES[task.objective],
            "metric": metric_key(Stage.TEST, task.metric),
            "category": task.category or None,
            "model_kind": setup.spec.family,
            "core": task.core == job.problem.dataset_name,
            "overlap": saw_in_pretraining([job.planned], self.tracking_uri)[0],
            "protocol": job.audited.protocol,
            "edition": edition_of(job.audited),
            "model_config": setup.arguments,
            "preprocessing": setup.preprocessing.model_dump(),
            "training": setup.training,
        }

    def is_finished(self) -> bool:
        """Whether :meth:`run` has nothing to train."""
        store = self._request.destination.open(create=True)
        statuses = status([self._job], store, self._request.training, with_failures=False)
        return statuses[self._job.key].is_done

    @shortages_named()
    def run(self) -> dict[str, float]:
        """Train unless the run is finished, and return its metrics."""
        with on_device(self.device):
            outcome = _train(self._job, self._request)
        store = self._request.destination.open()
        return dict(store.client.get_run(outcome.run_id).data.metrics)
