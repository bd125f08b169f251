"""One experiment of one tracking store."""

import shlex
from dataclasses import dataclass

from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, redacted, unknown
from cortally.base.hashing import hash_json
from cortally.tracking.connection import connect, is_server, resolve_uri, sqlite_file
from cortally.tracking.schema import DEFAULT_EXPERIMENT

# Without it, MLflow's UI opens the experiment in its view for generative models.
_TRAINING_VIEW = {"mlflow.experimentKind": "custom_model_development"}
_LOCAL_UI = "http://127.0.0.1:5000"


@dataclass(frozen=True)
class Store:
    """A client, and the experiment that it reads and writes."""

    uri: str
    client: MlflowClient
    experiment: str
    experiment_id: str

    def run_url(self, run_id: str) -> str:
        """Return a run's page. For an embedded store it works while ``mlflow ui`` is running."""
        base = redacted(self.uri).rstrip("/") if is_server(self.uri) else _LOCAL_UI
        return f"{base}/#/experiments/{self.experiment_id}/runs/{run_id}"

    def ui_command(self) -> str | None:
        """Return the command that opens MLflow's UI on this store, unless it is a server."""
        if is_server(self.uri):
            return None
        return f"mlflow ui --backend-store-uri {shlex.quote(redacted(self.uri))}"


def open_store(
    experiment: str | None = None,
    tracking_uri: str | None = None,
    *,
    create: bool = False,
    run_id: str | None = None,
) -> Store:
    """Open an experiment by name, or the experiment of the run ``run_id``."""
    uri = resolve_uri(tracking_uri)
    client = connect(uri, create=create and not run_id)
    if run_id:
        found = client.get_experiment(client.get_run(run_id).info.experiment_id)
        if experiment not in (None, found.name):
            raise InputError(
                f"The open run is in the experiment {found.name!r}, not {experiment!r}. With "
                "'mlflow run', choose the experiment with --experiment-name."
            )
    else:
        found = _named(client, uri, experiment or DEFAULT_EXPERIMENT, create=create)
    return Store(uri, client, found.name, found.experiment_id)


def _named(client: MlflowClient, uri: str, name: str, *, create: bool) -> Experiment:
    found = client.get_experiment_by_name(name)
    if found is None and create:
        # MLflow would put an embedded store's artifacts in whichever folder is current.
        file = sqlite_file(uri)
        location = (file.parent / "mlartifacts" / hash_json(name)[:12]).as_uri() if file else None
        try:
            client.create_experiment(name, location, tags=_TRAINING_VIEW)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        found = client.get_experiment_by_name(name)
    if found is None:
        names = [experiment.name for experiment in client.search_experiments()]
        raise InputError(f"{unknown('experiment', name, names)} The store is {redacted(uri)}.")
    if found.lifecycle_stage != "active":
        raise InputError(
            f"The experiment {name!r} is deleted. Use another with --experiment, or bring it "
            f"back with 'mlflow experiments restore -x {found.experiment_id}'."
        )
    return found
