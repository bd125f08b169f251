"""The work that a command has left, whoever does it, and the time that it will take."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cortally.mlproject.batches import Batch, Busy, Ending, OpenJob, open_job
from cortally.mlproject.jobs import Context, Cost, Job, Outcome, Parts, Work
from cortally.tracking.paging import StoredRun

_REST_S = 1


@dataclass(eq=False)
class _JobInParts:
    """``to_come`` stands for the works that it has yet to hand out, and no earlier job will."""

    job: Job[Any]
    parts: Parts
    to_come: deque[Batch]
    opened: OpenJob | None = None
    put_off: bool = False
    n_out: int = 0

    @property
    def name(self) -> str:
        return self.parts.expected[0].name

    @cached_property
    def cost(self) -> Cost:
        """That of all its works in a row."""
        costs = [work.cost for work in self.parts.expected]
        seconds, memory = sum(c.seconds for c in costs), max(c.memory for c in costs)
        return Cost(seconds, memory, costs[0].is_network)

    @property
    def n_ready(self) -> int:
        return min(len(self.to_come), max(self.parts.width - self.n_out, 0))


class Backlog:
    """Hands out batches, takes their results, and gives ``report`` the ending of each job.

    The run of a job in parts is open in this process from its first work to its last. It is
    kept on ``stack``, so that it ends with whatever ends the command.
    """

    def __init__(
        self,
        pending: Iterable[tuple[Job[Any], Work | Parts]],
        context: Context,
        stack: ExitStack,
        report: Callable[[Job[Any], Ending], None],
    ) -> None:
        self.context, self._stack, self._report = context, stack, report
        self.forecast = Forecast()
        self._queue: deque[Batch | _JobInParts] = deque()
        self._kept_here: set[str] = set()
        self._resting: set[_JobInParts] = set()
        self._rest_ends = 0.0
        # By the key of a part: how many jobs expect it, those that wait for it, and its result.
        self._n_expecting: Counter[str] = Counter()
        self._takers: dict[str, list[tuple[_JobInParts, Work]]] = {}
        self._results: dict[str, Any] = {}

        groups: dict[object, tuple[Work | Parts, list[Job[Any]]]] = {}
        for job, work in pending:
            shared = work.key if isinstance(work, Work) else id(work)
            groups.setdefault(shared, (work, []))[1].append(job)
        for work, jobs in groups.values():
            if isinstance(work, Work):
                self._append(Batch(work, tuple(jobs)))
            else:
                self._append_parts(jobs[0], work)

    def __bool__(self) -> bool:
        return bool(self._queue)

    def costs(self) -> list[Cost]:
        """Return a cost for each worker that could be kept busy from the start."""
        costs = []
        for entry in self._queue:
            if isinstance(entry, Batch):
                costs.append(entry.cost)
            elif entry.n_ready:
                share = entry.cost._replace(seconds=entry.cost.seconds / entry.n_ready)
                costs += [share] * entry.n_ready
        return costs

    def put_longest_first(self) -> None:
        """Leave the order of the jobs, so that no worker ends alone on a long one."""
        self._queue = deque(sorted(self._queue, key=lambda entry: -entry.cost.seconds))

    def has_work_to_send(self, *, networks_only: bool = False) -> bool:
        """Whether workers are still needed."""
        return any(entry.cost.is_network or not networks_only for entry in self._sendable())

    def n_ready_to_send(self) -> int:
        """Return how many more workers could be kept busy."""
        return sum(1 if isinstance(entry, Batch) else entry.n_ready for entry in self._sendable())

    def take(self) -> Batch | None:
        """Return the next batch for this process, or None if none can begin now."""
        return self._first_of(lambda: iter(self._queue))

    def take_to_send(self, is_network: Collection[bool]) -> Batch | None:
        """Do the same for a worker that takes networks, other models or both."""
        return self._first_of(
            lambda: (entry for entry in self._sendable() if entry.cost.is_network in is_network)
        )

    def settle(self, batch: Batch, results: Iterable[tuple[str, Any]]) -> None:
        """Take the result under each of a batch's keys."""
        jobs, busy, has_worked = {job.key: job for job in batch.jobs}, [], False
        for key, result in results:
            has_worked |= is_new_result(result)
            if not jobs:
                self._settle_part(key, result)
            elif isinstance(result, Busy):
                busy.append(jobs[key])
            elif isinstance(result, Outcome):  # It may have come from a worker, without its job.
                self._report(jobs[key], replace(result, job=jobs[key]))
            else:
                self._report(jobs[key], result)
        self.forecast.end(batch, has_worked=has_worked)
        self._resting.clear()
        if busy:
            self._append(replace(batch, jobs=tuple(busy), put_off=True))

    def put_back(self, batch: Batch) -> None:
        """Have a batch that was lost with its worker be the next."""
        self.forecast.end(batch, has_worked=False)
        self.forecast.add(batch)
        self._queue.appendleft(batch)

    def keep_here(self, batch: Batch) -> None:
        """Leave a batch, and all other work of its model, to this process."""
        takers = () if batch.jobs else self._takers[batch.work.key]
        self._kept_here |= {batch.name, *(entry.name for entry, _ in takers)}
        self.put_back(batch)

    def _append(self, batch: Batch) -> None:
        self._queue.append(batch)
        self.forecast.add(batch)

    def _append_parts(self, job: Job[Any], parts: Parts) -> None:
        to_come = deque(Batch(work) for work in parts.expected if not self._n_expecting[work.key])
        self._n_expecting.update({work.key for work in parts.expected})
        self._queue.append(_JobInParts(job, parts, to_come))
        for batch in to_come:
            self.forecast.add(batch)

    def _sendable(self) -> Iterator[Batch | _JobInParts]:
        return (entry for entry in self._queue if entry.name not in self._kept_here)

    def _first_of(self, entries: Callable[[], Iterator[Batch | _JobInParts]]) -> Batch | None:
        """Asking a job for work may end it, and so change the queue. Each search starts anew."""
        if time.monotonic() >= self._rest_ends:
            self._resting.clear()
        while entry := next((one for one in entries() if one not in self._resting), None):
            if isinstance(entry, Batch):
                self._queue.remove(entry)
                batch: Batch | None = entry
            else:
                batch = self._next_part(entry)
            if batch:
                self.forecast.begin(batch)
                return batch
            assert isinstance(entry, _JobInParts)
            self._resting.add(entry)
            self._rest_ends = time.monotonic() + _REST_S
        return None

    def _next_part(self, entry: _JobInParts) -> Batch | None:
        if not entry.opened:
            self._open(entry)
        while entry.opened and not self._end_if_done(entry):
            work = entry.parts.next_work(entry.opened.run)
            if work is None:
                break
            if work.key in self._results:
                entry.parts.take(work, self._results[work.key])
                continue
            entry.n_out += 1
            takers = self._takers.setdefault(work.key, [])
            takers.append((entry, work))
            if len(takers) == 1:
                if entry.to_come:
                    self.forecast.remove(entry.to_come.popleft())
                batch = Batch(work)
                self.forecast.add(batch)
                return batch
        return None

    def _open(self, entry: _JobInParts) -> None:
        stack = self._stack.enter_context(ExitStack())
        state = open_job(entry.job, entry.parts, self.context, stack, put_off=entry.put_off)
        if isinstance(state, OpenJob):
            entry.opened = state
            return
        stack.close()
        if isinstance(state, Busy):
            entry.put_off = True
            self._queue.remove(entry)
            self._queue.append(entry)
        else:
            self._end(entry, state)

    def _settle_part(self, key: str, result: Any) -> None:
        if self._n_expecting[key] > 1:
            self._results[key] = result
        for entry, work in self._takers.pop(key):
            entry.n_out -= 1
            entry.parts.take(work, result)
            self._end_if_done(entry)

    def _end_if_done(self, entry: _JobInParts) -> bool:
        parts = entry.parts
        if entry.n_out or not parts.is_done:
            return False
        assert entry.opened
        self._end(entry, entry.opened.finish(parts.failure or parts.results))
        return True

    def _end(self, entry: _JobInParts, ending: Ending) -> None:
        self._queue.remove(entry)
        for batch in entry.to_come:
            self.forecast.remove(batch)
        for key in {work.key for work in entry.parts.expected}:
            self._n_expecting[key] -= 1
            if not self._n_expecting[key]:
                self._results.pop(key, None)
        self._report(entry.job, ending)


