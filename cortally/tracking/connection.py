"""Decides which tracking store is meant, connects to it, and keeps track of its health.

A store that cannot be reached fails within seconds. MLflow itself would retry for minutes.
"""

import math
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from pathlib import Path
from urllib.parse import urlparse

import mlflow
import requests
from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.environment_variables import MLFLOW_ALLOW_FILE_STORE, MLFLOW_ENABLE_WORKSPACES
from mlflow.exceptions import MlflowException

from cortally.base.errors import CortallyError, InputError, NoRunsError, StoreError, redacted
from cortally.base.phrases import unknown
from cortally.base.shortages import is_disk_full
from cortally.tracking.failures import StoreAwayError, address, explained, is_absent, store_failure
from cortally.tracking.local_artifacts import artifact_root, follow_move, restrict_root
from cortally.tracking.mlflow_private import active_workspace, health
from cortally.tracking.schema import DEFAULT_TRACKING_URI, SCHEMA_VERSION, Tag, check_schema
from cortally.tracking.workspaces import (
    WorkspaceClient,
    named_workspace,
    split_workspace,
    with_workspace,
)

_SQLITE = re.compile(r"sqlite(\+\w+)?:///")
_TIMEOUT_S = 10

_RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"
_REST_PER_SECOND_LOST = 10
_LONGEST_REST_S = 300

_changing = threading.Lock()
_hurried: set[object] = set()

# Without it, MLflow's UI opens the experiment in its view for generative models.
_TRAINING_VIEW = {"mlflow.experimentKind": "custom_model_development"}

_OF_NEWER_SCHEMA = " AND ".join(
    f"tags.`{Tag.SCHEMA}` != '{n}'" for n in range(1, SCHEMA_VERSION + 1)
)
_TRUSTED_S = 30  # A sweep opens its experiment for every run, and need not search as often.

_checked: dict[tuple[str, str], float] = {}


class _Resolved(str):
    """A URI that no setting changes any more. If it names no workspace, it has none."""


def resolve_uri(given: str | None) -> str:
    """Return the URI given, or else MLflow's own setting, or else ``mlflow.db`` here.

    The result depends on no current folder, and names the workspace that is active now.
    """
    if isinstance(given, _Resolved):
        return given
    uri, workspace = split_workspace(
        given
        or (mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else DEFAULT_TRACKING_URI)
    )
    uri = _absolute(uri)
    if has_workspaces(uri):
        workspace = workspace or active_workspace()
    elif workspace:
        raise InputError(
            f"MLflow has no workspace {workspace!r} in {address(uri)}, which is opened without a "
            "server. Set MLFLOW_ENABLE_WORKSPACES=true, or give its server's http:// address."
        )
    return _Resolved(with_workspace(uri, workspace))


def identity(uri: str) -> str:
    """Return what tells a store from every other: its workspace, and its URI without a login."""
    return with_workspace(address(_absolute(uri)), named_workspace(uri))


def has_workspaces(uri: str) -> bool:
    """Whether MLflow heeds a workspace in this store. A server may still have none."""
    return not is_direct(uri) or MLFLOW_ENABLE_WORKSPACES.get()


def _absolute(uri: str) -> str:
    if file := sqlite_file(uri):
        from cortally.tracking.database import sqlite_uri

        _, mark, options = uri.partition("?")
        return sqlite_uri(file) + mark + options
    is_folder = ":" not in uri and uri != "databricks" and MLFLOW_ALLOW_FILE_STORE.get()
    return Path(uri).absolute().as_uri() if is_folder else uri


def sqlite_file(uri: str) -> Path | None:
    """Return the file of an embedded store, or None for any other store."""
    if not _SQLITE.match(uri):
        return None
    from sqlalchemy import make_url

    return Path(make_url(uri).database or "").expanduser().absolute()


def is_server(uri: str) -> bool:
    """Whether the store is a tracking server."""
    return uri.startswith(("http://", "https://"))


def is_server_folder(uri: str, location: str) -> bool:
    """Whether a server's artifacts are at a plain path, which each client takes on its own disk."""
    is_path = location.startswith("file:") or len(urlparse(location).scheme) <= 1
    return is_server(uri) and is_path


def is_direct(uri: str) -> bool:
    """Whether the store is a database or a folder, which this process reads and writes itself."""
    return uri.startswith(("sqlite", "file:")) or _is_database_server(uri)


def connect(uri: str, *, create: bool) -> MlflowClient:
    """Return a client of a store that answers."""
    file = sqlite_file(uri)
    if file and not file.exists() and not create:
        raise NoRunsError(
            f"There are no runs: {file} does not exist. Make some with 'cortally run', or name "
            "another store with `tracking_uri`."
        )
    if is_server(uri):
        probe(uri)
    with _opening(uri):
        if file or _is_database_server(uri):
            from cortally.tracking.database import prepare_database

            prepare_database(split_workspace(uri)[0], file)
        if file:
            follow_move(file)
        try:
            return WorkspaceClient(uri)
        except MlflowException as error:
            if error.error_code != "INVALID_PARAMETER_VALUE" or file or _is_database_server(uri):
                raise
            raise _not_a_store(uri, error) from error


def _not_a_store(uri: str, error: MlflowException) -> InputError:
    if uri.startswith("file:") or Path(uri).is_dir():
        return InputError(f"MLflow does not open the folder {uri!r} as a store. {error.message}")
    return InputError(
        f"{redacted(uri)!r} is not a tracking URI that MLflow can open. Use "
        "sqlite:///path/to/mlflow.db or http://host:port, or install the MLflow plugin for it."
    )


