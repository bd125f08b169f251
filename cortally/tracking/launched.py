"""The run that ``mlflow run`` opens for a job, and which of the job's commands may fill it.

Every process of the job inherits its ID. The first that has a result to store takes it, and the
others open runs of their own.
"""

import os
import secrets
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import mlflow
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, NoRunsError, StoreError
from cortally.tracking.connection import health_of, resolve_uri, sqlite_file
from cortally.tracking.mlflow_private import is_generated_name
from cortally.tracking.schema import LAUNCH_PARAM, Tag
from cortally.tracking.store import Store, open_store

_ENTRY_POINT = "mlflow.project.entryPoint"
_SECRET = secrets.token_hex(6)


def open_launched(run_id: str, tracking_uri: str | None) -> Store:
    """Open the experiment of the launched run."""
    try:
        return open_store(None, tracking_uri, run_id=run_id)
    except (NoRunsError, StoreError) as error:
        file = sqlite_file(resolve_uri(tracking_uri))
        if file and file.exists() and _is_of_another_mlflow(file):
            raise StoreError(
                f"This job has MLflow {mlflow.__version__}, and {file} belongs to another release. "
                "Give the job the release that 'mlflow --version' prints where you launched it:\n"
                f"  {shlex.quote(sys.executable)} -m pip install mlflow==VERSION\n"
                "Or use --env-manager local, or a tracking server."
            ) from error
        lacks_run = getattr(error.__cause__, "error_code", None) == "RESOURCE_DOES_NOT_EXIST"
        if file and (lacks_run or not file.exists()):
            raise InputError(
                f"The job's run {run_id} is not in {file}. A job starts in its project's folder, "
                "so give MLFLOW_TRACKING_URI an absolute path, as in "
                '"sqlite:///$PWD/mlflow.db". Outside a job, unset MLFLOW_RUN_ID.'
            ) from error
        raise


def is_launched(run: Run) -> bool:
    """Whether a run was opened for a job, and so is handed to each of its processes."""
    return _ENTRY_POINT in run.data.tags or LAUNCH_PARAM in run.data.params


def vacant(store: Store, run_id: str | None) -> Run | None:
    """Return the launched run, if it is open in this experiment and holds no results."""
    if run_id is None:
        return None
    with health_of(store.uri).attempt(f"read the run {run_id}"):
        run = store.client.get_run(run_id)
        is_open = run.info.status in ("RUNNING", "SCHEDULED")
        is_active = run.info.lifecycle_stage == "active"
        is_here = is_active and run.info.experiment_id == store.experiment_id
        is_used = run.data.metrics or Tag.KIND in run.data.tags or LAUNCH_PARAM in run.data.params
        if is_open and is_here and not is_used and not store.client.list_artifacts(run_id):
            return run
    return None


def claim(store: Store, run_id: str) -> bool:
    """Return whether this process is the first to ask for the run.

    MLflow lets a param be set only once, which decides between processes on any hosts.
    """
    with health_of(store.uri).attempt(f"take over the run {run_id}"):
        try:
            store.client.log_param(run_id, LAUNCH_PARAM, _token(), synchronous=True)
        except MlflowException:
            if LAUNCH_PARAM not in store.client.get_run(run_id).data.params:
                raise
        return store.client.get_run(run_id).data.params[LAUNCH_PARAM] == _token()


def kept_name(run: Run) -> str | None:
    """Return the name that a person gave the run, as with ``--run-name``."""
    name = run.info.run_name
    return None if not name or is_generated_name(name) else name


def _is_of_another_mlflow(file: Path) -> bool:
    from cortally.tracking.database import schema_age, sqlite_uri

    with suppress(Exception):  # The first error says more.
        return schema_age(sqlite_uri(file), file) in ("older", "newer")
    return False


def _token() -> str:
    return f"{os.getpid()}-{_SECRET}"
