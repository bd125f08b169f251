"""What is known of a metric: its range, and so its direction."""

import re
from dataclasses import dataclass
from math import inf
from typing import Literal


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
