"""Keeps this cortally from reading, or adding to, what a newer one wrote."""

import time
from collections.abc import Mapping

from mlflow import MlflowClient

from cortally.base.errors import InputError
from cortally.tracking.schema import SCHEMA_VERSION, Tag

_UNKNOWN = " AND ".join(f"tags.`{Tag.SCHEMA}` != '{n}'" for n in range(1, SCHEMA_VERSION + 1))
_TRUSTED_S = 30  # A sweep opens its experiment for every run, and need not search as often.

_checked: dict[tuple[str, str], float] = {}


def check_schema(run_id: str, tags: Mapping[str, str]) -> None:
    """Refuse a run that a newer cortally wrote."""
    version = tags.get(Tag.SCHEMA, "1")
    if not version.isdecimal() or int(version) > SCHEMA_VERSION:
        raise InputError(
            f"The run {run_id} has schema {version!r}, and this cortally reads up to "
            f"{SCHEMA_VERSION}. Update cortally."
        )


def check_experiment(client: MlflowClient, experiment_id: str) -> None:
    """Refuse an experiment that holds such a run, before anything is written to it."""
    key = (client.tracking_uri, experiment_id)
    if key in _checked and time.monotonic() - _checked[key] < _TRUSTED_S:
        return
    for run in client.search_runs([experiment_id], _UNKNOWN, max_results=1):
        check_schema(run.info.run_id, run.data.tags)
    _checked[key] = time.monotonic()
