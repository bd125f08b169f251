"""The main job: train what is missing, then judge exactly the runs that were planned."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cortally.analyses.options import ReportOptions, TableOptions
from cortally.base.errors import CortallyError, InputError, describe
from cortally.base.notes import collect_notes
from cortally.base.phrases import counted, listing, unknown
from cortally.benchmark import Judgement
from cortally.loading import load_runs
from cortally.mlproject.executor import Outcomes, check_jobs, execute
from cortally.mlproject.jobs import Claim
from cortally.mlproject.options import Compute, Training
from cortally.mlproject.record import job_tags
from cortally.mlproject.training import TrainingJob
from cortally.report.evaluation import check_plugin
from cortally.report.files import check_folder
from cortally.scores.model_variants import EVERY_MODEL
from cortally.scores.scales import names_metric
from cortally.tracking.schema import BENCHMARK_RUN_NAME, Kind
from cortally.tracking.writer import open_run
from cortally.workflows.destination import Destination
from cortally.workflows.judge import judge_into


def run_benchmark(
    jobs: Sequence[TrainingJob],
    destination: Destination,
    reading: dict[str, Any],
    options: ReportOptions,
    *,
    output: Path | None = None,
    force: bool = False,
    fast: bool = True,
    log_model: bool = False,
    claim: Claim | None = None,
    compute: Compute | None = None,
) -> tuple[Judgement, int]:
    """Open the benchmark run, train under it, and fill it. Also return how many runs failed."""
    check_plugin()
    checked = TableOptions.of(reading)
    planned = {job.problem.dataset_name for job in jobs}
    planned |= {f"{job.problem.task.name}/{job.problem.dataset_name}" for job in jobs}
    metrics = {job.problem.task.metric for job in jobs}
    for name in sorted(checked.metric_direction.keys() - planned):
        if not any(names_metric(name, metric) for metric in metrics):
            fault = unknown("dataset or metric", name, planned | metrics)
            raise InputError(f"In the metric directions: {fault}")
    models = {EVERY_MODEL, *(job.setup.name for job in jobs)}
    unplanned = sorted(set(checked.reference_models) - models)
    if unplanned:
        raise InputError(f"{unknown('reference model', unplanned[0], models)} Add it to -m.")
    if output:
        check_folder(output)
    store = destination.open(create=True)
    training = Training(force=force, fast=fast, log_model=log_model)
    checked_jobs = check_jobs(jobs, store, training, compute or Compute(workers=1))
    with open_run(store, BENCHMARK_RUN_NAME, Kind.BENCHMARK, adopt=destination.launched) as run:
        outcomes = execute(checked_jobs, parent=run.run_id, claim=claim)
        ranked = {job.setup.name for job in jobs if not job.floor_only}
        trained = ranked & {outcome.job.setup.name for outcome in outcomes.finished}
        # A floor that nobody named may not fit, as chance does not fit very short windows.
        failed = [job for job, _ in outcomes.failures if not job.floor_only]
        if failed and (checked.missing == "raise" or not trained):
            raise _failure(outcomes)
        # Where every run failed, there is nothing that a model could lack.
        scored = {(o.job.inventory.protocol, o.job.inventory.fraction) for o in outcomes.finished}
        lacking = [
            job for job in failed if (job.inventory.protocol, job.inventory.fraction) in scored
        ]
        with collect_notes(quiet=True):
            benchmark = load_runs(
                store.experiment,
                tracking_uri=store.uri,
                keys={outcome.job.key for outcome in outcomes.finished},
                metric={job.problem.task.name: job.problem.task.metric for job in jobs},
                models=sorted(trained | {job.setup.name for job in lacking}),
                failed=[job_tags(job) for job in lacking],
                **reading,
            )
        if outcomes.failures:
            benchmark = benchmark._noting(
                f"Failed, and so missing: {listing(j for j, _ in outcomes.failures)}."
            )
        return judge_into(run, benchmark, options, output), len(failed)


def _failure(outcomes: Outcomes[TrainingJob]) -> CortallyError:
    causes: dict[str, list[str]] = {}
    for job, error in outcomes.failures:
        causes.setdefault(describe(error), []).append(str(job))
    lines = (f"  {listing(jobs, limit=3)}: {cause}" for cause, jobs in causes.items())
    bad_input = all(isinstance(error, InputError) for _, error in outcomes.failures)
    failure = (InputError if bad_input else CortallyError)(
        f"{counted(len(outcomes.failures), 'run')} failed, so no benchmark was made:\n"
        + listing(lines, limit=5, separator="\n")
        + "\nFinished runs are kept, and the same command retries only the others. To judge "
        "without them, add --missing drop-models."
    )
    failure.__cause__ = outcomes.failures[0][1]
    return failure
