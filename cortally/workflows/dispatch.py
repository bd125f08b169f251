"""Hands a request to its workflow, here or in a SLURM job.

Each workflow is imported when it is asked for, so that judging loads nothing that trains.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cortally.base.errors import InputError, redacted
from cortally.workflows.request import RUN, SCORE, TUNE, Request, RunRows

if TYPE_CHECKING:
    import pandas as pd

    from cortally.benchmark import Judgement
    from cortally.workflows.promotion import Promotion
    from cortally.workflows.tuning import TuningResult


class SubmittedJob(NamedTuple):
    """A SLURM job that carries out a request: its ID as ``scancel`` takes it, and its output."""

    job: str
    log: Path


def carry_out(
    request: Request,
    *,
    words: list[str] | None = None,
    show_status: "Callable[[pd.DataFrame], None]",
) -> "Judgement | TuningResult | Promotion | RunRows | SubmittedJob | None":
    """Do what is asked.

    ``words`` are the command line that a detached job runs, if the user typed one. ``show_status``
    gets the table of finished runs that ``plot_cached`` begins with.
    """
    if request.command == "benchmark":
        from cortally.workflows.judge import judge_stored

        return judge_stored(request)
    from cortally.mlproject.devices import on_device
    from cortally.tracking.registry import resolving_once

    with on_device(request.compute.device, is_remote=request.compute.is_remote), resolving_once():
        if request.compute.detach and not request.mode.dry_run:
            return _detach(request, words)
        if request.command == "train":
            from cortally.workflows.experiment import train_one

            return train_one(request)
        if request.command == "score":
            from cortally.workflows.scoring import score_candidates

            return score_candidates(request)
        if request.command == "promote":
            from cortally.workflows.promotion import promote_challenger

            return promote_challenger(_with_tasks(request))
        if request.command == "tune":
            from cortally.workflows.tuning import tune_benchmark

            return tune_benchmark(_with_tasks(request))
        from cortally.workflows.run import run_sweep

        return run_sweep(_with_tasks(request), show_status)


def command_line(request: Request) -> list[str]:
    """Return the words of a command that builds the request, and does not detach."""
    (form,) = (form for form in (RUN, TUNE, SCORE) if form.command == request.command)
    uri = request.destination.tracking_uri or ""
    if redacted(uri) != uri:
        raise InputError(
            "A detached job is a command, which other users can read in the list of processes. "
            "Leave out `tracking_uri`, and put it with its login in MLFLOW_TRACKING_URI."
        )
    flags: list[str] = []
    arguments: list[str] = []
    for keyword, option in form.options.items():
        value: Any = request
        for name in option.path:
            value = getattr(value, name)
        if value == option.default or keyword == "detach":
            continue
        if keyword in ("tasks", "benchmarks"):
            arguments = [_as_word(keyword, value)]
        elif not option.flag:
            raise InputError(
                f"A detached job is a command, and {keyword} has no flag. Leave it out."
            )
        elif isinstance(value, bool):
            flags.append(option.names[-1])
        elif keyword == "metric_direction":
            flags += [f"{option.names[-1]}={name}:{better}" for name, better in value.items()]
        else:
            word = str(value) if keyword == "device" else _as_word(keyword, value)
            flags.append(f"{option.names[-1]}={word}")
    return [request.command, *flags, "--", *arguments] if arguments else [request.command, *flags]


def _as_word(keyword: str, value: Any) -> str:
    if isinstance(value, tuple):
        return json.dumps([_as_word(keyword, item) for item in value], ensure_ascii=False)
    if not isinstance(value, str | Path | int | float):
        raise InputError(
            f"A detached job is a command, which takes no objects as its {keyword}. Name them, as "
            "module:Class or a YAML file, or leave out `detach`."
        )
    return str(value)


def _with_tasks(request: Request) -> Request:
    from cortally.mlproject.selection import DEMO, DEMO_MODELS, spelled_out

    selection = spelled_out(request.selection)
    if request.command == "run" and request.selection.tasks == (DEMO,) and not selection.models:
        selection = selection.replace(models=DEMO_MODELS)
    return request.replace(selection=selection)


def _detach(request: Request, words: list[str] | None) -> SubmittedJob:
    """Refuse now what the job would refuse after its wait, as far as that needs no recordings."""
    from cortally.mlproject.cluster.slurm import submit
    from cortally.mlproject.plan import plan_cells
    from cortally.tracking.connection import resolve_uri
    from cortally.tracking.registry import pinned

    if not request.compute.slurm:
        raise InputError("`detach` submits a SLURM job. Add `slurm=FILE`.")
    if request.mode.download:
        raise InputError("A node may have no internet. Run `download` here, without `detach`.")
    if request.mode.budget:
        raise InputError("A job that starts again would spend `budget` again. Leave out `detach`.")
    if request.training.force:
        raise InputError(
            "With `force`, a job that reaches its time limit would start all over. Leave out "
            "`detach`, or use a new `experiment`."
        )
    request.tuning.refuse_password()
    words = words or command_line(request)
    request.compute.check_store(resolve_uri(request.destination.tracking_uri))
    if request.command != "score":
        plan_cells(_with_tasks(request).selection)
    request.destination.open(create=True)
    # A job may wait for hours, and starts again at its time limit. Its aliases must not move.
    return SubmittedJob(*submit(request.compute.slurm_spec, list(map(pinned, words))))
