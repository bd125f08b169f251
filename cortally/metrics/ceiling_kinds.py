"""What a ceiling bounds, and so which score is as good as the data allow."""

import math
from typing import Literal

CeilingKind = Literal["variance", "correlation", "score"]
# The metric of a score that is already divided by its ceiling.
CEILED = "ceiled"
_CORRELATIONS = ("pearsonr", "window_pearsonr", "pearson", "pearson_corr", "spearmanr", "rsa")
_VARIANCES = ("r2", "r2_score", "explained_variance")


def plain_name(metric: str) -> str:
    """Return a metric's name without a prefix such as ``test/``, in lower case."""
    return metric.rpartition("/")[2].strip().casefold()


def is_correlation(metric: str) -> bool:
    """Say whether the metric is a correlation, whose square is a share of variance."""
    return plain_name(metric) in _CORRELATIONS


def attainable(ceiling: float, kind: CeilingKind, metric: str) -> float | None:
    """Return the best value of ``metric`` under a ceiling above zero; None if it does not tell.

    A ``variance`` ceiling ρ allows the correlation √ρ, and a ``correlation`` ceiling c explains
    the variance c². A ceiling of the kind ``score`` is on the metric's own scale.
    """
    if plain_name(metric) == CEILED:
        return 1.0
    if kind == "score":
        return ceiling
    if is_correlation(metric):
        return math.sqrt(ceiling) if kind == "variance" else ceiling
    if plain_name(metric) in _VARIANCES:
        return ceiling if kind == "variance" else ceiling**2
    return None
