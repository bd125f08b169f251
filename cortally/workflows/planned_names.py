"""Checks, before any training, the names that a request's benchmark will be asked for."""

from collections.abc import Iterable, Sequence

import pandas as pd

from cortally.analyses.naming import ModelNames
from cortally.analyses.options import Judging, TableOptions
from cortally.analyses.preparation import bounding_models
from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.catalog import ModelSetup
from cortally.mlproject.record import registry_tags, variant_tags
from cortally.mlproject.training import TrainingJob
from cortally.scores.model_variants import EVERY_MODEL
from cortally.scores.scales import names_metric
from cortally.tracking.connection import resolve_uri
from cortally.tracking.schema import TEXT_TAGS
from cortally.workflows.request import Request


def judging_of(request: Request, jobs: Sequence[TrainingJob]) -> Judging:
    """Return the request's judging with the names of the jobs' rows, or refuse an unknown one."""
    _check_directions(request.judging.table, jobs)
    rows = planned_rows({job.setup.name: job.setup for job in jobs}.values())
    names = ModelNames(rows, resolve_uri(request.selection.tracking_uri), is_plan=True)
    ranked = {job.setup.name for job in jobs if not job.floor_only}
    return checked_judging(request.judging, names, ranked)


def planned_rows(setups: Iterable[ModelSetup]) -> pd.DataFrame:
    """Return what the score table will say of each model."""
    rows = []
    for setup in setups:
        tags = variant_tags(setup) | registry_tags(setup)
        columns = {name: str(tags[tag]) for name, tag in TEXT_TAGS.items() if tags.get(tag)}
        rows.append({"model": setup.name, **columns})
    return pd.DataFrame(rows)


def checked_judging(judging: Judging, names: ModelNames, ranked: set[str]) -> Judging:
    """Put rows in place of URIs. A gate or a selection needs ``ranked`` models, and not floors."""
    table, report = names.in_options(judging.table), names.in_options(judging.report)
    models = set(names.table["model"])
    ranked = ranked | models.intersection(table.reference_models)
    for what, given, known in (
        ("reference model", table.reference_models, {EVERY_MODEL, *models}),
        ("model", [*bounding_models(table), *(report.estimate or ())], models),
        ("model", [report.candidate, report.baseline, *(table.keep_models or ())], ranked),
    ):
        unplanned = sorted(name for name in given if name and name not in known)
        if unplanned:
            raise InputError(f"{unknown(what, unplanned[0], known)} Add it to `models`.")
    return judging.replace(table=table, report=report)


def _check_directions(options: TableOptions, jobs: Sequence[TrainingJob]) -> None:
    datasets = {job.problem.dataset_name for job in jobs}
    datasets |= {f"{job.problem.task.name}/{job.problem.dataset_name}" for job in jobs}
    metrics = {job.problem.task.metric for job in jobs}
    for name in sorted(options.metric_direction.keys() - datasets):
        if not any(names_metric(name, metric) for metric in metrics):
            fault = unknown("dataset or metric", name, datasets | metrics)
            raise InputError(f"In the metric directions: {fault}")
