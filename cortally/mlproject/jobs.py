"""What the executor runs. A job is one MLflow run, and a work is what one worker gets.

Most jobs have one work, and their run is opened and finished where that is done. Jobs may share a
work, as the seeds of a deterministic model share its fit. A job may also have several works, its
:class:`Parts`, which go to any workers while the command holds the run.
"""

from __future__ import annotations

import shutil
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from cortally.base.errors import TrainingError
from cortally.base.folders import cache_folder
from cortally.base.phrases import counted
from cortally.base.terminal import say
from cortally.catalog import ModelSpec
from cortally.mlproject.options import Compute, Training
from cortally.tracking.schema import Kind, Tag

# Benchmarks state their costs with this module, and importing them must not import MLflow.
if TYPE_CHECKING:
    from cortally.tracking.paging import StoredRun
    from cortally.tracking.store import Store
    from cortally.tracking.writer import RunWriter

Claim = Callable[[str, bool], AbstractContextManager[bool]]
"""Locks a key against other processes, waiting for it if asked, and yields whether it is held."""

Fetch = Callable[[Path], Path]
"""Returns where a worker can read a file of the command: at its own path, or in a copy."""


class WorkerDeathError(TrainingError):
    """The result of a work whose worker died at every try."""


@dataclass(frozen=True)
class Status:
    """What the store and the cache hold of a job.

    ``runs`` are the finished runs of its key, oldest first. ``is_outdated`` says that they were
    made with other versions of the model's libraries than the rest of their cell would be.
    """

    runs: Sequence[StoredRun] = ()
    is_done: bool = False
    is_outdated: bool = False
    has_failed: bool = False
    can_resume: bool = False

    @property
    def run(self) -> StoredRun | None:
        """The finished run that counts."""
        return self.runs[0] if self.runs else None

    @property
    def was_tried(self) -> bool:
        """Whether a run of the job has finished or failed."""
        return bool(self.runs) or self.has_failed

    @property
    def label(self) -> str:
        """The word by which a dry run shows it."""
        if self.is_done:
            return "done"
        if self.can_resume:
            return "to resume"
        return "to retry" if self.has_failed else "to train"


@dataclass(frozen=True)
class Context:
    """Where and how jobs are run: in new runs under ``parent``, or in the run ``adopt``.

    ``outdated`` holds the IDs of finished runs that must not be reused.
    """

    store: Store
    training: Training
    parent: str | None = None
    adopt: str | None = None
    outdated: frozenset[str] = frozenset()
    claim: Claim | None = None

    def open_run(
        self, job: Job[Any], kind: Kind, tags: Mapping[Tag, object], name: str | None = None
    ) -> AbstractContextManager[RunWriter]:
        """Open the job's run. Once it has finished, it replaces the earlier ones of its key."""
        from cortally.tracking.writer import open_run

        every = {**tags, Tag.KEY: job.key, Tag.PARENT: self.parent}
        adopt = None if job.floor_only else self.adopt
        return open_run(self.store, name or str(job), kind, every, adopt=adopt)

    def accepts(self, job: Job[Any], run: StoredRun) -> bool:
        """Whether a run that has finished by now spares the job."""
        if self.training.force:
            return bool(self.parent) and run.tags.get(Tag.PARENT) == self.parent
        return run.run_id not in self.outdated and job.is_served_by(run, self.training)


class Cost(NamedTuple):
    """A guess of a work's seconds on one core, and of its bytes besides any GPU's.

    A network is given a GPU where there is one.
    """

    seconds: float = 0
    memory: float = 0
    is_network: bool = False


class Work(ABC):
    """What one worker does at a time. It is pickled to get there."""

    is_joint: ClassVar[bool] = False
    """Whether the runs of all jobs that share it are open while it is done. Otherwise only the
    first is, and the others are then filled in turn from the same result."""

    participle: ClassVar[str] = "trained"

    @property
    @abstractmethod
    def key(self) -> str:
        """Works with equal keys are done once, and each of their jobs gets the result."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The model's name. Works of one name are expected to keep one pace."""

    @property
    def cost(self) -> Cost:
        """What it is expected to take."""
        return Cost()

    @property
    def code_folders(self) -> Sequence[Path]:
        """The folders from which a user's code in it is imported."""
        return ()

    @property
    def files(self) -> Sequence[Path]:
        """The files that a worker may fetch from the command."""
        return ()

    @property
    def uses_device(self) -> bool:
        """Whether its worker must have the device that the command names."""
        return True

    def has_its_code(self) -> bool:
        """Whether a user's code, as this process has it, is what the work was planned with."""
        return True

    def arrive(self, fetch: Fetch) -> None:  # noqa: B027  Most works have no files.
        """On a worker, find the files before anything else."""

    def check_memory(self) -> None:  # noqa: B027
        """On another machine than the command's, raise ``MemoryError`` if there is no room."""

    @abstractmethod
    def do(self, runs: Mapping[str, RunWriter], context: Context) -> Any:
        """Return the result. ``runs`` has the open runs that wait for it, by their jobs' keys.

        One of a job's :class:`Parts` is given no runs, and returns plain data that can be pickled.
        """

    def __str__(self) -> str:
        return self.name


