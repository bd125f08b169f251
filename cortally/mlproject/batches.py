"""The pieces in which a sweep's work is handed out, and what each is expected to cost."""

from collections.abc import Iterable
from dataclasses import dataclass

from cortally.catalog import ModelSetup
from cortally.mlproject.data import Windows
from cortally.mlproject.devices import named_device
from cortally.mlproject.models.preflight import estimate_memory, estimate_seconds
from cortally.mlproject.plan import Job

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
