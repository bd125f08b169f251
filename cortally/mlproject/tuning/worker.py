"""Works through studies beside any other workers, until each has spent its budget."""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from cortally.base.errors import CortallyError, InputError, StoreError, TrainingError, describe
from cortally.base.notes import collect_notes
from cortally.base.phrases import listing
from cortally.base.terminal import say
from cortally.mlproject.checks import check_targets
from cortally.mlproject.contract import check_on_task
from cortally.mlproject.data import Windows, load_windows
from cortally.mlproject.models import check_model_fits
from cortally.mlproject.tuning.ledger import Ledger
from cortally.mlproject.tuning.outcome import Found
from cortally.mlproject.tuning.sampling import Trial
from cortally.mlproject.tuning.trials import run_trial, without_test
from cortally.mlproject.tuning.validation import validate_study
from cortally.tracking.channels import Direct
from cortally.tracking.failures import explained
from cortally.tracking.heartbeat import close_dead
from cortally.tracking.paging import iter_runs
from cortally.tracking.schema import Artifact, Kind, Stage, Tag, TrialEnd, metric_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, open_run

_POLL_S = 1


def run_studies(
    ledgers: Sequence[Ledger],
    store: Store,
    n_trials: int,
    *,
    fast: bool = True,
    force: bool = False,
) -> list[Found]:
    """Finish every study, and then raise an error if some have no trial that succeeded.

    A study whose last trials are with other workers goes to the back, and is waited for. With
    ``force``, trials that stored no validation predictions are fitted again.
    """
    with collect_notes():
        parts = [_Part(ledger, store, n_trials, _windows(ledger), fast) for ledger in ledgers]
    queue, failures = deque(parts), dict[_Part, str]()
    with ExitStack() as stack:
        while queue:
            part = queue.popleft()
            if part.run is None:
                stack.enter_context(part.ending)
                part.join()
            if not part.work():
                time.sleep(_POLL_S if all(other.run for other in queue) else 0)
                queue.append(part)
                continue
            try:
                with part.ending:
                    part.conclude()
            except TrainingError as error:
                failures[part] = str(error)
    if failures:
        raise _failure(failures)
    with collect_notes():
        return [part.validated(refit=force) for part in parts]


def _windows(ledger: Ledger) -> Windows:
    """Bad data opens no run, and a test part that cannot be scored costs no study."""
    job = ledger.study.job
    windows = load_windows(job.inventory, job.setup.preprocessing)
    check_targets(job.problem, job.setup, windows)
    check_model_fits(job.setup, windows)
    check_on_task(job.setup, windows)
    return without_test(windows)


@dataclass(eq=False)
class _Part:
    """This worker's part in one study. All workers, and later commands, write to the same run."""

    ledger: Ledger
    store: Store
    n_trials: int
    windows: Windows
    fast: bool
    run: RunWriter | None = None
    ending: ExitStack = field(default_factory=ExitStack)
    errors: list[Exception] = field(default_factory=list)
    is_recorded: bool = False
    is_waiting: bool = False

    def join(self) -> None:
        """Open the study's run, unless it is finished and has nothing more to record."""
        study, store = self.ledger.study, self.store
        with self.ledger.turn():
            wanted = f"tags.`{Tag.KEY}` = '{study.key}' AND tags.`{Tag.KIND}` = '{Kind.STUDY}'"
            old = next(iter_runs(store, wanted), None)
            if old and old.status == "FINISHED" and self.ledger.is_done(self.n_trials):
                self.run = RunWriter(store, old.run_id)
                found = self.found()
                self.is_recorded = old.tags.get(Tag.TUNING_TRIALS) == str(len(found.trials))
                return
            tags, name = study.tags | {Tag.KEY: study.key}, f"{study} study"
            opening = open_run(store, name, Kind.STUDY, tags, adopt=old.run_id if old else None)
            self.run = self.ending.enter_context(opening)
            with explained(store.uri, "continue the study's run"):
                store.client.update_run(self.run.run_id, status="RUNNING")
        self.run.log(params={"sampler_seed": study.sampler_seed, "prune": study.prune})

    def work(self) -> bool:
        """Run trials while any is free. Return whether the study is done."""
        study, ledger = self.ledger.study, self.ledger
        assert self.run
        while not ledger.is_done(self.n_trials):
            with ledger.claim(self.n_trials, self._mourn) as attempt:
                if attempt is None:
                    break
                place = f"[{attempt.number + 1}/{self.n_trials}] {study} trial {attempt.number}"
                trial, error = run_trial(
                    study, attempt, self.windows, self.run, place, fast=self.fast
                )
                ledger.settle(attempt, trial)
                self.errors += [error.with_traceback(None)] if error else []
                if trial.value is not None:
                    key = metric_key(Stage.VAL, study.metric)
                    self.run.log(metrics={key: trial.value}, step=trial.number)
        done = ledger.is_done(self.n_trials)
        if not (done or self.is_waiting):
            say(f"{study}: its last trials are with other workers.")
            self.is_waiting = True
        return done

    def found(self) -> Found:
        """Read the study as it stands."""
        assert self.run
        return Found.of(self.ledger, self.run.run_id)

    def validated(self, *, refit: bool) -> Found:
        """Return the finished study, once one worker has stored its validation predictions."""
        with self.ledger.turn():
            found = self.found()
            validate_study(found, self.windows, self.store, refit=refit, fast=self.fast)
        return found

    def conclude(self) -> None:
        """Record the trials and the best of them."""
        study, found = self.ledger.study, self.found()
        assert self.run
        n_trials = len(found.trials)
        if not self.is_recorded:
            self.run.log_json(Artifact.TRIALS, found.rows())
        if not found.complete:
            self.ledger.give_up()
            cause = next((trial.error for trial in found.trials), None)
            raise TrainingError(f"Every trial failed, the first with: {cause}")
        if not self.is_recorded:
            Direct(self.store, found.run_id).remove_tag(Tag.ERROR)
            self.run.log(
                metrics={metric_key(Stage.CHOSEN, study.metric): found.best.value or 0.0},
                tags={Tag.TUNING_TRIALS: n_trials, Tag.DESCRIPTION: found.description()},
                step=n_trials,
            )
        say(f"{study}: {found.summary()} ({study.space.describe(found.best.params)}).")
        if n_trials < self.n_trials:
            say(f"{study}: these are all the settings that its search space has.")
        elif n_trials > self.n_trials:
            say(f"{study}: it has more trials than the {self.n_trials} asked for, and all count.")

    def _mourn(self, trial: Trial) -> None:
        say(f"{self.ledger.study}: trial {trial.number} was interrupted.")
        if run_id := trial.run_id:
            # The run may be in another store, or never have reached one.
            with suppress(StoreError), explained(self.store.uri, "end a trial's run"):
                close_dead(self.store.client, run_id)
                RunWriter(self.store, run_id).log(tags={Tag.TRIAL_STATE: TrialEnd.INTERRUPTED})


def _failure(parts: dict[_Part, str]) -> CortallyError:
    errors = [error for part in parts for error in part.errors]
    lines = (
        f"  {part.ledger.study}: {describe(part.errors[0]) if part.errors else stored}"
        for part, stored in parts.items()
    )
    bad_input = errors and all(isinstance(error, InputError) for error in errors)
    failure = (InputError if bad_input else CortallyError)(
        "Every trial of these studies failed, so no benchmark was made:\n"
        + listing(lines, limit=5, separator="\n")
        + "\nCorrect the model or its 'search'. The same command then starts these afresh, and "
        "keeps the others."
    )
    failure.__cause__ = errors[0] if errors else None
    return failure
