"""A run's predictions, scores and leave-one-out values: how they are stored, and read back.

Anybody who can write to a store may have logged these files. So they are read without pickle and
up to a limit, and arrays must fit each other.
"""

import hashlib
import math
import tempfile
import zipfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from cortally.base.errors import CortallyError, InputError, StoreError, describe
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.base.text import read_text
from cortally.base.validation import type_checked
from cortally.base.version import VERSION
from cortally.catalog.labels import Objective
from cortally.catalog.plugins import package_hashes
from cortally.metrics import Predictions, main_scores
from cortally.metrics.leave_out import LeaveOut, leave_out
from cortally.metrics.own import stated_info
from cortally.metrics.registry import definitions, plugin_metrics
from cortally.tracking.artifacts import MAX_JSON_BYTES, RunFiles, fetched_once
from cortally.tracking.connection import identity
from cortally.tracking.failures import explained
from cortally.tracking.schema import Artifact, Stage, Tag, metric_key, rescoring_tags
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter

MAX_UNPACKED_BYTES = 16 * 2**30
_RESTORE = "Restore it from a backup, or make the run again."
_WHOLE, _NUMBERS, _TEXT = "iu", "biuf", "U"

T = TypeVar("T")
_ONLY_SCORED = (
    "Only training runs, and runs that called log_predictions, store predictions and scores"
)

_PREDICTIONS = {Stage.TEST: Artifact.PREDICTIONS, Stage.VAL: Artifact.VAL_PREDICTIONS}
_SCORES = TypeAdapter(dict[str, dict[str, float | None]])
_LEAVE_OUTS = TypeAdapter(dict[str, LeaveOut | None])

_ONLY_VALIDATED = (
    "Only runs with a val_fair/ score, and their studies and trials, store these predictions"
)


def store_predictions(run: RunWriter, predictions: Predictions) -> None:
    """Store the predictions, and their confusion matrix and table of people if they have any."""
    store_arrays(run, Artifact.PREDICTIONS, predictions)
    run.log(tags={Tag.TEST_SET: hash_json(_counts(predictions))[:16]})
    confusion = predictions.confusion()
    if confusion is not None:
        classes = predictions.classes.tolist()
        run.log_json(Artifact.CONFUSION, {"classes": classes, "true_by_row": confusion.tolist()})
    people = predictions.by_subject()
    if people:
        run.log_json(Artifact.SUBJECTS, _with_nulls(people))


def store_val_predictions(run: RunWriter, predictions: Predictions) -> None:
    """Store them in the format of the test predictions."""
    store_arrays(run, Artifact.VAL_PREDICTIONS, predictions)


def store_arrays(run: RunWriter, name: str, predictions: Predictions) -> None:
    """Store predictions as the artifact ``name``."""
    arrays = {key: value for key, value in vars(predictions).items() if value is not None}
    with tempfile.TemporaryDirectory() as folder:
        np.savez_compressed(Path(folder, name), **arrays)
        run.log_file(Path(folder, name))


def store_scores(run: RunWriter, scores: Mapping[Stage, dict[str, float]], headline: str) -> None:
    """Store every score in an artifact, and log the headline and the main ones as metrics.

    A plugin's metric is only logged. It may be computed again, and the artifact never changes.
    """
    tags = definition_tags(headline)
    lasting = {
        stage: {name: score for name, score in stage_scores.items() if not tags or name != headline}
        for stage, stage_scores in scores.items()
    }
    run.log_json(Artifact.METRICS, _with_nulls(lasting))
    run.log(
        metrics={
            metric_key(stage, name): score
            for stage, stage_scores in scores.items()
            for name, score in main_scores(stage_scores, [headline]).items()
        },
        tags=tags,
    )


def store_leave_outs(run: RunWriter, predictions: Mapping[Stage, Predictions], metric: str) -> None:
    """Store the values of the headline metric, for ``Stage.TEST`` and ``Stage.VAL`` as given."""
    values = {
        metric_key(stage, metric): leave_out(predicted, metric)
        for stage, predicted in predictions.items()
    }
    run.log_json(Artifact.LEAVE_OUT, _LEAVE_OUTS.dump_python(values, mode="json"))


def has_headline(tags: Mapping[str, str], headline: str) -> bool:
    """Whether a run with these tags is ranked by this metric, as that is defined now."""
    expected = {Tag.METRIC.value: metric_key(Stage.TEST, headline)} | definition_tags(headline)
    return expected.items() <= tags.items()


