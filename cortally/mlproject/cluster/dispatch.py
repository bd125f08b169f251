"""Hands batches to a cluster, the longest first, and only as many at once as it has workers."""

import logging
import pickle
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import dask
from distributed import Client, Future, KilledWorker
from distributed.scheduler import NoValidWorkerError, NoWorkerError

from cortally.analyses.result import Result
from cortally.base.errors import CortallyError, InputError, StoreError, TrainingError, describe
from cortally.base.notes import warn
from cortally.base.terminal import say
from cortally.base.version import VERSION
from cortally.mlproject.backlog import Forecast
from cortally.mlproject.batches import Batch, Busy, Orders
from cortally.mlproject.cluster import worker
from cortally.mlproject.cluster.local import local_pool
from cortally.mlproject.cluster.pool import CPU, GPU, SCHEDULER_CONFIG, Pool, task_key
from cortally.mlproject.cluster.shipping import Receipt, UnsendableError, pack, samples_file
from cortally.mlproject.cluster.slots import Slot
from cortally.mlproject.cluster.slurm import slurm_pool
from cortally.mlproject.jobs import last_snapshot
from cortally.mlproject.options import Compute
from cortally.mlproject.plan import Job
from cortally.mlproject.training import Outcome
from cortally.tracking.paging import StoredRun
from cortally.tracking.search import state_of_key
from cortally.tracking.store import Store

_POLL_S = 0.25
_STOP_S = 20
_PATIENCE_S = 30
_MOST_DEATHS = 3
_PIECE_BYTES = 2**25


@dataclass(frozen=True)
class _Sent:
    """``lane`` is the resource that it holds, and ``snapshot`` the time of its run's last one."""

    batch: Batch
    lane: str | None
    snapshot: int | None


@dataclass(frozen=True)
class _Kept:
    """A trained batch whose results the worker at ``address`` has yet to deliver."""

    batch: Batch
    receipt: Receipt
    address: str


