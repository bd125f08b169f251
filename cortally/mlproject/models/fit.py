"""What fitting any kind of model gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cortally.base.errors import TrainingError
from cortally.metrics import Predictions

OnEpoch = Callable[[int, float, dict[str, float]], None]
"""Receives an epoch's number, its training loss and its validation scores."""


class DivergenceError(TrainingError):
    """Training met NaN or an infinity, and would meet it again."""


class StopTraining(Exception):
    """Raised by an ``OnEpoch``, it ends the training as a lack of patience would."""


@dataclass(frozen=True, kw_only=True)
class Validated:
    """The predictions of the validation part, what the fit cost, and facts about its network.

    The validation windows are predicted by a model that was not fitted on them. ``fair`` predicts
    them without the advantage of having chosen the epoch, and is None if they are too few for that.
    ``seconds`` is the time of fitting and predicting, without that of importing libraries or
    saving snapshots. ``precision`` is that of a network's training steps, and ``resumed_at`` counts
    the epochs that an earlier process trained.
    """

    val: Predictions
    fair: Predictions | None
    seconds: float
    device: str = "cpu"
    precision: str | None = None
    resumed_at: int | None = None
    usage: dict[str, float] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Fit(Validated):
    """A fit that was also tested, with the module or estimator that predicted the test part.

    ``caveat`` is a sentence that every report of its score should carry.
    """

    test: Predictions
    model: Any
    caveat: str | None = None
