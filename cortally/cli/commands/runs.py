"""``cortally runs``."""

import argparse

from cortally.cli import arguments
from cortally.cli.printing import print_table
from cortally.workflows.request import Form

_RUNS = Form("runs", ("query", "destination"))


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    parser = arguments.add_command(
        commands, "runs", "print an experiment's score table", execute, _RUNS
    )
    arguments.add_format(parser)


def execute(args: argparse.Namespace) -> None:
    """Print every run that counts, whether or not the runs can be compared."""
    from cortally.scores.comparable import ABOUT_LOGGING
    from cortally.scores.runs import read_runs
    from cortally.scores.table import COLUMNS

    request = arguments.request_of(args)
    table = read_runs(request.destination.open(), **request.query.given())
    table = table.drop(columns=ABOUT_LOGGING, errors="ignore")
    if args.format == "table":
        hashes = {
            name: table[name].map(lambda h: h[:12], "ignore")
            for name in ("protocol", "config")
            if name in table
        }
        table = (
            table[[*COLUMNS, *(["source"] if "source" in table else [])]]
            .assign(**hashes)
            .dropna(axis=1, how="all")
        )
    print_table(table, args.format)
