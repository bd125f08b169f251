"""``cortally run``, and ``cortally eeg``, ``meg`` and ``fmri``."""

import argparse
from contextlib import nullcontext

from cortally.base.errors import InputError
from cortally.cli import arguments
from cortally.cli.printing import chatter_to_stderr, print_judgement, print_table

_MODALITIES = ("eeg", "meg", "fmri")


def register(commands: arguments.Commands) -> None:
    """Add the commands."""
    summaries = {"run": "train what is missing, then make the benchmark run"}
    summaries |= {name: f"the same as run, for the tasks {name}/TASK" for name in _MODALITIES}
    for name, summary in summaries.items():
        parser = arguments.add_command(commands, name, summary, execute)
        parser.add_argument(
            "tasks", nargs="+", metavar="TASK", help="a catalogue name or a YAML file"
        )
        add_sweep(parser)


def add_sweep(parser: argparse.ArgumentParser) -> None:
    """Add every flag of a sweep but its tasks."""
    parser.add_argument(
        "-m",
        "--model",
        "--models",
        dest="models",
        nargs="+",
        action="extend",
        metavar="MODEL",
        help="catalogue names, YAML files or 'all' (default: eegnet)",
    )
    parser.add_argument(
        "--dataset",
        dest="datasets",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="datasets, or 'all' (default: each task's core dataset)",
    )
    parser.add_argument(
        "--seeds", type=int, default=3, metavar="N", help="use N seeds from 33 on (default: 3)"
    )
    parser.add_argument(
        "--plot-cached", action="store_true", help="train nothing: judge the runs that are finished"
    )
    arguments.add_protocol(parser)
    arguments.add_format(parser)
    arguments.add_training(parser)
    arguments.add_judging(parser)
    arguments.add_store(parser)


def execute(args: argparse.Namespace) -> int:
    """Plan, train and judge."""
    from cortally.mlproject.plan import first_seeds, plan_jobs
    from cortally.workflows.demo import DEMO, DEMO_MODELS, demo_task
    from cortally.workflows.run import run_benchmark

    named = _tasks(args)
    models = arguments.items(args.models) or list(DEMO_MODELS if named == [DEMO] else ["eegnet"])
    tasks = [demo_task() if task == DEMO else task for task in named]
    if args.plot_cached:
        return _plot_cached(args, tasks, models)
    if args.protocol:
        raise InputError("--protocol applies with --plot-cached; otherwise the data decides it.")
    reading, options = arguments.table_options(args), arguments.report_options(args)
    with chatter_to_stderr():
        jobs = plan_jobs(
            tasks,
            models,
            first_seeds(args.seeds),
            datasets=arguments.items(args.datasets),
            data=args.data,
            shuffle_labels=args.shuffle_labels,
        )
        judgement, n_failed = run_benchmark(
            jobs,
            arguments.destination(args),
            reading,
            options,
            output=args.output,
            force=args.force,
            fast=args.fast,
        )
    print_judgement(judgement, args.format)
    return 1 if n_failed else 0


def _plot_cached(args: argparse.Namespace, tasks: list[str], models: list[str]) -> int:
    from cortally.mlproject.plan import first_seeds, plan_cells
    from cortally.workflows.cached import CachedSweep
    from cortally.workflows.judge import judge

    if args.force:
        raise InputError("--force retrains, and --plot-cached never trains. Give one of them.")
    datasets, destination = arguments.items(args.datasets), arguments.destination(args)
    cells = plan_cells(tasks, models, datasets=datasets, shuffle_labels=args.shuffle_labels)
    sweep = CachedSweep(cells, first_seeds(args.seeds), destination.open())
    with nullcontext() if args.format == "table" else chatter_to_stderr():
        print_table(sweep.status(), "table")
        print()
    benchmark = sweep.load(
        arguments.table_options(args) | {"protocol": arguments.items(args.protocol)}
    )
    print_judgement(
        judge(benchmark, destination, arguments.report_options(args), args.output), args.format
    )
    return 0


def _tasks(args: argparse.Namespace) -> list[str]:
    from cortally.catalog import is_file_name, list_tasks

    names = arguments.items(args.tasks)
    if args.command in _MODALITIES:
        prefix = f"{args.command}/"
        every = [name for name in list_tasks() if name.startswith(prefix)]
        names = [task for name in names for task in (every if name == "all" else [name])]
        names = [n if is_file_name(n) else prefix + n.removeprefix(prefix) for n in names]
    if not names:
        raise InputError("There is no task to run. See 'cortally list tasks' for their names.")
    return names
