"""The parts of a sweep that can be done alone: list, download, preprocess, try out, retry."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import pandas as pd

from cortally.base.errors import CortallyError, InputError, NoRunsError, RecordingError, describe
from cortally.base.folders import data_folder
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.base.terminal import say
from cortally.catalog import read_task
from cortally.mlproject.data.downloads.transfer import downloads_forbidden
from cortally.mlproject.data.sources import download_recordings
from cortally.mlproject.data.windows.cutting import load_windows
from cortally.mlproject.executor import check_jobs, execute
from cortally.mlproject.models import check_model_fits
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import Cell, jobs_of, plan_cells
from cortally.mlproject.pretraining import Planned, saw_in_pretraining
from cortally.mlproject.selection import posed_problems
from cortally.mlproject.status import status
from cortally.mlproject.training import TrainingJob
from cortally.tracking.launched import vacant
from cortally.workflows.experiment import score_rows
from cortally.workflows.request import Request, RunRows

_COLUMNS = ["task", "dataset", "model", "fold", "train_fraction", "seed", "status", "run_id"]


def dry_run(request: Request) -> RunRows:
    """Say what a sweep would train, and what it has. Nothing is downloaded or preprocessed.

    Without its recordings, a dataset's folds are not known.
    """
    selection = request.selection
    jobs: list[TrainingJob] = []
    absent: list[Cell] = []
    for problem, group in groupby(plan_cells(selection), key=lambda cell: cell.problem):
        cells = list(group)
        try:
            with downloads_forbidden():
                jobs += jobs_of(cells, selection)
        except RecordingError as error:
            warn(f"{problem.dataset_name}: {error}")
            absent += cells
    try:
        store = request.destination.open()
    except NoRunsError:
        store = None
    planned = [job.planned for job in jobs] + [Planned(cell.setup, cell.problem) for cell in absent]
    saw_in_pretraining(planned, request.destination.tracking_uri)  # It warns of misspelt names.
    statuses = status(jobs, store, request.training)
    rows: list[tuple[object, ...]] = []
    for job in jobs:
        label, run = statuses[job.key].label, statuses[job.key].run
        split = job.audited.fold, job.audited.fraction
        rows.append((*_names(job), *split, job.seed, label, run.run_id if run else ""))
    rows += [
        (*_names(cell), None, fraction, seed, "needs data", "")
        for cell in absent
        for fraction in selection.train_fractions
        for seed in selection.seeds
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"fold": "Int64"})
    counts = Counter(table["status"])
    say(f"Runs: {', '.join(f'{n:,} {label}' for label, n in sorted(counts.items()))}.")
    return RunRows(table, [])


def _names(planned: TrainingJob | Cell) -> tuple[str, str, str]:
    return planned.problem.task.name, planned.problem.dataset_name, planned.setup.name


def download(selection: Selection) -> None:
    """Fetch every dataset and checkpoint that can be fetched, and then say which could not."""
    faults = []
    for posed in posed_problems(selection, [read_task(name) for name in selection.tasks]):
        for problem in (posed, *posed.trained_on):
            try:
                n_recordings = download_recordings(problem, data_folder(selection.data))
                say(f"{problem.dataset_name}: {counted(n_recordings, 'recording')} on disk.")
            except CortallyError as error:
                faults.append(f"{problem.dataset_name}: {describe(error)}")
    try:
        setups = [cell.setup for cell in plan_cells(selection)] if selection.models else []
        checkpoints = {setup.name: setup.checkpoint for setup in setups if setup.checkpoint}
        for name, checkpoint in checkpoints.items():
            say(f"{name}: its weights are in {checkpoint.fetch()}")
    except CortallyError as error:
        faults.append(describe(error))
    if faults:
        raise CortallyError(listing(faults, limit=200, separator="\n"))


def preprocess(jobs: Sequence[TrainingJob]) -> None:
    """Fill the cache with the windows, targets and weights that the jobs need."""
    for job in {(job.audited.protocol, id(job.setup)): job for job in jobs}.values():
        windows = load_windows(job.audited, job.setup.preprocessing)
        check_model_fits(job.setup, windows, memory=False)
    say(f"The cache holds the windows of {counted(len(jobs), 'run')}.")


def try_out(jobs: Sequence[TrainingJob], request: Request) -> RunRows:
    """Train the jobs of a quick trial. No benchmark is made."""
    store, launched = request.destination.open(create=True), request.destination.launched
    checked = check_jobs(jobs, store, request.training, request.compute)
    with collect_notes(quiet=True):
        outcomes = execute(checked, parent=launched if vacant(store, launched) else None)
    say("A quick trial uses a few windows and a random split, so its scores mean nothing.")
    return RunRows(score_rows(outcomes.finished), [error for _, error in outcomes.failures])


def failed_or_finished(jobs: Sequence[TrainingJob], request: Request) -> list[TrainingJob]:
    """Leave out the jobs that were never started."""
    statuses = status(jobs, request.destination.open(), request.training)
    kept = [job for job in jobs if statuses[job.key].was_tried]
    if not kept:
        raise InputError("None of these runs has been tried yet. Run them without `retry`.")
    if len(kept) < len(jobs):
        say(f"Leaving out {counted(len(jobs) - len(kept), 'run')} that never started.")
    return kept
