"""One task, model and seed, in the shape of a NeuralBench experiment."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cortally.base.shortages import shortages_named
from cortally.base.validation import check_types
from cortally.catalog.lookup import as_task
from cortally.mlproject.devices import on_device
from cortally.mlproject.edition import edition_of
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import plan_job
from cortally.mlproject.pretraining import saw_in_pretraining
from cortally.mlproject.training import TrainingJob
from cortally.tracking.schema import Stage, metric_key
from cortally.tracking.search import runs_by_key
from cortally.workflows.destination import Destination
from cortally.workflows.train import train_once

LOSSES = {
    "binary": "CrossEntropyLoss",
    "multiclass": "CrossEntropyLoss",
    "multilabel": "BCEWithLogitsLoss",
    "regression": "MSELoss",
    "retrieval": "ClipLoss",
}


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
    def _job(self) -> TrainingJob:
        choices = Selection(
            datasets=[self.dataset] if self.dataset else [],
            data=self.data,
            edition=self.edition,
            train_fractions=[self.train_fraction],
            tracking_uri=self.tracking_uri,
        )
        return plan_job(
            choices.replace(tasks=[self.task], models=[self.model], seed=self.seed, fold=self.fold)
        )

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
            "fold": job.inventory.fold,
            "train_fraction": self.train_fraction,
            "loss": LOSSES[task.objective],
            "metric": metric_key(Stage.TEST, task.metric),
            "category": task.category or None,
            "model_kind": setup.spec.family,
            "core": task.core == job.problem.dataset_name,
            "overlap": saw_in_pretraining(setup, job.problem),
            "protocol": job.inventory.protocol,
            "edition": edition_of(job.inventory),
            "model_config": setup.arguments,
            "preprocessing": setup.preprocessing.model_dump(),
            "training": setup.recipe.model_dump() if setup.recipe else {},
        }

    def is_finished(self) -> bool:
        """Whether :meth:`run` has nothing to train."""
        return bool(runs_by_key(self._destination.open(create=True), [self._job.key]))

    @shortages_named()
    def run(self) -> dict[str, float]:
        """Train unless the run is finished, and return its metrics."""
        with on_device(self.device):
            outcome = train_once(self._job, self._destination, force=False, fast=True)
        return dict(self._destination.open().client.get_run(outcome.run_id).data.metrics)

    @property
    def _destination(self) -> Destination:
        return Destination(self.experiment, self.tracking_uri)
