"""``cortally train``."""

import argparse

from cortally.base.errors import InputError, listing
from cortally.cli import arguments
from cortally.cli.printing import chatter_to_stderr, print_table


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    parser = arguments.add_command(commands, "train", "make one training run", execute)
    parser.add_argument("--task", required=True, help="a catalogue name or a YAML file")
    parser.add_argument("-m", "--model", required=True, help="a catalogue name or a YAML file")
    parser.add_argument("--dataset", help="default: the task's core dataset")
    parser.add_argument("--seed", type=int, default=33, help="default: 33")
    arguments.add_format(parser)
    arguments.add_training(parser)
    arguments.add_store(parser)


def execute(args: argparse.Namespace) -> None:
    """Train, and print the run's row of the score table."""
    import pandas as pd

    from cortally.mlproject.plan import plan_jobs
    from cortally.workflows.train import train_once

    job, *others = plan_jobs(
        [args.task],
        [args.model],
        [args.seed],
        datasets=[args.dataset] if args.dataset else [],
        data=args.data,
        shuffle_labels=args.shuffle_labels,
        add_floor=False,
    )
    if others:
        raise InputError(
            f"train makes one run, and this is several: {listing([job, *others], limit=5)}. Name "
            "one --dataset and one --model, or use 'cortally run'."
        )
    with chatter_to_stderr():
        outcome = train_once(job, arguments.destination(args), force=args.force, fast=args.fast)
    row = {
        "model": job.setup.name,
        "task": job.problem.task.name,
        "dataset": job.problem.dataset_name,
        "metric": job.problem.task.metric,
        "score": outcome.score,
        "seed": job.seed,
        "run_id": outcome.run_id,
    }
    print_table(pd.DataFrame([row]), args.format)
