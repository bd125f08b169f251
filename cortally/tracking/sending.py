"""The requests that write to a run. Each can be repeated without effect."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, StoreError
from cortally.tracking.connection import is_server_folder
from cortally.tracking.failures import address, artifacts_explained
from cortally.tracking.local_artifacts import settle_files
from cortally.tracking.mlflow_private import (
    artifact_repository,
    files_on_server,
    no_active_model,
    validate_batch,
)
from cortally.tracking.schema import DatasetRow, Point
from cortally.tracking.workspaces import in_workspace

Texts = Mapping[str, str]

# What MLflow's REST API takes in one batch.
_MAX_VALUES, _MAX_PARAMS = 1000, 100

_shared_folders: set[tuple[str, str]] = set()


def check_batch(points: Sequence[Point], params: Texts, tags: Texts) -> None:
    """Refuse now what MLflow would refuse when the batch is sent, after the training."""
    try:
        validate_batch(*_entities(points, params, tags))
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


def send_dataset(
    client: MlflowClient, run_id: str, dataset: DatasetRow, context: str = "training"
) -> None:
    """Record a dataset as the run's input."""
    name, digest, source = dataset
    tags = [InputTag("mlflow.data.context", context)]
    send_input(client, run_id, DatasetInput(Dataset(name, digest, "code", source), tags))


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
    location = client.get_run(run_id).info.artifact_uri
    with artifacts_explained(location, "store"), in_workspace(getattr(client, "workspace", None)):
        repository = artifact_repository(location, client.tracking_uri)
        for name, path in files.items():
            repository.log_artifact(str(path), "/".join(PurePosixPath(name).parts[:-1]) or None)
        settle_files(location, files)
    _check_shared(client, run_id, location, next(iter(files)))


def _check_shared(client: MlflowClient, run_id: str, location: str, name: str) -> None:
    """Refuse a server that lacks the file just stored. One file proves its experiment's folder."""
    server, folder = client.tracking_uri, location.removesuffix(f"/{run_id}/artifacts")
    if not is_server_folder(server, location) or (server, folder) in _shared_folders:
        return
    if name not in files_on_server(client, run_id, name.rpartition("/")[0]):
        raise StoreError(
            f"The server at {address(server)} would not get this experiment's artifacts. It keeps "
            f"them in the folder {folder}, and what this machine writes to that path does not "
            "show there. Mount one shared folder at that path on both machines. Or start the "
            "server with --artifacts-destination FOLDER, in place of --no-serve-artifacts and "
            "--default-artifact-root, and use a new `experiment`."
        )
    _shared_folders.add((server, folder))


@no_active_model()
def _send_batch(
    client: MlflowClient, run_id: str, points: Sequence[Point], params: Texts, tags: Texts
) -> None:
    metrics, param_entities, tag_entities = _entities(points, params, tags)
    if len(points) + len(params) + len(tags) > _MAX_VALUES or len(params) > _MAX_PARAMS:
        # MLflow would split it, and send the tags first.
        client.log_batch(run_id, metrics, param_entities, synchronous=True)
        metrics, param_entities = [], []
    client.log_batch(run_id, metrics, param_entities, tag_entities, synchronous=True)


def _entities(
    points: Sequence[Point], params: Texts, tags: Texts
) -> tuple[list[Metric], list[Param], list[RunTag]]:
    return (
        [Metric(*point) for point in points],
        [Param(*pair) for pair in params.items()],
        [RunTag(*pair) for pair in tags.items()],
    )
