"""``cortally benchmark``."""

import argparse

from cortally.cli import arguments
from cortally.cli.printing import print_judgement
from cortally.workflows.request import BENCHMARK


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "make the benchmark run of the runs that exist"
    arguments.add_format(arguments.add_command(commands, "benchmark", summary, execute, BENCHMARK))


def execute(args: argparse.Namespace) -> int:
    """Judge, and print the leaderboard."""
    from cortally.workflows.judge import judge_stored

    judgement = judge_stored(arguments.request_of(args))
    print_judgement(judgement, args.format)
    return 1 if judgement.passed is False else 0
