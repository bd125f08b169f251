"""One study's trials in the storage, which any number of commands take and settle.

A trial's place in the budget may have several attempts, each a trial to Optuna, of which the
last counts. A command holds its attempts' locks, so a running attempt with a free lock is dead.
"""

import uuid
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass

import optuna
from optuna.exceptions import UpdateFinishedTrialError
from optuna.samplers import RandomSampler
from optuna.trial import FrozenTrial, TrialState, create_trial

from cortally.mlproject.tuning.sampling import Trial, draw
from cortally.mlproject.tuning.storage import FAILURES, Storage
from cortally.mlproject.tuning.study import Study, StudyResult
from cortally.tracking.schema import TrialEnd

_MAX_DEATHS = 3
TOO_MANY_DEATHS = f"Its worker was killed {_MAX_DEATHS} times, perhaps for lack of memory."
_ENDS = {TrialState.COMPLETE: TrialEnd.COMPLETE, TrialState.PRUNED: TrialEnd.PRUNED}


@dataclass(frozen=True)
class Attempt:
    """A trial that this command holds. Every run that is opened for it has the tag ``key``."""

    trial: Trial
    key: str
    _stored: optuna.Trial
    _lock: ExitStack


class Ledger:
    """Opens the study, or makes it. Each of MLflow's workspaces has studies of its own."""

    def __init__(self, study: Study, storage: Storage, workspace: str | None = None) -> None:
        self.study, self._locks = study, storage.locks
        self._name = f"{workspace}/{study.key}" if workspace else study.key
        with self.turn():
            self._optuna = optuna.create_study(
                storage=storage.studies,
                study_name=self._name,
                direction="maximize" if study.maximizes else "minimize",
                sampler=RandomSampler(),  # Never asked: every trial is queued with its settings.
                load_if_exists=True,
            )
            self._optuna.set_user_attr("about", f"{study.job.problem.task.name}: {study}")
            self._optuna.set_user_attr("first", self._optuna.user_attrs.get("given_up_at", 0))

    def turn(self) -> AbstractContextManager[bool]:
        """Keep other commands from changing the study during a block."""
        return self._locks.held(self._name)

    def trials(self) -> list[Trial]:
        """Return every trial that was ever begun, in the order of drawing."""
        attempts: dict[int, list[FrozenTrial]] = {}
        for attempt in self._attempts():
            attempts.setdefault(attempt.user_attrs["number"], []).append(attempt)
        return [_as_trial(number, attempts[number]) for number in sorted(attempts)]

    def result(self, run_id: str) -> StudyResult:
        """Return the study as it stands, to be recorded in that run."""
        counting = [t for t in self.trials() if t.state not in (None, TrialEnd.INTERRUPTED)]
        return StudyResult(self.study, run_id, counting)

    def is_done(self, n_trials: int) -> bool:
        """Whether the budget is spent, or the space is, and no worker is at a trial."""
        trials = self.trials()
        return (
            len(trials) >= min(n_trials, self.study.space.size)
            and all(trial.state for trial in trials)
            and all(trial.state != TrialEnd.INTERRUPTED for trial in trials[:n_trials])
        )

    def give_up(self) -> None:
        """Let the next command start afresh, as it may come after a repair."""
        with self.turn():
            self._optuna.set_user_attr("given_up_at", len(self._optuna.trials))

    def refill(self, trials: Iterable[Trial]) -> None:
        """Put these in the place of all trials, during a turn. Unsettled ones are then redone."""
        attempts = [self._as_attempt(number, trial) for number, trial in enumerate(trials)]
        first = len(self._optuna.get_trials(deepcopy=False))
        self._optuna.add_trials(attempts)
        for name in ("given_up_at", "first"):
            self._optuna.set_user_attr(name, first)

    def claim(self, n_trials: int, on_death: Callable[[Trial, str | None], None]) -> Attempt | None:
        """Hold one of the first ``n_trials``, if any is free, until it is settled or abandoned.

        ``on_death`` gets each trial whose command has died, and the key of its runs.
        """
        with self.turn():
            self._bury(on_death)
            stored = self._next(n_trials)
            if stored is None:
                return None
            key, lock = uuid.uuid4().hex, ExitStack()
            stored.set_user_attr("key", key)
            trial = Trial(stored.user_attrs["number"], stored.user_attrs["params"])
            lock.enter_context(self._alive(stored.number, wait=True))
            return Attempt(trial, key, stored, lock)

    def settle(self, attempt: Attempt, trial: Trial) -> None:
        """Record how an attempt ended.

        If its lock went with a lost connection, another command may have taken over.
        """
        with attempt._lock, self.turn(), suppress(UpdateFinishedTrialError):
            for epoch, value in trial.curve.items():
                attempt._stored.report(value, epoch)
            attempt._stored.set_user_attr("run_id", trial.run_id)
            attempt._stored.set_user_attr("error", trial.error)
            self._optuna.tell(attempt._stored, trial.value, _state(trial))

    def abandon(self, attempt: Attempt) -> None:
        """Let it be done again, without counting this as a death."""
        with attempt._lock, suppress(UpdateFinishedTrialError, *FAILURES):
            attempt._stored.set_user_attr("stopped", True)

    def _as_attempt(self, number: int, trial: Trial) -> FrozenTrial:
        notes = {"number": number, "params": trial.params, "run_id": trial.run_id}
        return create_trial(
            state=_state(trial),
            value=trial.value,
            params=trial.params,
            distributions=self.study.space.distributions,
            intermediate_values=trial.curve,
            user_attrs=notes | {"error": trial.error, "stopped": True},
        )

    def _attempts(self) -> list[FrozenTrial]:
        return self._optuna.get_trials(deepcopy=False)[self._optuna.user_attrs["first"] :]

    def _alive(self, attempt: int, *, wait: bool) -> AbstractContextManager[bool]:
        return self._locks.held(f"{self._name} {attempt}", wait)

    def _bury(self, on_death: Callable[[Trial, str | None], None]) -> None:
        running = [attempt for attempt in self._attempts() if attempt.state == TrialState.RUNNING]
        for attempt in running:
            with self._alive(attempt.number, wait=False) as is_free:
                if is_free:
                    notes = attempt.user_attrs
                    on_death(_as_trial(notes["number"], [attempt]), notes.get("key"))
                    self._optuna.tell(attempt.number, state=TrialState.FAIL)

    def _next(self, n_trials: int) -> optuna.Trial | None:
        if all(attempt.state != TrialState.WAITING for attempt in self._attempts()):
            trial = self._trial_to_begin(n_trials)
            if trial is None:
                return None
            notes = {"number": trial.number, "params": trial.params}
            self._optuna.enqueue_trial(trial.params, notes)
        return self._optuna.ask(self.study.space.distributions)

    def _trial_to_begin(self, n_trials: int) -> Trial | None:
        """Return the first that was interrupted, or else a new one."""
        study, trials = self.study, self.trials()
        interrupted = [trial for trial in trials[:n_trials] if trial.state == TrialEnd.INTERRUPTED]
        if interrupted:
            return interrupted[0]
        if len(trials) >= n_trials:
            return None
        params = draw(study.space, trials, study.sampler_seed, study.maximizes)
        return None if params is None else Trial(len(trials), params)


def _state(trial: Trial) -> TrialState:
    return next((state for state, end in _ENDS.items() if end == trial.state), TrialState.FAIL)


def _as_trial(number: int, attempts: list[FrozenTrial]) -> Trial:
    last = attempts[-1]
    state, error = _ENDS.get(last.state), last.user_attrs.get("error")
    if last.state == TrialState.FAIL:
        if not error and sum("stopped" not in one.user_attrs for one in attempts) >= _MAX_DEATHS:
            error = TOO_MANY_DEATHS
        state = TrialEnd.FAILED if error else TrialEnd.INTERRUPTED
    value = last.value if state == TrialEnd.COMPLETE else None
    notes = last.user_attrs
    curve = last.intermediate_values
    return Trial(number, notes["params"], state, value, curve, error, notes.get("run_id"))
