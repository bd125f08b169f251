"""``cortally rescore``."""

import argparse

from cortally.base.keywords import for_terminal
from cortally.base.phrases import listing
from cortally.cli import arguments
from cortally.cli.printing import chatter_to_stderr, print_beside, print_table
from cortally.workflows.request import Form

_RESCORE = Form("rescore", ("query.filter", "destination"))


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "add a metric to finished runs, from their stored predictions"
    parser = arguments.add_command(commands, "rescore", summary, execute, _RESCORE)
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


def execute(args: argparse.Namespace) -> int:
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
