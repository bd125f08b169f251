"""``cortally ibl``."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
from cortally.base.options import Flag
from cortally.cli import arguments
from cortally.cli.printing import places, print_lines, print_table
from cortally.workflows.request import Form

if TYPE_CHECKING:
    from cortally.ibl.submission import RawScores

_RUN = "the benchmark run"
_IBL = Form(
    "ibl",
    ("judging.output", "judging.table.missing", "judging.report.figures", "destination"),
    flags={
        "output": Flag("write its files here", metavar="DIR", group=_RUN),
        "missing": Flag("what it does where a model has no score (default: raise)", group=_RUN),
        "figures": Flag("draw no figures for it", group=_RUN),
    },
)


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "score and rank prediction files as the IBL benchmark does"
    parser = arguments.add_command(commands, "ibl", summary, execute, _IBL)
    for name, text in (("pred", "the predictions, at any depth"), ("gt", "the ground truth")):
        flags = (f"--{name}_dir", f"--{name}-dir")
        parser.add_argument(*flags, type=Path, required=True, metavar="DIR", help=text)
    parser.add_argument(
        "--method",
        choices=["step_down", "naive"],
        default="step_down",
        help="models share a rank unless a Welch test parts them (default), or any difference does",
    )
    parser.add_argument(
        "--alpha", type=float, default=0.05, help="the level of that test (default: 0.05)"
    )
    for flag, text in (
        ("--all-metrics", "also print the metrics that do not rank"),
        ("--per-recording", "print each recording's unclipped scores, in place of the summary"),
        ("--skip-bad", "go on without the files that cannot be scored, and exit with 1"),
        ("--log", "log a run for each file, and a benchmark run"),
    ):
        parser.add_argument(flag, action="store_true", help=text)
    arguments.add_format(parser)
    arguments.add_clash(parser)


def execute(args: argparse.Namespace) -> int:
    """Score, log if asked, and print the tables."""
    from cortally.ibl.submission import score_submission
    from cortally.stats.common import check_alpha

    check_alpha(args.alpha)
    if not args.log and (args.experiment or args.tracking_uri):
        raise InputError("--experiment and --tracking-uri say where to log. Add --log.")
    if args.clash and not args.log:
        raise InputError(f"--{args.clash} is for runs that are logged. Add --log.")
    if args.missing and not (args.log or args.output):
        raise InputError("--missing is for the benchmark run. Add --log or --output DIR.")
    with collect_notes() as notes:
        submission = score_submission(args.pred_dir, args.gt_dir, skip_bad=args.skip_bad)
    lines = _judge(args, submission.raw, notes) if args.log or args.output else []
    with collect_notes():
        if args.format == "table":
            _print_tables(args, submission.raw)
        else:
            _print_rows(args, submission.raw)
    if lines:
        sys.stdout.flush()
        with redirect_stdout(sys.stdout if args.format == "table" else sys.stderr):
            print_lines(lines)
    return 1 if submission.faults else 0


def _judge(args: argparse.Namespace, raw: "RawScores", notes: list[str]) -> list[str]:
    from cortally.analyses.options import ReportOptions
    from cortally.ibl.runs import Scored, judge_submission

    options = {"figures": args.figures, "step_down": args.method, "alpha": args.alpha}
    done = judge_submission(
        Scored(raw, args.pred_dir, args.gt_dir, tuple(notes)),
        arguments.request_of(args).destination if args.log else None,
        args.missing or "raise",
        ReportOptions.of(options),
        args.output,
        args.clash or "raise",
    )
    return places(done)


def _print_tables(args: argparse.Namespace, raw: "RawScores") -> None:
    from cortally import ibl

    if args.per_recording:
        for name, suite in (("ts1", ibl.ts1), ("ts2", ibl.ts2), ("ts3", ibl.ts3)):
            of_suite = {key: scores for key, scores in raw.items() if key[1].startswith(name)}
            if name == "ts3":
                of_suite = {(label, seed): scores for (label, _, seed), scores in of_suite.items()}
            if of_suite:
                suite.print_results(suite.summarize(of_suite))
        return
    ibl.print_aggregate_table(raw, ibl.PRIMARY_METRIC)
    if args.all_metrics:
        ibl.print_all_metrics_table(raw)
    ranks = ibl.rank(ibl.aggregate(raw), ibl.PRIMARY_METRIC, args.alpha, args.method)
    ibl.print_rank_table(ranks, coverage=ibl.coverage(raw, ibl.PRIMARY_METRIC))


def _print_rows(args: argparse.Namespace, raw: "RawScores") -> None:
    from cortally.ibl.tables import recording_frame, task_frame

    if args.per_recording:
        print_table(recording_frame(raw), args.format)
    else:
        print_table(task_frame(raw, args.alpha, args.method, args.all_metrics), args.format)
