"""What a sweep would train, and what it has already. Nothing is downloaded or preprocessed."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.base.errors import NoRunsError, RecordingError
from cortally.base.notes import collect_notes, warn
from cortally.base.terminal import say
from cortally.mlproject.batches import Orders
from cortally.mlproject.data.downloads.transfer import downloads_forbidden
from cortally.mlproject.jobs import last_snapshot
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import Cell, jobs_of, plan_cells
from cortally.mlproject.training import TrainingJob
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import Tag
from cortally.tracking.search import failed_runs, runs_by_key
from cortally.workflows.destination import Destination

_COLUMNS = ["task", "dataset", "model", "fold", "train_fraction", "seed", "status", "run_id"]


def dry_run(
    tasks: Sequence[str | Path],
    models: Sequence[Any],
    seeds: Sequence[int],
    choices: Selection,
    destination: Destination,
    orders: Orders,
) -> pd.DataFrame:
    """Return a row for each run. Without its recordings, a dataset's folds are not known."""
    jobs: list[TrainingJob] = []
    absent: list[Cell] = []
    for _, group in groupby(plan_cells(tasks, models, choices), key=lambda cell: cell.problem):
        cells = list(group)
        try:
            with downloads_forbidden():
                jobs += jobs_of(cells, seeds, choices)
        except RecordingError as error:
            warn(f"{cells[0].problem.dataset_name}: {error}")
            absent += cells
    finished, failed, orders = _history(jobs, destination, orders)
    rows: list[tuple[object, ...]] = []
    for job in jobs:
        run = finished[job.key][0] if job.key in finished else None
        if run and orders.is_served(job, run):
            status = "done"
        elif last_snapshot(job) and not orders.force:
            status = "to resume"
        else:
            status = "to retry" if job.key in failed and not run else "to train"
        split = job.inventory.fold, job.inventory.fraction
        rows.append((*_names(job), *split, job.seed, status, run.run_id if run else ""))
    rows += [
        (*_names(cell), None, fraction, seed, "needs data", "")
        for cell in absent
        for fraction in choices.train_fractions
        for seed in seeds
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"fold": "Int64"})
    counts = Counter(table["status"])
    say(f"Runs: {', '.join(f'{n:,} {status}' for status, n in sorted(counts.items()))}.")
    return table


def _names(planned: TrainingJob | Cell) -> tuple[str, str, str]:
    return planned.problem.task.name, planned.problem.dataset_name, planned.setup.name


def _history(
    jobs: Sequence[TrainingJob], destination: Destination, orders: Orders
) -> tuple[dict[str, list[StoredRun]], set[str | None], Orders]:
    try:
        store = destination.open()
    except NoRunsError:
        return {}, set(), orders
    with collect_notes(quiet=True):
        finished = runs_by_key(store, {job.key for job in jobs})
    failed = {tags.get(Tag.KEY) for tags in failed_runs(store)}
    return finished, failed, orders.against(jobs, finished, store)
