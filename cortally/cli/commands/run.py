"""``cortally run``, and ``cortally eeg``, ``meg`` and ``fmri``."""

import argparse
from contextlib import nullcontext

from cortally.base.errors import InputError
from cortally.cli import arguments, sweeps, workers
from cortally.cli.parsing import switched_off
from cortally.cli.printing import chatter_to_stderr, print_judgement, print_outcomes, print_table
from cortally.tracking.schema import MODALITIES


def register(commands: arguments.Commands) -> None:
    """Add the commands."""
    summaries = {"run": "train what is missing, then make the benchmark run"}
    summaries |= {name: f"the same as run, for the tasks {name}/TASK" for name in MODALITIES}
    for name, summary in summaries.items():
        parser = arguments.add_command(commands, name, summary, execute)
        parser.add_argument(
            "tasks",
            nargs="*",
            metavar="TASK",
            help="a catalogue name, a YAML file, all or all_multi_dataset",
        )
        add_sweep(parser)


def add_sweep(parser: argparse.ArgumentParser) -> None:
    """Add every flag of a sweep but its tasks."""
    sweeps.add_cells(
        parser, "names, YAML files, module:Class, all, all_classic, all_fm or all_baseline"
    )
    parser.add_argument(
        "--seeds",
        dest="n_seeds",
        type=int,
        default=3,
        metavar="N",
        help="use N seeds from 33 on (default: 3)",
    )
    parser.add_argument("-g", "--grid", action="store_true", help="try the task's grid as well")
    only = parser.add_mutually_exclusive_group()
    for flags, text in {
        ("--dry-run",): "only list the runs, and which are done",
        ("--download",): "only download the recordings and weights",
        ("-p", "--prepare"): "only fill the cache of preprocessed windows",
        ("-r", "--retry"): "train only the runs that failed",
        ("--plot-cached",): "train nothing: judge the runs that are finished",
        ("--adaptive",): "train one model on the most telling datasets, until its rank among the "
        "experiment's models is settled",
    }.items():
        only.add_argument(*flags, action="store_true", help=text)
    parser.add_argument("--budget", metavar="TIME", help="of --adaptive's training, such as 2h")
    parser.add_argument(
        "--split", choices=["test", "val"], help="whose scores --adaptive reads (default: test)"
    )
    arguments.add_protocol(parser)
    arguments.add_format(parser)
    sweeps.add_training(parser)
    workers.add_workers(parser)
    arguments.add_log_model(parser)
    arguments.add_judging(parser)
    arguments.add_store(parser)


def execute(args: argparse.Namespace) -> int:
    """Plan, train and judge."""
    from cortally.mlproject.memory import keep_freed_memory
    from cortally.mlproject.plan import plan
    from cortally.workflows import partial
    from cortally.workflows.demo import DEMO, DEMO_MODELS, demo_task
    from cortally.workflows.run import run_benchmark

    named = named_tasks(args)
    models = args.models or list(DEMO_MODELS if named == [DEMO] else [])
    tasks = [demo_task() if task == DEMO else task for task in named]
    choices, destination = sweeps.choices(args), arguments.destination(args)
    if args.force and (args.plot_cached or args.retry):
        raise InputError("--force retrains everything, and --plot-cached or --retry do not.")
    if args.log_model and args.plot_cached:
        raise InputError("--log-model needs a training, and --plot-cached trains nothing.")
    if (args.budget or args.split) and not args.adaptive:
        raise InputError(
            "--budget and --split belong to --adaptive. Add it, or rank finished runs with "
            "'cortally benchmark --split val'."
        )
    compute = workers.compute(args)
    if args.dry_run:
        return _dry_run(args, tasks, models)
    if args.detach:
        return _detach(args, tasks, models)
    if args.plot_cached:
        return _plot_cached(args, tasks, models)
    if args.adaptive:
        return _adaptive(args, tasks, models)
    if args.protocol:
        raise InputError("--protocol applies with --plot-cached; otherwise the data decides it.")
    reading, options = arguments.table_options(args), arguments.report_options(args)
    keep_freed_memory()
    with chatter_to_stderr():
        if args.download:
            partial.download(tasks, models, choices)
            return 0
        jobs = plan(choices.replace(tasks=tasks, models=models))
        if args.prepare:
            partial.preprocess(jobs)
            return 0
        if args.debug:
            trial = partial.try_out(
                jobs, destination, compute, fast=args.fast, log_model=args.log_model
            )
        else:
            judgement, n_failed = run_benchmark(
                partial.failed_or_finished(jobs, destination) if args.retry else jobs,
                destination,
                reading,
                options,
                output=args.output,
                force=args.force,
                fast=args.fast,
                log_model=args.log_model,
                compute=compute,
            )
    if args.debug:
        print_outcomes(trial.finished, args.format)
        return 1 if trial.failures else 0
    print_judgement(judgement, args.format)
    return 1 if n_failed else 0


