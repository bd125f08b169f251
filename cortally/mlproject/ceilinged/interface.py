"""The interface of a benchmark, under Brain-Score's names, and what cortally's own add to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cortally.base.hashing import hash_json
from cortally.catalog.benchmark import BenchmarkData
from cortally.mlproject.ceilinged.score import Score, as_score

if TYPE_CHECKING:
    from cortally.mlproject.jobs import Cost

FLOOR = "dummy"


class Benchmark:
    """An experiment that is run on a candidate, and scored against a ceiling."""

    def __call__(self, candidate: Any) -> Score:
        """Return the candidate's score: 0 is no match, and 1 as good as the data allow."""
        raise NotImplementedError

    @property
    def identifier(self) -> str:
        """A unique name, as ``<data>-<metric>``."""
        raise NotImplementedError

    @property
    def version(self) -> int | str:
        """A number that is raised whenever scores would change."""
        raise NotImplementedError

    @property
    def parent(self) -> str | None:
        """The node above this benchmark in the tree of scores."""
        raise NotImplementedError

    @property
    def ceiling(self) -> Score:
        """The best score that the data allow, with its error. No candidate changes it."""
        raise NotImplementedError

    @property
    def bibtex(self) -> str | None:
        """The citation of the benchmark and its data."""
        raise NotImplementedError

    def preallocate_memory(self, candidate: Any) -> None:
        """Raise ``MemoryError`` if scoring the candidate would not fit. By default, do nothing."""


class BenchmarkBase(Benchmark):
    """Stores a benchmark's description. A subclass adds ``__call__``.

    ``ceiling`` may be a function, which is called once, when it is first needed. ``parent`` may
    be a list of all nodes above the benchmark, from the top down.
    """

    def __init__(
        self,
        identifier: str,
        ceiling: Score | float | Callable[[], Score],
        version: int | str,
        parent: str | Sequence[str] | None,
        bibtex: str | None = None,
    ) -> None:
        self._identifier, self._ceiling, self._version = identifier, ceiling, version
        self.parents = (parent,) if isinstance(parent, str) else tuple(parent or ())
        self._bibtex = bibtex

    @property
    def identifier(self) -> str:
        return self._identifier

    @property
    def version(self) -> int | str:
        return self._version

    @property
    def parent(self) -> str | None:
        return self.parents[-1] if self.parents else None

    @property
    def ceiling(self) -> Score:
        self._ceiling = as_score(self._ceiling() if callable(self._ceiling) else self._ceiling)
        return self._ceiling

    @property
    def bibtex(self) -> str | None:
        return self._bibtex


def score_benchmark(benchmark: Any, candidate: Any) -> Any:
    """Run the benchmark's memory pre-flight, and return ``benchmark(candidate)`` as it is."""
    preallocate_memory(benchmark, candidate)
    return benchmark(candidate)


def preallocate_memory(benchmark: Any, candidate: Any) -> None:
    """Run the benchmark's memory pre-flight, if it has one."""
    if stated(benchmark, "preallocate_memory"):
        benchmark.preallocate_memory(candidate)


def stated(owner: Any, name: str) -> Any:
    """Return a member of Brain-Score's interface, or None if it is not implemented."""
    try:
        return getattr(owner, name, None)
    except NotImplementedError:
        return None


@dataclass(frozen=True)
class NamedCandidate:
    """A candidate as a benchmark takes it. ``config`` hashes it, where that can be done."""

    candidate: Any
    name: str
    config: str | None = None
    deterministic: bool = True
    citation: str = ""
    applies_to: str | None = None


NAMED_FLOOR = NamedCandidate(FLOOR, FLOOR, hash_json(FLOOR))


class HashedBenchmark(BenchmarkBase):
    """One of cortally's, which has a floor, and whose runs can be reused.

    ``protocol`` hashes its data and method. ``datasets`` are those of its file, if it has one.
    """

    objective: str
    protocol: str
    usual_candidate: str
    modality: str | None = None
    public_names: bool = True
    caveats: tuple[str, ...] = ()
    not_applicable: tuple[str, ...] = ()
    datasets: Sequence[BenchmarkData] = ()

    def __call__(self, candidate: Any, *, seed: int = 33) -> Score:
        raise NotImplementedError

    def named(self, candidate: Any, layer: str | None = None) -> NamedCandidate:
        """Check a candidate, and name it."""
        raise NotImplementedError

    def cost(self, candidate: Any) -> "Cost":
        """Estimate what scoring it takes, for the sizing of workers."""
        raise NotImplementedError

    def files(self, candidate: Any) -> Sequence[Path]:
        """Return the files that scoring it reads."""
        return ()

    def relocate(self, candidate: Any, fetch: Callable[[Path], Path]) -> None:
        """On a worker, have this copy and the candidate read those files where ``fetch`` says."""


def is_floor(candidate: Any) -> bool:
    """Whether the candidate stands for the benchmark's trivial baseline."""
    return isinstance(candidate, str) and candidate == FLOOR