class Parts:
    """The works of a job that has several. They are handed out in order, until one fails.

    A subclass may make each work from the results so far. Its ``expected`` works then only stand
    for what is to come, in the sizing of the workers and in the forecast.
    """

    def __init__(self, expected: Sequence[Work]) -> None:
        self.expected = expected
        self.results: dict[str, Any] = {}
        self.failure: Exception | None = None
        self._waiting = deque(expected)
        self._n_out = 0

    @property
    def width(self) -> int:
        """How many of its works can be done at once, as things stand."""
        return len(self.expected)

    def next_work(self, run: RunWriter) -> Work | None:
        """Return a work for a worker that is free, or None if there is none for now."""
        if self.failure or not self._waiting:
            return None
        self._n_out += 1
        return self._waiting.popleft()

    def take(self, work: Work, result: Any) -> None:
        """Keep what a work returned, under its key, or else the exception that it raised."""
        self._n_out -= 1
        if not isinstance(result, Exception):
            self.results[work.key] = result
        elif self.failure is None:
            self.failure = result

    @property
    def is_done(self) -> bool:
        """Whether the run can be ended. It fails if there is a ``failure``."""
        return not self._n_out and (self.failure is not None or not self._waiting)


W = TypeVar("W", bound=Work | Parts)
J = TypeVar("J", bound="Job[Any]", covariant=True)


@dataclass(frozen=True)
class Outcome(Generic[J]):
    """A job's finished run, and its headline score, which is NaN if it is not defined.

    ``details`` is whatever else its kind of job tells its caller.
    """

    job: J
    run_id: str
    score: float
    at_chance: bool = False
    reused: bool = False
    details: Any = None


class Job(ABC, Generic[W]):
    """One MLflow run to make: a training, a score or a study. Its text is the run's name."""

    verb: ClassVar[str] = "train"

    is_cooperative: ClassVar[bool] = False
    """Whether several commands may work at it together, as at a study. It then keeps track of
    them itself, and says its own progress."""

    floor_only: bool = False
    """Whether it is a floor that nobody asked to rank."""

    @property
    @abstractmethod
    def key(self) -> str:
        """A hash of all that decides the run's result."""

    @property
    def debug(self) -> bool:
        """Whether it is a quick trial, whose run never counts."""
        return False

    @property
    def cell_model(self) -> tuple[Hashable, ModelSpec] | None:
        """Its cell, whose runs must share the versions of this model's libraries."""
        return None

    def is_served_by(self, run: StoredRun, training: Training) -> bool:
        """Whether a finished run of its key has all that is asked for."""
        return True

    @classmethod
    @abstractmethod
    def prepare(
        cls,
        jobs: Sequence[Self],
        statuses: Mapping[str, Status],
        training: Training,
        compute: Compute,
    ) -> Mapping[str, W]:
        """Read and check the data of the jobs that are not done, and return their work by key."""

    @classmethod
    def informed(cls, jobs: Sequence[Self], store: Store) -> Sequence[Self]:
        """Once their data is checked, return the jobs with what the store adds to their tags."""
        return jobs

    @classmethod
    def announce(
        cls, jobs: Sequence[Self], statuses: Mapping[str, Status], training: Training
    ) -> None:
        """Say what is about to be done."""
        if not cls.is_cooperative:
            n_done = sum(statuses[job.key].is_done for job in jobs)
            pending = counted(len(jobs) - n_done, "run")
            say(f"{pending} to {cls.verb}, {n_done:,} already finished.")

    @abstractmethod
    def open(self, work: W, context: Context) -> AbstractContextManager[RunWriter]:
        """Open the run, with all that is known before the work."""

    @abstractmethod
    def finish(self, run: RunWriter, work: W, result: Any, context: Context) -> Outcome[Self]:
        """Fill the open run from the result of its work, or from the ``results`` of its parts."""

    @abstractmethod
    def reuse(self, run: StoredRun, store: Store) -> Outcome[Self]:
        """Bring a finished run's tags up to date, and return it as the job's outcome."""

    def describe(self, outcome: Outcome[Self]) -> str:
        """Return the end of the job's line of progress."""
        return f"{outcome.score:.3f}"

    @classmethod
    def conclude(
        cls, outcomes: Sequence[Outcome[Self]], store: Store, *, blind: bool
    ) -> Sequence[Outcome[Self]]:
        """Judge what takes several runs. If ``blind``, say nothing of test scores."""
        return outcomes


def snapshot_folder(key: str) -> Path:
    """Return where an unfinished run keeps its state, for the next of its key to go on from."""
    return cache_folder().absolute() / "unfinished" / key


def last_snapshot(key: str) -> int | None:
    """Return when an unfinished run of this key last saved an epoch, if one did."""
    with suppress(OSError, ValueError):
        return max(path.stat().st_mtime_ns for path in snapshot_folder(key).glob("*.pt"))
    return None


def remove_snapshots(key: str) -> None:
    """Make the next run of this key start from its first epoch."""
    shutil.rmtree(snapshot_folder(key), ignore_errors=True)
