"""``cortally benchmark``."""

import argparse

from cortally.base.errors import InputError
from cortally.cli import arguments
from cortally.cli.printing import print_judgement


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "make the benchmark run of the runs that exist"
    parser = arguments.add_command(commands, "benchmark", summary, execute)
    arguments.add_query(parser)
    parser.add_argument(
        "-m",
        "--models",
        nargs="+",
        action="extend",
        metavar="MODEL",
        help="rank only these; dummy and chance still set the floor",
    )
    parser.add_argument(
        "--protocol",
        action="append",
        metavar="latest|HASH",
        help="choose among mixed protocols or configurations; may be repeated",
    )
    parser.add_argument("--no-log", dest="log", action="store_false", help="write only the files")
    arguments.add_format(parser)
    arguments.add_judging(parser)
    arguments.add_store(parser)


def execute(args: argparse.Namespace) -> None:
    """Judge, and print the leaderboard."""
    from cortally.workflows.judge import benchmark_runs

    if not args.log and not args.output:
        raise InputError("--no-log writes only files, so it needs --output DIR.")
    query = arguments.query(args) | arguments.table_options(args)
    query |= {
        "models": arguments.items(args.models) or None,
        "protocol": arguments.items(args.protocol),
    }
    judgement = benchmark_runs(
        arguments.destination(args),
        query,
        arguments.report_options(args),
        output=args.output,
        log=args.log,
    )
    print_judgement(judgement, args.format)
