"""``cortally check``."""

import argparse
import json
from typing import TYPE_CHECKING

from cortally.cli import arguments, sweeps
from cortally.cli.printing import chatter_to_stderr, print_lines, print_table

if TYPE_CHECKING:
    from cortally.mlproject.overview import Overview


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "describe a task's data, and audit its split for leakage"
    parser = arguments.add_command(commands, "check", summary, execute)
    parser.add_argument("tasks", nargs="+", metavar="TASK", help="a catalogue name or a YAML file")
    sweeps.add_datasets(parser)
    sweeps.add_data(parser)
    arguments.add_format(parser)


def execute(args: argparse.Namespace) -> int:
    """Print an overview of each dataset. The status is 2 if something would stop training."""
    import pandas as pd

    from cortally.base.folders import data_folder
    from cortally.catalog import read_task
    from cortally.mlproject.overview import look_over
    from cortally.report.tables import to_records

    problems = sweeps.choices(args).problems([read_task(t) for t in arguments.items(args.tasks)])
    with chatter_to_stderr():
        overviews = [look_over(problem, data_folder(args.data)) for problem in problems]
    if args.format == "json":
        records = [
            _names(own)
            | {"facts": own.facts, "parts": to_records(own.parts)}
            | {"findings": [finding._asdict() for finding in own.findings]}
            for own in overviews
        ]
        print(json.dumps(records, indent=2))
    elif args.format == "csv":
        rows = [
            _names(own) | {"about": about, "text": text}
            for own in overviews
            for about, text in (*own.facts.items(), *own.findings)
        ]
        print_table(pd.DataFrame(rows), "csv")
    else:
        for overview in overviews:
            _print(overview)
    return 2 if any(level == "error" for own in overviews for level, _ in own.findings) else 0


def _names(overview: "Overview") -> dict[str, object]:
    return {"task": overview.problem.task.name, "dataset": overview.problem.dataset_name}


def _print(overview: "Overview") -> None:
    title = f"{overview.problem.task.name} on {overview.problem.dataset_name}"
    print_lines([title, *(f"  {name:<11}{text}" for name, text in overview.facts.items()), ""])
    if len(overview.parts):
        print_table(overview.parts, "table")
        print()
    print_lines([*(f"{level.capitalize()}: {text}" for level, text in overview.findings), ""])
