"""What a file of metrics declares: how they are computed, and the range and direction of each."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Literal

from cortally.catalog.labels import Objective
from cortally.metrics.arrays import PredictionArrays


@dataclass(frozen=True)
class MetricInfo:
    """The worst and the perfect value of a metric. An unbounded end is infinite.

    ``kind`` says how a noise ceiling bounds it. If it ``needs_variation``, a constant prediction
    has no score, so it does not apply to ``dummy``.
    """

    worst: float
    perfect: float
    kind: Literal["correlation", "variance"] | None = None
    needs_variation: bool = False

    @property
    def higher_is_better(self) -> bool:
        """Whether a larger score is a better one."""
        return self.perfect > self.worst


SHARE = MetricInfo(0, 1)
ERROR = MetricInfo(inf, 0)
ERROR_RATE = MetricInfo(1, 0)
CORRELATION = MetricInfo(-1, 1, "correlation", needs_variation=True)
EXPLAINED_VARIANCE = MetricInfo(-inf, 1, "variance")


def plain_name(metric: str) -> str:
    """Return a name without a prefix such as ``test/``, in lower case and with underscores."""
    return re.sub(r"[\s-]+", "_", metric.rpartition("/")[2].strip().casefold())


@dataclass(frozen=True)
class Family:
    """One or more metrics that are computed together.

    Attributes
    ----------
    compute : function
        Gives the scores by name: NaN if not defined, and left out if the data has none such.
    main : collection of str
        Those that every run logs to MLflow. The others are in its ``metrics.json``.
    needs : {"positive", "vectors", "numbers"}, optional
        A positive class, or targets of that kind.
    ranks : bool
        If not, they only choose a network's epoch.
    """

    objectives: tuple[Objective, ...]
    metrics: Mapping[str, MetricInfo]
    compute: Callable[[PredictionArrays], Mapping[str, float]]
    main: Collection[str] = ()
    needs: Literal["positive", "vectors", "numbers"] | None = None
    ranks: bool = True

    def applies(self, objective: Objective, *, positive: bool, vectors: bool) -> bool:
        """Say whether such predictions have these metrics."""
        given = {None: True, "positive": positive, "vectors": vectors, "numbers": not vectors}
        return objective in self.objectives and given[self.needs]

    @cached_property
    def by_plain_name(self) -> dict[str, MetricInfo]:
        """The metrics, as a table's names are looked up."""
        return {plain_name(name): info for name, info in self.metrics.items()}
