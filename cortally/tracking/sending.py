"""The requests that write to a run. Each can be repeated without effect."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from mlflow.utils.validation import (
    MAX_ENTITIES_PER_BATCH,
    MAX_PARAMS_TAGS_PER_BATCH,
    _validate_batch_log_data,
)

from cortally.base.errors import InputError
from cortally.tracking.failures import artifacts_explained
from cortally.tracking.outbox import DatasetEntry, Point

Texts = Mapping[str, str]


def check_batch(points: Sequence[Point], params: Texts, tags: Texts) -> None:
    """Refuse now what MLflow would refuse when the batch is sent, after the training."""
    try:
        _validate_batch_log_data(*_entities(points, params, tags))
    except MlflowException as error:
        raise InputError(f"MLflow does not take this: {error.message}") from error


def send_batch(
    client: MlflowClient, run_id: str, points: Sequence[Point], params: Texts, tags: Texts
) -> None:
    """Send in as few requests as MLflow allows. The last tag arrives after all else."""
    try:
        _send_batch(client, run_id, points, params, tags)
    except MlflowException as error:
        # Older servers pass over a value that they already have, unless it is NaN.
        keys = {key for key, value, *_ in points if math.isnan(value)}
        if error.error_code != "BAD_REQUEST" or not keys:
            raise
        history = (m for key in keys for m in client.get_metric_history(run_id, key))
        stored = {(m.key, m.timestamp, m.step) for m in history if math.isnan(m.value)}
        rest = [p for p in points if not (math.isnan(p[1]) and (p[0], *p[2:]) in stored)]
        _send_batch(client, run_id, rest, params, tags)


def remove_tag(client: MlflowClient, run_id: str, tag: str) -> None:
    """Remove a tag, unless another process has just done so."""
    try:
        client.delete_tag(run_id, str(tag))
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise


def send_dataset(client: MlflowClient, run_id: str, entry: DatasetEntry) -> None:
    """Record a dataset as the run's input."""
    name, digest, source = entry
    context = InputTag("mlflow.data.context", "training")
    send_input(client, run_id, DatasetInput(Dataset(name, digest, "code", source), [context]))


def send_input(client: MlflowClient, run_id: str, used: DatasetInput) -> None:
    """Record an input. Two runs that are the first to use a dataset race to create it."""
    try:
        client.log_inputs(run_id, [used])
    except MlflowException:
        client.log_inputs(run_id, [used])


def send_files(client: MlflowClient, run_id: str, files: Mapping[str, Path]) -> None:
    """Upload each file as the artifact of that name, whose last part must be the file's own."""
    if not files:
        return
    with artifacts_explained(client.get_run(run_id).info.artifact_uri, "store"):
        for name, path in files.items():
            folder = "/".join(PurePosixPath(name).parts[:-1])
            client.log_artifact(run_id, str(path), folder or None)


def _send_batch(
    client: MlflowClient, run_id: str, points: Sequence[Point], params: Texts, tags: Texts
) -> None:
    metrics, own_params, own_tags = _entities(points, params, tags)
    if (
        len(points) + len(params) + len(tags) > MAX_ENTITIES_PER_BATCH
        or len(params) > MAX_PARAMS_TAGS_PER_BATCH
    ):
        # MLflow would split it, and send the tags first.
        client.log_batch(run_id, metrics, own_params, synchronous=True)
        metrics, own_params = [], []
    client.log_batch(run_id, metrics, own_params, own_tags, synchronous=True)


def _entities(
    points: Sequence[Point], params: Texts, tags: Texts
) -> tuple[list[Metric], list[Param], list[RunTag]]:
    return (
        [Metric(*point) for point in points],
        [Param(*pair) for pair in params.items()],
        [RunTag(*pair) for pair in tags.items()],
    )
