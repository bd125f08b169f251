"""A user's function as a metric, which is given to ``rescore`` or added by a plugin."""

import copy
import math
import re
from collections.abc import Callable, Collection
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from cortally.base.errors import InputError, describe
from cortally.base.hashing import hash_json
from cortally.base.phrases import unknown
from cortally.base.shortages import raise_if_shortage
from cortally.catalog.labels import Objective
from cortally.catalog.own.fingerprint import fingerprint
from cortally.metrics.arrays import PredictionArrays
from cortally.metrics.family import Family, MetricInfo

Takes = Literal["labels", "scores", "predictions"]
NAME = re.compile(r"[A-Za-z][\w-]{0,99}", re.ASCII)
"""What a user's metric may be called."""

_NUMBER = r"-?(?:inf|[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?)"
_STATED_RANGE = re.compile(rf" from ({_NUMBER}) to ({_NUMBER})(, needs variation)?, code \w+$")


@dataclass(frozen=True)
class Metric:
    """A function as a metric. A package adds it by an entry point in ``cortally.metrics``.

    Parameters
    ----------
    function : callable
        Returns one number, which is NaN where the metric is not defined.
    takes : {"labels", "scores", "predictions"}
        What the function gets, as for :func:`cortally.rescore`.
    worst, perfect : float
        The ends of its range, which also give its direction. An unbounded end is infinite.
    objectives : collection of str
        The objectives of the tasks that can name it.
    needs_variation : bool, default False
        Whether a constant prediction has no score, as with a correlation. The metric then does
        not apply to ``dummy``.
    """

    function: Callable[..., Any]
    _: KW_ONLY
    takes: Takes
    worst: float
    perfect: float
    objectives: Collection[Objective]
    needs_variation: bool = False

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"A Metric needs a function, and got {self.function!r:.80}.")
        if self.takes not in get_args(Takes):
            raise InputError(unknown("value of takes", str(self.takes), get_args(Takes)))
        if not (self.worst < self.perfect or self.worst > self.perfect):
            raise InputError(
                f"worst and perfect must be different numbers; got {self.worst} and {self.perfect}."
            )
        if not self.objectives or not set(self.objectives) <= set(get_args(Objective)):
            raise InputError(
                f"objectives must be a list of some of {', '.join(get_args(Objective))}; got "
                f"{self.objectives!r}."
            )

    @property
    def info(self) -> MetricInfo:
        """Its range and direction."""
        return MetricInfo(self.worst, self.perfect, needs_variation=self.needs_variation)

    def definition(self, package_hashes: list[str]) -> str:
        """Return what runs record: its function, its range, and a hash of its code and package.

        :func:`stated_info` reads the range back, so a benchmark needs no plugin.
        """
        called = function_text(self.function, self.takes)
        ends = f"from {float(self.worst)!r} to {float(self.perfect)!r}"
        variation = ", needs variation" if self.needs_variation else ""
        code = hash_json([self._code, package_hashes])[:12]
        return f"{called} {ends}{variation}, code {code}"

    @cached_property
    def _code(self) -> str:
        called = function_text(self.function, self.takes)
        return fingerprint(self.function, f"A model with the metric {called}").sha256

    def score(self, predictions: PredictionArrays, name: str) -> float:
        """Compute it on a copy, so that the function cannot change what a run stores."""
        try:
            return apply(self.function, self.takes, copy.deepcopy(predictions))
        except Exception as error:  # A plugin can raise anything.
            raise_if_shortage(error, f"compute {name}")
            raise InputError(
                f"The metric {name!r} failed: {describe(error).rstrip('.')}. Repair its plugin, "
                "or name another metric."
            ) from error

    def family(self, name: str) -> Family:
        """Return it for scoring parts of some predictions, on which a failure counts as NaN.

        scikit-learn's metrics, for one, raise an error where a part has only one class.
        """

        def compute(predictions: PredictionArrays) -> dict[str, float]:
            try:
                return {name: self.score(predictions, name)}
            except InputError:
                return {name: math.nan}

        return Family(tuple(self.objectives), {name: self.info}, compute)


def stated_info(definition: object) -> MetricInfo | None:
    """Return the range in a :meth:`Metric.definition`. That of a bare function has none."""
    stated = _STATED_RANGE.search(definition) if isinstance(definition, str) else None
    if not stated:
        return None
    return MetricInfo(float(stated[1]), float(stated[2]), needs_variation=bool(stated[3]))


def function_name(function: Callable[..., Any]) -> str:
    """Return its name, or that of its class."""
    return getattr(function, "__name__", type(function).__name__)


def function_text(function: Callable[..., Any], takes: Takes) -> str:
    """Return text such as ``sklearn.metrics._classification:f1_score(labels)``."""
    return f"{getattr(function, '__module__', '')}:{function_name(function)}({takes})"


def apply(function: Callable[..., Any], takes: Takes, predictions: PredictionArrays) -> float:
    """Call it as scikit-learn calls its metrics, or with the predictions themselves."""
    value = np.asarray(function(*_arguments(takes, predictions)))
    if value.size != 1 or value.dtype.kind not in "biuf":
        raise InputError(f"The metric must return one number, not {value!r:.80}")
    return float(value.item())


def _arguments(takes: Takes, predictions: PredictionArrays) -> tuple[Any, ...]:
    y_true, y_score = predictions.y_true, predictions.y_score
    if takes == "predictions":
        return (predictions,)
    if predictions.objective in ("regression", "retrieval"):
        if takes == "labels":
            raise InputError(f'A {predictions.objective} has no labels. Use `takes="scores"`.')
        targets = y_true if predictions.vectors is None else predictions.vectors[y_true]
        return (targets[:, 0], y_score[:, 0]) if y_score.shape[1] == 1 else (targets, y_score)
    if not predictions.has_one_class:
        return y_true, predictions.predicted.astype(int) if takes == "labels" else y_score
    if len(predictions.classes) > 2:
        return y_true, predictions.predicted if takes == "labels" else y_score
    positive = 1 if predictions.positive is None else predictions.positive
    guessed = (predictions.predicted == positive).astype(int)
    return (y_true == positive).astype(int), guessed if takes == "labels" else y_score[:, positive]
