"""A run's test predictions and scores: stored, and read back without pickle."""

import copy
import hashlib
import json
import math
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from cortally.base.atomic import replacing
from cortally.base.errors import CortallyError, InputError, StoreError, describe
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.base.text import read_text
from cortally.base.validation import type_checked
from cortally.base.version import VERSION
from cortally.catalog.labels import Objective
from cortally.metrics import Predictions, main_scores
from cortally.metrics.leave_out import LeaveOut, leave_out
from cortally.metrics.retrieval import FULL
from cortally.metrics.selection import FairChoice
from cortally.tracking.artifacts import RunFiles, download
from cortally.tracking.connection import identity
from cortally.tracking.failures import explained
from cortally.tracking.schema import Artifact, Stage, Tag, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter

MAX_UNPACKED_BYTES = 16 * 2**30
MAX_SCORES_BYTES = 2**24
_RESTORE = "Restore it from a backup, or make the run again."
_WHOLE, _NUMBERS, _TEXT = "iu", "biuf", "U"


def read_predictions(path: Path, name: str) -> Predictions:
    """Read the file without pickle. Errors call it ``name``."""
    arrays = _arrays(path, name)
    if strange := sorted(arrays.keys() - {field.name for field in fields(Predictions)}):
        raise InputError(
            f"{name} holds {listing(repr(key[:40]) for key in strange)}, which this cortally does "
            f"not know. If a newer one wrote it, update cortally. {_RESTORE}"
        )
    try:
        _check(arrays)
    except ValueError as error:
        raise InputError(f"{name} is damaged: {error}. {_RESTORE}") from error
    values: dict[str, Any] = {key: a if a.ndim else a.item() for key, a in arrays.items()}
    return Predictions(**values)


def read_scores(path: Path, name: str) -> dict[str, dict[str, float]]:
    """Return the scores by stage and metric, with NaN for null. Errors call the file ``name``."""
    text = read_text(path, max_bytes=MAX_SCORES_BYTES)
    try:
        return {
            stage: {key: math.nan if score is None else score + 0.0 for key, score in own.items()}
            for stage, own in json.loads(text).items()
        }
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{name} is damaged: it holds no scores by stage. {_RESTORE}") from error


def _arrays(path: Path, name: str) -> dict[str, np.ndarray]:
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if (size := sum(own.file_size for own in archive.infolist())) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} "
                    f"GiB. {_RESTORE}"
                )
            for member in archive.namelist():
                with archive.open(member) as file:
                    arrays[member.removesuffix(".npy")] = np.lib.format.read_array(file)
                    if file.read(1):  # Only at its end is a member's checksum compared.
                        raise ValueError(f"{member} is longer than its header says")
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{name} does not fit in memory, or is damaged. It states {size / 2**30:.1f} GiB. "
            "Read it on a machine with more than that."
        ) from None
    except Exception as error:  # Damage shows in zip, zlib or NumPy's header, each in its way.
        raise InputError(f"{name} is damaged ({describe(error)}). {_RESTORE}") from error
    return arrays


def _check(arrays: Mapping[str, np.ndarray]) -> None:
    """Raise ValueError unless the arrays fit each other. A wrong shape could broadcast unseen."""

    def take(key: str, kinds: str, *shape: int | None, below: float | None = None) -> Any:
        if (array := arrays.get(key)) is None:
            raise ValueError(f"it has no {key!r}")
        fits = array.ndim == len(shape) and all(
            need in (None, have) for need, have in zip(shape, array.shape, strict=True)
        )
        if array.dtype.kind not in kinds or not fits:
            raise ValueError(f"{key!r} cannot be {array.dtype} of shape {array.shape}")
        if kinds != _TEXT:
            low, high = (-math.inf, math.inf) if below is None else (-1, below)
            if not (array.size and low < float(array.min()) and float(array.max()) < high):
                raise ValueError(f"{key!r} is empty, or has a value that it cannot have")
        return array

    if (objective := take("objective", _TEXT).item()) not in get_args(Objective):
        raise ValueError(f"there is no objective {objective!r:.40}")
    n, n_outputs = take("y_score", "f", None, None).shape
    take("example", _WHOLE, n)
    take("subject", _TEXT, n)
    take("recording", _TEXT, n)
    if not take("batch_size", _WHOLE, below=math.inf):
        raise ValueError("'batch_size' is 0")
    has_classes = objective in ("binary", "multiclass", "multilabel")
    take("classes", _TEXT, n_outputs if has_classes else None)
    if objective == "multilabel":
        take("y_true", _NUMBERS, n, n_outputs, below=2)
    elif has_classes:
        take("y_true", _WHOLE, n, below=n_outputs)
    elif objective == "retrieval" or "vectors" in arrays:
        take("y_true", _WHOLE, n, below=len(take("vectors", "f", None, n_outputs)))
    else:
        take("y_true", "iuf", n, n_outputs)
    if "y_pred" in arrays:
        if objective == "multilabel":
            take("y_pred", "b", n, n_outputs)
        else:
            take("y_pred", _WHOLE, n, below=n_outputs if has_classes else 0)
    if "item" in arrays:
        take("item", _WHOLE, n, below=math.inf)
    if "positive" in arrays:
        take("positive", _WHOLE, below=n_outputs)


