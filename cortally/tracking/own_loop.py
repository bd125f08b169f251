"""Runs for a user's own training loop."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np

from cortally.base.errors import InputError, unknown
from cortally.base.hashing import hash_json
from cortally.tracking.active import as_active_run
from cortally.tracking.environment import describe_environment
from cortally.tracking.predictions import Predictions, store_predictions
from cortally.tracking.pseudonyms import pseudonyms
from cortally.tracking.schema import Artifact, Kind, Stage, Tag, metric_key, metric_name
from cortally.tracking.store import open_store
from cortally.tracking.user_arrays import as_array, as_names, as_probabilities, as_targets
from cortally.tracking.writer import RunWriter, open_run


class Run:
    """An open run. It counts once it has a score and its ``with`` block ends without an error."""

    def __init__(self, writer: RunWriter, metric: str) -> None:
        self._writer = writer
        self._metric = metric
        self._scored = False

    @property
    def run_id(self) -> str:
        """MLflow's ID of the run."""
        return self._writer.run_id

    def log_predictions(
        self,
        y_true: Any,
        y_score: Any,
        *,
        subjects: Any = None,
        recordings: Any = None,
        classes: Sequence[Any] | None = None,
        public_names: bool = False,
    ) -> dict[str, float]:
        """Store the test predictions, and log and return every metric of them.

        Parameters
        ----------
        y_true : array of shape (n_examples,)
            Class indices, or members of ``classes``.
        y_score : array of shape (n_examples, n_classes)
            Probabilities or logits. For two classes, the second's probability alone will do.
        subjects, recordings : arrays of shape (n_examples,), optional
            Where each example came from.
        classes : sequence, optional
            The class of each column of ``y_score``.
        public_names : bool, default False
            Log subjects and recordings as they are, not as pseudonyms.
        """
        probabilities = as_probabilities(y_score)
        n_examples, n_classes = probabilities.shape

        def logged(what: str, prefix: str, values: Any) -> np.ndarray:
            if values is None:
                return np.full(n_examples, "")
            names = as_names(what, values, n_examples)
            return np.array(names if public_names else pseudonyms(prefix, names))

        predictions = Predictions(
            y_true=as_targets(y_true, classes, probabilities.shape),
            y_score=probabilities,
            example=np.arange(n_examples),
            subject=logged("subjects", "sub", subjects),
            recording=logged("recordings", "rec", recordings),
            classes=as_array(range(n_classes) if classes is None else classes).astype(str),
        )
        scores = predictions.scores()
        if self._metric not in scores:
            raise InputError(
                f"{unknown('metric', self._metric, scores)} Log any other with run.log_score."
            )
        self._check_unscored()
        store_predictions(self._writer, predictions)
        self._log_test(scores)
        return scores

    def log_score(self, score: float) -> None:
        """Log the test score of the run's metric, computed by yourself."""
        if not math.isfinite(score):
            raise InputError(f"The score is {score}, and must be finite. Check the model.")
        self._check_unscored()
        self._log_test({self._metric: score})

    def log_metrics(self, metrics: Mapping[str, float], *, step: int = 0) -> None:
        """Log training curves, under keys such as ``train/loss`` and ``val/bal_acc``."""
        if metric_key(Stage.TEST, self._metric) in metrics:
            raise InputError("Log the test score once, with run.log_score or run.log_predictions.")
        self._writer.log(metrics=metrics, step=step)

    def _check_unscored(self) -> None:
        if self._scored:
            raise InputError(
                "This run already has its test score. Start a run for each model and seed."
            )

    def _log_test(self, scores: dict[str, float]) -> None:
        self._writer.log(metrics={metric_key(Stage.TEST, k): v for k, v in scores.items()})
        self._scored = True

    def _complete(self) -> None:
        if not self._scored:
            raise InputError(
                "The run ended without a score, and is marked as failed. Call "
                "run.log_predictions or run.log_score inside the 'with' block."
            )
        self._writer.complete(metric_key(Stage.TEST, self._metric))


@contextmanager
def start_run(
    *,
    task: str,
    model: str,
    seed: int,
    dataset: str | None = None,
    metric: str = "bal_acc",
    modality: str | None = None,
    params: Mapping[str, object] | None = None,
    experiment: str | None = None,
    tracking_uri: str | None = None,
) -> Iterator[Run]:
    """Open a run for one model and seed, to be benchmarked beside any other.

    Inside the block it is also MLflow's active run, so ``mlflow.log_artifact`` and its like work.

    Parameters
    ----------
    task, model, seed
        What is trained.
    dataset : str, optional
        Defaults to the task.
    metric : str, default "bal_acc"
        The headline metric, by which models are ranked.
    modality : str, optional
        Defaults to the task's prefix, as in ``eeg/p3``.
    params : mapping, optional
        Settings to compare runs by in MLflow's UI. Runs whose params differ, other than in a
        seed, are different configurations, and are never averaged.
    experiment, tracking_uri : str, optional
        Where to log. The defaults are those of the command line.
    """
    dataset = task if dataset is None else dataset
    for what, name in {"task": task, "dataset": dataset, "model": model, "metric": metric}.items():
        if not isinstance(name, str) or not name.strip() or len(name) > 200 or "\0" in name:
            raise InputError(f"{what} must be a name of 1 to 200 characters, not {name!r}.")
    if not isinstance(seed, Integral):
        raise InputError(f"seed must be a whole number, not {seed!r}.")
    settings = {k: str(v) for k, v in (params or {}).items() if "seed" not in k.casefold()}
    prefix = task.partition("/")[0]
    tags = {
        Tag.TASK: task,
        Tag.DATASET: dataset,
        Tag.MODEL: model,
        Tag.SEED: int(seed),
        Tag.CONFIG: hash_json(settings) if settings else None,
        Tag.MODALITY: modality or (prefix if prefix in ("eeg", "meg", "fmri") else None),
    }
    store = open_store(experiment, tracking_uri, create=True, only_to_write=True)
    with (
        open_run(store, f"{model} {dataset} seed {seed}", Kind.TRAIN, tags) as writer,
        as_active_run(writer),
    ):
        writer.log(params=params)
        writer.log_json(Artifact.ENVIRONMENT, describe_environment())
        run = Run(writer, metric_name(metric))
        yield run
        run._complete()
