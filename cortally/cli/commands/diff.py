"""``cortally diff``."""

import argparse

from cortally.base.notes import collect_notes
from cortally.cli import arguments
from cortally.cli.printing import print_beside, print_table

_MOST_LISTED = 30


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "say what changed between two benchmark runs, and why"
    parser = arguments.add_command(commands, "diff", summary, execute)
    for name in ("earlier", "later"):
        parser.add_argument(name, metavar=name.upper(), help="a run's ID, or a report's folder")
    parser.add_argument("--changes", action="store_true", help="print all changes, and no ranks")
    parser.add_argument("--modality", metavar="NAME", help="which one, if there are several")
    arguments.add_format(parser)
    parser.add_argument("--tracking-uri", metavar="URI")


def execute(args: argparse.Namespace) -> None:
    """Print the changes of rank by cause, and what differs."""
    from cortally.analyses.changes import Side, changes
    from cortally.loading import read_benchmark

    sides = []
    with collect_notes(quiet=True):
        for source in (args.earlier, args.later):
            benchmark, options = read_benchmark(source, args.tracking_uri or None)
            own = benchmark.select_modality(args.modality) if args.modality else benchmark
            sides.append(Side(own._data, options))
        found = sides[1].scores.run(changes, sides[1].options, sides[0])
    print_table(found.changes if args.changes else found.table, args.format)
    lines = [" ".join(found.sentences)]
    if args.format == "table" and not args.changes and len(found.changes):
        print()
        print_table(found.changes.head(_MOST_LISTED), "table")
        lines += ["--changes lists them all."] * (len(found.changes) > _MOST_LISTED)
    print_beside(lines, args.format)
