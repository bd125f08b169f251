"""Makes a run the one that MLflow's fluent calls write to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import mlflow
from mlflow.entities import Run, RunData, RunInfo
from mlflow.tracking import fluent

from cortally.tracking.contact import contact_with
from cortally.tracking.durable import UNDELIVERED
from cortally.tracking.failures import StoreAwayError
from cortally.tracking.outbox import now_ms
from cortally.tracking.writer import RunWriter


@contextmanager
def as_active_run(run: RunWriter) -> Iterator[None]:
    """Make this the run of MLflow's fluent calls, and restore the caller's settings after."""
    previous_uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
    variables = {n: os.environ.get(n) for n in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_ID")}
    if previous_uri == variables["MLFLOW_TRACKING_URI"]:
        previous_uri = None  # The variable decides, and must be able to change it later.
    # MLflow refuses to resume a run outside the chosen experiment, and has no call to unchoose.
    previous_experiment = fluent._active_experiment_id
    stack = fluent._active_run_stack.get()
    depth = len(stack)
    try:
        mlflow.set_tracking_uri(run.store.uri)
        fluent._active_experiment_id = None
        if not _resume(run):
            stack.append(fluent.ActiveRun(Run(_LateInfo(run), RunData())))
        yield
    finally:
        # MLflow's own end_run would mark the run FINISHED before its results are stored.
        del stack[depth:]
        fluent._last_active_run_id.set(run.run_id)
        if monitor := fluent.run_id_to_system_metrics_monitor.pop(run.run_id, None):
            monitor.finish()
        fluent._active_experiment_id = previous_experiment
        mlflow.set_tracking_uri(previous_uri)  # type: ignore[arg-type]
        for name, value in variables.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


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
