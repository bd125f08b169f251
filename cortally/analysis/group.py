"""The same models and datasets under several conditions."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

from cortally.analysis.benchmark import Benchmark
from cortally.analysis.results import RankSensitivityResult
from cortally.base.errors import InputError
from cortally.base.phrases import unknown


class BenchmarkGroup(Mapping[Any, Benchmark]):
    """A benchmark for each condition, each normalised alone."""

    def __init__(self, benchmarks: Mapping[Any, Benchmark]) -> None:
        if len(benchmarks) < 2:
            raise InputError("A group needs at least two conditions. Check the condition column.")
        self._benchmarks = {str(label): benchmark for label, benchmark in benchmarks.items()}

    def __getitem__(self, label: Any) -> Benchmark:
        if str(label) not in self._benchmarks:
            raise KeyError(unknown("condition", str(label), self._benchmarks))
        return self._benchmarks[str(label)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._benchmarks)

    def __len__(self) -> int:
        return len(self._benchmarks)

    def rank_sensitivity(
        self, cond_a: Any, cond_b: Any, *arguments: Any, **options: Any
    ) -> RankSensitivityResult:
        """Compare two conditions, with the arguments of :meth:`Benchmark.rank_sensitivity`."""
        return self[cond_a].rank_sensitivity(self[cond_b], cond_a, cond_b, *arguments, **options)

    def select_models(self, models: Iterable[str]) -> Self:
        """Keep these models in every condition."""
        return self._each(Benchmark.select_models, models)

    def drop_models(self, exclude: Iterable[str]) -> Self:
        """Leave these models out of every condition."""
        return self._each(Benchmark.drop_models, exclude)

    def select_datasets(self, datasets: Iterable[str]) -> Self:
        """Keep these datasets in every condition."""
        return self._each(Benchmark.select_datasets, datasets)

    def drop_datasets(self, exclude: Iterable[str]) -> Self:
        """Leave these datasets out of every condition."""
        return self._each(Benchmark.drop_datasets, exclude)

    def _each(self, method: Callable[..., Benchmark], names: Iterable[str]) -> Self:
        listed = names if isinstance(names, str) else list(names)
        return type(self)({label: method(benchmark, listed) for label, benchmark in self.items()})
