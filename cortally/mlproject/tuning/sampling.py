"""Draws a trial's settings and prunes it, by the sampler's seed and the earlier trials alone.

A command begins a trial only when those of its own that it depends on have ended. One command
therefore gives the same trials however many workers it has, and however often it is stopped.
Several commands do not wait for each other, and draw away from the trials that the others are at.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import optuna
from optuna.exceptions import ExperimentalWarning
from optuna.pruners import MedianPruner
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState, create_trial

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.mlproject.tuning.space import Params, Space, tidy
from cortally.tracking.schema import TrialEnd

_RANDOM_TRIALS = 8
_UNPRUNED_TRIALS = 4
_GUIDED_DRAWS = 3
_MAX_DRAWS = 100_000


@dataclass(frozen=True)
class Trial:
    """One place in a study's budget. ``state`` is None while a worker is at it."""

    number: int
    params: Params
    state: TrialEnd | None = None
    value: float | None = None
    curve: dict[int, float] = field(default_factory=dict)
    error: str | None = None
    run_id: str | None = None

    @property
    def settings_key(self) -> str:
        """A hash of its settings, which no other trial of the study has."""
        return hash_json(self.params)


def n_independent(*, pruned: bool) -> int:
    """Return how many of a study's first trials depend on no other's result."""
    return _UNPRUNED_TRIALS if pruned else _RANDOM_TRIALS


class Pruner:
    """Follows one trial's curve, and compares it with those of the earlier, complete trials."""

    def __init__(self, earlier: Sequence[Trial], maximize: bool) -> None:
        with quiet_optuna():
            study = optuna.create_study(
                direction="maximize" if maximize else "minimize",
                pruner=MedianPruner(n_startup_trials=_UNPRUNED_TRIALS, n_min_trials=3),
                sampler=RandomSampler(),
            )
        study.add_trials(
            create_trial(value=trial.value, intermediate_values=trial.curve)
            for trial in earlier
            if trial.state == TrialEnd.COMPLETE
        )
        self._trial = study.ask()
        self.curve: dict[int, float] = {}

    def is_hopeless(self, epoch: int, value: float) -> bool:
        """Record an epoch's value, and say whether the trial's best is below the median."""
        self.curve[epoch] = float(value)
        self._trial.report(value, epoch)
        return self._trial.should_prune()


@contextmanager
def quiet_optuna() -> Iterator[None]:
    """Keep Optuna from announcing each study and trial."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def draw(space: Space, earlier: Sequence[Trial], seed: int, maximize: bool) -> Params | None:
    """Return settings that no earlier trial has, or None if there are none left.

    The first trial takes the untuned values. A sampler is made for each draw, and keeps no state.
    """
    seen = {trial.settings_key for trial in earlier}
    if len(seen) >= space.size:
        return None
    for attempt in range(_MAX_DRAWS):
        draw_seed = int(hash_json([seed, len(earlier), attempt])[:8], 16)
        if attempt < _GUIDED_DRAWS:
            study = optuna.create_study(
                direction="maximize" if maximize else "minimize", sampler=_guided(draw_seed)
            )
            study.add_trials(_for_sampler(space, trial) for trial in earlier)
        else:
            study = optuna.create_study(sampler=RandomSampler(draw_seed))
        drawn = study.ask(space.distributions).params | ({} if earlier else space.untuned)
        params = {name: tidy(space.distributions[name], value) for name, value in drawn.items()}
        if hash_json(params) not in seen:
            return params
    raise InputError("The ranges under 'search' are too narrow for more trials. Widen them.")


def _guided(seed: int) -> TPESampler:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ExperimentalWarning)  # Before Optuna 5.
        return TPESampler(
            seed=seed, n_startup_trials=_RANDOM_TRIALS, multivariate=True, constant_liar=True
        )


def _for_sampler(space: Space, trial: Trial) -> FrozenTrial:
    """The sampler would ignore a failure. As a trial pruned at once, it is the worst of all."""
    states = {TrialEnd.COMPLETE: TrialState.COMPLETE, None: TrialState.RUNNING}
    return create_trial(
        state=states.get(trial.state, TrialState.PRUNED),
        params=trial.params,
        distributions=space.distributions,
        value=trial.value,
        intermediate_values=trial.curve if trial.state == TrialEnd.PRUNED else {},
    )
