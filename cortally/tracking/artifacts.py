"""Fetches one file of a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow.environment_variables import MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR as BARS
from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, redacted
from cortally.tracking.connection import connect, resolve_uri
from cortally.tracking.failures import artifacts_explained, explained
from cortally.tracking.search import check_schema

_UNKNOWN_RUN = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


def download(run_id: str, name: str, folder: Path, tracking_uri: str | None, remedy: str) -> Path:
    """Put the artifact into ``folder``. ``remedy`` says which runs have it."""
    uri = resolve_uri(tracking_uri)
    client = connect(uri, create=False)
    with explained(uri, f"read the run {run_id}"):
        try:
            run = client.get_run(run_id)
        except MlflowException as error:
            if error.error_code not in _UNKNOWN_RUN:
                raise
            raise InputError(f"There is no run {run_id!r} in {redacted(uri)}. {remedy}.") from error
    check_schema(run_id, run.data.tags)
    with artifacts_explained(run.info.artifact_uri, "read"), _without_bars():
        if name not in [file.path for file in client.list_artifacts(run_id)]:
            raise InputError(f"The run {run_id} has no {name}. {remedy}.")
        return Path(client.download_artifacts(run_id, str(name), str(folder)))


@contextmanager
def _without_bars() -> Iterator[None]:
    """An analysis reads a file of every run, and MLflow would draw a bar for each."""
    if BARS.is_set():
        yield
        return
    BARS.set(False)
    try:
        yield
    finally:
        BARS.unset()
