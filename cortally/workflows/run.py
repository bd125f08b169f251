"""The main job: train what is missing, then judge exactly the runs that were planned."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

import pandas as pd

from cortally.analyses.options import Judging
from cortally.base.errors import CortallyError, InputError, describe
from cortally.base.notes import collect_notes
from cortally.base.phrases import counted, listing
from cortally.benchmark import Benchmark, Judgement
from cortally.loading import load_runs
from cortally.mlproject.executor import Outcomes, Workers, check_jobs, execute
from cortally.mlproject.jobs import Claim
from cortally.mlproject.plan import layered_cells, plan, plan_cells
from cortally.mlproject.pretraining import Planned, find_overlap
from cortally.mlproject.record import job_tags, planned_tags
from cortally.mlproject.training import TrainingJob
from cortally.report.evaluation import benchmark_run, check_judging
from cortally.tracking.store import Store
from cortally.workflows import partial
from cortally.workflows.adaptive import AdaptiveSweep
from cortally.workflows.cached import CachedSweep
from cortally.workflows.judge import judge, judge_into
from cortally.workflows.planned_names import judging_of
from cortally.workflows.request import Request, RunRows


def run_sweep(
    request: Request, show_status: Callable[[pd.DataFrame], None]
) -> Judgement | RunRows | None:
    """Do the whole sweep, or the part of it that the request's mode names."""
    selection, mode = request.selection, request.mode
    if mode.dry_run:
        return partial.dry_run(request)
    if mode.plot_cached:
        return _judge_finished(request, show_status)
    if mode.adaptive:
        return AdaptiveSweep(request).run()
    if request.judging.table.protocol:
        raise InputError("`protocol` applies with `plot_cached`; otherwise the data decides it.")
    if mode.download:
        partial.download(selection)
        return None
    jobs = plan(selection)
    if mode.prepare:
        partial.preprocess(jobs)
        return None
    if selection.debug:
        return partial.try_out(jobs, request)
    return run_benchmark(partial.failed_or_finished(jobs, request) if mode.retry else jobs, request)


def run_benchmark(
    jobs: Sequence[TrainingJob],
    request: Request,
    *,
    claim: Claim | None = None,
    workers: Workers | None = None,
    split: str = "test",
) -> Judgement:
    """Open the benchmark run, train under it, and fill it. ``workers`` end with the training.

    With the ``split`` ``"val"``, no test score takes part or is shown.
    """
    destination, judging = request.destination, judging_of(request, jobs)
    check_judging(judging)
    store = destination.open(create=True)
    checked = check_jobs(jobs, store, request.training, request.compute)
    with benchmark_run(store, judging, adopt=destination.launched) as run:
        with workers or nullcontext():
            outcomes = execute(
                checked, parent=run.run_id, claim=claim, blind=split == "val", workers=workers
            )
        # A floor that nobody named may not fit, as chance does not fit very short windows.
        failed = [job for job, _ in outcomes.failures if not job.floor_only]
        benchmark = _benchmark_of(jobs, outcomes, failed, store, judging, split)
        return judge_into(run, benchmark, n_failed=len(failed))


def _judge_finished(request: Request, show_status: Callable[[pd.DataFrame], None]) -> Judgement:
    selection, destination = request.selection, request.destination
    cells = layered_cells(plan_cells(selection), selection)
    store = destination.open()
    if selection.pretraining_datasets:
        find_overlap([Planned(cell.setup, cell.problem) for cell in cells], store, write=True)
    sweep = CachedSweep(cells, selection.seeds, selection.train_fractions, store)
    show_status(sweep.status())
    return judge(sweep.load(request.judging.table.given()), destination, request.judging)


def _benchmark_of(
    jobs: Sequence[TrainingJob],
    outcomes: Outcomes[TrainingJob],
    failed: Sequence[TrainingJob],
    store: Store,
    judging: Judging,
    split: str,
) -> Benchmark:
    """Read exactly the jobs' runs. The ``failed`` ones are gaps."""
    options = judging.table
    finished = [outcome.job for outcome in outcomes.finished]
    ranked = {job.setup.name for job in jobs if not job.floor_only}
    trained = ranked & {job.setup.name for job in finished}
    if failed and (options.missing == "raise" or not trained):
        raise _failure(outcomes, may_have_gaps=not judging.report.candidate)
    # Where every run failed, there is nothing that a model could lack.
    scored = {(job.audited.protocol, job.audited.fraction) for job in finished}
    lacking = [job for job in failed if (job.audited.protocol, job.audited.fraction) in scored]
    with collect_notes(quiet=True):
        benchmark = load_runs(
            store.experiment,
            tracking_uri=store.uri,
            keys={job.key: planned_tags(job.setup) for job in finished},
            split=split,
            metric={job.problem.task.name: job.problem.task.metric for job in jobs},
            models=sorted(trained | {job.setup.name for job in lacking}),
            failed=[job_tags(job) | planned_tags(job.setup) for job in lacking],
            **options.given(),
        )
    if not outcomes.failures:
        return benchmark
    missing = listing(job for job, _ in outcomes.failures)
    return benchmark._noting(f"Failed, and so missing: {missing}.")


def _failure(outcomes: Outcomes[TrainingJob], *, may_have_gaps: bool) -> CortallyError:
    causes: dict[str, list[str]] = {}
    for job, error in outcomes.failures:
        causes.setdefault(describe(error), []).append(str(job))
    lines = (f"  {listing(jobs, limit=3)}: {cause}" for cause, jobs in causes.items())
    bad_input = all(isinstance(error, InputError) for _, error in outcomes.failures)
    failure = (InputError if bad_input else CortallyError)(
        f"{counted(len(outcomes.failures), 'run')} failed, so no benchmark was made:\n"
        + listing(lines, limit=5, separator="\n")
        + "\nFinished runs are kept, and the same command retries only the others."
        + (' To judge without them, add `missing="drop-models"`.' if may_have_gaps else "")
    )
    failure.__cause__ = outcomes.failures[0][1]
    return failure
