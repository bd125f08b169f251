"""Writes one run, and ends it with a status that tells the truth."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from mlflow.tracking import fluent
from mlflow.tracking.context.registry import resolve_tags

from cortally.base.errors import TrainingError
from cortally.tracking.schema import PARAM_PREFIX, SCHEMA_VERSION, Kind, Tag
from cortally.tracking.store import Store

Tags = Mapping[Tag, object]


@dataclass(frozen=True)
class RunWriter:
    """An open run. Every write has reached the store when it returns."""

    store: Store
    run_id: str

    def log(
        self,
        *,
        metrics: Mapping[str, float] | None = None,
        params: Mapping[str, object] | None = None,
        tags: Tags | None = None,
        step: int = 0,
    ) -> None:
        """Log in one batch. Params get cortally's prefix; a value of None is left out."""
        now = int(time.time() * 1000)
        self.store.client.log_batch(
            self.run_id,
            metrics=[Metric(k, float(v), now, step) for k, v in (metrics or {}).items()],
            params=[Param(PARAM_PREFIX + k, v) for k, v in _texts(params or {}).items()],
            tags=[RunTag(k, v) for k, v in _texts(tags or {}).items()],
            synchronous=True,
        )

    def log_json(self, name: str, value: object) -> None:
        """Store ``value`` as a JSON artifact."""
        self.store.client.log_text(self.run_id, json.dumps(value, indent=2), str(name))

    def log_dataset(self, name: str, digest: str, about: Mapping[str, object]) -> None:
        """Record the dataset as an MLflow input: its name and hash, never its content."""
        dataset = Dataset(name, digest[:36], "code", json.dumps({"tags": about}))
        context = InputTag("mlflow.data.context", "training")
        inputs = [DatasetInput(dataset, [context])]
        try:
            self.store.client.log_inputs(self.run_id, inputs)
        except MlflowException:
            # Two runs that are the first to use a dataset race to create it; now it exists.
            self.store.client.log_inputs(self.run_id, inputs)

    def complete(self, headline_key: str) -> None:
        """Mark the run as holding all of its results. Nothing may be logged after this."""
        self.log(tags={Tag.METRIC: headline_key})


@contextmanager
def open_run(
    store: Store, name: str, kind: Kind, tags: Tags | None = None, *, adopt: str | None = None
) -> Iterator[RunWriter]:
    """Start a run, or take over the run ``adopt``. It ends FINISHED, FAILED or KILLED."""
    every = {Tag.SCHEMA: SCHEMA_VERSION, Tag.KIND: kind, **(tags or {})}
    client = store.client
    if adopt:
        run = RunWriter(store, adopt)
    else:
        created = client.create_run(
            store.experiment_id, tags=resolve_tags(_texts(every)), run_name=name
        )
        run = RunWriter(store, created.info.run_id)
    try:
        if adopt:
            client.update_run(adopt, name=name)
            run.log(tags=every)
        yield run
    except BaseException as error:
        # Other messages may hold file names, which can identify patients.
        cause = str(error)[:1000] if isinstance(error, TrainingError) else type(error).__name__
        status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
        with suppress(Exception):  # The first error is the one to report.
            client.set_terminated(run.run_id, status)
            run.log(tags={Tag.ERROR: cause})
        raise
    client.set_terminated(run.run_id)


@contextmanager
def as_active_run(run: RunWriter) -> Iterator[None]:
    """Make this the run of MLflow's fluent calls, and restore the caller's settings after."""
    previous_uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
    variables = {n: os.environ.get(n) for n in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_ID")}
    if previous_uri == variables["MLFLOW_TRACKING_URI"]:
        previous_uri = None  # The variable decides, and must be able to change it later.
    # MLflow refuses to resume a run outside the chosen experiment, and has no call to unchoose.
    previous_experiment = fluent._active_experiment_id
    try:
        mlflow.set_tracking_uri(run.store.uri)
        fluent._active_experiment_id = None
        with mlflow.start_run(run_id=run.run_id, nested=True):
            yield
    finally:
        fluent._active_experiment_id = previous_experiment
        mlflow.set_tracking_uri(previous_uri)  # type: ignore[arg-type]
        for name, value in variables.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def _texts(values: Mapping[Any, object]) -> dict[str, str]:
    return {
        str(key): str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in values.items()
        if value is not None
    }
