"""Groups of flags that several commands share, and their values as the library takes them."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from cortally.base.errors import InputError
from cortally.base.phrases import unknown

if TYPE_CHECKING:
    from cortally.analyses.options import ReportOptions
    from cortally.workflows.destination import Destination

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
MISSING = ["raise", "drop-models", "drop-datasets", "floor", "ignore"]
_COLUMNS = (
    *("model", "task", "dataset", "metric", "score"),
    *("seed", "fold", "subject", "recording", "cohort"),
)


def add_command(
    commands: Commands, name: str, summary: str, execute: Any
) -> argparse.ArgumentParser:
    """Add a command that calls ``execute(args)``."""
    parser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    parser.set_defaults(execute=execute)
    return parser


def optional_path(text: str) -> Path | None:
    """``mlflow run`` passes an empty string for a parameter that is not given."""
    return Path(text).expanduser() if text else None


def add_store(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say where runs are."""
    group = parser.add_argument_group("store")
    group.add_argument(
        "--tracking-uri",
        metavar="URI",
        help="default: MLFLOW_TRACKING_URI, else sqlite:///mlflow.db",
    )
    group.add_argument(
        "--experiment",
        metavar="NAME",
        help="default: MLFLOW_EXPERIMENT_NAME or MLFLOW_EXPERIMENT_ID, else cortally",
    )


def destination(args: argparse.Namespace) -> "Destination":
    """Return the store that the flags name."""
    from cortally.tracking.connection import identity, resolve_uri
    from cortally.workflows.destination import Destination

    uri, launched = args.tracking_uri or None, args.launched
    if uri and launched and identity(resolve_uri(uri)) != identity(resolve_uri(None)):
        launched = None  # It is a run of another store.
    return Destination(args.experiment or None, uri, launched)


def add_log_model(parser: argparse.ArgumentParser) -> None:
    """Add the choice to keep the trained models."""
    parser.add_argument(
        "--log-model",
        action="store_true",
        help="store each trained model as an MLflow model, with its preprocessing",
    )


def add_format(parser: argparse.ArgumentParser) -> None:
    """Add the choice of how a table is printed."""
    parser.add_argument(
        "--format", choices=["table", "csv", "json"], default="table", help="how to print the table"
    )


def add_query(parser: argparse.ArgumentParser) -> None:
    """Add the flags that select runs."""
    parser.add_argument(
        "--filter", help="an MLflow search filter, such as \"tags.cortally.task = 'eeg/p3'\""
    )
    parser.add_argument("--metric", help="read this metric in place of each run's headline")
    parser.add_argument(
        "--split", choices=["test", "val"], help="whose scores to read (default: test)"
    )
    parser.add_argument(
        "--map",
        action="append",
        metavar="COLUMN=FIELD",
        help="read runs without cortally's tags: --map model=params.arch --map score=metrics.acc. "
        "model=params.arch,params.lr adds a param to the name; ignore=params.NAME lets one differ",
    )
    parser.add_argument(
        "--history",
        choices=["last", "mean"],
        help="the score of a run that logged it several times (default: ask)",
    )


