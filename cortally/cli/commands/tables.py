"""evaluma's six commands, which analyse a file of scores with no store."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cortally.base.errors import CortallyError
from cortally.base.folders import REPORT_FOLDER
from cortally.base.notes import collect_notes, warn
from cortally.base.output_folder import check_writable, write_files
from cortally.cli import arguments
from cortally.cli.printing import print_judgement, print_table
from cortally.workflows.request import Form

if TYPE_CHECKING:
    from cortally.analyses.result import Result
    from cortally.benchmark import Benchmark


_COMMANDS = {
    "aggregate": (
        "aggregate_ranking",
        "rank a file's models by their trimmed mean, mean or median",
    ),
    "rank": ("iqm_ranking", "rank a file's models by their IQM over seeds"),
    "compare": ("bayesian_comparison", "compare a file's models with a Bayesian test"),
    "frequentist": ("frequentist_comparison", "compare a file's models with Friedman's test"),
    "profiles": ("performance_profiles", "draw the performance profiles of a file's models"),
}

_REPORT = Form(
    "report",
    ("judging",),
    without=(
        *("judging.table.models", "judging.table.protocol"),
        *("judging.report.candidate", "judging.report.baseline", "judging.report.require"),
    ),
)
_ONE_ANALYSIS = Form(
    "analyse",
    ("judging",),
    without=(
        *_REPORT.without,
        *("judging.report.ties", "judging.report.level", "judging.report.all_analyses"),
    ),
)


def register(commands: arguments.Commands) -> None:
    """Add the commands."""
    parsers = {
        "report": arguments.add_command(
            commands, "report", "write the whole report of a file of scores", report, _REPORT
        )
    }
    for name, (_, summary) in _COMMANDS.items():
        parsers[name] = arguments.add_command(commands, name, summary, analyse, _ONE_ANALYSIS)
    for name, parser in parsers.items():
        arguments.add_table_file(parser)
        parser.add_argument(
            "--config", type=Path, metavar="FILE", help="a YAML file of these flags"
        )
        arguments.add_format(parser)
        parser.set_defaults(output=REPORT_FOLDER if name == "report" else Path(), format=None)
    parsers["aggregate"].add_argument(
        "--agg", choices=["trimmed_mean", "mean", "median"], default="trimmed_mean"
    )
    parsers["compare"].add_argument(
        "--test",
        choices=["signed_rank", "sign", "correlated_t", "hierarchical"],
        default="signed_rank",
    )
    for name in ("compare", "frequentist"):
        parsers[name].add_argument(
            "--reference", metavar="MODEL", help="compare this with each other"
        )
    parsers["frequentist"].add_argument("--alpha", type=float, default=0.05)


def analyse(args: argparse.Namespace) -> None:
    """Write one analysis. Its table is printed only on request."""
    benchmark = _load(args)
    if args.command == "rank" and benchmark.table["seed"].isna().all():
        raise CortallyError(
            "rank needs seeds. Name their column with --seed, or use 'cortally aggregate'."
        )
    folder = args.output or Path()
    check_writable(folder)
    result, files = _analysis(benchmark, args.command, args)
    write_files(files, folder, source=benchmark._origin.file)
    for caveat in benchmark._data.caveats:
        warn(caveat)
    if args.format:
        print_table(result.table, args.format)


def report(args: argparse.Namespace) -> None:
    """Write evaluma's four analyses, and beside them the files of a benchmark run."""
    from cortally.benchmark import write_only

    with collect_notes(quiet=True):
        benchmark = _load(args)
    folder = args.output or REPORT_FOLDER
    judgement = write_only(
        benchmark, arguments.request_of(args).judging.report, folder, evaluma=True
    )
    print_judgement(judgement, args.format or "table")


def _load(args: argparse.Namespace) -> "Benchmark":
    from cortally.analyses.options import TableConfig
    from cortally.catalog.yaml_files import read_spec
    from cortally.loading import load_csv

    config = read_spec(args.config, TableConfig, defaults={}) if args.config else TableConfig()
    options = config.model_dump(exclude_none=True)
    flags = arguments.table_columns(args) | arguments.request_of(args).judging.table.given()
    directions = options.get("metric_direction", {}) | flags.get("metric_direction", {})
    if "normalization" in flags:
        options = {
            k: v for k, v in options.items() if not k.startswith(("norm_ref", "metric_type"))
        }
    options |= flags | {"metric_direction": directions}
    if options.keys() & {"norm_ref_low", "norm_ref_high"}:  # The other is evaluma's default.
        options = {"norm_ref_low": 0, "norm_ref_high": 1} | options
    return load_csv(args.file, **options)


def _analysis(
    benchmark: "Benchmark", command: str, args: argparse.Namespace
) -> tuple["Result", dict[str, bytes]]:
    from cortally.report.files import result_files

    options = arguments.request_of(args).judging.report
    settings: dict[str, Any] = {
        name: getattr(args, name) for name in ("agg", "test", "reference", "alpha") if name in args
    }
    if command in ("rank", "compare"):
        settings["random_state"] = options.random_state
    if command == "compare":
        settings["rope"] = options.rope
    stem = _COMMANDS[command][0]
    result = getattr(benchmark, stem)(unit=options.unit, **settings)
    return result, result_files(stem, result, benchmark._data, figures=options.figures)
