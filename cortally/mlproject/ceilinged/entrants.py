"""What cortally's own benchmarks add to the interface, so that their runs can be reused."""

from dataclasses import dataclass
from typing import Any

from cortally.catalog import Problem
from cortally.mlproject.ceilinged.interface import BenchmarkBase
from cortally.mlproject.ceilinged.score import Score

FLOOR = "dummy"


@dataclass(frozen=True)
class Entrant:
    """A candidate as a benchmark takes it. ``config`` hashes it, where that can be done."""

    candidate: Any
    name: str
    config: str | None = None
    deterministic: bool = True
    citation: str = ""
    applies_to: str | None = None


class OwnBenchmark(BenchmarkBase):
    """A benchmark whose data and method have a hash, ``protocol``, and which has a floor."""

    objective: str
    protocol: str
    usual_candidate: str
    modality: str | None = None
    public_names: bool = True
    caveats: tuple[str, ...] = ()
    not_applicable: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()

    def __call__(self, candidate: Any, *, seed: int = 33) -> Score:
        raise NotImplementedError

    def entrant(self, candidate: Any, layer: str | None = None) -> Entrant:
        """Check a candidate, and name it."""
        raise NotImplementedError


def is_floor(candidate: Any) -> bool:
    """Whether the candidate stands for the benchmark's trivial baseline."""
    return isinstance(candidate, str) and candidate == FLOOR
