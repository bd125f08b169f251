"""``cortally demo``."""

from pathlib import Path

from cortally.cli import arguments
from cortally.cli.commands import run


def register(commands: arguments.Commands) -> None:
    """Add the command, which is ``cortally run demo`` with an output folder."""
    summary = "the whole job on a small dataset, offline"
    parser = arguments.add_command(commands, "demo", summary, run.execute)
    run.add_sweep(parser)
    parser.set_defaults(tasks=["demo"], output=Path("cortally-demo"))
