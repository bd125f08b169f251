"""A run's test predictions and scores: stored, and read back without pickle."""

import hashlib
import math
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from cortally.base.hashing import hash_json
from cortally.base.validation import type_checked
from cortally.metrics import Predictions, main_scores
from cortally.tracking.artifacts import download
from cortally.tracking.prediction_files import read_predictions, read_scores
from cortally.tracking.schema import Artifact, Stage, Tag, metric_key
from cortally.tracking.writer import RunWriter

T = TypeVar("T")
_REMEDY = "Only training runs, and runs that called log_predictions, store predictions and scores"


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
    remedy: str = _REMEDY,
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