@dataclass
class Dispatch:
    """One sweep's use of a cluster. ``report`` gets the last result of each job."""

    pool: Pool
    store: Store
    orders: Orders
    forecast: Forecast
    report: Callable[[Job, Result], None]
    _name: str = field(default_factory=lambda: uuid.uuid4().hex)
    _queues: dict[bool, deque[Batch]] = field(default_factory=dict)
    _sent: dict[Future, _Sent] = field(default_factory=dict)
    _kept: dict[Future, _Kept] = field(default_factory=dict)
    _overdue: list[_Kept] = field(default_factory=list)
    # Dask's threads leave here what the loop is to do.
    _inbox: SimpleQueue[Callable[[], None]] = field(default_factory=SimpleQueue)
    _files: set[str] = field(default_factory=set)
    _unsent: list[Batch] = field(default_factory=list)
    _deaths: Counter[Batch] = field(default_factory=Counter)
    _next_look: float = 0

    def run(self, batches: list[Batch]) -> list[Batch]:
        """Train them, and return those that only this process can train."""
        self._queues = {True: deque(), False: deque()}
        for batch in sorted(batches, key=lambda batch: -batch.seconds):
            self._queues[batch.is_network].append(batch)
        try:
            self._loop()
        except (OSError, CancelledError) as error:
            if self.pool.client.status == "running" and isinstance(error, OSError):
                raise
            raise CortallyError(
                f"The connection to the Dask scheduler is lost ({describe(error)}). Finished runs "
                "are kept; start it again, and repeat the command."
            ) from error
        finally:
            self._stop()
        return self._unsent

    def _loop(self) -> None:
        workers: dict[str, dict[str, Any]] = {}
        told, last_seen = False, time.monotonic()
        self.pool.client.subscribe_topic(
            self._name, lambda event: self._inbox.put(partial(self._send_piece, *event[1]))
        )
        while self._is_training() or self._kept or self._overdue:
            while self._overdue and not self._is_training():
                self._await_delivery(self._overdue.pop())
            if (now := time.monotonic()) >= self._next_look:
                everyone, self._next_look = self.pool.workers(), now + _POLL_S
                self.pool.tend(everyone, len(self._sent) + len(self._kept), self._n_waiting())
                workers = {address: w for address, w in everyone.items() if _is_in_service(w)}
                on_gpus = self.pool.has_gpus and self._has_networks()
                usable = [w for w in workers.values() if GPU in w["resources"] or not on_gpus]
                self.forecast.n_slots = len(usable)
                if usable:
                    told, last_seen = False, now
                elif not told and now - last_seen > _PATIENCE_S:
                    wanted = "a worker with a GPU" if on_gpus else "a worker"
                    say(f"Waiting for {wanted}. {self.pool.advice()} Stopping now loses no result.")
                    told = True
            self._fill(workers)
            with suppress(Empty):
                self._inbox.get(timeout=_POLL_S)()

    def _is_training(self) -> bool:
        return bool(self._sent or self._n_waiting())

    def _n_waiting(self) -> int:
        return sum(map(len, self._queues.values()))

    def _when_done(self, future: Future, handle: Callable[[Future], None]) -> None:
        future.add_done_callback(lambda done: self._inbox.put(partial(handle, done)))

    def _has_networks(self) -> bool:
        return bool(self._queues[True]) or any(s.batch.is_network for s in self._sent.values())

    def _fill(self, workers: dict[str, dict[str, Any]]) -> None:
        if any(about["nthreads"] > 1 for about in workers.values()):
            raise InputError(
                "A worker has several threads, and can train only one run at a time. Start more "
                "workers, each with --nthreads 1."
            )
        room: Counter[str | None] = Counter({None: len(workers)})
        room.update(lane for about in workers.values() for lane in about["resources"])
        # A network waits for a GPU if the cluster has any, and others keep off the GPUs' workers.
        gpus = self.pool.has_gpus
        lanes = {True: GPU if gpus else None, False: CPU if gpus and room[CPU] else None}
        while len(self._sent) < len(workers):
            taken = Counter(sent.lane for sent in self._sent.values())
            ready = [q for k, q in self._queues.items() if q and taken[lanes[k]] < room[lanes[k]]]
            if not ready:
                return
            batch = max(ready, key=lambda q: (not q[0].put_off, q[0].seconds)).popleft()
            self._send(batch, lanes[batch.is_network])

    def _send(self, batch: Batch, lane: str | None) -> None:
        self.forecast.begin(batch)
        try:
            packed = pack(batch, self.store, self.orders, is_local=self.pool.is_local)
        except UnsendableError as error:
            self._keep(batch, error)
            return
        self._files.add(str(samples_file(batch)))
        future = self.pool.client.submit(
            *(worker.work, packed, self._name, VERSION, str(Path.cwd())),
            key=task_key(),
            resources={lane: 1} if lane else None,
        )
        self._sent[future] = _Sent(batch, lane, last_snapshot(batch.jobs[0]))
        self._when_done(future, self._receive)

    def _send_piece(self, address: str, request: str, path: str, offset: int) -> None:
        """Answer a worker that does not share the cache. It gets no file but its windows."""
        if path not in self._files:
            return
        with Path(path).open("rb") as file:
            file.seek(offset)
            piece = file.read(_PIECE_BYTES)
        self.pool.client.run(
            worker.take_piece, request, piece, workers=[address], on_error="ignore"
        )

    def _receive(self, future: Future) -> None:
        if future.status in ("pending", "lost"):  # Its worker died before the receipt was fetched.
            self._when_done(future, self._receive)
            return
        try:
            pickled, address = future.result(timeout=_PATIENCE_S)
        except TimeoutError:
            if future.status == "error":  # The worker's own.
                raise
            self._when_done(future, self._receive)
        except KilledWorker as error:
            self._bury(self._sent.pop(future), n_deaths=error.allowed_failures + 1)
        except (NoWorkerError, NoValidWorkerError):  # Its worker left, and Dask tired of waiting.
            self._bury(self._sent.pop(future), n_deaths=1)
        except UnsendableError as error:
            self._keep(self._sent.pop(future).batch, error)
        else:
            self._accept(self._sent.pop(future).batch, pickle.loads(pickled), address)

    def _accept(self, batch: Batch, receipt: Receipt, address: str) -> None:
        for line in receipt.lines:
            say(line)
        for note in receipt.notes:
            warn(note)
        self.forecast.end(batch, trained=any(isinstance(own, Outcome) for own in receipt.of(batch)))
        if receipt.is_kept and not self.pool.is_local:  # A local worker has this process's outbox.
            self._await_delivery(_Kept(batch, receipt, address))
        else:
            self._report(batch, receipt)

    def _await_delivery(self, kept: _Kept) -> None:
        keys = {job.key for job in kept.batch.jobs}
        future = self.pool.client.submit(
            *(worker.deliver, self.store.uri, self.store.experiment, keys),
            workers=[kept.address],
            allow_other_workers=True,
            priority=1,
            pure=False,
        )
        self._kept[future] = kept
        self._when_done(future, self._confirm)

    def _confirm(self, future: Future) -> None:
        """Train again what was lost with its worker. A store that stays away gets a last try."""
        kept = self._kept.pop(future)
        error = future.exception() if future.status == "error" else None
        trained = [own.job for own in kept.receipt.of(kept.batch) if isinstance(own, Outcome)]
        if isinstance(error, StoreError) and self._is_training():
            self._overdue.append(kept)
        elif isinstance(error, StoreError) or all(map(self._finished, trained)):
            self._report(kept.batch, kept.receipt)
        else:
            self._put_back(kept.batch)

    def _put_back(self, batch: Batch) -> None:
        self._queues[batch.is_network].appendleft(batch)
        self.forecast.add(batch)

    def _finished(self, job: Job) -> StoredRun | None:
        run, _ = state_of_key(self.store, job.key, self.orders.parent)
        return run if run and self.orders.is_served(job, run) else None

    def _report(self, batch: Batch, receipt: Receipt) -> None:
        pairs = list(zip(batch.jobs, receipt.of(batch), strict=True))
        for job, result in pairs:
            if not isinstance(result, Busy):
                self.report(job, result)
        if busy := tuple(job for job, result in pairs if isinstance(result, Busy)):
            self._queues[batch.is_network].append(again := replace(batch, jobs=busy, put_off=True))
            self.forecast.add(again)

    def _bury(self, sent: _Sent, n_deaths: int) -> None:
        """A long run can outlast many workers, so only deaths since its last epoch count."""
        batch, self._next_look = sent.batch, 0
        self.forecast.end(batch, trained=False)
        got_further = last_snapshot(batch.jobs[0]) not in (None, sent.snapshot)
        self._deaths[batch] = 0 if got_further else self._deaths[batch] + n_deaths
        if self._deaths[batch] < _MOST_DEATHS:
            self._put_back(batch)
            return
        error = TrainingError(
            "Its worker died at every try, before an epoch was finished. Give it more memory or "
            f"time, and see the workers' logs{f' in {self.pool.logs}' if self.pool.logs else ''}."
        )
        for job in batch.jobs:
            self.report(job, self._finished(job) or error)

    def _keep(self, batch: Batch, error: UnsendableError) -> None:
        self.forecast.end(batch, trained=False)
        fault = f"{batch.setup.name} cannot be sent to a worker: {error}."
        if self.pool.is_local:
            warn(f"{fault} It is trained in this process.")
            self._unsent.append(batch)
            self.forecast.add(batch)
            return
        for job in batch.jobs:
            self.report(job, InputError(f"{fault} Keep it in a file that all machines share."))

    def _stop(self) -> None:
        """End the open runs as interrupted. A second Ctrl-C does not wait for them."""
        if not self._sent:
            return
        with suppress(Exception):  # The first error is the one to report.
            self.pool.client.run(worker.stop, self._name, on_error="ignore")
            deadline = time.monotonic() + _STOP_S
            while time.monotonic() < deadline and not all(future.done() for future in self._sent):
                time.sleep(_POLL_S / 5)
        with suppress(Exception):
            self.pool.client.cancel(list(self._sent))
            for job in (job for sent in self._sent.values() for job in sent.batch.jobs):
                state_of_key(self.store, job.key, self.orders.parent)


