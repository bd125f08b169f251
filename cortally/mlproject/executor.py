"""Runs the jobs that have no finished run, here or on workers. One failure does not stop the rest.

:func:`check_jobs` comes first, so that bad input opens no run. :func:`execute` does the work.
"""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, Self

from cortally.base.errors import StoreError, describe
from cortally.base.notes import collect_notes
from cortally.base.phrases import counted, listing
from cortally.base.terminal import progress_bar, say
from cortally.mlproject.backlog import Backlog, time_left
from cortally.mlproject.batches import Ending, attempt
from cortally.mlproject.cluster.resources import Slot, local_slots, this_machine
from cortally.mlproject.jobs import (
    Claim,
    Context,
    J,
    Job,
    Outcome,
    Parts,
    Status,
    Work,
    remove_snapshots,
)
from cortally.mlproject.options import Compute, Training
from cortally.mlproject.status import status
from cortally.tracking.channels import UNDELIVERED
from cortally.tracking.outbox.recovery import await_delivery, delivery_wait
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import Tag
from cortally.tracking.search import runs_by_key
from cortally.tracking.store import Store
from cortally.tracking.writer import user_name

if TYPE_CHECKING:
    from cortally.mlproject.cluster.pool import Pool

_SECONDS_BETWEEN_FORECASTS = 60
_POLL_S = 0.1


@dataclass(frozen=True)
class CheckedJobs(Generic[J]):
    """Jobs whose data has been read. ``work`` has, by key, that of those which are not done."""

    jobs: Sequence[J]
    store: Store
    training: Training
    compute: Compute
    statuses: Mapping[str, Status]
    work: Mapping[str, Work | Parts]

    def __add__(self, other: Self) -> Self:
        """Join jobs that were checked apart, for one store and with the same options."""
        return replace(
            self,
            jobs=[*self.jobs, *other.jobs],
            statuses={**self.statuses, **other.statuses},
            work={**self.work, **other.work},
        )


@dataclass(frozen=True)
class Outcomes(Generic[J]):
    """What became of the jobs, in their order."""

    finished: list[Outcome[J]] = field(default_factory=list)
    failures: list[tuple[J, Exception]] = field(default_factory=list)


class Workers(ExitStack):
    """Keeps a cluster from one :func:`execute` to the next, so that its jobs do not queue again.

    Local workers are not kept, since their number and threads are chosen for the work at hand.
    """

    _cluster: "Pool | None" = None

    def pool(self, compute: Compute, slots: Sequence[Slot]) -> "AbstractContextManager[Pool]":
        """Return the workers for a block. A cluster is opened when it is first needed."""
        from cortally.mlproject.cluster.dispatch import open_pool

        if not compute.is_remote:
            return open_pool(compute, slots)
        if self._cluster is None:
            self._cluster = self.enter_context(open_pool(compute, slots))
        return nullcontext(self._cluster)


def check_jobs(
    jobs: Sequence[J], store: Store, training: Training, compute: Compute
) -> CheckedJobs[J]:
    """Find what is done, and read and check all data for the rest."""
    compute.check_store(store.uri)
    statuses = status(jobs, store, training, with_failures=False)
    work: dict[str, Work | Parts] = {}
    with collect_notes():
        for kind, of_kind in _by_kind(jobs).items():
            work |= kind.prepare(of_kind, statuses, training, compute)
    informed = {kind: iter(kind.informed(some, store)) for kind, some in _by_kind(jobs).items()}
    jobs = [next(informed[type(job)]) for job in jobs]
    return CheckedJobs(jobs, store, training, compute, statuses, work)


def execute(
    checked: CheckedJobs[J],
    *,
    parent: str | None = None,
    adopt: str | None = None,
    claim: Claim | None = None,
    blind: bool = False,
    workers: Workers | None = None,
) -> Outcomes[J]:
    """Reuse the finished runs, and make the others.

    Parameters
    ----------
    parent : str, optional
        The run under which the new ones are nested.
    adopt : str, optional
        An open run that becomes the job's, if there is only one job besides floors.
    claim : callable, optional
        Keeps other commands off a job while this one is at it. Workers get it pickled.
    blind : bool
        Say nothing of test scores.
    workers : Workers, optional
        The caller's, who closes them. Otherwise any workers end with this call.
    """
    jobs, store, statuses = checked.jobs, checked.store, checked.statuses
    outcomes = Outcomes(_reused(checked))
    for kind, of_kind in _by_kind(jobs).items():
        kind.announce(of_kind, statuses, checked.training)
    delivery_wait()  # A bad setting is refused before the work.
    pending = [job for job in jobs if not statuses[job.key].is_done]
    if checked.training.force:
        for job in pending:
            remove_snapshots(job.key)
    if pending:
        replaced = {key: [run.run_id for run in known.runs] for key, known in statuses.items()}
        context = Context(
            replace(store, replaced=replaced),
            checked.training,
            parent=parent,
            adopt=adopt if sum(not job.floor_only for job in jobs) == 1 else None,
            outdated=frozenset(s.run.run_id for s in statuses.values() if s.run and not s.is_done),
            claim=claim,
        )
        _work_through(pending, checked, context, outcomes, blind, workers)
    place = {job.key: number for number, job in enumerate(jobs)}
    delivered = sorted(_delivered(outcomes.finished, checked), key=lambda o: place[o.job.key])
    finished: list[Outcome[J]] = []
    for kind in _by_kind(jobs):
        of_its_jobs = [outcome for outcome in delivered if type(outcome.job) is kind]
        finished += kind.conclude(of_its_jobs, store, blind=blind)
    return Outcomes(
        sorted(finished, key=lambda outcome: place[outcome.job.key]),
        sorted(outcomes.failures, key=lambda failure: place[failure[0].key]),
    )


