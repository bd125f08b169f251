"""``cortally tune``."""

import argparse
import re

from cortally.base.errors import InputError
from cortally.base.folders import STUDY_STORAGE
from cortally.cli import arguments, sweeps
from cortally.cli.commands.run import named_tasks
from cortally.cli.printing import chatter_to_stderr, print_judgement


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "search each model's settings on validation data, then run the best as MODEL+tuned"
    parser = arguments.add_command(commands, "tune", summary, execute)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="as for 'cortally run'")
    sweeps.add_cells(parser, "as for 'cortally run'; one with nothing to tune is run as it is")
    parser.add_argument(
        "--seeds",
        dest="n_seeds",
        type=int,
        default=3,
        metavar="N",
        help="run the best on N seeds (default: 3)",
    )
    group = parser.add_argument_group("studies")
    group.add_argument(
        "--trials",
        dest="n_trials",
        type=int,
        default=20,
        metavar="N",
        help="the trials of each study, by all workers and commands together (default: 20)",
    )
    group.add_argument(
        "--storage",
        metavar="FILE|URL",
        help=f"an SQLite file or a PostgreSQL database (default: {STUDY_STORAGE}, else optuna.db)",
    )
    group.add_argument(
        "--sampler-seed", type=int, default=0, metavar="N", help="seeds the draws (default: 0)"
    )
    group.add_argument(
        "--no-prune", dest="prune", action="store_false", help="let every trial run to its end"
    )
    group.add_argument(
        "--with-untuned", action="store_true", help="also rank each model with its own settings"
    )
    arguments.add_format(parser)
    sweeps.add_training(parser)
    arguments.add_log_model(parser)
    arguments.add_judging(parser)
    arguments.add_store(parser)


def execute(args: argparse.Namespace) -> int:
    """Plan, tune, train and judge."""
    if args.debug:
        raise InputError("A quick trial has nothing to tune on. Use 'cortally run --debug'.")
    if args.storage and _has_password(args.storage):
        raise InputError(
            "--storage holds a password, which other users can read in the list of processes. "
            f"Put the URL in {STUDY_STORAGE}, or the password in PGPASSWORD."
        )
    from cortally.mlproject.options import Tuning
    from cortally.mlproject.plan import plan
    from cortally.workflows.demo import DEMO, demo_task
    from cortally.workflows.tuning import tune_benchmark

    search = Tuning(**{name: getattr(args, name) for name in Tuning.model_fields})
    tasks = [demo_task() if task == DEMO else task for task in named_tasks(args)]
    reading, options = arguments.table_options(args), arguments.report_options(args)
    with chatter_to_stderr():
        result = tune_benchmark(
            plan(sweeps.choices(args).replace(tasks=tasks, models=args.models)),
            search,
            arguments.destination(args),
            reading,
            options,
            output=args.output,
            force=args.force,
            fast=args.fast,
            log_model=args.log_model,
        )
    print_judgement(result.judgement, args.format)
    return 1 if result.n_failed else 0


def _has_password(url: str) -> bool:
    return bool(re.search(r"(?i)://[^/:@]*:.*@|[?&]\w*password=", url))
