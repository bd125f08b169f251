"""The benchmark run of runs that exist."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.analysis.benchmark import Benchmark
from cortally.analysis.evaluation import check_plugin, evaluate_into
from cortally.analysis.loading import load_runs
from cortally.analysis.options import ReportOptions
from cortally.analysis.outputs import REPORT, check_folder
from cortally.base.errors import collect_notes
from cortally.tracking.schema import BENCHMARK_RUN_NAME, Kind
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, open_run
from cortally.workflows.destination import Destination


@dataclass(frozen=True)
class Judgement:
    """A benchmark's outcome, and where it was put."""

    leaderboard: pd.DataFrame
    verdict: list[str]
    notes: list[str]
    report: Path | None
    store: Store | None = None
    run_id: str | None = None


def benchmark_runs(
    destination: Destination,
    query: dict[str, Any],
    options: ReportOptions,
    *,
    output: Path | None = None,
    log: bool = True,
) -> Judgement:
    """Judge the runs that ``query``, the arguments of ``load_runs``, selects."""
    store = destination.open()
    with collect_notes(quiet=True):
        benchmark = load_runs(store.experiment, tracking_uri=store.uri, **query)
    if not log:
        return write_only(benchmark, options, output or Path())
    check_plugin()
    if output:
        check_folder(output)
    with open_run(store, BENCHMARK_RUN_NAME, Kind.BENCHMARK, adopt=destination.launched) as run:
        return judge_into(run, benchmark, options, output)


def write_only(benchmark: Benchmark, options: ReportOptions, output: Path) -> Judgement:
    """Write the files of a benchmark run, and no run."""
    with collect_notes(quiet=True):
        summary = benchmark.report(output, **options.model_dump())
    return Judgement(summary.leaderboard, summary.verdict, summary.notes, output / REPORT)


def judge_into(
    run: RunWriter, benchmark: Benchmark, options: ReportOptions, output: Path | None
) -> Judgement:
    """Fill an open benchmark run."""
    with collect_notes(quiet=True):
        result = evaluate_into(run, benchmark._data, benchmark._origin, options, output)
    about = result.artifacts["summary"].content
    return Judgement(
        leaderboard=result.artifacts["leaderboard"].content,
        verdict=about["verdict"],
        notes=about["notes"],
        report=output / REPORT if output else None,
        store=run.store,
        run_id=run.run_id,
    )
