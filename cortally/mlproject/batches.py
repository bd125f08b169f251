"""One try at a work and its jobs, the same in the command's own process and on a worker.

A try can be repeated: it first asks the store what has become of each job by now.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cortally.base.shortages import job_failure
from cortally.mlproject.jobs import (
    Context,
    Cost,
    Job,
    Outcome,
    Parts,
    Work,
    last_snapshot,
    remove_snapshots,
)
from cortally.tracking.paging import StoredRun
from cortally.tracking.search import state_of_key
from cortally.tracking.writer import RunWriter

_LOGGING_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class Batch:
    """A work, and the jobs whose runs are made with it. One of a job's parts has no jobs.

    A batch is ``put_off`` once if another process is at its jobs.
    """

    work: Work
    jobs: tuple[Job[Any], ...] = ()
    put_off: bool = False

    @property
    def name(self) -> str:
        """The model's name."""
        return self.work.name

    @cached_property
    def keys(self) -> list[str]:
        """What its results are filed under."""
        return [job.key for job in self.jobs] or [self.work.key]

    @cached_property
    def cost(self) -> Cost:
        """The work's, and that of writing the runs."""
        cost = self.work.cost
        return cost._replace(seconds=cost.seconds + _LOGGING_SECONDS * len(self.keys))

    def last_snapshot(self) -> int | None:
        """Return when its work last saved its state, if it did."""
        return last_snapshot(self.keys[0])


@dataclass(frozen=True)
class Busy:
    """Another process is at the job."""


Ending = Outcome[Any] | StoredRun | Busy | Exception
"""What became of a job: done, finished by another process, put off, or failed."""


@dataclass(frozen=True)
class OpenJob:
    """A job whose run is open, until ``stack`` is closed."""

    job: Job[Any]
    work: Work | Parts
    context: Context
    run: RunWriter
    stack: ExitStack

    def finish(self, result: Any) -> Outcome[Any] | Exception:
        """End the run with its work's result, or as failed if that is an exception."""
        job = self.job
        try:
            with self.stack:
                if isinstance(result, Exception):
                    raise result
                outcome = job.finish(self.run, self.work, result, self.context)
        except Exception as error:  # A user's model can raise anything.
            return job_failure(error, f"{job.verb} {job}")
        remove_snapshots(job.key)
        # A run that began while the store was away may only now have got its ID.
        return replace(outcome, run_id=self.run.run_id)


def open_job(
    job: Job[Any], work: Work | Parts, context: Context, stack: ExitStack, *, put_off: bool
) -> OpenJob | StoredRun | Busy | Exception:
    """Claim the job and open its run on ``stack``, unless it is finished by now.

    A run that another process has open puts the job off once. It is not waited for, since that
    process may be dead. A claim is, unless the command has other works to look after meanwhile.
    """
    if not job.is_cooperative:
        store, is_claimed = context.store, True
        if context.claim:
            wait = put_off and isinstance(work, Work)
            is_claimed = stack.enter_context(context.claim(job.key, wait))
        finished, is_running = state_of_key(store, job.key, context.parent)
        if finished and context.accepts(job, finished):
            return finished
        if not is_claimed or (is_running and not put_off and not context.training.force):
            return Busy()
        replaced = store.replaced.get(job.key, ())
        if finished and finished.run_id not in replaced:
            store = replace(store, replaced={job.key: [*replaced, finished.run_id]})
            context = replace(context, store=store)
    try:
        run = stack.enter_context(job.open(work, context))
    except Exception as error:
        return job_failure(error, f"{job.verb} {job}")
    return OpenJob(job, work, context, run, stack)


def attempt(batch: Batch, context: Context) -> Iterator[tuple[str, Any]]:
    """Yield each of the batch's keys, with the job's ending or else the part's result."""
    work = batch.work
    if not batch.jobs:
        result = _result_of(work, {}, context)
        is_failure = isinstance(result, Exception)
        yield batch.keys[0], job_failure(result, f"run {work}") if is_failure else result
        return
    # Commands take their claims in one order, so that none waits for another that waits for it.
    together = sorted(batch.jobs, key=lambda job: job.key)
    turns = [together] if work.is_joint else [[job] for job in batch.jobs]
    results: list[Any] = []
    for jobs in turns:
        yield from _attempt_together(jobs, batch, context, results).items()


def _attempt_together(
    jobs: Sequence[Job[Any]], batch: Batch, context: Context, results: list[Any]
) -> dict[str, Ending]:
    """``results`` keeps the work's result, once it has succeeded, for the batch's later jobs."""
    endings: dict[str, Ending] = {}
    opened: dict[str, OpenJob] = {}
    with ExitStack() as stacks:
        for job in jobs:
            stack = stacks.enter_context(ExitStack())
            state = open_job(job, batch.work, context, stack, put_off=batch.put_off)
            if isinstance(state, OpenJob):
                opened[job.key] = state
            else:
                endings[job.key] = state
        if not opened:
            return endings
        runs = {key: open_one.run for key, open_one in opened.items()}
        result = results[0] if results else _result_of(batch.work, runs, context)
        if not isinstance(result, Exception):
            results[:] = [result]
        return endings | {key: open_one.finish(result) for key, open_one in opened.items()}


def _result_of(work: Work, runs: dict[str, RunWriter], context: Context) -> Any:
    try:
        return work.do(runs, context)
    except Exception as error:  # A user's model can raise anything.
        return error
