"""Makes flags of a form's options, and a request of their values."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args, get_origin

from cortally.analyses.options import COLUMNS
from cortally.base.keywords import as_flags
from cortally.base.options import Option, optional_path
from cortally.workflows.request import Form, Request

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_command(
    commands: Commands,
    name: str,
    summary: str,
    execute: Callable[[argparse.Namespace], int | None],
    form: Form | None = None,
) -> argparse.ArgumentParser:
    """Add a command that calls ``execute(args)``, with a flag for each option of its form."""
    parser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    parser.set_defaults(execute=execute)
    if form:
        parser.set_defaults(form=form)
        _add_flags(parser, [option for option in form.options.values() if option.flag])
    return parser


def request_of(args: argparse.Namespace, **values: Any) -> Request:
    """Return the request that the flags make. ``values`` are those of options without a flag."""
    for keyword, option in args.form.options.items():
        value = getattr(args, keyword) if option.flag else None
        # ``mlflow run`` passes an empty string for a parameter that is not given.
        if value in (None, "", []) or (isinstance(value, bool) and value == option.default):
            continue
        values[keyword] = option.flag.parse(value) if option.flag.parse else value
    request: Request = args.form.request(values, launched=_launched_run(args))
    return request


def _launched_run(args: argparse.Namespace) -> str | None:
    """Return the run that ``mlflow run`` opened, unless the command names another store."""
    named = getattr(args, "tracking_uri", None)
    if not (named and args.launched):
        return args.launched or None
    from cortally.tracking.connection import identity, resolve_uri

    return args.launched if identity(resolve_uri(named)) == identity(resolve_uri(None)) else None


def _add_flags(parser: argparse.ArgumentParser, options: list[Option]) -> None:
    groups: dict[str | None, argparse._ActionsContainer] = {None: parser}
    exclusive = None
    flags = {option.keyword: option.names[-1] for option in options}
    for option in options:
        assert option.flag
        if option.heading not in groups:
            groups[option.heading] = parser.add_argument_group(option.heading)
        group = groups[option.heading]
        if option.flag.is_exclusive:
            group = exclusive = exclusive or group.add_mutually_exclusive_group()
        text = as_flags(option.flag.help, flags)
        group.add_argument(*option.names, dest=option.keyword, help=text, **_settings(option))


def _settings(option: Option) -> dict[str, Any]:
    """Return how argparse reads an option's values, which follows from its type."""
    assert option.flag
    flag, kind = option.flag, option.types[0]
    if kind is bool:
        return {"action": "store_false" if option.default else "store_true"}
    settings: dict[str, Any] = {"metavar": flag.metavar}
    if "%(default)s" in flag.help:
        settings["default"] = option.default
    if flag.is_repeated:
        settings["action"] = "append"
    elif get_origin(kind) is tuple:
        settings |= {"action": "extend", "nargs": "+"}
    elif get_origin(kind) is Literal:
        settings["choices"] = flag.choices or get_args(kind)
    elif option.types in ([int], [float]):
        settings["type"] = kind
    elif option.types == [Path]:
        settings["type"] = optional_path
    return settings


def add_format(parser: argparse.ArgumentParser) -> None:
    """Add the choice of how a table is printed."""
    parser.add_argument(
        "--format", choices=["table", "csv", "json"], default="table", help="how to print the table"
    )


def add_clash(parser: argparse.ArgumentParser) -> None:
    """Add the choice of what an import does with a model whose name is taken."""
    group = parser.add_argument_group(
        "where another source has a model of the same name (default: refuse)"
    ).add_mutually_exclusive_group()
    for choice, effect in {
        "keep-apart": "add the source of these scores to the model's name",
        "same-source": "these scores correct or continue that source",
    }.items():
        group.add_argument(
            f"--{choice}", dest="clash", action="store_const", const=choice, help=effect
        )


def add_table_file(parser: argparse.ArgumentParser) -> None:
    """Add a file of scores, and the names of its columns."""
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, TSV, xlsx or Parquet file")
    group = parser.add_argument_group("the file's columns, where their names differ")
    for name in COLUMNS:
        group.add_argument(f"--{name}", metavar="COLUMN")


def table_columns(args: argparse.Namespace) -> dict[str, Any]:
    """Return the column names that the user gave."""
    return {name: getattr(args, name) for name in COLUMNS if getattr(args, name) is not None}
