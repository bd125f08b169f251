"""The benchmark run of scores that exist."""

from cortally.analyses.options import Judging
from cortally.base.errors import InputError
from cortally.base.folders import REPORT_FOLDER
from cortally.base.notes import collect_notes
from cortally.benchmark import Benchmark, Judgement, write_only
from cortally.loading import load_runs, read_benchmark
from cortally.report.evaluation import BenchmarkRun, benchmark_run, check_judging
from cortally.report.files import REPORT
from cortally.tracking.registry import resolving_once
from cortally.workflows.request import Destination, Request


@resolving_once()
def judge_stored(request: Request) -> Judgement:
    """Judge the runs that the request's query finds, or those of an earlier benchmark again."""
    destination, judging = request.destination, request.judging
    replay, reading = request.benchmarking.replay, request.query.for_loading()
    reading |= judging.table.given()
    changed = [*reading, *judging.report.given()]
    if replay and changed:
        raise InputError(f"`replay` takes every choice from that benchmark. Remove {changed[0]!r}.")
    with collect_notes(quiet=True):
        if replay:
            benchmark, options = read_benchmark(str(replay), destination.tracking_uri)
            judging = judging.replace(report=options)
            if not (destination.experiment or destination.launched):
                destination = destination.replace(experiment=benchmark._origin.experiment)
        else:
            store = destination.open()
            benchmark = load_runs(store.experiment, tracking_uri=store.uri, **reading)
    return judge(benchmark, destination if request.benchmarking.log else None, judging)


def judge(benchmark: Benchmark, destination: Destination | None, judging: Judging) -> Judgement:
    """Make the benchmark run, or with no destination only its files."""
    options = benchmark._names().in_options(judging.report)
    judging = judging.replace(report=options)
    if destination is None:
        return write_only(benchmark, options, judging.output or REPORT_FOLDER)
    check_judging(judging)
    # Predictions that cannot be read, or a gate of unknown models, open no run.
    benchmark._scores(options.level)
    if options.candidate and options.baseline:
        with collect_notes(quiet=True):
            benchmark.gate(
                options.candidate, options.baseline, level=options.level, unit=options.unit
            )
    with benchmark_run(destination.open(create=True), judging, adopt=destination.launched) as run:
        return judge_into(run, benchmark)


def judge_into(run: BenchmarkRun, benchmark: Benchmark, *, n_failed: int = 0) -> Judgement:
    """Fill an open benchmark run."""
    with collect_notes(quiet=True):
        result = run.evaluate(benchmark._data, benchmark._origin)
    about, store, output = result.artifacts["summary"].content, run.writer.store, run.judging.output
    return Judgement(
        leaderboard=result.artifacts["leaderboard"].content,
        verdict=about["verdict"],
        notes=about["notes"],
        report=output / REPORT if output else None,
        run_url=store.run_url(run.run_id),
        ui_command=store.ui_command(),
        benchmark=benchmark,
        run_id=run.run_id,
        methods=about["methods"],
        answers=about["answers"],
        passed=about["settings"].get("gate", {}).get("passed"),
        n_failed=n_failed,
    )
