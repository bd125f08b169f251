"""The names of MLflow that its API reference does not list, and that may change in any release.

No other module uses one. ``tests/tracking/test_mlflow_private.py`` checks that, and what each does.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import requests
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.models.evaluation.artifacts import CsvEvaluationArtifact as CsvEvaluationArtifact
from mlflow.models.evaluation.artifacts import JsonEvaluationArtifact as JsonEvaluationArtifact
from mlflow.store.artifact import artifact_repository_registry
from mlflow.store.artifact.artifact_repo import ArtifactRepository as ArtifactRepository
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository
from mlflow.tracking import fluent
from mlflow.tracking._tracking_service import utils as tracking_service
from mlflow.tracking.context.registry import resolve_tags
from mlflow.tracking.default_experiment import registry as default_experiments
from mlflow.utils import name_utils, rest_utils, validation, workspace_context
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.uri import add_databricks_profile_info_to_artifact_uri

if TYPE_CHECKING:
    from sqlalchemy import Engine


def context_tags(tags: dict[str, str]) -> dict[str, str]:
    """Add the tags that ``mlflow.start_run`` would: the user, the script and its commit."""
    return resolve_tags(tags)


def validate_batch(metrics: list[Metric], params: list[Param], tags: list[RunTag]) -> None:
    """Raise what the store would raise for these values, without asking it."""
    validation._validate_batch_log_data(metrics, params, tags)


def is_generated_name(name: str) -> bool:
    """Whether MLflow could have made up this run name, such as ``brave-owl-12``."""
    match name.split("-"):
        case [predicate, noun, number] if number.isdigit():
            return (
                predicate in name_utils._GENERATOR_PREDICATES
                and noun in name_utils._GENERATOR_NOUNS
            )
    return False


def bulk_history(client: MlflowClient) -> Callable[..., list[Any]] | None:
    """Return a function of run IDs, a key and a limit that reads many runs' values of one metric.

    Only a database has one. MLflow's client asks for one run at a time.
    """
    read = getattr(client._tracking_client.store, "get_metric_history_bulk", None)
    if read is None:
        return None

    def in_its_workspace(*args: Any) -> list[Any]:
        with thread_workspace(getattr(client, "workspace", None)):
            return read(*args)

    return in_its_workspace


def unlink_metrics(client: MlflowClient, metrics: Iterable[Metric]) -> None:
    """Take values off their logged models. Their runs keep them.

    MLflow has no call for this, so it is done only where the store is a database.
    """
    open_session = getattr(client._tracking_client.store, "ManagedSessionMaker", None)
    if open_session is None:
        return
    from mlflow.store.tracking.dbmodels.models import SqlLoggedModelMetric

    with open_session(read_only=False) as session:
        for metric in metrics:
            session.query(SqlLoggedModelMetric).filter_by(
                model_id=metric.model_id, metric_name=metric.key, run_id=metric.run_id
            ).delete()


def supports_workspaces(client: MlflowClient) -> bool:
    """Whether a store has workspaces. Asked to list them, a server that has none answers 503."""
    return bool(client._tracking_client.store.supports_workspaces)


# Requests for which MLflow's client has no method.


def health(uri: str, timeout_s: int) -> requests.Response:
    """Ask a server once whether it is up, with MLflow's settings for logins and certificates."""
    return rest_utils.http_request(
        get_default_host_creds(uri),
        "/health",
        "GET",
        max_retries=0,
        timeout=timeout_s,
        raise_on_status=False,
    )


def files_on_server(client: MlflowClient, run_id: str, folder: str) -> list[str]:
    """Return the artifacts that the server itself sees. MLflow's client would look on this disk.

    The login, workspace and retries are the client's.
    """
    endpoint = "/api/2.0/mlflow/artifacts/list"
    query = {"run_id": run_id, "path": folder or None}
    with thread_workspace(getattr(client, "workspace", None)):
        login = client._tracking_client.store.get_host_creds()
        answer = rest_utils.http_request(
            login, endpoint, "GET", raise_on_status=False, params=query
        )
    rest_utils.verify_rest_response(answer, endpoint)
    return [file.get("path") for file in answer.json().get("files", ())]


# The settings of MLflow's fluent API, which can be set but not read.


def active_workspace() -> str | None:
    """Return the workspace of ``mlflow.set_workspace``, or else of MLFLOW_WORKSPACE."""
    return workspace_context.get_request_workspace()


def thread_workspace(name: str | None) -> AbstractContextManager[object]:
    """Use a workspace in this thread alone. With None, MLFLOW_WORKSPACE decides."""
    return workspace_context.ServerWorkspaceContext(name)


def chosen_experiment_id() -> str | None:
    """Return the experiment of ``mlflow.set_experiment``."""
    return fluent._active_experiment_id


def provided_experiment_id() -> str | None:
    """Return the experiment that a plugin or a Databricks notebook makes the default, or "0"."""
    return default_experiments.get_experiment_id()


@contextmanager
def fluent_scope(experiment_id: str) -> Iterator[None]:
    """Choose an experiment for a block. Runs that it leaves active are dropped, but not ended.

    MLflow has no call to unchoose an experiment, and its ``end_run`` would mark a run as
    FINISHED before its results are stored.
    """
    previous, stack = fluent._active_experiment_id, fluent._active_run_stack.get()
    depth = len(stack)
    fluent._active_experiment_id = experiment_id  # type: ignore[assignment]
    try:
        yield
    finally:
        fluent._active_experiment_id = previous
        while len(stack) > depth:
            run_id = stack.pop().info.run_id
            fluent._last_active_run_id.set(run_id)
            if monitor := fluent.run_id_to_system_metrics_monitor.pop(run_id, None):
                monitor.finish()


@contextmanager
def no_active_model() -> Iterator[None]:
    """Keep this thread's metrics off the model of ``mlflow.set_active_model``, for a block.

    MLflow's client links every metric to it, and ``clear_active_model`` changes all threads.
    """
    previous, blank = fluent._ACTIVE_MODEL_CONTEXT.get(), fluent.ActiveModelContext()
    blank._model_id = None  # It has read MLFLOW_ACTIVE_MODEL_ID.
    fluent._ACTIVE_MODEL_CONTEXT.set(blank)
    try:
        yield
    finally:
        fluent._ACTIVE_MODEL_CONTEXT.set(previous)


def activate(run: Run) -> None:
    """Make a run the active one without asking the store, as ``mlflow.start_run`` would."""
    fluent._active_run_stack.get().append(fluent.ActiveRun(run))


# Artifacts.


def artifact_repository(location: str, tracking_uri: str) -> ArtifactRepository:
    """Return what fetches files by their paths, which ``mlflow.artifacts`` would read as URLs.

    Unlike MLflow's client, it does not ask the store for the run again with each file.
    """
    location = add_databricks_profile_info_to_artifact_uri(location, tracking_uri)
    return artifact_repository_registry.get_artifact_repository(location, tracking_uri=tracking_uri)


def local_folder(repository: ArtifactRepository) -> str | None:
    """Return the folder of artifacts that lie on this machine's disk."""
    return repository.artifact_dir if isinstance(repository, LocalArtifactRepository) else None


def forget_artifact_locations() -> None:
    """Make MLflow's clients ask again where each run's artifacts are, which they keep by run ID."""
    tracking_service._artifact_repos_cache.clear()


# A database's schema.


def initialize_tables(engine: "Engine") -> None:
    """Create MLflow's tables in an empty database. A server's client never needs this import."""
    from mlflow.store.db import utils

    utils._initialize_tables(engine)
