"""What a sweep would train, and what it has already. Nothing is downloaded or preprocessed."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.base.errors import NoRunsError, RecordingError
from cortally.base.notes import warn
from cortally.base.terminal import say
from cortally.mlproject.data.downloads.transfer import downloads_forbidden
from cortally.mlproject.options import Selection, Training
from cortally.mlproject.plan import Cell, jobs_of, plan_cells
from cortally.mlproject.status import status
from cortally.mlproject.training import TrainingJob
from cortally.workflows.destination import Destination

_COLUMNS = ["task", "dataset", "model", "fold", "train_fraction", "seed", "status", "run_id"]


def dry_run(
    tasks: Sequence[str | Path],
    models: Sequence[Any],
    seeds: Sequence[int],
    choices: Selection,
    destination: Destination,
    training: Training,
) -> pd.DataFrame:
    """Return a row for each run. Without its recordings, a dataset's folds are not known."""
    choices = choices.replace(tasks=tasks, models=models, n_seeds=len(seeds))
    jobs: list[TrainingJob] = []
    absent: list[Cell] = []
    for _, group in groupby(plan_cells(choices), key=lambda cell: cell.problem):
        cells = list(group)
        try:
            with downloads_forbidden():
                jobs += jobs_of(cells, choices)
        except RecordingError as error:
            warn(f"{cells[0].problem.dataset_name}: {error}")
            absent += cells
    try:
        store = destination.open()
    except NoRunsError:
        store = None
    statuses = status(jobs, store, training)
    rows: list[tuple[object, ...]] = []
    for job in jobs:
        label, run = statuses[job.key].label, statuses[job.key].run
        split = job.inventory.fold, job.inventory.fraction
        rows.append((*_names(job), *split, job.seed, label, run.run_id if run else ""))
    rows += [
        (*_names(cell), None, fraction, seed, "needs data", "")
        for cell in absent
        for fraction in choices.train_fractions
        for seed in seeds
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"fold": "Int64"})
    counts = Counter(table["status"])
    say(f"Runs: {', '.join(f'{n:,} {label}' for label, n in sorted(counts.items()))}.")
    return table


def _names(planned: TrainingJob | Cell) -> tuple[str, str, str]:
    return planned.problem.task.name, planned.problem.dataset_name, planned.setup.name
