"""The requests that join a run to MLflow's logged models. Each can be repeated without effect.

MLflow keeps every value that was linked to a model. Its search takes the latest of a key, and its
Models page the first, whatever their datasets' digests. So a model has one value for each key and
dataset name, and the name stands for one task and protocol in all of the model's experiment.
"""

import json
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelInput, LoggedModelOutput, Metric
from mlflow.exceptions import MlflowException
from mlflow.models import Model
from pydantic import BaseModel, ConfigDict

from cortally.base.hashing import hash_json
from cortally.tracking.failures import artifacts_explained, is_refused
from cortally.tracking.local_artifacts import settle_files
from cortally.tracking.schema import LINKED_STAGES, Artifact, Point
from cortally.tracking.sending import Texts, send_dataset

_DESCRIPTION = "MLmodel"
_LINKED = tuple(f"{stage}/" for stage in LINKED_STAGES)
_MODELS_PER_PAGE = 50


class ScoredOn(BaseModel):
    """A task's dataset under one protocol."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    task: str
    dataset: str
    protocol: str

    @property
    def digest(self) -> str:
        """What MLflow tells it from others by. The team's server knows it by its length."""
        return hash_json([self.task, self.protocol])[:12]

    def name_in(self, client: MlflowClient, experiment_id: str) -> str:
        """Return the dataset's own name, unless this experiment's models have it for another."""
        named = [{"dataset_name": self.dataset}]
        for model in _search(client, experiment_id, datasets=named):
            for metric in model.metrics or ():
                if metric.dataset_name == self.dataset and metric.key.startswith(_LINKED):
                    if metric.dataset_digest == self.digest:
                        return self.dataset
                    return f"{self.task}/{self.dataset}#{self.digest}"
        return self.dataset


def send_model_input(client: MlflowClient, run_id: str, model_id: str) -> None:
    """Record a logged model as the run's input, unless it has gone or is closed to this login."""
    try:
        client.log_inputs(run_id, models=[LoggedModelInput(model_id)])
    except MlflowException as error:
        if not is_refused(error):
            raise


def link_scores(
    client: MlflowClient,
    run_id: str,
    model_id: str,
    points: Sequence[Point],
    scored_on: ScoredOn,
    name: str,
) -> None:
    """Log values to a run and to a model. ``name`` is the dataset's in the model's experiment."""
    about = {"task": scored_on.task, "protocol": scored_on.protocol}
    dataset = (name, scored_on.digest, json.dumps({"tags": about}))
    send_dataset(client, run_id, dataset, context="evaluation")
    metrics = [
        Metric(*point, model_id=model_id, dataset_name=name, dataset_digest=scored_on.digest)
        for point in points
        if math.isfinite(point[1])  # A logged model's NaN would be stored as 0.
    ]
    client.log_batch(run_id, metrics, synchronous=True)


def send_model(
    client: MlflowClient,
    run_id: str,
    files: Mapping[str, Path],
    params: Texts,
    points: Sequence[Point],
    scored_on: ScoredOn | None,
) -> bool:
    """Make a logged model of the files, as the run's output. It is READY once it is whole.

    Return False if the store makes none: it is older than MLflow 3, or does not let this login.
    """
    run = client.get_run(run_id)
    experiment_id = run.info.experiment_id
    try:
        made = _search(client, experiment_id, filter_string=f"source_run_id = '{run_id}'")
        model = next((model for model in made if model.name == Artifact.MODEL), None)
        model = model or client.create_logged_model(
            experiment_id, str(Artifact.MODEL), run_id, params=dict(params)
        )
    except MlflowException as error:
        if not is_refused(error):
            raise
        return False
    if model.status == "READY":
        return True
    outputs = run.outputs.model_outputs if run.outputs else []
    if all(output.model_id != model.model_id for output in outputs):
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, step=0)])
    _upload(client, model, files)
    if scored_on and not model.metrics:
        name = scored_on.name_in(client, experiment_id)
        link_scores(client, run_id, model.model_id, points, scored_on, name)
    client.finalize_logged_model(model.model_id, "READY")
    return True


def deleted_models(client: MlflowClient, experiment_id: str, model_ids: Sequence[str]) -> set[str]:
    """Return those of an experiment's logged models that it no longer has."""
    deleted = set(model_ids)
    for start in range(0, len(model_ids), _MODELS_PER_PAGE):
        listed = ", ".join(map(repr, model_ids[start : start + _MODELS_PER_PAGE]))
        kept = _search(client, experiment_id, filter_string=f"model_id IN ({listed})")
        deleted -= {model.model_id for model in kept}
    return deleted


def _upload(client: MlflowClient, model: LoggedModel, files: Mapping[str, Path]) -> None:
    """The model's description names its IDs, which were unknown when the files were written."""
    with tempfile.TemporaryDirectory() as folder:
        description, copy = Model.load(str(files[_DESCRIPTION])), Path(folder, _DESCRIPTION)
        description.run_id, description.model_id = model.source_run_id, model.model_id
        description.save(copy)
        with artifacts_explained(model.artifact_location, "store"):
            for name, path in {**files, _DESCRIPTION: copy}.items():
                inner = "/".join(PurePosixPath(name).parts[:-1])
                client.log_model_artifact(model.model_id, str(path), inner or None)
            settle_files(model.artifact_location, files)


def _search(client: MlflowClient, experiment_id: str, **query: Any) -> Iterator[LoggedModel]:
    """Yield the experiment's models, oldest first."""
    order, token = [{"field_name": "creation_time"}], None
    while True:
        page = client.search_logged_models(
            [experiment_id], max_results=_MODELS_PER_PAGE, order_by=order, page_token=token, **query
        )
        yield from page
        token = page.token
        if not token:
            return
