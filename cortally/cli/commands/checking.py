"""The commands that check without training: ``check`` for data, and ``check-model``."""

import argparse
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cortally.base.keywords import for_terminal
from cortally.cli import arguments
from cortally.cli.printing import chatter_to_stderr, fact_lines, print_lines, print_table
from cortally.workflows.request import Form

if TYPE_CHECKING:
    import pandas as pd

    from cortally.mlproject.data_check import Overview


_MAX_CODES = 40
_CHECK = Form(
    "check",
    (
        *("selection.datasets", "selection.data", "selection.edition"),
        *("selection.folds", "selection.repeats", "selection.train_on"),
    ),
)
_CHECK_MODEL = Form(
    "check-model", ("compute.device", "selection.trust_code", "destination.tracking_uri")
)


def register_check(commands: arguments.Commands) -> None:
    """Add ``cortally check``."""
    summary = "describe a task's data, and audit its split for leakage"
    parser = arguments.add_command(commands, "check", summary, _check, _CHECK)
    parser.add_argument("tasks", nargs="+", metavar="TASK", help="a catalogue name or a YAML file")
    arguments.add_format(parser)


def _check(args: argparse.Namespace) -> int:
    """Print an overview of each dataset. The status is 2 if something would stop training."""
    import pandas as pd

    from cortally.base.folders import data_folder
    from cortally.catalog import read_task
    from cortally.mlproject.data_check import look_over
    from cortally.mlproject.selection import posed_problems
    from cortally.report.tables import to_records

    selection = arguments.request_of(args).selection
    problems = posed_problems(selection, [read_task(t) for t in args.tasks])
    with chatter_to_stderr():
        overviews = [look_over(problem, data_folder(selection.data)) for problem in problems]
    if args.format == "json":
        records = [
            _names(overview)
            | {"facts": overview.facts}
            | {key: to_records(getattr(overview, key)) for key in ("events", "left_out", "parts")}
            | {
                "findings": [
                    {"level": level, "text": for_terminal(text)}
                    for level, text, _ in overview.findings
                ]
            }
            for overview in overviews
        ]
        print(json.dumps(records, indent=2))
    elif args.format == "csv":
        rows = [
            _names(overview) | {"about": about, "text": for_terminal(text)}
            for overview in overviews
            for about, text, *_ in (
                *overview.facts.items(),
                *_event_lines(overview),
                *overview.findings,
            )
        ]
        print_table(pd.DataFrame(rows), "csv")
    else:
        for overview in overviews:
            _print(overview)
    return (
        2
        if any(level == "error" for overview in overviews for level, *_ in overview.findings)
        else 0
    )


def _names(overview: "Overview") -> dict[str, object]:
    return {"task": overview.problem.task.name, "dataset": overview.problem.dataset_name}


def _event_lines(overview: "Overview") -> Iterator[tuple[str, str]]:
    for code, n_found, used, unused, dropped, why in overview.events.itertuples(index=False):
        counts = f"{n_found} found, {used} used, {unused} unused, {dropped} dropped"
        yield f"event {code}", f"{counts} ({why})" if why else counts


def _print(overview: "Overview") -> None:
    title = f"{overview.problem.task.name} on {overview.problem.dataset_name}"
    print_lines([title, *fact_lines(overview.facts, 11), ""])
    for table in (_with_totals(overview.events), overview.parts):
        if len(table):
            print_table(table, "table")
            print()
    print_lines([*(f"{level.capitalize()}: {text}" for level, text, _ in overview.findings), ""])


def _with_totals(events: "pd.DataFrame") -> "pd.DataFrame":
    """Sum up the codes that do not fit, and then all."""
    shown = events[:_MAX_CODES].copy()
    rest = events[_MAX_CODES:]
    if len(rest):
        why = "--format json lists them"
        shown.loc[len(shown)] = [f"{len(rest):,} more", *rest.sum(numeric_only=True), why]
    if len(events) > 1:
        shown.loc[len(shown)] = ["all", *events.sum(numeric_only=True), ""]
    return shown


def register_check_model(commands: arguments.Commands) -> None:
    """Add ``cortally check-model``."""
    summary = "try a model on a few simulated windows of each objective"
    parser = arguments.add_command(commands, "check-model", summary, _check_model, _CHECK_MODEL)
    parser.add_argument(
        "model", metavar="MODEL", help="a name, a YAML file, module:Class or a models:/ URI"
    )


def _check_model(args: argparse.Namespace) -> None:
    """Print what was tried. A fault is an error."""
    from cortally.mlproject.model_check import check_model

    with chatter_to_stderr():
        tried = check_model(
            args.model,
            device=args.device or None,
            tracking_uri=args.tracking_uri,
            trust_code=args.trust_code,
        )
    print(f"No fault found on: {', '.join(tried)}.")
