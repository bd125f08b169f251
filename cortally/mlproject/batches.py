"""The pieces in which a sweep's work is handed out, and what each is expected to cost."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from cortally.base.shortages import job_failure
from cortally.catalog import ModelSetup
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.devices import named_device
from cortally.mlproject.libraries import job_members, runs_to_replace
from cortally.mlproject.models.estimates import estimate_memory, estimate_seconds
from cortally.mlproject.plan import Job
from cortally.mlproject.training import Measured, Outcome, train
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import Tag
from cortally.tracking.search import state_of_key
from cortally.tracking.store import Store

_LOGGING_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class Batch:
    """One job, or all seeds of a model that no seed changes, which share one fit.

    ``seconds`` is a guess for one core, and ``memory`` is in bytes, besides any GPU's.
    """

    jobs: tuple[Job, ...]
    windows: Windows
    seconds: float
    memory: float
    put_off: bool = False

    @property
    def setup(self) -> ModelSetup:
        """The model."""
        return self.jobs[0].setup

    @property
    def is_network(self) -> bool:
        """Whether it uses a GPU where there is one."""
        return self.setup.spec.kind != "estimator" and not (named_device() or "").startswith("cpu")


def make_batches(pending: Iterable[tuple[Job, Windows]]) -> list[Batch]:
    """Keep the order of the jobs."""
    groups: dict[object, tuple[list[Job], Windows]] = {}
    for job, windows in pending:
        shared = (id(windows), job.cell) if job.setup.spec.deterministic else job.key
        groups.setdefault(shared, ([], windows))[0].append(job)
    costs: dict[object, tuple[float, float]] = {}
    batches = []
    for jobs, windows in groups.values():
        setup = jobs[0].setup
        if (alike := (id(setup), id(windows))) not in costs:
            needed, on_gpu = estimate_memory(setup, windows)
            costs[alike] = estimate_seconds(setup, windows), 0 if on_gpu else needed
        seconds, memory = costs[alike]
        batches.append(Batch(tuple(jobs), windows, seconds + _LOGGING_SECONDS * len(jobs), memory))
    return batches


@dataclass(frozen=True)
class Busy:
    """Another process is at the job."""


Result = Outcome | StoredRun | Busy | Exception
"""What became of a job: trained, finished by another process, put off, or failed."""


@dataclass(frozen=True, kw_only=True)
class Orders:
    """How a sweep's jobs are trained: in new runs under ``parent``, or in the run ``adopt``.

    ``unfit`` are the IDs of finished runs that have to be trained again.
    """

    parent: str | None = None
    adopt: str | None = None
    force: bool = False
    fast: bool = True
    log_model: bool = False
    unfit: frozenset[str] = frozenset()

    def logs(self, job: Job) -> bool:
        """Whether the job's model is to be logged."""
        return self.log_model and not job.floor_only

    def is_served(self, job: Job, run: StoredRun) -> bool:
        """Whether a finished run has all that is asked of the job."""
        if self.force:
            return bool(self.parent) and run.tags.get(Tag.PARENT) == self.parent
        return run.run_id not in self.unfit and (Tag.LOGGED_MODEL in run.tags or not self.logs(job))

    def against(
        self, jobs: Sequence[Job], finished: Mapping[str, list[StoredRun]], store: Store
    ) -> "Orders":
        """Return orders that also replace the runs that would mix a library's versions."""
        firsts = ((job, finished[job.key][0]) for job in jobs if job.key in finished)
        served = {job.key: run for job, run in firsts if self.is_served(job, run)}
        return replace(self, unfit=runs_to_replace(job_members(jobs, served), store))


def attempt(
    job: Job,
    windows: Windows,
    store: Store,
    orders: Orders,
    fits: dict[Hashable, Measured],
    *,
    put_off: bool,
    claimed: bool = True,
) -> Result:
    """Train the job, unless it is finished by now.

    A job that another process is at is put off once. It is not waited for: that one may be dead.
    """
    finished, running = state_of_key(store, job.key, orders.parent)
    if finished and orders.is_served(job, finished):
        return finished
    if not put_off and (not claimed or (running and not orders.force)):
        return Busy()
    if finished and finished.run_id not in (old := store.replaced.get(job.key, ())):
        store = replace(store, replaced={job.key: [*old, finished.run_id]})
    try:
        return train(
            job,
            windows,
            store,
            parent=orders.parent,
            adopt=orders.adopt,
            fast=orders.fast,
            log_model=orders.logs(job),
            fits=fits,
        )
    except Exception as error:  # A user's model can raise anything.
        return job_failure(error, f"train {job}")
