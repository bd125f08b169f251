"""Benchmarks with a ceiling, under Brain-Score's names, with their metrics and candidates."""

from typing import TYPE_CHECKING, Any

from cortally.catalog.lookup import list_benchmarks
from cortally.mlproject.ceilinged.ceilings import (
    across_subjects,
    rsa_bounds,
    spearman_brown,
    split_half,
)
from cortally.mlproject.ceilinged.decoding import TaskBenchmark
from cortally.mlproject.ceilinged.encoding import EncodingBenchmark
from cortally.mlproject.ceilinged.features import Features
from cortally.mlproject.ceilinged.interface import Benchmark, BenchmarkBase, score_benchmark
from cortally.mlproject.ceilinged.loading import load_benchmark
from cortally.mlproject.ceilinged.predictivity import predictivity
from cortally.mlproject.ceilinged.score import Score, ceil_score
from cortally.mlproject.ceilinged.signals import Trained
from cortally.mlproject.ceilinged.similarity import cka, rdm, rsa

if TYPE_CHECKING:
    from cortally.mlproject.ceilinged.layers import Layers

__all__ = [
    "Benchmark",
    "BenchmarkBase",
    "EncodingBenchmark",
    "Features",
    "Layers",
    "Score",
    "TaskBenchmark",
    "Trained",
    "across_subjects",
    "ceil_score",
    "cka",
    "list_benchmarks",
    "load_benchmark",
    "predictivity",
    "rdm",
    "rsa",
    "rsa_bounds",
    "score_benchmark",
    "spearman_brown",
    "split_half",
]


def __getattr__(name: str) -> Any:
    """``Layers`` imports PyTorch, which nothing else here needs."""
    if name != "Layers":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cortally.mlproject.ceilinged.layers import Layers

    return Layers
