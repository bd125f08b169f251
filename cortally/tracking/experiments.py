"""Finds or creates an experiment."""

from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, NoRunsError, redacted
from cortally.base.phrases import unknown
from cortally.tracking.connection import sqlite_file
from cortally.tracking.local_artifacts import restrict_root
from cortally.tracking.relocation import artifact_root

# Without it, MLflow's UI opens the experiment in its view for generative models.
_TRAINING_VIEW = {"mlflow.experimentKind": "custom_model_development"}


def named_experiment(client: MlflowClient, uri: str, name: str, *, create: bool) -> Experiment:
    """Return the experiment. Unlike a search by its ID, this fails without permission."""
    found, file = client.get_experiment_by_name(name), sqlite_file(uri)
    # MLflow would put an embedded store's artifacts in whichever folder is current.
    location = artifact_root(file, name) if file else None
    if file and create:
        restrict_root(file.parent / "mlartifacts", found.artifact_location if found else location)
    if found is None and create:
        try:
            client.create_experiment(name, location, tags=_TRAINING_VIEW)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        found = client.get_experiment_by_name(name)
    if found is None:
        names = [experiment.name for experiment in client.search_experiments()]
        raise NoRunsError(f"{unknown('experiment', name, names)} The store is {redacted(uri)}.")
    if found.lifecycle_stage != "active":
        raise InputError(
            f"The experiment {name!r} is deleted. Use another with --experiment, or bring it "
            f"back with 'mlflow experiments restore -x {found.experiment_id}'."
        )
    return found