T = TypeVar("T")
_ONLY_SCORED = (
    "Only training runs, and runs that called log_predictions, store predictions and scores"
)


def store_predictions(run: RunWriter, predictions: Predictions) -> None:
    """Store the predictions, and their confusion matrix and table of people if they have any."""
    store_arrays(run, Artifact.PREDICTIONS, predictions)
    run.log(tags={Tag.TEST_SET: hash_json(_counts(predictions))[:16]})
    if (confusion := predictions.confusion()) is not None:
        classes = predictions.classes.tolist()
        run.log_json(Artifact.CONFUSION, {"classes": classes, "true_by_row": confusion.tolist()})
    if people := predictions.by_subject():
        run.log_json(Artifact.SUBJECTS, _with_nulls(people))


def store_arrays(run: RunWriter, name: str, predictions: Predictions) -> None:
    """Store predictions as the artifact ``name``."""
    arrays = {key: value for key, value in vars(predictions).items() if value is not None}
    with tempfile.TemporaryDirectory() as folder:
        np.savez_compressed(Path(folder, name), **arrays)
        run.log_file(Path(folder, name))


def store_scores(run: RunWriter, scores: Mapping[Stage, dict[str, float]], headline: str) -> None:
    """Store every score in an artifact, and log the headline and the main ones as metrics."""
    run.log_json(Artifact.METRICS, _with_nulls(dict(scores)))
    run.log(
        metrics={
            metric_key(stage, name): score
            for stage, own in scores.items()
            for name, score in main_scores(own, [headline]).items()
        }
    )


def change_headline(run: RunWriter, headline: str) -> float:
    """Make another of a finished run's scores its headline, and return that score."""
    key = metric_key(Stage.TEST, headline)
    logged = run.store.client.get_run(run.run_id).data.metrics
    if key not in logged:
        stored = load_scores(run.run_id, tracking_uri=run.store.uri)
        if headline not in stored[Stage.TEST]:  # The metric is newer than the run.
            stored[Stage.TEST] = load_predictions(run.run_id, tracking_uri=run.store.uri).scores()
        logged = {metric_key(Stage(s), headline): stored[s].get(headline, math.nan) for s in stored}
        run.log(metrics=logged)
    run.complete(key)
    return logged[key]


@type_checked
def load_predictions(run_id: str, *, tracking_uri: str | None = None) -> Predictions:
    """Return the test predictions that a run stored."""
    return load_file(read_predictions, run_id, Artifact.PREDICTIONS, tracking_uri)


@type_checked
def load_scores(run_id: str, *, tracking_uri: str | None = None) -> dict[str, dict[str, float]]:
    """Return every score of a run, by stage and name. One that is not defined is NaN."""
    return load_file(read_scores, run_id, Artifact.METRICS, tracking_uri)


def load_file(
    read: Callable[[Path, str], T],
    run_id: str,
    name: str,
    tracking_uri: str | None,
    remedy: str = _ONLY_SCORED,
) -> T:
    """Fetch one artifact of a run, and read it."""
    with tempfile.TemporaryDirectory() as folder:
        path = download(run_id, name, Path(folder), tracking_uri, remedy)
        return read(path, f"The {name} of the run {run_id}")


class TestSet(NamedTuple):
    """Hashes of what a run was tested on. Only ``order`` depends on the order of the examples.

    ``people`` and ``recordings`` hash the logged names and the number of examples of each, and
    are None where no names were given. ``targets`` begins with the number of examples. ``order``
    does not depend on the names, and so not on the pseudonym key.
    """

    order: str
    people: str | None
    recordings: str | None
    targets: str


def describe_test_set(predictions: Predictions) -> TestSet:
    """Return the hashes by which a user's own runs are known to share their test set."""
    y_true = predictions.y_true
    summary: list[Any] = _counts(predictions)
    if predictions.objective == "regression":
        # Order statistics to four digits, so that single precision gives the same hash.
        numbers = y_true if predictions.vectors is None else predictions.vectors[y_true]
        marks = np.quantile(numbers.astype(np.float32), np.linspace(0, 1, 9), method="lower")
        summary += [f"{mark + 0:.4g}" for mark in marks]
    groupings = [pd.factorize(names)[0] for names in (predictions.subject, predictions.recording)]
    order = hashlib.sha256()
    for values in (y_true, *groupings):
        order.update(np.ascontiguousarray(values, np.float32).tobytes())
    return TestSet(
        order=order.hexdigest()[:16],
        people=_members(predictions.subject),
        recordings=_members(predictions.recording),
        targets=f"{len(y_true)}:{hash_json(summary)[:16]}",
    )


