"""The parts of a sweep that can be done alone: download, preprocess, try out, retry."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cortally.base.errors import CortallyError, InputError, describe
from cortally.base.folders import data_folder
from cortally.base.notes import collect_notes
from cortally.base.phrases import counted, listing
from cortally.base.terminal import say
from cortally.catalog import read_task
from cortally.mlproject.data.sources import download_recordings
from cortally.mlproject.data.windows.loading import load_windows
from cortally.mlproject.executor import Outcomes, check_jobs, execute
from cortally.mlproject.models import check_model_fits
from cortally.mlproject.options import Compute, Selection, Training
from cortally.mlproject.plan import plan_cells
from cortally.mlproject.selection import posed_problems
from cortally.mlproject.status import status
from cortally.mlproject.training import TrainingJob
from cortally.tracking.launched import vacant
from cortally.workflows.destination import Destination


def download(tasks: Sequence[str | Path], models: Sequence[Any], choices: Selection) -> None:
    """Fetch every dataset and checkpoint that can be fetched, and then say which could not."""
    faults = []
    for posed in posed_problems(choices, [read_task(name) for name in tasks]):
        for problem in (posed, *posed.trained_on):
            try:
                n_recordings = download_recordings(problem, data_folder(choices.data))
                say(f"{problem.dataset_name}: {counted(n_recordings, 'recording')} on disk.")
            except CortallyError as error:
                faults.append(f"{problem.dataset_name}: {describe(error)}")
    try:
        setups = (
            (cell.setup for cell in plan_cells(choices.replace(tasks=tasks, models=models)))
            if models
            else ()
        )
        for name, checkpoint in {s.name: s.checkpoint for s in setups if s.checkpoint}.items():
            say(f"{name}: its weights are in {checkpoint.fetch()}")
    except CortallyError as error:
        faults.append(describe(error))
    if faults:
        raise CortallyError(listing(faults, limit=200, separator="\n"))


def preprocess(jobs: Sequence[TrainingJob]) -> None:
    """Fill the cache with the windows, targets and weights that the jobs need."""
    for job in {(job.inventory.protocol, id(job.setup)): job for job in jobs}.values():
        windows = load_windows(job.inventory, job.setup.preprocessing)
        check_model_fits(job.setup, windows, memory=False)
    say(f"The cache holds the windows of {counted(len(jobs), 'run')}.")


def try_out(
    jobs: Sequence[TrainingJob],
    destination: Destination,
    compute: Compute,
    *,
    fast: bool,
    log_model: bool,
) -> Outcomes[TrainingJob]:
    """Train the jobs of a quick trial. No benchmark is made."""
    store = destination.open(create=True)
    checked = check_jobs(jobs, store, Training(fast=fast, log_model=log_model), compute)
    with collect_notes(quiet=True):
        parent = destination.launched if vacant(store, destination.launched) else None
        outcomes = execute(checked, parent=parent)
    say("A quick trial uses a few windows and a random split, so its scores mean nothing.")
    return outcomes


def failed_or_finished(jobs: Sequence[TrainingJob], destination: Destination) -> list[TrainingJob]:
    """Leave out the jobs that were never started."""
    statuses = status(jobs, destination.open(), Training())
    kept = [job for job in jobs if statuses[job.key].was_tried]
    if not kept:
        raise InputError("None of these runs has been tried yet. Run them without --retry.")
    if len(kept) < len(jobs):
        say(f"Leaving out {counted(len(jobs) - len(kept), 'run')} that never started.")
    return kept
