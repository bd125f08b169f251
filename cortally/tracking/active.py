"""Makes a run the one that MLflow's fluent calls write to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import mlflow
from mlflow.entities import Run, RunData, RunInfo

from cortally.tracking.contact import contact_with
from cortally.tracking.durable import UNDELIVERED
from cortally.tracking.failures import StoreAwayError
from cortally.tracking.mlflow_private import activate, fluent_scope, thread_workspace
from cortally.tracking.outbox import now_ms
from cortally.tracking.workspaces import set_variable, split_workspace
from cortally.tracking.writer import RunWriter


@contextmanager
def as_active_run(run: RunWriter) -> Iterator[None]:
    """Make this the run of MLflow's fluent calls, and restore the caller's settings after."""
    uri, workspace = split_workspace(run.store.uri)
    settings = {
        "MLFLOW_TRACKING_URI": uri,
        "MLFLOW_WORKSPACE": workspace,
        "MLFLOW_EXPERIMENT_ID": run.store.experiment_id,
        "MLFLOW_EXPERIMENT_NAME": None,
        "MLFLOW_RUN_ID": None,  # A nested run would resume the one that `mlflow run` opened.
    }
    previous = {name: os.environ.get(name) for name in settings}
    previous_uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
    if previous_uri == previous["MLFLOW_TRACKING_URI"]:
        previous_uri = None  # The variable decides, and must be able to change it later.
    try:
        mlflow.set_tracking_uri(uri)
        for name, value in settings.items():
            set_variable(name, value)
        with thread_workspace(workspace), fluent_scope(run.store.experiment_id):
            if not _resume(run):
                activate(Run(_LateInfo(run), RunData()))
            yield
    finally:
        mlflow.set_tracking_uri(previous_uri)  # type: ignore[arg-type]
        for name, value in previous.items():
            set_variable(name, value)


def _resume(run: RunWriter) -> bool:
    if not run.run_id.startswith(UNDELIVERED):
        with suppress(StoreAwayError), contact_with(run.store.uri).attempt("resume a run"):
            mlflow.start_run(run_id=run.run_id, nested=True)
            return True
    return False


class _LateInfo(RunInfo):
    """A run that the store may not know yet. With none active, MLflow would start a stray one."""

    def __init__(self, run: RunWriter) -> None:
        super().__init__(
            run.run_id, run.store.experiment_id, "", "RUNNING", now_ms(), None, "active"
        )
        self._writer = run

    @property
    def run_id(self) -> str:
        return self._writer.run_id
