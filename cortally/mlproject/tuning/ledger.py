"""One study's trials in the storage, which any number of workers take and settle.

A trial's place in the budget may have several attempts, each a trial to Optuna, of which the
last counts. A worker holds its attempt's lock, so a running attempt with a free lock is dead.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass

import optuna
from optuna.exceptions import UpdateFinishedTrialError
from optuna.pruners import MedianPruner
from optuna.samplers import RandomSampler
from optuna.trial import FrozenTrial, TrialState, create_trial

from cortally.mlproject.tuning.sampling import Trial, draw
from cortally.mlproject.tuning.space import Params
from cortally.mlproject.tuning.storage import FAILURES, Storage
from cortally.mlproject.tuning.study import Study, StudyResult
from cortally.tracking.schema import TrialEnd

_MAX_DEATHS = 3
_TOO_MANY_DEATHS = f"Its worker was killed {_MAX_DEATHS} times, perhaps for lack of memory."
_ENDS = {TrialState.COMPLETE: TrialEnd.COMPLETE, TrialState.PRUNED: TrialEnd.PRUNED}


@dataclass(frozen=True)
class Attempt:
    """A trial that this worker holds."""

    number: int
    params: Params
    _trial: optuna.Trial

    def note_run(self, run_id: str) -> None:
        """Record the MLflow run."""
        self._trial.set_user_attr("run_id", run_id)

    def is_hopeless(self, epoch: int, value: float) -> bool:
        """Record an epoch's value, and say whether the trial's best is below the median."""
        self._trial.report(value, epoch)
        return self._trial.should_prune()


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
                pruner=MedianPruner(n_startup_trials=4, n_min_trials=3),
                load_if_exists=True,
            )
            self._optuna.set_user_attr("about", f"{study.job.problem.task.name}: {study}")
            self._optuna.set_user_attr("first", self._optuna.user_attrs.get("given_up_at", 0))

    def turn(self) -> AbstractContextManager[bool]:
        """Keep other workers from changing the study during a block."""
        return self._locks.held(self._name)

    def trials(self) -> list[Trial]:
        """Return every trial that was ever begun, in the order of drawing."""
        attempts: dict[int, list[FrozenTrial]] = {}
        for attempt in self._attempts():
            attempts.setdefault(attempt.user_attrs["number"], []).append(attempt)
        return [_as_trial(number, own) for number, own in sorted(attempts.items())]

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

    @contextmanager
    def claim(self, n_trials: int, on_death: Callable[[Trial], None]) -> Iterator[Attempt | None]:
        """Hold the next trial, if any is free. One that the block does not settle is redone."""
        with ExitStack() as stack:
            with self.turn():
                self._bury(on_death)
                if trial := self._next(n_trials):
                    stack.enter_context(self._alive(trial.number, wait=True))
            if not trial:
                yield None
                return
            try:
                yield Attempt(trial.user_attrs["number"], trial.user_attrs["params"], trial)
            except UpdateFinishedTrialError:
                pass  # Its lock went with a lost connection, and another worker has taken over.
            except BaseException:
                with suppress(UpdateFinishedTrialError, *FAILURES):
                    trial.set_user_attr("stopped", True)
                raise

    def settle(self, attempt: Attempt, trial: Trial) -> None:
        """Record how an attempt ended."""
        with self.turn():
            attempt._trial.set_user_attr("error", trial.error)
            self._optuna.tell(attempt._trial, trial.value, _state(trial))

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

    def _bury(self, on_death: Callable[[Trial], None]) -> None:
        for attempt in self._attempts():
            if attempt.state == TrialState.RUNNING:
                with self._alive(attempt.number, wait=False) as free:
                    if free:
                        on_death(_as_trial(attempt.user_attrs["number"], [attempt]))
                        self._optuna.tell(attempt.number, state=TrialState.FAIL)

    def _next(self, n_trials: int) -> optuna.Trial | None:
        study, trials = self.study, self.trials()
        if all(attempt.state != TrialState.WAITING for attempt in self._attempts()):
            redo = next((t for t in trials[:n_trials] if t.state == TrialEnd.INTERRUPTED), None)
            number, params = (redo.number, redo.params) if redo else (len(trials), None)
            if not redo and number < n_trials:
                params = draw(study.space, trials, study.sampler_seed, study.maximizes)
            if params is None:
                return None
            self._optuna.enqueue_trial(params, {"number": number, "params": params})
        return self._optuna.ask(study.space.distributions)


def _state(trial: Trial) -> TrialState:
    return next((state for state, end in _ENDS.items() if end == trial.state), TrialState.FAIL)


def _as_trial(number: int, attempts: list[FrozenTrial]) -> Trial:
    last = attempts[-1]
    state, error = _ENDS.get(last.state), last.user_attrs.get("error")
    if last.state == TrialState.FAIL:
        if not error and sum("stopped" not in own.user_attrs for own in attempts) >= _MAX_DEATHS:
            error = _TOO_MANY_DEATHS
        state = TrialEnd.FAILED if error else TrialEnd.INTERRUPTED
    value = last.value if state == TrialEnd.COMPLETE else None
    notes = last.user_attrs
    curve = last.intermediate_values
    return Trial(number, notes["params"], state, value, curve, error, notes.get("run_id"))