def _members(names: np.ndarray) -> str | None:
    distinct, counts = np.unique(names, return_counts=True)
    if distinct.tolist() == [""]:
        return None
    return hash_json([distinct.tolist(), counts.tolist()])[:16]


def _counts(predictions: Predictions) -> list[int]:
    """Describe the test set in a way that no order, numbering or rounding changes."""
    y_true = predictions.y_true
    if predictions.objective == "regression":
        return [len(y_true)]
    if predictions.objective == "multilabel":
        return [len(y_true), *sorted(np.count_nonzero(y_true, axis=0).tolist())]
    return sorted(np.unique(predictions.items, return_counts=True)[1].tolist())


def _with_nulls(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value


_PREDICTIONS = {Stage.TEST: Artifact.PREDICTIONS, Stage.VAL: Artifact.VAL_PREDICTIONS}
_BY_KEY = TypeAdapter(dict[str, LeaveOut | None])


def store_leave_outs(run: RunWriter, predictions: Mapping[Stage, Predictions], metric: str) -> None:
    """Store the values of the headline metric, for ``Stage.TEST`` and ``Stage.VAL`` as given."""
    values = {
        metric_key(stage, metric): leave_out(own, metric) for stage, own in predictions.items()
    }
    run.log_json(Artifact.LEAVE_OUT, _BY_KEY.dump_python(values, mode="json"))


def load_leave_out(
    run_id: str, stage: Stage, metric: str, score: float, tracking_uri: str
) -> LeaveOut | None:
    """Return the values of a run that stored predictions; None if they give no such score.

    They change only with the run's ``score``, so this machine reads its files once.
    """
    key = metric_key(stage, metric)
    name = hash_json([VERSION, identity(tracking_uri), run_id, key, score])
    path = cache_folder() / "leave-out" / f"{name}.json"
    with suppress(OSError, ValueError, KeyError):
        return _BY_KEY.validate_json(path.read_bytes())[key]
    try:
        values = _read(run_id, stage, metric, tracking_uri)
    except (CortallyError, OSError) as error:
        raise StoreError(
            f"The predictions of the run {run_id} cannot be read, and the intervals need them. "
            f"{describe(error)}"
        ) from error
    if values and not math.isclose(values.score, score, rel_tol=1e-5, abs_tol=1e-6):
        values = None  # The score is not the one that cortally computes from them.
    with suppress(OSError), replacing(path) as file:
        file.write(_BY_KEY.dump_json({key: values}))
    return values


def _read(run_id: str, stage: Stage, metric: str, tracking_uri: str) -> LeaveOut | None:
    remedy = "Restore its artifacts from a backup, or make the run again"
    files, key = RunFiles(run_id, tracking_uri, remedy), metric_key(stage, metric)
    with tempfile.TemporaryDirectory() as folder:
        if Artifact.LEAVE_OUT in files.names:
            path = files.download(Artifact.LEAVE_OUT, Path(folder))
            try:
                stored = _BY_KEY.validate_json(read_text(path, max_bytes=MAX_SCORES_BYTES))
            except (ValidationError, InputError) as error:
                raise InputError(f"Its {Artifact.LEAVE_OUT} is damaged. {remedy}.") from error
            if key in stored:
                return stored[key]
        name = _PREDICTIONS[stage]
        if name not in files.names and Artifact.PREDICTIONS in files.names:
            return None  # It stored only its test predictions.
        predictions = read_predictions(files.download(name, Path(folder)), f"Its {name}")
    return leave_out(predictions, metric.replace("_size_", "_size="))  # A key cannot hold the "=".


_ONLY_VALIDATED = (
    "Only runs with a val_fair/ score, and their studies and trials, store these predictions"
)


def store_val_predictions(run: RunWriter, predictions: Predictions) -> None:
    """Store them in the format of the test predictions."""
    store_arrays(run, Artifact.VAL_PREDICTIONS, predictions)


def load_val_predictions(run_id: str, *, tracking_uri: str | None = None) -> Predictions:
    """Return the validation predictions that a run stored."""
    return load_file(
        read_predictions, run_id, Artifact.VAL_PREDICTIONS, tracking_uri, _ONLY_VALIDATED
    )


def study_is_validated(store: Store, study_run: str, metric: str, n_trials: int) -> bool:
    """Whether a study's run holds the predictions that result from so many trials."""
    with explained(store.uri, "read the study's run"):
        points = store.client.get_metric_history(study_run, metric_key(Stage.FAIR, metric))
    return max((point.step for point in points), default=0) == n_trials


class ValidationLog:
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
        if not (fair := self._choice.finish(self._first)):
            warn(
                "The validation data are too few for some to choose the epoch for the others, so "
                "the run has no val_fair/ score. Use three people or more, and two of each class."
            )
            return None
        store_val_predictions(run, fair)
        scores = main_scores(fair.scores(), [self._metric])
        run.log(metrics={metric_key(Stage.FAIR, name): score for name, score in scores.items()})
        return fair
