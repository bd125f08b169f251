"""Reads any number of runs, each once, while others write to the experiment.

MLflow's page tokens are offsets. A run that leaves the filter between two pages shifts the rest,
so that one is skipped, and the server counts from the start for every page. Here each request
asks for a range of start times and run IDs, which never change, and the ranges do not overlap.
"""

import math
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, StoreError
from cortally.base.imports import collector_paused
from cortally.tracking.schema import LAUNCH_PARAM, Tag
from cortally.tracking.store import Store

_ORDER = ["attributes.start_time ASC"]  # MLflow breaks ties by run ID.

PAGE_SIZE = 400  # MLflow takes about 0.2 MB for each run of a page that it reads from a database.
_DIGITS = "0123456789abcdef"
_RUN_ID = re.compile(f"[{_DIGITS}]{{32}}")
_EXISTS = "IS NOT NULL"
_knows_exists: dict[str, bool] = {}


@dataclass(frozen=True, slots=True)
class StoredRun:
    """What a search returns of one run.

    A job's run is FINISHED once cortally has completed it. MLflow resumes that run in each later
    step that logs, and gives it the status of that step.
    """

    run_id: str
    start_time: int
    tags: dict[str, str]
    metrics: dict[str, float]
    params: dict[str, str]
    status: str = "FINISHED"
    model_outputs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if LAUNCH_PARAM in self.params and Tag.METRIC in self.tags:
            object.__setattr__(self, "status", "FINISHED")

    @classmethod
    def of(cls, run: Run, texts: dict[str, str]) -> "StoredRun":
        """Convert MLflow's run. Runs repeat most texts, so they share the copies in ``texts``."""
        shared = texts.setdefault
        return cls(
            run.info.run_id,
            run.info.start_time,
            {shared(key, key): shared(value, value) for key, value in run.data.tags.items()},
            {shared(key, key): float(value) for key, value in run.data.metrics.items()},
            {shared(key, key): shared(value, value) for key, value in run.data.params.items()},
            run.info.status,
            tuple(output.model_id for output in run.outputs.model_outputs) if run.outputs else (),
        )

    def value(self, key: str) -> float:
        """Return a metric, or NaN."""
        return as_number(self.metrics[key]) if key in self.metrics else math.nan


def as_number(value: float) -> float:
    """Return a metric's value as it was logged. MLflow stores an infinity as the largest float."""
    return math.copysign(math.inf, value) if abs(value) >= sys.float_info.max else value


class RunPage(NamedTuple):
    """The oldest undeleted runs that match a filter, and whether more may match."""

    runs: list[StoredRun]
    more: bool


@collector_paused()
def read_page(store: Store, filter: str, size: int) -> RunPage:
    """Ask for at most ``size`` runs."""
    search = partial(
        store.client.search_runs, [store.experiment_id], filter, max_results=size, order_by=_ORDER
    )
    runs = search()
    while runs.token and not runs:  # The API allows an empty page before the last.
        runs = search(page_token=runs.token)
    texts: dict[str, str] = {}
    return RunPage([StoredRun.of(run, texts) for run in runs], bool(runs.token))


def having(store: Store, *tags: Tag) -> str:
    """Return a filter for the runs that have all these tags.

    ``LIKE '%'`` becomes a join over the whole store for every page, which doubles the time of
    50,000 runs. It is kept for older versions of MLflow, which know nothing else.
    """
    if store.uri not in _knows_exists:
        try:
            read_page(store, f"attributes.run_id = '0' AND tags.`{tags[0]}` {_EXISTS}", 1)
            _knows_exists[store.uri] = True
        except MlflowException as error:
            if error.error_code not in ("INVALID_PARAMETER_VALUE", "BAD_REQUEST"):
                raise
            _knows_exists[store.uri] = False
    test = _EXISTS if _knows_exists[store.uri] else "LIKE '%'"
    return " AND ".join(f"tags.`{tag}` {test}" for tag in tags)


def iter_runs(store: Store, *filters: str | None) -> Iterator[StoredRun]:
    """Yield the undeleted runs that match all ``filters``, of any status and kind, oldest first.

    A run that matches throughout is yielded exactly once, and one that is added, changed or
    deleted meanwhile at most once, whatever its host's clock says. So the caller may change
    runs as they come. A filter that a user wrote goes last: an error names that one.
    """
    clauses = [clause for clause in filters if clause and clause.strip()]

    def read(*bounds: str) -> RunPage:
        try:
            return read_page(store, " AND ".join([*bounds, *clauses]), PAGE_SIZE)
        except MlflowException as error:
            if not (filters and filters[-1]) or error.error_code != "INVALID_PARAMETER_VALUE":
                raise
            raise InputError(
                f"MLflow refused the filter {filters[-1]!r}: {error.message.rstrip('.')}. Write "
                f"it like \"tags.{Tag.MODEL} = 'eegnet'\", joining clauses with AND."
            ) from error

    runs, more = read()
    while more:
        last = runs[-1].start_time
        if runs[0].start_time < last:
            # The page may end among the runs of one millisecond, so the next starts with them.
            yield from (run for run in runs if run.start_time < last)
            runs, more = read(f"attributes.start_time >= {last}")
        else:
            yield from _split_by_id(read, runs, "")
            runs, more = read(f"attributes.start_time > {last}")
    yield from runs


def _split_by_id(
    read: Callable[..., RunPage], full: list[StoredRun], prefix: str
) -> Iterator[StoredRun]:
    """Read more than a page of runs with one start time. Filters take no ``>`` on IDs."""
    moment = f"attributes.start_time = {full[0].start_time}"
    if not all(_RUN_ID.fullmatch(run.run_id) for run in full):
        raise StoreError(
            f"Over a page of runs have {moment}, and their IDs are not MLflow's, so they cannot "
            "be read in parts. Narrow the search with `filter`."
        )
    for digit in _DIGITS:
        runs, more = read(moment, f"attributes.run_id LIKE '{prefix}{digit}%'")
        if more:
            yield from _split_by_id(read, runs, prefix + digit)
        else:
            yield from runs