def change_headline(run: RunWriter, headline: str) -> float:
    """Make another of a finished run's scores its headline, and return that score."""
    key, tags = metric_key(Stage.TEST, headline), definition_tags(headline)
    data = run.store.client.get_run(run.run_id).data
    logged = data.metrics
    if not tags.items() <= data.tags.items():
        if key in logged:
            warn(f"The metric {headline} has changed, so finished runs were scored with it again.")
        logged = plugin_scores(run.run_id, headline, run.store.uri, logged, data.tags)
        run.log(metrics=logged, tags=tags)
    elif key not in logged:
        stored = load_scores(run.run_id, tracking_uri=run.store.uri)
        if headline not in stored[Stage.TEST]:  # The metric is newer than the run.
            stored[Stage.TEST] = load_predictions(run.run_id, tracking_uri=run.store.uri).scores()
        logged = {metric_key(Stage(s), headline): stored[s].get(headline, math.nan) for s in stored}
        run.log(metrics=logged)
    run.complete(key)
    return logged[key]


def definition_tags(name: str) -> dict[str, str]:
    """Return the tags that say what a plugin's metric is. A built-in one needs none."""
    metric = plugin_metrics([name]).get(name)
    if not metric:
        return {}
    direction = "max" if metric.info.higher_is_better else "min"
    return dict(zip(rescoring_tags(name), (definitions([name])[name], direction), strict=True))


def plugin_scores(
    run_id: str, name: str, tracking_uri: str, logged: Collection[str], tags: Mapping[str, str]
) -> dict[str, float]:
    """Compute a plugin's metric from a run's predictions, and return its scores by their keys.

    ``logged`` and ``tags`` are the run's keys and tags so far. An earlier score that cannot be
    computed again becomes NaN. There are none if the metric does not apply to the run's objective.
    """
    metric = plugin_metrics([name])[name]
    test = load_predictions(run_id, tracking_uri=tracking_uri)
    if test.objective not in metric.objectives:
        return {}
    scores = {metric_key(Stage.TEST, name): metric.score(test, name)}
    if any(key.startswith(f"{Stage.FAIR}/") for key in logged):
        fair = load_val_predictions(run_id, tracking_uri=tracking_uri)
        scores[metric_key(Stage.FAIR, name)] = metric.score(fair, name)
    return voided_scores(name, logged, tags) | scores


def voided_scores(name: str, logged: Collection[str], tags: Mapping[str, str]) -> dict[str, float]:
    """Return NaN for each score that an earlier function of this name gave a run."""
    was_plugins = stated_info(tags.get(rescoring_tags(name)[0])) is not None
    stages = [Stage.TEST, Stage.FAIR, Stage.CHOSEN] if was_plugins else [Stage.TEST]
    keys = [metric_key(stage, name) for stage in stages]
    return {key: math.nan for key in keys if key in logged}


@type_checked
def load_predictions(run_id: str, *, tracking_uri: str | None = None) -> Predictions:
    """Return the test predictions that a run stored."""
    return load_file(read_predictions, run_id, Artifact.PREDICTIONS, tracking_uri)


def load_val_predictions(run_id: str, *, tracking_uri: str | None = None) -> Predictions:
    """Return the validation predictions that a run stored."""
    return load_file(
        read_predictions, run_id, Artifact.VAL_PREDICTIONS, tracking_uri, _ONLY_VALIDATED
    )


@type_checked
def load_scores(run_id: str, *, tracking_uri: str | None = None) -> dict[str, dict[str, float]]:
    """Return every score of a run, by stage and name. One that is not defined is NaN."""
    return load_file(read_scores, run_id, Artifact.METRICS, tracking_uri)


def load_test_results(run_id: str, tracking_uri: str) -> tuple[Predictions, dict[str, float]]:
    """Return a run's test predictions and their scores."""
    files = RunFiles(run_id, tracking_uri, _ONLY_SCORED)
    scores = files.read(Artifact.METRICS, read_scores)[Stage.TEST]
    return files.read(Artifact.PREDICTIONS, read_predictions), scores


def load_leave_out(
    run_id: str, stage: Stage, metric: str, score: float, tracking_uri: str
) -> LeaveOut | None:
    """Return the values of a run that stored predictions; None if they give no such score.

    They change only with the run's ``score`` or its metric's plugin, so its files are read once.
    """
    key = metric_key(stage, metric)

    def fetch() -> LeaveOut | None:
        try:
            values = _read_leave_out(run_id, stage, metric, score, tracking_uri)
        except (CortallyError, OSError) as error:
            raise StoreError(
                f"The predictions of the run {run_id} cannot be read, and the intervals need them. "
                f"{describe(error)}"
            ) from error
        if values and not _gives(values, score):
            return None  # The score is not the one that cortally computes from them.
        return values

    return fetched_once(
        "leave-out",
        [VERSION, identity(tracking_uri), run_id, key, score, *package_hashes("metric", metric)],
        fetch=fetch,
        encode=lambda values: _LEAVE_OUTS.dump_json({key: values}),
        decode=lambda content: _LEAVE_OUTS.validate_json(content)[key],
    )


