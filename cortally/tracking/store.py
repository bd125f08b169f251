"""One experiment of one tracking store."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mlflow import MlflowClient

from cortally.base.errors import InputError, redacted
from cortally.tracking.connection import connect, is_server, resolve_uri
from cortally.tracking.contact import contact_with
from cortally.tracking.experiments import named_experiment
from cortally.tracking.failures import StoreAwayError, explained
from cortally.tracking.recovery import recover
from cortally.tracking.schema import DEFAULT_EXPERIMENT

_LOCAL_UI = "http://127.0.0.1:5000"


@dataclass(frozen=True)
class Store:
    """A client, and the experiment that it reads and writes.

    ``replaced`` lists, by key, the runs that a new finished run of that key supersedes.
    """

    uri: str
    client: MlflowClient
    experiment: str
    experiment_id: str
    replaced: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)

    def run_url(self, run_id: str) -> str:
        """Return a run's page. For an embedded store it works while ``mlflow ui`` is running."""
        base = redacted(self.uri).rstrip("/") if is_server(self.uri) else _LOCAL_UI
        return f"{base}/#/experiments/{self.experiment_id}/runs/{run_id}"

    def ui_command(self) -> str | None:
        """Return the command that opens MLflow's UI on this store, unless it is a server."""
        if is_server(self.uri):
            return None
        return f"mlflow ui --backend-store-uri {shlex.quote(redacted(self.uri))}"


_opened: dict[tuple[str, str], Store] = {}


def open_store(
    experiment: str | None = None,
    tracking_uri: str | None = None,
    *,
    create: bool = False,
    run_id: str | None = None,
    only_to_write: bool = False,
) -> Store:
    """Open an experiment by name, or the experiment of the run ``run_id``.

    Results that were kept on disk are delivered first, and dead runs are marked as failed.
    ``only_to_write`` accepts a store that is away now, if it answered earlier in this process.
    """
    uri, name = resolve_uri(tracking_uri), experiment or DEFAULT_EXPERIMENT
    known = _opened.get((uri, name)) if only_to_write else None
    if known and contact_with(uri).resting:
        return known
    try:
        client = connect(uri, create=create and not run_id)
        with explained(
            uri, f"open the run {run_id}" if run_id else f"open the experiment {name!r}"
        ):
            found = (
                client.get_experiment(client.get_run(run_id).info.experiment_id)
                if run_id
                else named_experiment(client, uri, name, create=create)
            )
    except StoreAwayError:
        if known:
            return known
        raise
    if run_id and experiment not in (None, found.name):
        raise InputError(
            f"The open run is in the experiment {found.name!r}, not {experiment!r}. With "
            "'mlflow run', choose the experiment with --experiment-name."
        )
    recover(client, uri, found.experiment_id, wait=not only_to_write)
    store = _opened[uri, found.name] = Store(uri, client, found.name, found.experiment_id)
    return store
