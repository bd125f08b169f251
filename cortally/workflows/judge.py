"""The benchmark run of scores that exist."""

from pathlib import Path

from cortally.analyses.options import ReportOptions
from cortally.base.folders import REPORT_FOLDER
from cortally.base.notes import collect_notes
from cortally.benchmark import Benchmark, Judgement, write_only
from cortally.report.evaluation import check_plugin, evaluate_into
from cortally.report.files import REPORT, check_folder
from cortally.tracking.schema import BENCHMARK_RUN_NAME, Kind
from cortally.tracking.writer import RunWriter, open_run
from cortally.workflows.destination import Destination


def judge(
    benchmark: Benchmark,
    destination: Destination | None,
    options: ReportOptions,
    output: Path | None,
) -> Judgement:
    """Make the benchmark run, or with no destination only its files."""
    if destination is None:
        return write_only(benchmark, options, output or REPORT_FOLDER)
    check_plugin()
    if output:
        check_folder(output)
    # Predictions that cannot be read, or a gate of unknown models, open no run.
    benchmark._scores(options.level)
    if options.candidate and options.baseline:
        with collect_notes(quiet=True):
            benchmark.gate(
                options.candidate, options.baseline, level=options.level, unit=options.unit
            )
    store = destination.open(create=True)
    with open_run(store, BENCHMARK_RUN_NAME, Kind.BENCHMARK, adopt=destination.launched) as run:
        return judge_into(run, benchmark, options, output)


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
        run_url=run.store.run_url(run.run_id),
        ui_command=run.store.ui_command(),
        benchmark=benchmark,
        run_id=run.run_id,
        methods=about["methods"],
        answers=about["answers"],
        passed=about["settings"].get("gate", {}).get("passed"),
    )
