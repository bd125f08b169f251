"""The commands that list stored runs or add to them: ``runs``, ``rescore`` and ``import``."""

import argparse

from cortally.base.keywords import for_terminal
from cortally.base.phrases import listing
from cortally.cli import arguments
from cortally.cli.printing import chatter_to_stderr, print_beside, print_table
from cortally.workflows.request import Form

_RUNS = Form("runs", ("query", "destination"))
_RESCORE = Form("rescore", ("query.filter", "destination"))
_IMPORT = Form("import", ("destination",))


def register_runs(commands: arguments.Commands) -> None:
    """Add ``cortally runs``."""
    parser = arguments.add_command(
        commands, "runs", "print an experiment's score table", _print_runs, _RUNS
    )
    arguments.add_format(parser)


def _print_runs(args: argparse.Namespace) -> None:
    """Print every run that counts, whether or not the runs can be compared."""
    from cortally.scores.comparable import ABOUT_LOGGING
    from cortally.scores.runs import read_runs
    from cortally.scores.table import COLUMNS

    request = arguments.request_of(args)
    table = read_runs(request.destination.open(), **request.query.given())
    table = table.drop(columns=ABOUT_LOGGING, errors="ignore")
    if args.format == "table":
        hashes = {
            name: table[name].map(lambda h: h[:12], "ignore")
            for name in ("protocol", "config")
            if name in table
        }
        table = (
            table[[*COLUMNS, *(["source"] if "source" in table else [])]]
            .assign(**hashes)
            .dropna(axis=1, how="all")
        )
    print_table(table, args.format)


def register_rescore(commands: arguments.Commands) -> None:
    """Add ``cortally rescore``."""
    summary = "add a metric to finished runs, from their stored predictions"
    parser = arguments.add_command(commands, "rescore", summary, _rescore, _RESCORE)
    parser.add_argument("metric", metavar="METRIC", help="one of cortally's, or module:function")
    group = parser.add_argument_group("a function")
    group.add_argument(
        "--takes",
        choices=["labels", "scores", "predictions"],
        help="the truth with predicted classes, or with probabilities or numbers; or one object",
    )
    group.add_argument("--better", choices=["higher", "lower"])
    group.add_argument("--name", help="default: the function's")
    group.add_argument("-f", "--force", action="store_true", help="replace earlier values")
    arguments.add_format(parser)


def _rescore(args: argparse.Namespace) -> int:
    """Print each run's new score."""
    from cortally.workflows.rescoring import rescore

    store = arguments.request_of(args).destination.open()
    settings = {
        name: getattr(args, name) for name in ("name", "takes", "better", "force", "filter")
    }
    with chatter_to_stderr():
        table = rescore(
            args.metric, experiment=store.experiment, tracking_uri=store.uri, **settings
        )
    table["cause"] = table["cause"].map(for_terminal, na_action="ignore")
    print_table(table.drop(columns="cause") if args.format == "table" else table, args.format)
    counts = (f"{n:,} {status}" for status, n in table["status"].value_counts().items())
    causes = table["cause"][table["status"] == "failed"].unique()
    lines = [f"Scores: {listing(counts)}.", *(f"Failed: {cause}" for cause in causes[:5])]
    if table["score"].notna().any():
        lines.append(f"Rank by it with: cortally benchmark --metric {table['metric'].iloc[0]}")
    print_beside(lines, args.format)
    return 1 if len(causes) else 0


def register_import(commands: arguments.Commands) -> None:
    """Add ``cortally import``."""
    parser = arguments.add_command(
        commands, "import", "turn a file of scores into runs", _import_table, _IMPORT
    )
    arguments.add_table_file(parser)
    parser.add_argument(
        "--own",
        action="store_true",
        help="these are your own scores: do not mark them as published",
    )
    arguments.add_clash(parser)


def _import_table(args: argparse.Namespace) -> None:
    """Import, and say what changed."""
    from cortally.scores.files import read_table
    from cortally.scores.published import PUBLISHED
    from cortally.workflows.importing import OWN, import_scores, table_origin

    table = read_table(args.file, arguments.table_columns(args))
    source = OWN if args.own else PUBLISHED
    done = import_scores(
        table,
        arguments.request_of(args).destination,
        source=source,
        origin=table_origin(table, args.file),
        clash=args.clash or "raise",
    )
    print(
        f"Scores: {done.new:,} new, {done.replaced:,} replaced, {done.unchanged:,} already there."
    )
