"""Which jobs are done, and what else the store and the cache hold of them.

A key does not hold the versions of the libraries that define a model, so an upgrade alone trains
nothing again. A cell's runs are kept to one minor version here instead.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from cortally.base.errors import CortallyError
from cortally.base.notes import collect_notes, warn
from cortally.catalog import ModelSpec
from cortally.mlproject.jobs import Job, Status, last_snapshot
from cortally.mlproject.options import Training
from cortally.mlproject.record import installed_versions
from cortally.tracking.artifacts import read_record
from cortally.tracking.environment import (
    NO_LIBRARY,
    library_names,
    minor_versions,
)
from cortally.tracking.failures import explained
from cortally.tracking.logged_models import deleted_models
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import Artifact, Tag
from cortally.tracking.search import failed_runs, runs_by_key
from cortally.tracking.store import Store


class _CellRun(NamedTuple):
    """A planned run of a cell, and the finished run that would serve for it."""

    cell: Hashable
    spec: ModelSpec
    run: StoredRun | None


def status(
    jobs: Sequence[Job[Any]], store: Store | None, training: Training, *, with_failures: bool = True
) -> dict[str, Status]:
    """Return the status of each job by its key. None stands for a store that is yet to be made.

    ``with_failures`` reads all failed runs of the experiment. Otherwise no job ``has_failed``.
    """
    keys = {job.key for job in jobs if not job.is_cooperative}
    with collect_notes(quiet=True):
        finished = runs_by_key(store, keys) if store and keys else {}
    failed: set[str | None] = set()
    if with_failures and store and keys - finished.keys():
        failed = {tags.get(Tag.KEY) for tags in failed_runs(store)} - finished.keys()
    serving = {
        job.key: finished[job.key][0]
        for job in jobs
        if job.key in finished
        and not training.force
        and job.is_served_by(finished[job.key][0], training)
    }
    if store and training.log_model:
        serving = _with_their_models(serving, store)
    planned = [_CellRun(*job.cell_model, serving.get(job.key)) for job in jobs if job.cell_model]
    replaced = _runs_to_replace(planned, store) if store else frozenset()
    statuses = {}
    for job in jobs:
        is_outdated = job.key in serving and serving[job.key].run_id in replaced
        is_done = job.key in serving and not is_outdated
        statuses[job.key] = Status(
            runs=finished.get(job.key, ()),
            is_done=is_done,
            is_outdated=is_outdated,
            has_failed=job.key in failed,
            can_resume=not (is_done or training.force) and last_snapshot(job.key) is not None,
        )
    return statuses


def _with_their_models(runs: dict[str, StoredRun], store: Store) -> dict[str, StoredRun]:
    """Leave out the runs whose logged model has been deleted."""
    model_ids = [model_id for run in runs.values() for model_id in run.model_outputs]
    with explained(store.uri, "look for the runs' logged models"):
        deleted = deleted_models(store.client, store.experiment_id, model_ids)
    return {key: run for key, run in runs.items() if deleted.isdisjoint(run.model_outputs)}


def _runs_to_replace(planned: Iterable[_CellRun], store: Store) -> frozenset[str]:
    """Return the IDs of the runs of other versions than the installed, in cells that would mix."""
    cells: dict[Hashable, list[_CellRun]] = {}
    for one in planned:
        cells.setdefault(one.cell, []).append(one)
    replaced: set[str] = set()
    for cell in cells.values():
        installed = installed_versions(cell[0].spec)
        runs = [one.run for one in cell if one.run]
        is_finished = len(runs) == len(cell)
        origins = {_origin(run) for run in runs}
        if installed == NO_LIBRARY or (is_finished and len(origins) == 1):
            continue
        examples = {_origin(run): run for run in runs}
        versions = {key: _versions(run, installed, store) for key, run in examples.items()}
        if not is_finished or len(set(versions.values())) > 1:
            replaced |= {run.run_id for run in runs if versions[_origin(run)] != installed}
    return frozenset(replaced)


def _origin(run: StoredRun) -> str:
    """Runs of 0.1.0 have no tag, but those of one sweep were made in one environment."""
    return run.tags.get(Tag.LIBRARIES) or run.tags.get(Tag.PARENT, run.run_id)


def _versions(run: StoredRun, installed: str, store: Store) -> str:
    if Tag.LIBRARIES in run.tags:
        return run.tags[Tag.LIBRARIES]
    try:
        environment = read_record(store, run.run_id, Artifact.ENVIRONMENT)
    except CortallyError as error:
        warn(f"It is unchecked that a finished run has the installed {installed}. {error}")
        return installed
    return minor_versions(library_names(installed), environment)