def _adaptive(args: argparse.Namespace, tasks: list[str], models: list[str]) -> int:
    from cortally.mlproject.memory import keep_freed_memory
    from cortally.mlproject.options import Training
    from cortally.workflows.adaptive import AdaptiveSweep

    keep_freed_memory()
    reading = arguments.table_options(args) | {"protocol": args.protocol}
    with chatter_to_stderr():
        judgement, n_failed = AdaptiveSweep(
            sweeps.choices(args).seeds,
            sweeps.choices(args),
            arguments.destination(args),
            reading,
            arguments.report_options(args),
            Training(force=args.force, fast=args.fast, log_model=args.log_model),
            workers.compute(args),
            args.split or "test",
        ).run(tasks, models, args.budget or None, args.output)
    print_judgement(judgement, args.format)
    return 1 if n_failed else 0


def _detach(args: argparse.Namespace, tasks: list[str], models: list[str]) -> int:
    """Refuse now what the job would refuse after its wait, as far as that needs no recordings."""
    from cortally.mlproject.cluster.slurm import submit
    from cortally.mlproject.plan import plan_cells
    from cortally.tracking.connection import resolve_uri

    if not args.slurm:
        raise InputError("--detach submits a SLURM job. Add --slurm FILE.")
    if args.download:
        raise InputError("A node may have no internet. Run --download here, without --detach.")
    if args.budget:
        raise InputError("A job that starts again would spend --budget again. Leave out --detach.")
    if args.force:
        raise InputError(
            "With --force, a job that reaches its time limit would start all over. Leave out "
            "--detach, or use a new --experiment."
        )
    compute = workers.compute(args)
    compute.check_store(resolve_uri(args.tracking_uri or None))
    with chatter_to_stderr():
        arguments.table_options(args), arguments.report_options(args)
        plan_cells(sweeps.choices(args).replace(tasks=tasks, models=models))
        arguments.destination(args).open(create=True)
    job, log = submit(compute.slurm_spec, switched_off(args.words, "--detach"))
    print(f"Submitted the job {job}. It prints to {log}\nStop it with: scancel {job}")
    return 0


def _dry_run(args: argparse.Namespace, tasks: list[str], models: list[str]) -> int:
    from cortally.mlproject.options import Training
    from cortally.workflows.dry_run import dry_run

    orders = Training(force=args.force, log_model=args.log_model)
    seeds, choices = sweeps.choices(args).seeds, sweeps.choices(args)
    with chatter_to_stderr():
        table = dry_run(tasks, models, seeds, choices, arguments.destination(args), orders)
    print_table(table, args.format)
    return 0


def _plot_cached(args: argparse.Namespace, tasks: list[str], models: list[str]) -> int:
    from cortally.mlproject.plan import plan_cells
    from cortally.workflows.cached import CachedSweep
    from cortally.workflows.judge import judge

    choices, destination = sweeps.choices(args), arguments.destination(args)
    cells = plan_cells(choices.replace(tasks=tasks, models=models))
    sweep = CachedSweep(
        cells, sweeps.choices(args).seeds, choices.train_fractions, destination.open()
    )
    with nullcontext() if args.format == "table" else chatter_to_stderr():
        print_table(sweep.status(), "table")
        print()
    benchmark = sweep.load(arguments.table_options(args) | {"protocol": args.protocol})
    print_judgement(
        judge(benchmark, destination, arguments.report_options(args), args.output), args.format
    )
    return 0


def named_tasks(args: argparse.Namespace) -> list[str]:
    """Spell out the tasks. A suite supplies those, and the datasets, that are not named."""
    from cortally.catalog import is_file_name, list_tasks, read_suite, read_task
    from cortally.catalog.lookup import refuse_recordings

    prefix = f"{args.command}/" if args.command in MODALITIES else ""
    every = [name for name in list_tasks() if name.partition("/")[0] in MODALITIES]
    names = args.tasks
    if args.suite:
        suite = read_suite(args.suite)
        # MLproject's default task is the demo, which no suite holds.
        is_unnamed = not names or (args.command, names) == ("run", ["demo"])
        every, names = list(suite.tasks), ["all"] if is_unnamed else names
        args.datasets = args.datasets or list(suite.datasets)
    every = [name for name in every if is_file_name(name) or name.startswith(prefix)]
    tasks = []
    for name in names:
        if name == "all_multi_dataset":
            tasks += [task for task in every if len(read_task(task).problems(["all"])) > 1]
        elif name == "all":
            tasks += every
        else:
            if prefix and prefix + name not in list_tasks():
                refuse_recordings(name)
            tasks.append(name if is_file_name(name) else prefix + name.removeprefix(prefix))
    if not tasks:
        raise InputError(
            "There is no task to run. Name one of 'cortally list tasks', or a --suite."
        )
    return tasks
