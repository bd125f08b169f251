"""What a file of metrics declares, so that runs compute them and benchmarks can rank by them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from cortally.catalog.labels import Objective
from cortally.metrics.info import MetricInfo, plain_name

if TYPE_CHECKING:
    from cortally.metrics.predictions import Predictions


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
    compute: Callable[["Predictions"], Mapping[str, float]]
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
