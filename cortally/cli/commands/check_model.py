"""``cortally check-model``."""

import argparse

from cortally.cli import arguments
from cortally.cli.printing import chatter_to_stderr
from cortally.workflows.request import Form

_CHECK_MODEL = Form("check-model", ("compute.device",))


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "try a model on a few simulated windows of each objective"
    parser = arguments.add_command(commands, "check-model", summary, execute, _CHECK_MODEL)
    parser.add_argument("model", metavar="MODEL", help="a name, a YAML file or module:Class")


def execute(args: argparse.Namespace) -> None:
    """Print what was tried. A fault is an error."""
    from cortally.mlproject.contract import check_model

    with chatter_to_stderr():
        tried = check_model(args.model, device=args.device or None)
    print(f"No fault found on: {', '.join(tried)}.")
