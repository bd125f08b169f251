"""Trains the jobs that have no finished run. One failure does not stop the rest."""

import math
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace

from cortally.base.errors import StoreError, describe
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.base.terminal import progress_bar, say
from cortally.mlproject.batches import Batch, Busy, Orders, Result, attempt, make_batches
from cortally.mlproject.chance import advice, judge_folds
from cortally.mlproject.checks import check_loggable, check_targets
from cortally.mlproject.cluster.slots import local_slots, this_machine
from cortally.mlproject.contract import check_on_task, needs_trial
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.data.windows.loading import load_windows
from cortally.mlproject.forecast import Forecast, time_left
from cortally.mlproject.jobs import remove_snapshots
from cortally.mlproject.libraries import installed_versions
from cortally.mlproject.models import check_model_fits
from cortally.mlproject.options import Compute
from cortally.mlproject.plan import Job
from cortally.mlproject.record import remarks
from cortally.mlproject.training import Measured, Outcome
from cortally.tracking.channels import UNDELIVERED
from cortally.tracking.outbox.recovery import await_delivery, delivery_wait
from cortally.tracking.paging import StoredRun
from cortally.tracking.predictions import change_headline
from cortally.tracking.schema import Stage, Tag, metric_key
from cortally.tracking.search import runs_by_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, retag, user_name

Claim = Callable[[str, bool], AbstractContextManager[bool]]
"""Locks a key against other processes, waiting for it if asked, and yields whether it is held."""

_SECONDS_BETWEEN_FORECASTS = 60


