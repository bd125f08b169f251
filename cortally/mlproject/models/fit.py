"""What fitting any kind of model gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cortally.metrics import Predictions

OnEpoch = Callable[[int, float, dict[str, float]], None]
"""Receives an epoch's number, its training loss and its validation scores."""


@dataclass(frozen=True)
class Fit:
    """The predictions of both parts, and what the fit cost.

    The validation windows are predicted by a model that was not fitted on them. ``seconds`` is
    the time of fitting and predicting, without that of importing libraries.
    """

    val: Predictions
    test: Predictions
    seconds: float
    device: str = "cpu"
    usage: dict[str, float] = field(default_factory=dict)
