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
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.data.windows.loading import load_windows
from cortally.mlproject.models import check_model_fits
from cortally.mlproject.tuning.ledger import Ledger
from cortally.mlproject.tuning.sampling import Trial
from cortally.mlproject.tuning.sharing import SharedStudy
from cortally.mlproject.tuning.study import StudyResult
from cortally.mlproject.tuning.trials import (
    needs_validation,
    run_trial,
    validate_study,
    without_test,
)
from cortally.mlproject.tuning.tuned_runs import outdates_runs
from cortally.tracking.channels import Direct
from cortally.tracking.failures import explained
from cortally.tracking.heartbeat import close_dead
from cortally.tracking.schema import Artifact, Kind, Stage, Tag, TrialEnd, metric_key
from cortally.tracking.writer import RunWriter, open_run, user_name

_POLL_S = 1


def run_studies(
    studies: Sequence[SharedStudy], n_trials: int, *, fast: bool = True, force: bool = False
) -> list[StudyResult]:
    """Finish every study, and then raise an error if some have no trial that succeeded.

    A study whose last trials are with other workers goes to the back, and is waited for. With
    ``force``, trials that stored no validation predictions are fitted again.
    """
    with collect_notes():
        parts = [_Part(shared, n_trials, _windows(shared.ledger), fast) for shared in studies]
    queue, failures = deque(parts), dict[_Part, str]()
    with ExitStack() as stack:
        while queue:
            part = queue.popleft()
            if not part.has_joined:
                stack.enter_context(part.ending)
                part.join()
            if not part.work():
                time.sleep(_POLL_S if all(other.has_joined for other in queue) else 0)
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
    """This worker's part in one study. All workers and commands of a person write to one run.

    ``recorded`` is the study as a finished run has it, if there is nothing to add to that.
    ``run`` is then None if that run is a colleague's.
    """

    shared: SharedStudy
    n_trials: int
    windows: Windows
    fast: bool
    run: RunWriter | None = None
    recorded: StudyResult | None = None
    ending: ExitStack = field(default_factory=ExitStack)
    errors: list[Exception] = field(default_factory=list)
    is_waiting: bool = False

    def __post_init__(self) -> None:
        self.ledger, self.store = self.shared.ledger, self.shared.store

    @property
    def has_joined(self) -> bool:
        """Whether :meth:`join` has been called."""
        return bool(self.run or self.recorded)

    def join(self) -> None:
        """Open one's own run of the study, unless a finished run has all that it would record."""
        study, store, user = self.ledger.study, self.store, user_name(self.store)
        with self.ledger.turn():
            self.shared.catch_up()
            own = [run.run_id for run in self.shared.runs if run.tags.get(Tag.USER) == user]
            for found in self.shared.recording() if self.ledger.is_done(self.n_trials) else ():
                if found.run_id in own:
                    self.run, self.recorded = RunWriter(store, found.run_id), found
                    return
                if not (
                    needs_validation(found, self.windows, store) or outdates_runs(found, store)
                ):
                    self.recorded = found
                    return
            tags, name = study.tags | {Tag.KEY: study.key, Tag.USER: user}, f"{study} study"
            opening = open_run(store, name, Kind.STUDY, tags, adopt=own[0] if own else None)
            self.run = self.ending.enter_context(opening)
            with explained(store.uri, "continue the study's run"):
                store.client.update_run(self.run.run_id, status="RUNNING")
        self.run.log(params={"sampler_seed": study.sampler_seed, "prune": study.prune})

    def work(self) -> bool:
        """Run trials while any is free. Return whether the study is done."""
        study, ledger = self.ledger.study, self.ledger
        if self.recorded:
            return True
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

    def validated(self, *, refit: bool) -> StudyResult:
        """Return the finished study, once one worker has stored its validation predictions."""
        if self.run is None:
            assert self.recorded
            return self.recorded
        with self.ledger.turn():
            found = self.ledger.result(self.run.run_id)
            validate_study(found, self.windows, self.store, refit=refit, fast=self.fast)
        return found

    def conclude(self) -> None:
        """Record the trials if need be, and say which is the best."""
        found = self.recorded or self._record()
        study, n_trials = found.study, len(found.trials)
        say(f"{study}: {found.summary()} ({study.space.describe(found.best.params)}).")
        if n_trials < self.n_trials:
            say(f"{study}: these are all the settings that its search space has.")
        elif n_trials > self.n_trials:
            say(f"{study}: it has more trials than the {self.n_trials} asked for, and all count.")

    def _record(self) -> StudyResult:
        assert self.run
        with self.ledger.turn():
            self.shared.catch_up()  # Somebody with another storage may have finished meanwhile.
            found = self.ledger.result(self.run.run_id)
        self.run.log_json(Artifact.TRIALS, found.rows())
        if not found.complete:
            self.ledger.give_up()
            cause = next((trial.error for trial in found.trials), None)
            raise TrainingError(f"Every trial failed, the first with: {cause}")
        Direct(self.store, found.run_id).remove_tag(Tag.ERROR)
        self.run.log(
            metrics={metric_key(Stage.CHOSEN, found.study.metric): found.best.value or 0.0},
            tags={Tag.TUNING_TRIALS: len(found.trials), Tag.DESCRIPTION: found.description()},
            step=len(found.trials),
        )
        return found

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
