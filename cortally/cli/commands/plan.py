"""``cortally plan``."""

import argparse

from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
from cortally.cli import arguments
from cortally.cli.printing import print_beside, print_table
from cortally.workflows.request import Form

_PLAN = Form(
    "plan",
    (
        *("query", "judging.report.unit", "judging.table.modality", "judging.table.protocol"),
        *("judging.table.metric_direction", "destination"),
    ),
)


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "say what to run next to settle a model's rank, or what a difference needs"
    parser = arguments.add_command(commands, "plan", summary, execute, _PLAN)
    parser.add_argument("model", metavar="MODEL", help="as its runs name it; it may have none yet")
    parser.add_argument("--budget", metavar="TIME", help="of training, such as 2h")
    group = parser.add_argument_group("seeds and subjects needed")
    group.add_argument("--difference", type=float, metavar="D", help="in normalised score")
    group.add_argument("--baseline", metavar="MODEL", help="default: the best other model")
    group.add_argument("--power", type=float, help="default: 0.8")
    parser.add_argument("--table", metavar="FILE", help="read this score table, and no runs")
    arguments.add_format(parser)


def execute(args: argparse.Namespace) -> None:
    """Print the plan, or the sample sizes."""
    from cortally.loading import load_csv, load_runs

    request = arguments.request_of(args)
    sizes, query = args.difference is not None, request.query.for_loading()
    if args.budget if sizes else (args.baseline or args.power is not None):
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
        if sizes:
            ranked = benchmark.mean_ranks(unit=args.unit).table["model"]
            baseline = args.baseline or next(iter(ranked[ranked != args.model]), args.model)
            pair, power = (args.model, baseline), 0.8 if args.power is None else args.power
            found = benchmark.sample_size(args.difference, *pair, power=power, unit=args.unit)
        else:
            found = benchmark.plan(args.model, args.budget or None, unit=args.unit)
    print_table(found.table, args.format)
    words = found.method if sizes else " ".join(found.sentences)
    print_beside([words, *(f"Note: {note}" for note in found.notes)], args.format)