def _by_kind(jobs: Iterable[J]) -> dict[type[J], list[J]]:
    kinds: dict[type[J], list[J]] = {}
    for job in jobs:
        kinds.setdefault(type(job), []).append(job)
    return kinds


def _reused(checked: CheckedJobs[J]) -> list[Outcome[J]]:
    """A server may refuse to change a colleague's run. One's own must then be as they were."""
    user, statuses = user_name(checked.store), checked.statuses
    done = [(job, statuses[job.key].runs[0]) for job in checked.jobs if statuses[job.key].is_done]
    done.sort(key=lambda pair: pair[1].tags.get(Tag.USER) == user)
    return [job.reuse(run, checked.store) for job, run in done]


def _work_through(
    pending: Sequence[J],
    checked: CheckedJobs[J],
    context: Context,
    outcomes: Outcomes[J],
    blind: bool,
    workers: Workers | None,
) -> None:
    """Add what becomes of each pending job to ``outcomes``, and show the progress."""
    n_ended, last_forecast = 0, time.monotonic()
    advance: Callable[[], None]

    def report(job: Job[Any], ending: Ending) -> None:
        nonlocal n_ended, last_forecast
        n_ended += 1
        text = _record(job, ending, outcomes, checked.store, blind)
        if not job.is_cooperative:
            say(f"[{n_ended}/{len(pending)}] {job}: {text}")
        advance()
        if time.monotonic() - last_forecast > _SECONDS_BETWEEN_FORECASTS:
            last_forecast = time.monotonic()
            seconds = backlog.forecast.seconds_left() or 0
            if seconds > _SECONDS_BETWEEN_FORECASTS:
                say(f"{time_left(seconds).capitalize()}.")

    with ExitStack() as stack:
        backlog = Backlog(((job, checked.work[job.key]) for job in pending), context, stack, report)
        compute = checked.compute
        slots = [] if compute.is_remote else local_slots(backlog.costs(), compute, this_machine)
        advance = stack.enter_context(progress_bar("Runs", len(pending), backlog.forecast))
        if slots or compute.is_remote:
            from cortally.mlproject.cluster.dispatch import Dispatch

            with Workers() as unshared, (workers or unshared).pool(compute, slots) as pool:
                Dispatch(pool, backlog).run()
        backlog.forecast.n_slots = 1
        while backlog:
            batch = backlog.take()
            if batch:
                backlog.settle(batch, attempt(batch, context))
            elif backlog:  # What is left is with other commands.
                time.sleep(_POLL_S)


def _record(
    job: Job[Any], ending: Ending, outcomes: Outcomes[Any], store: Store, blind: bool
) -> str:
    """Keep what became of the job, and describe it."""
    if isinstance(ending, Exception):
        outcomes.failures.append((job, ending))
        return f"failed. {describe(ending)}"
    if isinstance(ending, StoredRun):
        outcomes.finished.append(job.reuse(ending, store))
        return "finished by another process."
    assert isinstance(ending, Outcome)
    outcomes.finished.append(ending)
    return "finished." if blind else job.describe(ending)


def _delivered(outcomes: list[Outcome[J]], checked: CheckedJobs[J]) -> list[Outcome[J]]:
    """See that the store holds every result, and learn the IDs of those that came late."""
    store = checked.store
    await_delivery(store.client, store.uri, {outcome.job.key for outcome in outcomes})
    late = {outcome.job.key for outcome in outcomes if outcome.run_id.startswith(UNDELIVERED)}
    # Another machine's undelivered results are not in this one's outbox.
    made = [outcome.job for outcome in outcomes if not outcome.reused]
    remote = [job for job in made if not (job.is_cooperative or job.debug)]
    remote = remote if checked.compute.is_remote else []
    if not (late or remote):
        return outcomes
    with collect_notes(quiet=True):
        stored = runs_by_key(store, late | {job.key for job in remote})
    old = {run.run_id for known in checked.statuses.values() for run in known.runs}
    lost = [job for job in remote if all(run.run_id in old for run in stored.get(job.key, ()))]
    if lost:
        raise StoreError(
            f"The store lacks {counted(len(lost), 'result')} that workers could not deliver: "
            f"{listing(lost, limit=3)}. Deliver them with 'cortally runs' on the workers' "
            f"machines, or repeat the command to {lost[0].verb} them again."
        )
    run_ids = {key: stored[key][0].run_id for key in late & stored.keys()}
    return [replace(o, run_id=run_ids.get(o.job.key, o.run_id)) for o in outcomes]