def load_file(
    read: Callable[[Path, str], T],
    run_id: str,
    name: str,
    tracking_uri: str | None,
    remedy: str = _ONLY_SCORED,
) -> T:
    """Fetch one artifact of a run, and read it."""
    return RunFiles(run_id, tracking_uri, remedy).read(name, read)


def study_is_validated(store: Store, study_run: str, metric: str, n_trials: int) -> bool:
    """Whether a study's run holds the predictions that result from so many trials."""
    with explained(store.uri, "read the study's run"):
        points = store.client.get_metric_history(study_run, metric_key(Stage.FAIR, metric))
    return max((point.step for point in points), default=0) == n_trials


def read_predictions(path: Path, name: str) -> Predictions:
    """Read the file without pickle. Errors call it ``name``."""
    arrays = _read_arrays(path, name)
    strange = sorted(arrays.keys() - {field.name for field in fields(Predictions)})
    if strange:
        raise InputError(
            f"{name} holds {listing(repr(key[:40]) for key in strange)}, which this cortally does "
            f"not know. If a newer one wrote it, update cortally. {_RESTORE}"
        )
    try:
        _check_shapes(arrays)
    except ValueError as error:
        raise InputError(f"{name} is damaged: {error}. {_RESTORE}") from error
    values: dict[str, Any] = {key: a if a.ndim else a.item() for key, a in arrays.items()}
    return Predictions(**values)


def read_scores(path: Path, name: str) -> dict[str, dict[str, float]]:
    """Return the scores by stage and metric, with NaN for null. Errors call the file ``name``."""
    try:
        stored = _SCORES.validate_json(read_text(path, max_bytes=MAX_JSON_BYTES), strict=True)
    except ValidationError as error:
        raise InputError(f"{name} is damaged: it holds no scores by stage. {_RESTORE}") from error
    return {
        stage: {key: math.nan if score is None else score for key, score in scores.items()}
        for stage, scores in stored.items()
    }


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


def _read_arrays(path: Path, name: str) -> dict[str, np.ndarray]:
    """``np.load`` reads only as far as a header says, and so would miss a damaged one."""
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} "
                    f"GiB. {_RESTORE}"
                )
            for member in archive.namelist():
                with archive.open(member) as file:
                    key = member.removesuffix(".npy")
                    arrays[key] = np.lib.format.read_array(file, allow_pickle=False)
                    if file.read(1):  # Only at its end is a member's checksum compared.
                        raise ValueError(f"{member} is longer than its header says")
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{name} does not fit in memory, or is damaged. Read it on a machine with more."
        ) from None
    except Exception as error:  # Damage shows in zip, zlib or NumPy's header, each in its way.
        raise InputError(f"{name} is damaged. {_RESTORE}") from error
    return arrays


def _check_shapes(arrays: Mapping[str, np.ndarray]) -> None:
    """Raise ValueError unless the arrays fit each other. A wrong shape could broadcast unseen."""

    def take(key: str, kinds: str, *shape: int | None, below: float | None = None) -> Any:
        if key not in arrays:
            raise ValueError(f"it has no {key!r}")
        array = arrays[key]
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

    objective = take("objective", _TEXT).item()
    if objective not in get_args(Objective):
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


def _read_leave_out(
    run_id: str, stage: Stage, metric: str, score: float, tracking_uri: str
) -> LeaveOut | None:
    remedy = "Restore its artifacts from a backup, or make the run again"
    files, key = RunFiles(run_id, tracking_uri, remedy), metric_key(stage, metric)
    with tempfile.TemporaryDirectory() as folder:
        if Artifact.LEAVE_OUT in files.names:
            path = files.download(Artifact.LEAVE_OUT, Path(folder))
            try:
                stored = _LEAVE_OUTS.validate_json(read_text(path, max_bytes=MAX_JSON_BYTES))
            except (ValidationError, InputError) as error:
                raise InputError(f"Its {Artifact.LEAVE_OUT} is damaged. {remedy}.") from error
            values = stored.get(key)
            # Those with another score are from an earlier version of a plugin's metric.
            if key in stored and (values is None or _gives(values, score)):
                return values
        name = _PREDICTIONS[stage]
        if name not in files.names and Artifact.PREDICTIONS in files.names:
            return None  # It stored only its test predictions.
        predictions = read_predictions(files.download(name, Path(folder)), f"Its {name}")
    return leave_out(predictions, metric.replace("_size_", "_size="))  # A key cannot hold the "=".


def _gives(values: LeaveOut, score: float) -> bool:
    return math.isclose(values.score, score, rel_tol=1e-5, abs_tol=1e-6)