def query(args: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of ``read_runs``."""
    fields: dict[str, str] = {}
    known = (*_COLUMNS, "ignore")
    for text in args.map:
        name, _, field = text.partition("=")
        if name not in known:
            raise InputError(f"--map takes COLUMN=FIELD. {unknown('column', name, known)}")
        # A column that is given again is extended, so a remedy can be added to a command as it is.
        is_extension = name in fields and not field.startswith(f"{fields[name]},")
        fields[name] = f"{fields[name]},{field}" if is_extension else field
    given = _given(args, "filter", "metric", "split", "history") | {"fields": fields}
    return {name: value for name, value in given.items() if value}


def add_judging(parser: argparse.ArgumentParser, *, whole_report: bool = True) -> None:
    """Add the flags of commands that make a report."""
    group = parser.add_argument_group("analysis")
    group.add_argument("--output", type=optional_path, metavar="DIR", help="write the files here")
    group.add_argument(
        "--missing",
        choices=MISSING,
        help="what to do where a model has no score (default: raise)",
    )
    add_modality(group)
    group.add_argument(
        "--reference-models",
        nargs="+",
        action="extend",
        metavar="MODEL",
        help="rank every other model against these alone, or 'all' (default: all but checkpoints)",
    )
    group.add_argument(
        "--normalization",
        choices=["auto", "ceiling", "dummy", "max", "minmax"],
        help="what 0 and 1 mean (default: auto, from dummy or else the metric's range)",
    )
    add_direction(group)
    group.add_argument(
        "--rope",
        type=float,
        help="normalised differences up to this are equivalent (default: 0.01)",
    )
    group.add_argument(
        "--unit",
        choices=["task", "dataset"],
        help="what has one vote (default: the task, or the dataset if there is one task)",
    )
    group.add_argument(
        "--random-state", type=int, metavar="N", help="seeds the statistics (default: 0)"
    )
    group.add_argument(
        "--no-figures", dest="figures", action="store_false", default=None, help="draw no figures"
    )
    if whole_report:
        group.add_argument(
            "--ties",
            choices=["average", "min"],
            help="the rank that tied models share (default: average)",
        )
        group.add_argument(
            "--level",
            choices=["seeds", "trials", "subjects", "tasks"],
            help="what the intervals and the gate generalise to (default: subjects if every "
            "dataset has three, else tasks if there are three, else later trials)",
        )
        group.add_argument(
            "--all-analyses",
            action="store_true",
            default=None,
            help="add Elo, win rates and the rest",
        )


def add_direction(parser: "argparse._ActionsContainer") -> None:
    """Add the direction of a metric whose name does not tell it."""
    parser.add_argument(
        "--metric-direction",
        action="append",
        metavar="NAME:min|max",
        help="say which way a metric, or a dataset's metric, is better; may be repeated",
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


def add_modality(parser: "argparse._ActionsContainer") -> None:
    """Add the choice of one modality."""
    parser.add_argument(
        "--modality",
        metavar="NAME|pooled",
        help="rank only this modality, or all as one (default: each separately)",
    )


def add_protocol(parser: argparse.ArgumentParser) -> None:
    """Add the choice among runs that were not measured alike."""
    parser.add_argument(
        "--protocol",
        action="append",
        metavar="latest|HASH",
        help="choose among mixed protocols or configurations; may be repeated",
    )


def add_table_file(parser: argparse.ArgumentParser) -> None:
    """Add a file of scores, and the names of its columns."""
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, TSV, xlsx or Parquet file")
    group = parser.add_argument_group("the file's columns, where their names differ")
    for name in _COLUMNS:
        group.add_argument(f"--{name}", metavar="COLUMN")


def table_columns(args: argparse.Namespace) -> dict[str, Any]:
    """Return the column names that the user gave."""
    return _given(args, *_COLUMNS)


def table_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options for reading a score table that the user gave."""
    directions = {}
    for text in getattr(args, "metric_direction", []):
        dataset, _, direction = text.rpartition(":")
        if not dataset or direction not in ("min", "max"):
            raise InputError(f"--metric-direction takes NAME:min or NAME:max; got {text!r}.")
        directions[dataset] = direction
    given = _given(args, "missing", "normalization", "modality")
    if getattr(args, "reference_models", None):
        given["reference_models"] = args.reference_models
    return given | ({"metric_direction": directions} if directions else {})


def report_options(args: argparse.Namespace) -> "ReportOptions":
    """Return the options of the analyses."""
    from cortally.analyses.options import ReportOptions

    names = ("rope", "unit", "random_state", "figures", "ties", "all_analyses", "level")
    return ReportOptions.of(_given(args, *names, "candidate", "baseline", "require"))


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}
