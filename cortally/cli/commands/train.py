"""``cortally train``."""

import argparse

from cortally.cli import arguments, sweeps
from cortally.cli.printing import chatter_to_stderr, print_outcomes


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    parser = arguments.add_command(commands, "train", "make one training run", execute)
    parser.add_argument("--task", required=True, help="a catalogue name or a YAML file")
    parser.add_argument("-m", "--model", required=True, help="a catalogue name or a YAML file")
    parser.add_argument(
        "--dataset",
        dest="datasets",
        action="append",
        metavar="NAME",
        help="default: the task's core dataset",
    )
    parser.add_argument("--fold", type=int, help="which of the split's folds, counted from 0")
    parser.add_argument("--seed", type=int, default=33, help="default: 33")
    arguments.add_format(parser)
    sweeps.add_training(parser)
    arguments.add_log_model(parser)
    arguments.add_store(parser)


def execute(args: argparse.Namespace) -> None:
    """Train, and print the run's row of the score table."""
    from cortally.mlproject.plan import plan_job
    from cortally.workflows.train import train_once

    with chatter_to_stderr():
        named = {"tasks": [args.task], "models": [args.model], "seed": args.seed, "fold": args.fold}
        job = plan_job(sweeps.choices(args).replace(**named))
        outcome = train_once(
            job,
            arguments.destination(args),
            force=args.force,
            fast=args.fast,
            log_model=args.log_model,
        )
    print_outcomes([outcome], args.format)