def is_new_result(result: Any) -> bool:
    """Whether a batch got it by doing its work."""
    return not isinstance(result, StoredRun | Busy | Exception)


class Forecast:
    """The time that is left. Guesses are corrected, model by model, as batches end.

    As text, it is the status of the progress bar, which another thread draws.
    """

    def __init__(self) -> None:
        self.n_slots = 1
        self._waiting: dict[str, float] = defaultdict(float)
        self._running: dict[Batch, float] = {}
        self._ended: dict[str, tuple[float, float]] = {}

    def add(self, batch: Batch) -> None:
        """Note that a batch waits."""
        self._waiting[batch.name] += batch.cost.seconds

    def remove(self, batch: Batch) -> None:
        """Note that it waits no longer."""
        self._waiting[batch.name] -= batch.cost.seconds

    def begin(self, batch: Batch) -> None:
        """Note that it has been handed out."""
        self.remove(batch)
        self._running[batch] = time.monotonic()

    def end(self, batch: Batch, *, has_worked: bool) -> None:
        """Note its end, once. Only a batch that did its work says how long others will take."""
        start = self._running.pop(batch, None)
        if start is not None and has_worked:
            taken, guessed = self._ended.get(batch.name, (0, 0))
            self._ended[batch.name] = taken + time.monotonic() - start, guessed + batch.cost.seconds

    def seconds_left(self) -> float | None:
        """Return None until a batch has done its work."""
        ended = dict(self._ended)
        if not ended:
            return None
        all_taken, all_guessed = map(sum, zip(*ended.values(), strict=True))
        pace: dict[str, float] = defaultdict(lambda: all_taken / all_guessed)
        pace.update({name: taken / guessed for name, (taken, guessed) in ended.items()})
        running = [
            max(batch.cost.seconds * pace[batch.name] - (time.monotonic() - start), 0)
            for batch, start in dict(self._running).items()
        ]
        waiting = sum(seconds * pace[name] for name, seconds in dict(self._waiting).items())
        return max([(waiting + sum(running)) / max(self.n_slots, 1), *running])

    def __str__(self) -> str:
        left = self.seconds_left()
        return f"{len(self._running)} running" + ("" if left is None else f", {time_left(left)}")


def time_left(seconds: float) -> str:
    """Return a phrase such as ``about 12 min left``."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"about {seconds / size:.0f} {unit} left"
    return f"about {seconds:.0f} s left"