@dataclass
class Sweep:
    """Jobs, the finished runs that some already have, and what became of each.

    A ``blind`` sweep tells nothing of test scores.
    """

    jobs: Sequence[Job]
    store: Store
    force: bool = False
    fast: bool = True
    log_model: bool = False
    claim: Claim | None = None
    blind: bool = False
    compute: Compute = field(default_factory=lambda: Compute(workers=1))
    outcomes: list[Outcome] = field(default_factory=list)
    failures: list[tuple[Job, Exception]] = field(default_factory=list)
    _earlier: dict[str, list[StoredRun]] = field(default_factory=dict)
    _unfit: frozenset[str] = frozenset()
    _windows: dict[str, Windows] = field(default_factory=dict)

    def prepare(self) -> None:
        """Find what is done, and read all data for the rest, so that bad data opens no run."""
        orders = self._orders()
        self.compute.check_store(self.store.uri)
        for job in filter(orders.logs, self.jobs):
            check_loggable(job.setup)
        with collect_notes(quiet=True):
            self._earlier = runs_by_key(self.store, {job.key for job in self.jobs})
        orders = orders.against(self.jobs, self._earlier, self.store)
        self._unfit = orders.unfit
        loaded: dict[object, Windows] = {}
        checked = set()
        tried = {
            (job.setup.name, job.setup.config)
            for job in self.jobs
            if any(Tag.CHECKED in run.tags for run in self._earlier.get(job.key, ()))
        }
        with collect_notes():
            for job in self.jobs:
                earlier = self._earlier.get(job.key)
                is_served = bool(earlier and orders.is_served(job, earlier[0]))
                model = (job.setup.name, job.setup.config)
                is_new = needs_trial(job.setup.spec) and model not in tried
                if is_served and not is_new:
                    continue
                shared = (id(job.inventory), job.setup.preprocessing)
                if shared not in loaded:
                    loaded[shared] = load_windows(job.inventory, job.setup.preprocessing)
                windows = loaded[shared]
                if not is_served:
                    self._windows[job.key] = windows
                    if (shared, id(job.setup)) not in checked:
                        checked.add((shared, id(job.setup)))
                        check_targets(job.problem, job.setup, windows)
                        check_model_fits(job.setup, windows, memory=not self.compute.is_remote)
                if is_new:
                    check_on_task(job.setup, windows)
                    tried.add(model)

    def run(self, *, parent: str | None = None, adopt: str | None = None) -> None:
        """Train the prepared jobs in new runs under ``parent``, or the only one in ``adopt``."""
        pending = [job for job in self.jobs if job.key in self._windows]
        done = [job for job in self.jobs if job.key not in self._windows]
        # A server may refuse to change a colleague's run. One's own must then be as they were.
        user = user_name(self.store)
        done.sort(key=lambda job: self._earlier[job.key][0].tags.get(Tag.USER) == user)
        self.outcomes += [self._reuse(job, self._earlier[job.key][0]) for job in done]
        say(f"{counted(len(pending), 'run')} to train, {len(self.outcomes):,} already finished.")
        if not self.force:
            self._explain_repeats([job for job in pending if job.key in self._earlier])
        delivery_wait()  # A bad setting is refused before the training.
        for job in pending if self.force else ():
            remove_snapshots(job)
        if pending:
            self._train(pending, replace(self._orders(), parent=parent, adopt=adopt))
        place = {job.key: number for number, job in enumerate(self.jobs)}
        self.outcomes.sort(key=lambda outcome: place[outcome.job.key])
        self.failures.sort(key=lambda failure: place[failure[0].key])
        self._settle()
        at_chance = judge_folds([outcome.job for outcome in self.outcomes], self.store)
        self.outcomes = [
            replace(outcome, at_chance=at_chance.get(outcome.job.key, outcome.at_chance))
            for outcome in self.outcomes
        ]
        if not self.blind:
            self._advise()

    def _orders(self) -> Orders:
        return Orders(force=self.force, fast=self.fast, log_model=self.log_model, unfit=self._unfit)

    def _explain_repeats(self, jobs: list[Job]) -> None:
        by_cause: dict[str, list[Job]] = {}
        for job in jobs:
            if self._earlier[job.key][0].run_id in self._unfit:
                cause = f"with other versions than {installed_versions(job.setup.spec)}"
            else:
                cause = "without a logged model"
            by_cause.setdefault(cause, []).append(job)
        for cause, repeated in by_cause.items():
            say(
                f"Finished {cause}, and so trained again: {listing(repeated, limit=3)}. "
                "The new runs replace the old."
            )

    def _train(self, pending: list[Job], orders: Orders) -> None:
        replaced = {key: [run.run_id for run in runs] for key, runs in self._earlier.items()}
        store = replace(self.store, replaced=replaced)
        batches = make_batches((job, self._windows[job.key]) for job in pending)
        slots = [] if self.compute.is_remote else local_slots(batches, self.compute, this_machine)
        forecast, n_before, last_told = Forecast(batches), len(self.outcomes), time.monotonic()

        def report(job: Job, result: Result) -> None:
            nonlocal last_told
            line = f"{job}: {self._record(job, result)}"
            number = len(self.outcomes) + len(self.failures) - n_before
            say(f"[{number}/{len(pending)}] {line}")
            advance()
            if time.monotonic() - last_told > _SECONDS_BETWEEN_FORECASTS:
                last_told = time.monotonic()
                if (left := forecast.seconds_left() or 0) > _SECONDS_BETWEEN_FORECASTS:
                    say(f"{time_left(left).capitalize()}.")

        with progress_bar("Runs", len(pending), forecast) as advance:
            if slots or self.compute.is_remote:
                from cortally.mlproject.cluster.dispatch import Dispatch, open_pool

                with open_pool(self.compute, slots) as pool:
                    batches = Dispatch(pool, store, orders, forecast, report).run(batches)
            self._train_here(batches, store, orders, forecast, report)

    def _train_here(
        self,
        batches: list[Batch],
        store: Store,
        orders: Orders,
        forecast: Forecast,
        report: Callable[[Job, Result], None],
    ) -> None:
        queue, forecast.n_slots = deque(batches), 1
        fits: dict[Hashable, Measured] = {}
        while queue:
            batch, busy, trained = queue.popleft(), [], False
            forecast.begin(batch)
            for job in batch.jobs:
                with self.claim(job.key, batch.put_off) if self.claim else nullcontext(True) as own:
                    result = attempt(
                        job, batch.windows, store, orders, fits, put_off=batch.put_off, claimed=own
                    )
                trained |= isinstance(result, Outcome)
                if isinstance(result, Busy):
                    busy.append(job)
                else:
                    report(job, result)
            forecast.end(batch, trained=trained)
            if busy:
                queue.append(replace(batch, jobs=tuple(busy), put_off=True))
                forecast.add(queue[-1])

    def _record(self, job: Job, result: Result) -> str:
        """Keep what became of the job, and describe it."""
        if isinstance(result, Exception):
            self.failures.append((job, result))
            return f"failed. {describe(result)}"
        if isinstance(result, StoredRun):
            self.outcomes.append(self._reuse(job, result))
            return "finished by another process."
        assert isinstance(result, Outcome)
        self.outcomes.append(result)
        if self.blind:
            return "finished."
        score = "not applicable" if math.isnan(result.score) else f"{result.score:.3f}"
        remark = " (did not beat chance)" if result.at_chance else ""
        return f"{job.problem.task.metric} {score}{remark}"

    def _settle(self) -> None:
        """See that the store holds every result, and learn the IDs of those that came late."""
        await_delivery(self.store.client, self.store.uri, {o.job.key for o in self.outcomes})
        late = {o.job.key for o in self.outcomes if o.run_id.startswith(UNDELIVERED)}
        # Another machine's undelivered results are not in this one's outbox.
        remote = [o.job for o in self.outcomes if self.compute.is_remote and not o.reused]
        if not (late or remote):
            return
        with collect_notes(quiet=True):
            found = runs_by_key(self.store, late | {job.key for job in remote})
        old = {run.run_id for runs in self._earlier.values() for run in runs}
        if lost := [j for j in remote if all(run.run_id in old for run in found.get(j.key, ()))]:
            raise StoreError(
                f"The store lacks {counted(len(lost), 'result')} that workers could not deliver: "
                f"{listing(lost, limit=3)}. Deliver them with 'cortally runs' on the workers' "
                "machines, or repeat the command to train them again."
            )
        came = {key: found[key][0].run_id for key in late & found.keys()}
        self.outcomes = [replace(o, run_id=came.get(o.job.key, o.run_id)) for o in self.outcomes]

    def _reuse(self, job: Job, run: StoredRun) -> Outcome:
        headline = metric_key(Stage.TEST, job.problem.task.metric)
        score = run.value(headline)
        if run.tags[Tag.METRIC] != headline:
            score = change_headline(RunWriter(self.store, run.run_id), job.problem.task.metric)
        tags = remarks(job, run.tags.get(Tag.FIT_CAVEAT))
        retag(self.store, run, tags | ({} if job.floor_only else {Tag.FLOOR_ONLY: None}))
        return Outcome(job, run.run_id, score, Tag.AT_CHANCE in run.tags, reused=True)

    def _advise(self) -> None:
        by_advice: dict[str, list[Job]] = {}
        for outcome in self.outcomes:
            if outcome.at_chance and not outcome.job.problem.shuffle_labels:
                by_advice.setdefault(advice(outcome.job), []).append(outcome.job)
        for text, jobs in by_advice.items():
            cells = dict.fromkeys(f"{job.setup.name} on {job.problem.dataset_name}" for job in jobs)
            warn(f"{counted(len(jobs), 'run')} did not beat chance: {listing(cells)}. {text}")
