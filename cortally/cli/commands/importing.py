"""``cortally import``."""

import argparse

from cortally.cli import arguments


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    parser = arguments.add_command(commands, "import", "turn a file of scores into runs", execute)
    arguments.add_table_file(parser)
    parser.add_argument(
        "--own",
        action="store_true",
        help="these are your own scores: do not mark them as published",
    )
    clash = parser.add_argument_group(
        "where another source has a model of the same name (default: refuse)"
    ).add_mutually_exclusive_group()
    for choice, effect in {
        "keep-apart": "add this table's source to the model's name",
        "same-source": "this table corrects or continues that source",
    }.items():
        clash.add_argument(
            f"--{choice}", dest="clash", action="store_const", const=choice, help=effect
        )
    arguments.add_store(parser)


def execute(args: argparse.Namespace) -> None:
    """Import, and say what changed."""
    from cortally.scores.files import read_table
    from cortally.scores.published import PUBLISHED
    from cortally.workflows.importing import OWN, import_scores

    table = read_table(args.file, arguments.table_columns(args))
    source = OWN if args.own else PUBLISHED
    done = import_scores(
        table,
        arguments.destination(args),
        source=source,
        file=args.file,
        clash=args.clash or "raise",
    )
    print(
        f"Scores: {done.new:,} new, {done.replaced:,} replaced, {done.unchanged:,} already there."
    )
