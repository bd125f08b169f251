"""``cortally list``."""

import argparse

from cortally.cli import arguments
from cortally.cli.printing import print_table


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    parser = arguments.add_command(commands, "list", "print the catalogue", execute)
    parser.add_argument("what", choices=list(_LISTS))
    arguments.add_format(parser)


def execute(args: argparse.Namespace) -> None:
    """Print one part of the catalogue."""
    import pandas as pd

    print_table(pd.DataFrame(_LISTS[args.what]()), args.format)


def _tasks() -> list[dict[str, object]]:
    from cortally.catalog import list_tasks, read_task

    return [
        {"task": task.name, "objective": task.objective, "metric": task.metric}
        | {"n_datasets": len(task.datasets), "description": task.description}
        for task in (read_task(name).spec for name in list_tasks())
    ]


def _datasets() -> list[dict[str, object]]:
    from cortally.catalog import list_tasks, read_task
    from cortally.catalog.dataset import TRIALS

    return [
        {"task": task.name, "dataset": name, "core": name == task.core, "source": own.source.kind}
        | {"run_on": TRIALS[own.run_on], "licence": own.licence, "access": own.access}
        for task in (read_task(name).spec for name in list_tasks())
        for name, own in task.datasets.items()
    ]


def _models() -> list[dict[str, object]]:
    from cortally.catalog import list_models, read_model

    models = map(read_model, list_models())
    return [{"model": m.name, "family": m.family, "description": m.description} for m in models]


def _suites() -> list[dict[str, object]]:
    from cortally.catalog import list_suites, read_suite

    suites = map(read_suite, list_suites())
    return [
        {"suite": s.name, "n_tasks": len(s.tasks), "description": s.description} for s in suites
    ]


_LISTS = {"tasks": _tasks, "datasets": _datasets, "models": _models, "suites": _suites}
