"""``cortally run`` as a function, whose models may be objects."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cortally.analyses.options import ReportOptions, TableOptions
from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.base.validation import type_checked
from cortally.benchmark import Judgement
from cortally.catalog.lookup import as_task
from cortally.catalog.settings import as_list
from cortally.mlproject.devices import on_device
from cortally.mlproject.options import Compute, Selection, Training
from cortally.mlproject.plan import plan
from cortally.workflows.adaptive import AdaptiveSweep
from cortally.workflows.demo import DEMO, demo_task
from cortally.workflows.destination import Destination
from cortally.workflows.run import run_benchmark

_CHOICES = Selection.model_fields.keys() - {"debug", "tasks", "seed", "fold", "suite"}
_READING = TableOptions.model_fields.keys() - {"models", "protocol"}


@type_checked
def run(
    tasks: Any,
    models: Any = "eegnet",
    *,
    n_seeds: int = 3,
    train_fractions: float | Sequence[float] = 1.0,
    output: str | Path | None = None,
    experiment: str | None = None,
    tracking_uri: str | None = None,
    force: bool = False,
    fast: bool = True,
    log_model: bool = False,
    device: Any = None,
    workers: int | None = None,
    runs_per_gpu: int = 1,
    scheduler: str | None = None,
    slurm: str | Path | None = None,
    adaptive: bool = False,
    budget: float | str | None = None,
    split: str = "test",
    **options: Any,
) -> Judgement:
    """Train what is missing, then make the benchmark run.

    Parameters
    ----------
    tasks : str, Path, or a list of them
        Names in the catalogue, task files, or ``"demo"``.
    models : a model, a list of them, or a dict from names to them
        Whatever :func:`cortally.define_model` takes or returns.
    device, workers, runs_per_gpu, scheduler, slurm
        Where the runs are trained, as their flags. ``device`` may be a ``torch.device``.
    adaptive, budget, split
        Train one model only until its rank is settled, as their flags. ``budget`` may be seconds.
    **options
        ``data``, ``datasets``, ``edition``, ``folds``, ``repeats``, ``train_on``,
        ``shuffle_labels``, ``grid``, ``max_hours``, ``precision``, ``checkpoints``,
        ``pretraining_datasets``, ``random_weights`` and ``adaptations``, as their flags; and the
        options of :func:`cortally.load_runs` and :meth:`cortally.Benchmark.report`.

    Returns
    -------
    Judgement
        With the ``leaderboard``, the ``verdict``, the ``benchmark`` and its ``run_id``.
    """
    known = {*_CHOICES, *_READING, *ReportOptions.model_fields}
    for name in options.keys() - known:
        raise InputError(unknown("option", name, known))
    named = [demo_task() if task == DEMO else task for task in map(as_task, as_list(tasks))]
    if not named:
        raise InputError("There is no task to run. Name one of 'cortally list tasks', or a file.")
    chosen = {name: value for name, value in options.items() if name in _CHOICES}
    choices = Selection(
        tracking_uri=tracking_uri, train_fractions=as_list(train_fractions), **chosen
    )
    report = {name: value for name, value in options.items() if name in ReportOptions.model_fields}
    checked = ReportOptions.of(report)
    compute = Compute(workers=workers, runs_per_gpu=runs_per_gpu, scheduler=scheduler, slurm=slurm)
    choices = choices.replace(tasks=named, models=models, n_seeds=n_seeds)
    seeds, destination = choices.seeds, Destination(experiment, tracking_uri)
    reading = {name: value for name, value in options.items() if name in _READING}
    folder = Path(output).expanduser() if output else None
    with on_device(device, is_remote=compute.is_remote):
        if adaptive:
            training = Training(force=force, fast=fast, log_model=log_model)
            sweep = AdaptiveSweep(
                seeds, choices, destination, reading, checked, training, compute, split
            )
            return sweep.run(named, choices.models, budget, folder)[0]
        if budget is not None or split != "test":
            raise InputError("budget and split belong to an adaptive sweep. Add adaptive=True.")
        return run_benchmark(
            plan(choices),
            destination,
            reading,
            checked,
            output=folder,
            force=force,
            fast=fast,
            log_model=log_model,
            compute=compute,
        )[0]