def probe(uri: str) -> float:
    """Check, without waiting to retry, that the store answers. Return the time by its clock."""
    uri = split_workspace(uri)[0]
    if is_server(uri):
        return _probe_server(uri)
    if not _is_database_server(uri):
        return time.time()
    from cortally.tracking.database import database_time

    with _opening(uri):
        return database_time(uri)


def _is_database_server(uri: str) -> bool:
    return bool(re.match(r"(postgresql|mysql|mssql)\b", uri))


@contextmanager
def _opening(uri: str) -> Iterator[None]:
    try:
        yield
    except CortallyError:
        raise
    except Exception as error:  # Each database driver has its own exceptions.
        if is_disk_full(error):
            raise store_failure(error, f"Cannot open the tracking store {address(uri)}") from error
        cause = redacted(str(error)).strip().partition("\n")[0].rstrip(".")
        raise StoreAwayError(
            f"Cannot open the tracking store {address(uri)}: {cause}. Check `tracking_uri` or "
            "MLFLOW_TRACKING_URI."
        ) from error


def _probe_server(uri: str, *, again: bool = True) -> float:
    try:
        answer = health(uri, _TIMEOUT_S)
    except MlflowException as error:
        if isinstance(error.__context__, requests.exceptions.SSLError):
            raise StoreError(
                f"Cannot make a secure connection to {address(uri)}. Check that it is https, and "
                "name a private authority's certificate in MLFLOW_TRACKING_SERVER_CERT_PATH."
            ) from error
        # A server closes idle connections, and may do so just as this one is used again.
        if again and "Connection aborted" in str(error):
            return _probe_server(uri, again=False)
        cause = "no answer" if "timed out" in str(error) else "no connection"
    else:
        if answer.status_code < 500:
            date = parsedate_tz(answer.headers.get("Date", ""))
            return mktime_tz(date) if date else time.time()
        cause = f"status {answer.status_code}"
    raise StoreAwayError(
        f"Cannot reach the MLflow server at {address(uri)} ({cause}). Start it, or correct "
        "`tracking_uri` or MLFLOW_TRACKING_URI."
    )


@dataclass
class ConnectionHealth:
    """What this process has learnt about a store: its clock, and whether it is worth trying now.

    ``took_artifacts`` holds the experiments in which a file has been stored.
    """

    uri: str
    took_artifacts: set[str] = field(default_factory=set)
    _clock_offset: float = 0
    _rest_until: float = -math.inf

    def now(self) -> float:
        """Return the time by the store's clock, on which all hosts agree."""
        return time.time() + self._clock_offset

    @property
    def resting(self) -> bool:
        """Whether training should not wait for another try yet, since the last was slow to fail."""
        return time.monotonic() < self._rest_until

    @contextmanager
    def attempt(self, doing: str) -> Iterator[None]:
        """Run requests if the store answers. They fail with a ``StoreError``, and soon."""
        start = time.monotonic()
        try:
            self._clock_offset = probe(self.uri) - time.time()
            with _few_retries(), explained(self.uri, doing):
                yield
        except StoreAwayError:
            lost = time.monotonic() - start
            self._rest_until = start + lost + min(_REST_PER_SECOND_LOST * lost, _LONGEST_REST_S)
            raise
        self._rest_until = -math.inf


@cache
def health_of(uri: str) -> ConnectionHealth:
    """Return the one record of this store."""
    return ConnectionHealth(uri)


@contextmanager
def _few_retries() -> Iterator[None]:
    """MLflow's default waits four minutes, and can only be changed for the whole process."""
    token = object()
    with _changing:
        if _hurried or _RETRIES not in os.environ:
            _hurried.add(token)
            os.environ[_RETRIES] = "2"
    try:
        yield
    finally:
        with _changing:
            if _hurried == {token}:
                os.environ.pop(_RETRIES, None)
            _hurried.discard(token)


def named_experiment(client: MlflowClient, uri: str, name: str, *, create: bool) -> Experiment:
    """Return the experiment. Unlike a search by its ID, this fails without permission."""
    experiment = client.get_experiment_by_name(name)
    file = sqlite_file(uri)
    # MLflow would put an embedded store's artifacts in whichever folder is current.
    location = artifact_root(file, name) if file else None
    if file and create:
        restrict_root(
            file.parent / "mlartifacts", experiment.artifact_location if experiment else location
        )
    if experiment is None and create:
        try:
            client.create_experiment(name, location, tags=_TRAINING_VIEW)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        experiment = client.get_experiment_by_name(name)
    if experiment is None:
        names = [other.name for other in client.search_experiments()]
        raise NoRunsError(f"{unknown('experiment', name, names)} The store is {redacted(uri)}.")
    if experiment.lifecycle_stage != "active":
        raise InputError(
            f"The experiment {name!r} is deleted. Use another with `experiment`, or bring it "
            f"back with 'mlflow experiments restore -x {experiment.experiment_id}'."
        )
    return experiment


def check_experiment(client: MlflowClient, experiment_id: str) -> None:
    """Refuse an experiment that holds a newer cortally's runs, before anything is written to it."""
    key = (client.tracking_uri, experiment_id)
    if key in _checked and time.monotonic() - _checked[key] < _TRUSTED_S:
        return
    for run in client.search_runs([experiment_id], _OF_NEWER_SCHEMA, max_results=1):
        check_schema(run.info.run_id, run.data.tags)
    _checked[key] = time.monotonic()


def find_run(client: MlflowClient, run_id: str, *, or_hidden: bool = False) -> Run | None:
    """Return the run, or None if it is absent, as :func:`is_absent` decides."""
    try:
        return client.get_run(run_id)
    except MlflowException as error:
        if not is_absent(error, or_hidden=or_hidden):
            raise
        return None
