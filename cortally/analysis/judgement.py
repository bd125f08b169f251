"""What a command tells its user about a benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cortally.analysis.benchmark import Benchmark
from cortally.analysis.options import ReportOptions
from cortally.analysis.outputs import REPORT
from cortally.base.notes import collect_notes


@dataclass(frozen=True)
class Judgement:
    """A benchmark's outcome, and where it was put. ``passed`` is None without a gate."""

    leaderboard: pd.DataFrame
    verdict: list[str]
    notes: list[str]
    report: Path | None
    run_url: str | None = None
    ui_command: str | None = None
    benchmark: Benchmark | None = None
    run_id: str | None = None
    methods: str = ""
    passed: bool | None = None
    answers: Sequence[str] = ()


def write_only(benchmark: Benchmark, options: ReportOptions, output: Path) -> Judgement:
    """Write the files of a benchmark run, and no run."""
    with collect_notes(quiet=True):
        summary = benchmark.report(output, **options.model_dump())
    return Judgement(
        summary.leaderboard,
        summary.verdict,
        summary.notes,
        output / REPORT,
        benchmark=benchmark,
        methods=summary.methods,
        passed=summary.passed,
        answers=summary.answers,
    )
