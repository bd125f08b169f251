"""Trains the jobs that have no finished run. One failure does not stop the rest."""

import math
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace

from cortally.base.errors import StoreError, collect_notes, counted, describe, listing, warn
from cortally.base.terminal import say
from cortally.mlproject.checks import check_loggable, check_targets
from cortally.mlproject.data import Windows, load_windows
from cortally.mlproject.description import remarks
from cortally.mlproject.models import check_model_fits
from cortally.mlproject.plan import Job
from cortally.mlproject.train import Measured, Outcome, advice, train
from cortally.tracking.durable import UNDELIVERED
from cortally.tracking.predictions import change_headline
from cortally.tracking.recovery import await_delivery, delivery_wait
from cortally.tracking.rivals import state_of_key
from cortally.tracking.schema import Stage, Tag, metric_key
from cortally.tracking.search import StoredRun, runs_by_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, retag

Claim = Callable[[str, bool], AbstractContextManager[bool]]
"""Locks a key against other workers, waiting for it if asked, and yields whether it is held."""


@dataclass
class Sweep:
    """Jobs, the finished runs that some already have, and what became of each."""

    jobs: Sequence[Job]
    store: Store
    force: bool = False
    fast: bool = True
    log_model: bool = False
    claim: Claim | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    failures: list[tuple[Job, Exception]] = field(default_factory=list)
    _earlier: dict[str, list[StoredRun]] = field(default_factory=dict)
    _windows: dict[str, Windows] = field(default_factory=dict)

    def prepare(self) -> None:
        """Find what is done, and read all data for the rest, so that bad data opens no run."""
        for job in filter(self._logs, self.jobs):
            check_loggable(job.setup)
        with collect_notes(quiet=True):
            self._earlier = runs_by_key(self.store, {job.key for job in self.jobs})
        loaded: dict[object, Windows] = {}
        with collect_notes():
            for job in self.jobs:
                earlier = self._earlier.get(job.key)
                if self.force or not (earlier and self._serves(job, earlier[0])):
                    shared = (id(job.inventory), job.setup.preprocessing)
                    if shared not in loaded:
                        loaded[shared] = load_windows(job.inventory, job.setup.preprocessing)
                    self._windows[job.key] = loaded[shared]
                    check_targets(job.problem, job.setup, loaded[shared])
                    check_model_fits(job.setup, loaded[shared])

    def run(self, *, parent: str | None = None, adopt: str | None = None) -> None:
        """Train the prepared jobs in new runs under ``parent``, or the only one in ``adopt``."""
        pending = [job for job in self.jobs if job.key in self._windows]
        done = [job for job in self.jobs if job.key not in self._windows]
        self.outcomes += [self._reuse(job, self._earlier[job.key][0]) for job in done]
        say(f"{counted(len(pending), 'run')} to train, {len(self.outcomes):,} already finished.")
        if not self.force and (bare := [job for job in pending if job.key in self._earlier]):
            say(
                f"Finished without a logged model, and so trained again: {listing(bare, limit=3)}. "
                "The new runs replace the old."
            )
        delivery_wait()  # A bad setting is refused before the training.
        replaced = {key: [run.run_id for run in runs] for key, runs in self._earlier.items()}
        store = replace(self.store, replaced=replaced)
        fits: dict[Hashable, Measured] = {}
        for number, (job, finished) in enumerate(self._in_turn(pending), 1):
            place = f"[{number}/{len(pending)}] {job}"
            if finished and self._serves(job, finished):
                self.outcomes.append(self._reuse(job, finished))
                say(f"{place}: finished by another process.")
                continue
            if finished and finished.run_id not in replaced.setdefault(job.key, []):
                replaced[job.key].append(finished.run_id)
            try:
                outcome = train(
                    job,
                    self._windows[job.key],
                    store,
                    parent=parent,
                    adopt=adopt,
                    fast=self.fast,
                    resume=not self.force,
                    log_model=self._logs(job),
                    fits=fits,
                )
            except StoreError:  # The store refuses, and would refuse the rest too.
                raise
            except Exception as error:  # A user's model can raise anything.
                self.failures.append((job, error))
                say(f"{place}: failed. {describe(error)}")
                continue
            self.outcomes.append(outcome)
            remark = " (did not beat chance)" if outcome.at_chance else ""
            score = "not applicable" if math.isnan(outcome.score) else f"{outcome.score:.3f}"
            say(f"{place}: {job.problem.task.metric} {score}{remark}")
        self._settle()
        self._advise()

    def _in_turn(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, StoredRun | None]]:
        """Yield each job, with its run if another process has finished it by now.

        A job that another process is at goes last. It is not waited for: that one may be dead.
        """
        queue = deque((job, False) for job in jobs)
        while queue:
            job, put_off = queue.popleft()
            with self.claim(job.key, put_off) if self.claim else nullcontext(True) as held:
                state = (None, False) if self.force else state_of_key(self.store, job.key)
                finished, running = state
                if (running or not held) and not self._serves(job, finished) and not put_off:
                    queue.append((job, True))
                else:
                    yield job, finished

    def _logs(self, job: Job) -> bool:
        return self.log_model and not job.floor_only

    def _serves(self, job: Job, run: StoredRun | None) -> bool:
        """Whether a finished run has all that is asked of the job."""
        return run is not None and (Tag.LOGGED_MODEL in run.tags or not self._logs(job))

    def _settle(self) -> None:
        """See that the store holds every result, and learn the IDs of those that came late."""
        await_delivery(self.store.client, self.store.uri, {o.job.key for o in self.outcomes})
        if late := {o.job.key for o in self.outcomes if o.run_id.startswith(UNDELIVERED)}:
            with collect_notes(quiet=True):
                found = runs_by_key(self.store, late)
            self.outcomes = [
                replace(o, run_id=found[o.job.key][0].run_id) if o.job.key in found else o
                for o in self.outcomes
            ]

    def _reuse(self, job: Job, run: StoredRun) -> Outcome:
        retag(self.store, run, remarks(job) | ({} if job.floor_only else {Tag.FLOOR_ONLY: None}))
        headline = metric_key(Stage.TEST, job.problem.task.metric)
        score = run.value(headline)
        if run.tags[Tag.METRIC] != headline:
            score = change_headline(RunWriter(self.store, run.run_id), job.problem.task.metric)
        return Outcome(job, run.run_id, score, Tag.AT_CHANCE in run.tags, reused=True)

    def _advise(self) -> None:
        by_advice: dict[str, list[Job]] = {}
        for outcome in self.outcomes:
            if outcome.at_chance and not outcome.job.problem.shuffle_labels:
                by_advice.setdefault(advice(outcome.job), []).append(outcome.job)
        for text, jobs in by_advice.items():
            cells = dict.fromkeys(f"{job.setup.name} on {job.problem.dataset_name}" for job in jobs)
            warn(f"{counted(len(jobs), 'run')} did not beat chance: {listing(cells)}. {text}")
