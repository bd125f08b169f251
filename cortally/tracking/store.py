"""One experiment of one tracking store."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import mlflow
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, redacted
from cortally.tracking.connection import (
    check_experiment,
    connect,
    health_of,
    identity,
    is_direct,
    is_server,
    named_experiment,
    resolve_uri,
)
from cortally.tracking.failures import StoreAwayError, address, explained, is_absent
from cortally.tracking.mlflow_private import chosen_experiment_id, provided_experiment_id
from cortally.tracking.outbox.recovery import recover
from cortally.tracking.schema import DEFAULT_EXPERIMENT
from cortally.tracking.workspaces import named_workspace, split_workspace, with_workspace

_LOCAL_UI = "http://127.0.0.1:5000"
_NAME, _ID = "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID"
_UNCHOSEN = "0"  # MLflow's experiment "Default".


@dataclass(frozen=True)
class Store:
    """A client, and the experiment that it reads and writes.

    ``uri`` names the workspace too, so it leads to the same store from any thread or process.
    ``replaced`` lists, by key, the runs that a new finished run of that key supersedes.
    ``created`` is when the experiment was made, by which it is known again after a move.
    """

    uri: str
    client: MlflowClient
    experiment: str
    experiment_id: str
    replaced: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)
    created: int | None = None

    @property
    def identity(self) -> str:
        """What tells this store from every other. It holds no password."""
        return identity(self.uri)

    @property
    def workspace(self) -> str | None:
        """Its MLflow workspace, or None if it has none or is in the default one."""
        return named_workspace(self.uri)

    def run_url(self, run_id: str) -> str | None:
        """Return a run's page, if known. Without a server it works while ``mlflow ui`` runs."""
        if not (is_server(self.uri) or is_direct(self.uri)):
            return None
        base = address(self.uri) if is_server(self.uri) else _LOCAL_UI
        page = f"{base}/#/experiments/{self.experiment_id}/runs/{run_id}"
        return with_workspace(page, self.workspace)

    def run_link(self, run_id: str) -> str:
        """Return a run's ID in Markdown, as a link if its page is known."""
        url = self.run_url(run_id)
        return f"[{run_id}]({url})" if url else run_id

    def ui_command(self) -> str | None:
        """Return the command that opens MLflow's UI on a store that has no server."""
        if not is_direct(self.uri):
            return None
        uri, workspace = split_workspace(self.uri)
        command = f"mlflow ui --backend-store-uri {shlex.quote(redacted(uri))}"
        return f"{command} --enable-workspaces" if workspace else command


@dataclass(frozen=True)
class _Wanted:
    """An experiment's name, its ID, or both, and the setting that gave the ID."""

    name: str | None = None
    id: str | None = None
    setting: str = _ID

    def __str__(self) -> str:
        return f"the experiment {self.name or self.id!r}"


_opened: dict[tuple[str, _Wanted], Store] = {}
_last_names: dict[_Wanted, str] = {}


def open_store(
    experiment: str | None = None,
    tracking_uri: str | None = None,
    *,
    create: bool = False,
    run_id: str | None = None,
    only_to_write: bool = False,
) -> Store:
    """Open the experiment of the run ``run_id``, or the one named, or the one set in MLflow.

    Results that were kept on disk are delivered first, and dead runs are marked as failed.
    ``only_to_write`` accepts a store that is away now, if it answered earlier in this process.
    """
    uri = resolve_uri(tracking_uri)
    wanted = _Wanted(experiment) if experiment or run_id else _set_in_mlflow(uri)
    known = _opened.get((uri, wanted)) if only_to_write else None
    if known and health_of(uri).resting:
        return known
    try:
        client = connect(uri, create=create and not run_id)
        with explained(uri, f"open the run {run_id}" if run_id else f"open {wanted}"):
            if run_id:
                opened = client.get_experiment(client.get_run(run_id).info.experiment_id)
            else:
                opened = named_experiment(client, uri, _name(client, uri, wanted), create=create)
            check_experiment(client, opened.experiment_id)
    except StoreAwayError:
        if known:
            return known
        raise
    recover(client, uri, opened.experiment_id, wait=not only_to_write)
    store = Store(uri, client, opened.name, opened.experiment_id, created=opened.creation_time)
    _opened[uri, wanted] = _opened[uri, _Wanted(opened.name)] = store
    return store


def _set_in_mlflow(uri: str) -> _Wanted:
    """Follow the order of ``mlflow.start_run``, but take cortally's experiment for "Default"."""
    name, variable = os.environ.get(_NAME) or None, os.environ.get(_ID) or None
    if variable and _is_in_job(variable):
        name = None  # It is left over from the shell in which the job was launched.
    chosen = chosen_experiment_id()
    if chosen:
        wanted = _Wanted(id=chosen, setting="mlflow.set_experiment")
    elif name or variable:
        wanted = _Wanted(name, variable)
    elif (provided := provided_experiment_id()) not in (None, _UNCHOSEN):
        wanted = _Wanted(id=provided, setting="a notebook or a plugin of MLflow")
    else:
        return _Wanted(DEFAULT_EXPERIMENT)
    if wanted.id and (chosen or mlflow.is_tracking_uri_set()):
        # The ID is one of MLflow's own store. In another, only the experiment's name has a meaning.
        home = resolve_uri(mlflow.get_tracking_uri())
        if identity(home) != identity(uri):
            return _Wanted(_name_elsewhere(home, wanted))
    return wanted


def _is_in_job(experiment_id: str) -> bool:
    """Whether ``mlflow run`` set this ID. ``mlflow.start_run`` removes the run's variable."""
    run = mlflow.active_run()
    is_resumed = run is not None and run.info.experiment_id == experiment_id
    return is_resumed or bool(os.environ.get("MLFLOW_RUN_ID"))


@cache
def _name_elsewhere(uri: str, wanted: _Wanted) -> str:
    with explained(uri, f"find {wanted} of {wanted.setting}"):
        return _name(connect(uri, create=False), uri, wanted)


def _name(client: MlflowClient, uri: str, wanted: _Wanted) -> str:
    if not wanted.id:
        return wanted.name or DEFAULT_EXPERIMENT
    try:
        name = client.get_experiment(wanted.id).name
    except MlflowException as error:
        if not is_absent(error):
            raise
        # MLflow keeps only the ID, also when its store changes, as it does with the current folder.
        if wanted in _last_names:
            return _last_names[wanted]
        raise InputError(
            f"{identity(uri)} has no experiment with the ID {wanted.id!r}, which comes from "
            f"{wanted.setting}. Correct that, or name one with `experiment`."
        ) from error
    if wanted.name not in (None, name):
        raise InputError(
            f"{_NAME} is {wanted.name!r}, but {_ID} is that of {name!r}. Unset one of them, or "
            "name the experiment with `experiment`."
        )
    _last_names[wanted] = name
    return name
