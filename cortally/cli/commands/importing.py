"""``cortally import``."""

import argparse

from cortally.cli import arguments
from cortally.workflows.request import Form

_IMPORT = Form("import", ("destination",))


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    parser = arguments.add_command(
        commands, "import", "turn a file of scores into runs", execute, _IMPORT
    )
    arguments.add_table_file(parser)
    parser.add_argument(
        "--own",
        action="store_true",
        help="these are your own scores: do not mark them as published",
    )
    arguments.add_clash(parser)


def execute(args: argparse.Namespace) -> None:
    """Import, and say what changed."""
    from cortally.scores.files import read_table
    from cortally.scores.published import PUBLISHED
    from cortally.workflows.importing import OWN, import_scores, table_origin

    table = read_table(args.file, arguments.table_columns(args))
    source = OWN if args.own else PUBLISHED
    done = import_scores(
        table,
        arguments.request_of(args).destination,
        source=source,
        origin=table_origin(table, args.file),
        clash=args.clash or "raise",
    )
    print(
        f"Scores: {done.new:,} new, {done.replaced:,} replaced, {done.unchanged:,} already there."
    )
