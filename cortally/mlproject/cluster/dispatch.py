"""Hands batches to a cluster, the longest first, and only as many at once as it has workers."""

import logging
import pickle
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import dask
from distributed import Client, Future, KilledWorker
from distributed.scheduler import NoValidWorkerError, NoWorkerError

from cortally.base.errors import CortallyError, InputError, StoreError, describe
from cortally.base.notes import warn
from cortally.base.terminal import say
from cortally.base.version import VERSION
from cortally.mlproject.backlog import Backlog, is_new_result
from cortally.mlproject.batches import Batch
from cortally.mlproject.cluster import worker
from cortally.mlproject.cluster.local import local_pool
from cortally.mlproject.cluster.pool import CPU, GPU, SCHEDULER_CONFIG, Pool, task_key
from cortally.mlproject.cluster.resources import Slot
from cortally.mlproject.cluster.shipping import Receipt, UnsendableError, pack
from cortally.mlproject.cluster.slurm import slurm_pool
from cortally.mlproject.jobs import Job, Outcome, Work, WorkerDeathError
from cortally.mlproject.options import Compute
from cortally.tracking.paging import StoredRun
from cortally.tracking.search import state_of_key

_CONNECT_S = 10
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
    """One command's use of a cluster."""

    pool: Pool
    backlog: Backlog
    _name: str = field(default_factory=lambda: uuid.uuid4().hex)
    _sent: dict[Future, _Sent] = field(default_factory=dict)
    _kept: dict[Future, _Kept] = field(default_factory=dict)
    _overdue: list[_Kept] = field(default_factory=list)
    # Dask's threads leave here what the loop is to do.
    _inbox: SimpleQueue[Callable[[], None]] = field(default_factory=SimpleQueue)
    _files: set[str] = field(default_factory=set)
    _deaths: Counter[Work] = field(default_factory=Counter)
    _next_look: float = 0

    def run(self) -> None:
        """Work through the backlog, and leave in it what only this process can do."""
        self.backlog.put_longest_first()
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

    def _loop(self) -> None:
        workers: dict[str, dict[str, Any]] = {}
        told, last_seen = False, time.monotonic()
        self.pool.client.subscribe_topic(
            self._name, lambda event: self._inbox.put(partial(self._send_piece, *event[1]))
        )
        while self._is_working() or self._kept or self._overdue:
            while self._overdue and not self._is_working():
                self._await_delivery(self._overdue.pop())
            now = time.monotonic()
            if now >= self._next_look:
                everyone, self._next_look = self.pool.workers(), now + _POLL_S
                self.pool.tend(everyone, len(self._sent) + len(self._kept), self._n_waiting())
                workers = {address: w for address, w in everyone.items() if _is_in_service(w)}
                on_gpus = self.pool.has_gpus and self._has_networks()
                usable = [w for w in workers.values() if GPU in w["resources"] or not on_gpus]
                self.backlog.forecast.n_slots = len(usable)
                if usable:
                    told, last_seen = False, now
                elif not told and now - last_seen > _PATIENCE_S:
                    wanted = "a worker with a GPU" if on_gpus else "a worker"
                    say(f"Waiting for {wanted}. {self.pool.advice()} Stopping now loses no result.")
                    told = True
            self._fill(workers)
            with suppress(Empty):
                self._inbox.get(timeout=_POLL_S)()

    def _is_working(self) -> bool:
        return bool(self._sent) or self.backlog.has_work_to_send()

    def _n_waiting(self) -> int:
        """A job in parts may have more work than it expected, so one worker is always wanted."""
        least = 1 if self.backlog.has_work_to_send() and not self._sent else 0
        return max(self.backlog.n_ready_to_send(), least)

    def _when_done(self, future: Future, handle: Callable[[Future], None]) -> None:
        future.add_done_callback(lambda done: self._inbox.put(partial(handle, done)))

    def _has_networks(self) -> bool:
        is_out = any(sent.batch.cost.is_network for sent in self._sent.values())
        return is_out or self.backlog.has_work_to_send(networks_only=True)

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
            free = [is_network for is_network, lane in lanes.items() if taken[lane] < room[lane]]
            batch = self.backlog.take_to_send(free)
            if batch is None:
                return
            self._send(batch, lanes[batch.cost.is_network])

    def _send(self, batch: Batch, lane: str | None) -> None:
        try:
            packed = pack(batch, self.backlog.context, is_local=self.pool.is_local)
        except UnsendableError as error:
            self._keep(batch, error)
            return
        self._files.update(map(str, batch.work.files))
        future = self.pool.client.submit(
            *(worker.work, packed, self._name, VERSION, str(Path.cwd())),
            key=task_key(),
            resources={lane: 1} if lane else None,
        )
        self._sent[future] = _Sent(batch, lane, batch.last_snapshot())
        self._when_done(future, self._receive)

    def _send_piece(self, address: str, request: str, path: str, offset: int) -> None:
        """Answer a worker that does not share the cache. It gets no file but its work's."""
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
        has_worked = any(map(is_new_result, receipt.results.values()))
        self.backlog.forecast.end(batch, has_worked=has_worked)
        if receipt.is_kept and not self.pool.is_local:  # A local worker has this process's outbox.
            self._await_delivery(_Kept(batch, receipt, address))
        else:
            self.backlog.settle(batch, receipt.results.items())

    def _await_delivery(self, kept: _Kept) -> None:
        store, keys = self.backlog.context.store, set(kept.batch.keys)
        future = self.pool.client.submit(
            *(worker.deliver, store.uri, store.experiment, keys),
            workers=[kept.address],
            allow_other_workers=True,
            priority=1,
            pure=False,
        )
        self._kept[future] = kept
        self._when_done(future, self._confirm)

    def _confirm(self, future: Future) -> None:
        """Do again what was lost with its worker. A store that stays away gets a last try.

        That try comes after all other work, so a part, for which its job waits, cannot have it.
        """
        kept = self._kept.pop(future)
        error = future.exception() if future.status == "error" else None
        results = kept.receipt.results
        made = [job for job in kept.batch.jobs if isinstance(results[job.key], Outcome)]
        if isinstance(error, StoreError) and kept.batch.jobs and self._is_working():
            self._overdue.append(kept)
        elif isinstance(error, StoreError) or all(map(self._finished, made)):
            self.backlog.settle(kept.batch, results.items())
        else:
            self.backlog.put_back(kept.batch)

    def _finished(self, job: Job[Any]) -> StoredRun | None:
        """This also ends a run of the job that has lost its worker."""
        context = self.backlog.context
        run, _ = state_of_key(context.store, job.key, context.parent)
        return run if run and context.accepts(job, run) else None

    def _bury(self, sent: _Sent, n_deaths: int) -> None:
        """A long run can outlast many workers, so only deaths since its last epoch count."""
        batch, self._next_look = sent.batch, 0
        got_further = batch.last_snapshot() not in (None, sent.snapshot)
        self._deaths[batch.work] = 0 if got_further else self._deaths[batch.work] + n_deaths
        if self._deaths[batch.work] < _MOST_DEATHS:
            self.backlog.put_back(batch)
            return
        error = WorkerDeathError(
            "Its worker died at every try, before an epoch was finished. Give it more memory or "
            f"time, and see the workers' logs{f' in {self.pool.logs}' if self.pool.logs else ''}."
        )
        finished = {job.key: self._finished(job) for job in batch.jobs}
        self.backlog.settle(batch, [(key, finished.get(key) or error) for key in batch.keys])

    def _keep(self, batch: Batch, error: UnsendableError) -> None:
        fault = f"{batch.name} cannot be sent to a worker: {error}."
        if self.pool.is_local:
            warn(f"{fault} It is {batch.work.participle} in this process.")
            self.backlog.keep_here(batch)
        else:
            refusal = InputError(f"{fault} Keep it in a file that all machines share.")
            self.backlog.settle(batch, [(key, refusal) for key in batch.keys])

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
                self._finished(job)


def _is_in_service(about: dict[str, Any]) -> bool:
    """A worker that retires, or that Dask has paused for its memory, takes no further task."""
    return about["status"] == "running" or "executing" in about["metrics"].get("task_counts", ())


@contextmanager
def open_pool(compute: Compute, slots: Sequence[Slot]) -> Iterator[Pool]:
    """Yield a connected cluster. One that this started is gone afterwards."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)  # The executor reports what happens to its runs.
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
            "Start it, or correct `scheduler`. For tls://, name the certificates in Dask's "
            "configuration."
        ) from error
    try:
        yield Pool(client)
    finally:
        client.close()
