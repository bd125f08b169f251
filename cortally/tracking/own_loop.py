"""Runs for a user's own training loop."""

import copy
import math
import secrets
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from types import CodeType
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import unknown
from cortally.base.shortages import shortages_named
from cortally.catalog.labels import Objective
from cortally.catalog.task import HEADLINES
from cortally.metrics import Predictions, main_scores
from cortally.metrics.retrieval import FULL
from cortally.metrics.selection import FairChoice
from cortally.tracking.environment import describe_environment
from cortally.tracking.predictions import (
    definition_tags,
    describe_test_set,
    store_leave_outs,
    store_predictions,
    store_scores,
    store_val_predictions,
)
from cortally.tracking.pseudonyms import key_fingerprint, pseudonyms
from cortally.tracking.schema import MODALITIES, Artifact, Kind, Stage, Tag, metric_key, metric_name
from cortally.tracking.store import open_store
from cortally.tracking.user_arrays import as_names, class_fields, label_fields, number_fields
from cortally.tracking.writer import RunWriter, as_active_run, open_run

_PUBLIC_NAMES = "public"
_loops: dict[tuple[tuple[int, int], ...], tuple[str, list[CodeType]]] = {}


class Run:
    """An open run. It counts once it has a score and its ``with`` block ends without an error."""

    def __init__(self, writer: RunWriter, metric: str, objective: Objective) -> None:
        self._writer = writer
        self._objective = objective
        self._metric = metric
        self._scored = False
        self._validation = _ValidationLog(metric)
        self._predictions: dict[Stage, Predictions] = {}

    @property
    def run_id(self) -> str:
        """MLflow's ID of the run."""
        return self._writer.run_id

    @shortages_named()
    def log_predictions(
        self,
        y_true: Any,
        y_score: Any,
        *,
        subjects: Any = None,
        recordings: Any = None,
        classes: Sequence[Any] | None = None,
        positive: Any = None,
        items: Any = None,
        public_names: bool = False,
    ) -> dict[str, float]:
        """Store the test predictions, log their main metrics, and return every metric.

        Parameters
        ----------
        y_true : array
            Class indices, or members of ``classes``. For the other objectives, the targets in
            the shape of ``y_score``: 0 or 1 for each label, numbers, or vectors.
        y_score : array of shape (n_examples, n_outputs)
            Probabilities or logits, or else the predicted numbers or vectors. For two classes,
            the second's probability alone will do.
        subjects, recordings : arrays of shape (n_examples,), optional
            Where each example came from.
        classes : sequence, optional
            The class or label of each column of ``y_score``.
        positive : optional
            The class that sensitivity and specificity refer to.
        items : array of shape (n_examples,), optional
            For retrieval, what each example shows. By default, equal targets are one item.
        public_names : bool, default False
            Log subjects and recordings as they are, not as pseudonyms.
        """
        predictions, scores = self._read(
            y_true, y_score, subjects, recordings, classes, positive, items, public_names
        )
        self._check_unscored()
        store_predictions(self._writer, predictions)
        # The caller may fill its arrays again before the run ends.
        self._predictions[Stage.TEST] = copy.deepcopy(predictions)
        tested = describe_test_set(predictions)
        tags = {
            Tag.TEST_ORDER: tested.order,
            Tag.TEST_PEOPLE: tested.people,
            Tag.TEST_RECORDINGS: tested.recordings,
            Tag.TEST_TARGETS: tested.targets,
            Tag.LOOP: _calling_loop(),
        }
        if tested.people or tested.recordings:
            tags[Tag.PSEUDONYM_KEY] = _PUBLIC_NAMES if public_names else key_fingerprint()
        self._writer.log(tags=tags)
        store_scores(self._writer, {Stage.TEST: scores}, self._metric)
        self._scored = True
        return scores

    @shortages_named()
    def log_validation(
        self,
        y_true: Any,
        y_score: Any,
        *,
        subjects: Any = None,
        recordings: Any = None,
        classes: Sequence[Any] | None = None,
        positive: Any = None,
        items: Any = None,
        public_names: bool = False,
    ) -> dict[str, float]:
        """Add one epoch's or setting's validation predictions, and return their metrics.

        Call it for every epoch or setting that you choose among, and not only for the best. The
        run then gets ``val_fair/`` scores, which that choice does not flatter. The parameters are
        those of :meth:`log_predictions`.
        """
        predictions, scores = self._read(
            y_true, y_score, subjects, recordings, classes, positive, items, public_names
        )
        self._validation.add(predictions)
        return scores

    def log_score(self, score: float) -> None:
        """Log the test score of the run's metric, computed by yourself."""
        if not math.isfinite(score):
            raise InputError(f"The score is {score}, and must be finite. Check the model.")
        self._check_unscored()
        self._writer.log(
            metrics={metric_key(Stage.TEST, self._metric): score},
            tags=definition_tags(self._metric),
        )
        self._scored = True

    def log_metrics(self, metrics: Mapping[str, float], *, step: int = 0) -> None:
        """Log training curves, under keys such as ``train/loss`` and ``val/bal_acc``."""
        if metric_key(Stage.TEST, self._metric) in metrics:
            raise InputError("Log the test score once, with run.log_score or run.log_predictions.")
        self._writer.log(metrics=metrics, step=step)

    def _read(
        self,
        y_true: Any,
        y_score: Any,
        subjects: Any,
        recordings: Any,
        classes: Sequence[Any] | None,
        positive: Any,
        items: Any,
        public_names: bool,
    ) -> tuple[Predictions, dict[str, float]]:
        if self._objective == "multilabel":
            fields = label_fields(y_true, y_score, classes)
        elif self._objective in ("regression", "retrieval"):
            fields = number_fields(y_true, y_score, self._objective, items)
        else:
            fields = class_fields(y_true, y_score, classes, positive)
        n_examples = len(fields["y_score"])

        def logged(what: str, prefix: str, values: Any) -> np.ndarray:
            if values is None:
                return np.full(n_examples, "")
            names = as_names(what, values, n_examples)
            return np.array(names if public_names else pseudonyms(prefix, names))

        predictions = Predictions(
            example=np.arange(n_examples),
            subject=logged("subjects", "sub", subjects),
            recording=logged("recordings", "rec", recordings),
            objective=self._objective,
            **fields,
        )
        if predictions.y_pred is not None:
            predictions = predictions.answering(predictions.y_score, predictions.y_pred)
        scores = predictions.scores(also=[self._metric])
        if self._metric not in scores:
            raise InputError(
                f"{unknown('metric', self._metric, scores)} These are for {self._objective}: "
                "give start_run another objective, or log any other score with run.log_score."
            )
        return predictions, scores

    def _check_unscored(self) -> None:
        if self._scored:
            raise InputError(
                "This run already has its test score. Start a run for each model and seed."
            )

    def _complete(self) -> None:
        if not self._scored:
            raise InputError(
                "The run ended without a score, and is marked as failed. Call "
                "run.log_predictions or run.log_score inside the 'with' block."
            )
        fair = self._validation.store(self._writer)
        if fair is not None:
            self._predictions[Stage.VAL] = fair
        if self._predictions:
            store_leave_outs(self._writer, self._predictions, self._metric)
        self._writer.complete(metric_key(Stage.TEST, self._metric))


