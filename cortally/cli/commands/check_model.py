"""``cortally check-model``."""

import argparse

from cortally.cli import arguments
from cortally.cli.device import add_device
from cortally.cli.printing import chatter_to_stderr


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "try a model on a few simulated windows of each objective"
    parser = arguments.add_command(commands, "check-model", summary, execute)
    parser.add_argument("model", metavar="MODEL", help="a name, a YAML file or module:Class")
    add_device(parser)


def execute(args: argparse.Namespace) -> None:
    """Print what was tried. A fault is an error."""
    from cortally.mlproject.contract import check_model

    with chatter_to_stderr():
        tried = check_model(args.model)
    print(f"No fault found on: {', '.join(tried)}.")
