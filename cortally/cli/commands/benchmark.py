"""``cortally benchmark``."""

import argparse
from dataclasses import replace

from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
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
    arguments.add_protocol(parser)
    parser.add_argument(
        "--replay", metavar="RUN", help="remake an earlier benchmark from its run ID or inputs.json"
    )
    parser.add_argument("--no-log", dest="log", action="store_false", help="write only the files")
    gate = parser.add_argument_group("gate: exit with 1 unless the posterior supports the claim")
    gate.add_argument("--candidate", metavar="MODEL")
    gate.add_argument("--baseline", metavar="MODEL")
    gate.add_argument("--require", choices=["not-worse", "better"], help="default: not-worse")
    arguments.add_format(parser)
    arguments.add_judging(parser)
    arguments.add_store(parser)


def execute(args: argparse.Namespace) -> int:
    """Judge, and print the leaderboard."""
    from cortally.loading import load_runs, read_benchmark
    from cortally.workflows.judge import judge

    if not args.log and not args.output:
        raise InputError("--no-log writes only files, so it needs --output DIR.")
    destination, options = arguments.destination(args), arguments.report_options(args)
    query = arguments.query(args) | arguments.table_options(args)
    query |= query.pop("fields", {})
    query |= {name: getattr(args, name) for name in ("models", "protocol") if getattr(args, name)}
    with collect_notes(quiet=True):
        if not args.replay:
            store = destination.open()
            benchmark = load_runs(store.experiment, tracking_uri=store.uri, **query)
        elif changed := [*query, *options.model_fields_set]:
            raise InputError(
                f"--replay takes every choice from that benchmark. Remove {changed[0]!r}."
            )
        else:
            benchmark, options = read_benchmark(args.replay, destination.tracking_uri)
            if not (destination.experiment or destination.launched):
                destination = replace(destination, experiment=benchmark._origin.experiment)
    judgement = judge(benchmark, destination if args.log else None, options, args.output)
    print_judgement(judgement, args.format)
    return 1 if judgement.passed is False else 0
