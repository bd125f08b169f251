"""``cortally score``."""

import argparse

from cortally.base.errors import InputError
from cortally.cli import arguments
from cortally.cli.device import add_device
from cortally.cli.printing import chatter_to_stderr, print_table


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    parser = arguments.add_command(commands, "score", "score candidates on benchmarks", execute)
    parser.add_argument(
        "benchmarks",
        nargs="+",
        metavar="BENCHMARK",
        help="a name of 'cortally list benchmarks', a task, a YAML file or module:name",
    )
    for flags, metavar, text in (
        (
            ("-m", "--model", "--models"),
            "CANDIDATE",
            "for encoding: stimulus, a file of features, timm:NAME, hf:NAME or module:Class; "
            "else as in 'cortally run'",
        ),
        (("--layers",), "NAME", "score each of these layers of a network as a model"),
    ):
        dest = flags[-1][2:]
        parser.add_argument(
            *flags, dest=dest, nargs="+", action="extend", metavar=metavar, help=text
        )
    parser.add_argument("--dataset", metavar="NAME", help="only this one of a file's datasets")
    parser.add_argument(
        "--data",
        type=arguments.optional_path,
        metavar="DIR",
        help="where the recordings are, or go (default: CORTALLY_DATA)",
    )
    parser.add_argument(
        "--seeds",
        dest="n_seeds",
        type=int,
        default=3,
        metavar="N",
        help="of models that are trained (default: 3)",
    )
    parser.add_argument("-f", "--force", action="store_true", help="score finished runs again")
    add_device(parser)
    arguments.add_format(parser)
    arguments.add_store(parser)


def execute(args: argparse.Namespace) -> int:
    """Score, and print a row for each run."""
    from cortally.workflows.scoring import Scoring

    scoring = Scoring(arguments.destination(args), args.n_seeds, args.force)
    with chatter_to_stderr():
        table = scoring.run(
            args.benchmarks,
            args.models,
            args.layers,
            data=args.data,
            dataset=args.dataset or None,
        )
    print_table(table, args.format)
    if not scoring.failures:
        return 0
    return 2 if all(isinstance(error, InputError) for error in scoring.failures) else 1
