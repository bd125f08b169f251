"""Fetches one file of a run."""

from pathlib import Path

from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, redacted
from cortally.tracking.connection import connect, resolve_uri
from cortally.tracking.failures import artifacts_explained, explained

_UNKNOWN_RUN = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


def download(run_id: str, name: str, folder: Path, tracking_uri: str | None, remedy: str) -> Path:
    """Put the artifact into ``folder``. ``remedy`` says which runs have it."""
    uri = resolve_uri(tracking_uri)
    client = connect(uri, create=False)
    with explained(uri, f"read the run {run_id}"):
        try:
            location = client.get_run(run_id).info.artifact_uri
        except MlflowException as error:
            if error.error_code not in _UNKNOWN_RUN:
                raise
            raise InputError(f"There is no run {run_id!r} in {redacted(uri)}. {remedy}.") from error
    with artifacts_explained(location, "read"):
        if name not in [file.path for file in client.list_artifacts(run_id)]:
            raise InputError(f"The run {run_id} has no {name}. {remedy}.")
        return Path(client.download_artifacts(run_id, str(name), str(folder)))
