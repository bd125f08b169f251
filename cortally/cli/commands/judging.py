"""The commands that judge stored runs: ``benchmark``, ``plan`` and ``diff``."""

import argparse

from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
from cortally.cli import arguments
from cortally.cli.printing import print_beside, print_judgement, print_table
from cortally.workflows.request import BENCHMARK, Form

_PLAN = Form(
    "plan",
    (
        *("query", "judging.report.unit", "judging.table.modality", "judging.table.protocol"),
        *("judging.table.metric_direction", "destination"),
    ),
)
_MOST_LISTED = 30


def register_benchmark(commands: arguments.Commands) -> None:
    """Add ``cortally benchmark``."""
    summary = "make the benchmark run of the runs that exist"
    parser = arguments.add_command(commands, "benchmark", summary, _benchmark, BENCHMARK)
    arguments.add_format(parser)


def _benchmark(args: argparse.Namespace) -> int:
    """Judge, and print the leaderboard."""
    from cortally.workflows.judge import judge_stored

    judgement = judge_stored(arguments.request_of(args))
    print_judgement(judgement, args.format)
    return 1 if judgement.passed is False else 0


def register_plan(commands: arguments.Commands) -> None:
    """Add ``cortally plan``."""
    summary = "say what to run next to settle a model's rank, or what a difference needs"
    parser = arguments.add_command(commands, "plan", summary, _plan, _PLAN)
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="as its runs name it, or a models:/ URI; it may have no runs yet",
    )
    parser.add_argument("--budget", metavar="TIME", help="of training, such as 2h")
    group = parser.add_argument_group("seeds and subjects needed")
    group.add_argument("--difference", type=float, metavar="D", help="in normalised score")
    group.add_argument("--baseline", metavar="MODEL", help="default: the best other model")
    group.add_argument("--power", type=float, help="default: 0.8")
    parser.add_argument("--table", metavar="FILE", help="read this score table, and no runs")
    arguments.add_format(parser)


def _plan(args: argparse.Namespace) -> None:
    """Print the plan, or the sample sizes."""
    from cortally.loading import load_csv, load_runs

    request = arguments.request_of(args)
    wants_sizes = args.difference is not None
    query = request.query.for_loading()
    is_misplaced = args.budget if wants_sizes else (args.baseline or args.power is not None)
    if is_misplaced:
        raise InputError("--baseline and --power go with --difference, and --budget without it.")
    if args.table and query:
        raise InputError(
            "--table reads no runs. Leave out --filter, --metric, --split, --history and --map."
        )
    reading = {"missing": "ignore", **request.judging.table.given()}
    with collect_notes(quiet=True):
        if args.table:
            benchmark = load_csv(args.table, **reading)
        else:
            store = request.destination.open()
            benchmark = load_runs(store.experiment, tracking_uri=store.uri, **query, **reading)
        if wants_sizes:
            model = benchmark._names().one(args.model)
            ranked = benchmark.mean_ranks(unit=args.unit).table["model"]
            baseline = args.baseline or next(iter(ranked[ranked != model]), model)
            power = 0.8 if args.power is None else args.power
            result = benchmark.sample_size(
                args.difference, model, baseline, power=power, unit=args.unit
            )
        else:
            result = benchmark.plan(args.model, args.budget or None, unit=args.unit)
    print_table(result.table, args.format)
    words = result.method if wants_sizes else " ".join(result.sentences)
    print_beside([words, *(f"Note: {note}" for note in result.notes)], args.format)


def register_diff(commands: arguments.Commands) -> None:
    """Add ``cortally diff``."""
    summary = "say what changed between two benchmark runs, and why"
    parser = arguments.add_command(commands, "diff", summary, _diff)
    for name in ("earlier", "later"):
        parser.add_argument(name, metavar=name.upper(), help="a run's ID, or a report's folder")
    parser.add_argument("--changes", action="store_true", help="print all changes, and no ranks")
    parser.add_argument("--modality", metavar="NAME", help="which one, if there are several")
    arguments.add_format(parser)
    parser.add_argument("--tracking-uri", metavar="URI")


def _diff(args: argparse.Namespace) -> None:
    """Print the changes of rank by cause, and what differs."""
    from cortally.analyses.changes import Side, changes
    from cortally.loading import read_benchmark

    sides = []
    with collect_notes(quiet=True):
        for source in (args.earlier, args.later):
            benchmark, options = read_benchmark(source, args.tracking_uri or None)
            part = benchmark.select_modality(args.modality) if args.modality else benchmark
            sides.append(Side(part._data, options))
        result = sides[1].scores.run(changes, sides[1].options, sides[0])
    print_table(result.changes if args.changes else result.table, args.format)
    lines = [" ".join(result.sentences)]
    if args.format == "table" and not args.changes and len(result.changes):
        print()
        print_table(result.changes.head(_MOST_LISTED), "table")
        if len(result.changes) > _MOST_LISTED:
            lines.append("--changes lists them all.")
    print_beside(lines, args.format)
