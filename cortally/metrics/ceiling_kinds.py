"""What a ceiling bounds, and so which score is as good as the data allow."""

import math
from typing import Literal

from cortally.metrics.info import plain_name
from cortally.metrics.lookup import metric_info

CeilingKind = Literal["variance", "correlation", "score"]
# The metric of a score that is already divided by its ceiling.
CEILED = "ceiled"


def attainable(ceiling: float, kind: CeilingKind, metric: str) -> float | None:
    """Return the best value of ``metric`` under a ceiling above zero; None if it does not tell.

    A ``variance`` ceiling ρ allows the correlation √ρ, and a ``correlation`` ceiling c explains
    the variance c². A ceiling of the kind ``score`` is on the metric's own scale.
    """
    if plain_name(metric) == CEILED:
        return 1.0
    if kind == "score":
        return ceiling
    info = metric_info(metric)
    if info and info.kind == "correlation":
        return math.sqrt(ceiling) if kind == "variance" else ceiling
    if info and info.kind == "variance":
        return ceiling if kind == "variance" else ceiling**2
    return None
