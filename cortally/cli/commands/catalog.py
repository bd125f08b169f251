"""``cortally list``."""

import argparse

from cortally.cli import arguments
from cortally.cli.printing import print_table


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    parser = arguments.add_command(commands, "list", "print the catalogue", execute)
    parser.add_argument("what", choices=["tasks", "datasets", "models"])
    arguments.add_format(parser)


def execute(args: argparse.Namespace) -> None:
    """Print one part of the catalogue."""
    import pandas as pd

    from cortally.catalog import list_models, list_tasks, read_model, read_task

    tasks = (read_task(name).spec for name in list_tasks())
    if args.what == "models":
        models = map(read_model, list_models())
        rows = [{"model": m.name, "family": m.family, "description": m.description} for m in models]
    elif args.what == "tasks":
        rows = [{"task": t.name, "metric": t.metric, "description": t.description} for t in tasks]
    else:
        rows = [
            {"task": task.name, "dataset": name, "source": own.source.kind, "licence": own.licence}
            for task in tasks
            for name, own in task.datasets.items()
        ]
    print_table(pd.DataFrame(rows), args.format)