@contextmanager
def start_run(
    *,
    task: str,
    model: str,
    seed: int,
    dataset: str | None = None,
    objective: Objective = "multiclass",
    metric: str | None = None,
    fold: int | None = None,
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
    objective : {"binary", "multiclass", "multilabel", "regression", "retrieval"}
        How ``log_predictions`` reads and scores its arrays.
    metric : str, optional
        The headline metric, by which models are ranked. The default is the objective's.
    fold : int, optional
        Which of several test sets this is. A seed's folds are averaged. A run with the model,
        seed and fold of an earlier one replaces it, if its user, params and test set are the same.
    modality : str, optional
        Defaults to the task's prefix, as in ``eeg/p3``.
    params : mapping, optional
        Settings to compare runs by in MLflow's UI. Runs whose params differ, other than in a
        seed, fold, path, time or ID, are different configurations, and are never averaged.
    experiment, tracking_uri : str, optional
        Where to log. The defaults are those of the command line.
    """
    if objective not in HEADLINES:
        raise InputError(unknown("objective", str(objective), HEADLINES))
    dataset = task if dataset is None else dataset
    metric = HEADLINES[objective] if metric is None else metric
    for what, name in {"task": task, "dataset": dataset, "model": model, "metric": metric}.items():
        if not isinstance(name, str) or not name.strip() or len(name) > 200 or "\0" in name:
            raise InputError(f"{what} must be a name of 1 to 200 characters, not {name!r}.")
    for what, number in {"seed": seed, "fold": 0 if fold is None else fold}.items():
        if not isinstance(number, Integral):
            raise InputError(f"{what} must be a whole number, not {number!r}.")
    settings = {k: str(v) for k, v in (params or {}).items() if not _is_repeat(k)}
    prefix = task.partition("/")[0]
    tags = {
        Tag.TASK: task,
        Tag.DATASET: dataset,
        Tag.MODEL: model,
        Tag.SEED: int(seed),
        Tag.FOLD: None if fold is None else int(fold),
        Tag.CONFIG: hash_json(settings) if settings else None,
        Tag.MODALITY: modality or (prefix if prefix in MODALITIES else None),
    }
    store = open_store(experiment, tracking_uri, create=True, only_to_write=True)
    with (
        open_run(store, f"{model} {dataset} seed {seed}", Kind.TRAIN, tags) as writer,
        as_active_run(writer),
    ):
        writer.log(params=params)
        writer.log_json(Artifact.ENVIRONMENT, describe_environment())
        run = Run(writer, metric_name(metric), objective)
        yield run
        run._complete()


def _calling_loop() -> str:
    """Return a token that two calls share if one process made them from the same place.

    The folds of sorted trials can have the same labels in the same order. Only this then tells a
    loop over them from a script that is run again.
    """
    calls = [(frame.f_code, frame.f_lasti) for frame, _ in traceback.walk_stack(sys._getframe(1))]
    place = tuple((id(code), position) for code, position in calls)
    # The code is kept, or a notebook's cell that is run again might get the same id.
    return _loops.setdefault(place, (secrets.token_hex(6), [code for code, _ in calls]))[0]


def _is_repeat(param: str) -> bool:
    return "seed" in param.casefold() or param.casefold() == "fold"


class _ValidationLog:
    """Gathers the epochs or settings that a user's own loop chooses among."""

    def __init__(self, metric: str) -> None:
        self._metric = metric
        # A loop's training data are not known, and retrieval is usually tested on new stimuli.
        self._choice = FairChoice(metric, by_item=metric.startswith(FULL))
        self._first: Predictions | None = None

    def add(self, candidate: Predictions) -> None:
        """Take one more epoch's or setting's predictions."""
        first = self._first = self._first or copy.deepcopy(candidate)
        names = ("y_true", "subject", "recording", "classes")
        if not all(np.array_equal(getattr(first, n), getattr(candidate, n)) for n in names):
            raise InputError(
                "log_validation needs the same examples, in the same order, in each call. Do not "
                "shuffle the validation data, and start a run for each fold."
            )
        self._choice.add(candidate)

    def store(self, run: RunWriter) -> Predictions | None:
        """Store and return the fair predictions, if there are any, and log their main scores."""
        if not self._first:
            return None
        fair = self._choice.finish(self._first)
        if not fair:
            warn(
                "The validation data are too few for some to choose the epoch for the others, so "
                "the run has no val_fair/ score. Use three people or more, and two of each class."
            )
            return None
        store_val_predictions(run, fair)
        scores = main_scores(fair.scores(also=[self._metric]), [self._metric])
        run.log(metrics={metric_key(Stage.FAIR, name): score for name, score in scores.items()})
        return fair
