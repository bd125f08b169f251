"""Which jobs are done, and what else the store and the cache hold of them."""

from collections.abc import Sequence
from typing import Any

from cortally.base.notes import collect_notes
from cortally.mlproject.jobs import Job, Status, last_snapshot
from cortally.mlproject.libraries import CellRun, runs_to_replace
from cortally.mlproject.options import Training
from cortally.tracking.schema import Tag
from cortally.tracking.search import failed_runs, runs_by_key
from cortally.tracking.store import Store


def status(jobs: Sequence[Job[Any]], store: Store | None, training: Training) -> dict[str, Status]:
    """Return the status of each job by its key. None stands for a store that is yet to be made."""
    keys = {job.key for job in jobs if not job.is_cooperative}
    with collect_notes(quiet=True):
        finished = runs_by_key(store, keys) if store and keys else {}
    failed = set()
    if store and keys - finished.keys():
        failed = {tags.get(Tag.KEY) for tags in failed_runs(store)} - finished.keys()
    serving = {
        job.key: finished[job.key][0]
        for job in jobs
        if job.key in finished
        and not training.force
        and job.is_served_by(finished[job.key][0], training)
    }
    planned = [CellRun(*job.cell_model, serving.get(job.key)) for job in jobs if job.cell_model]
    replaced = runs_to_replace(planned, store) if store else frozenset()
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