def _is_in_service(about: dict[str, Any]) -> bool:
    """A worker that retires, or that Dask has paused for its memory, takes no further task."""
    return about["status"] == "running" or "executing" in about["metrics"].get("task_counts", ())


_CONNECT_S = 10


@contextmanager
def open_pool(compute: Compute, slots: Sequence[Slot]) -> Iterator[Pool]:
    """Yield a connected cluster. One that this started is gone afterwards."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)  # The sweep reports what happens to its runs.
    large = {"distributed.admin.large-graph-warning-threshold": "10GB"}
    try:
        with dask.config.set(SCHEDULER_CONFIG | large):
            if compute.scheduler:
                opened = _existing(compute.scheduler)
            else:
                opened = slurm_pool(compute.slurm_spec) if compute.slurm else local_pool(slots)
            with opened as pool:
                yield pool
    finally:
        logger.setLevel(level)


@contextmanager
def _existing(address: str) -> Iterator[Pool]:
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except Exception as error:  # Each protocol has its own exceptions.
        raise CortallyError(
            f"Cannot connect to the Dask scheduler at {address} ({describe(error).rstrip('.')}). "
            "Start it, or correct --scheduler. For tls://, name the certificates in Dask's "
            "configuration."
        ) from error
    try:
        yield Pool(client)
    finally:
        client.close()
