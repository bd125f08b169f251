"""The commands that make runs: demo, run (also by modality), train, tune, score and promote."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cortally.base.errors import InputError
from cortally.cli.arguments import Commands, add_command, add_format, request_of
from cortally.cli.parsing import switched_off
from cortally.cli.printing import chatter_to_stderr, print_beside, print_judgement, print_table
from cortally.mlproject.options import FIRST_SEED
from cortally.tracking.schema import MODALITIES
from cortally.workflows.dispatch import SubmittedJob, carry_out
from cortally.workflows.request import PROMOTE, RUN, SCORE, TRAIN, TUNE, Request, RunRows

if TYPE_CHECKING:
    import pandas as pd


def register_demo(commands: Commands) -> None:
    """Add the command that is ``cortally run demo`` with an output folder."""
    parser = add_command(commands, "demo", "the whole job on a small dataset, offline", run, RUN)
    parser.set_defaults(tasks=["demo"], output=Path("cortally-demo"))
    add_format(parser)


def register(commands: Commands) -> None:
    """Add the other commands."""
    summaries = {"run": "train what is missing, then make the benchmark run"}
    summaries |= {name: f"the same as run, for the tasks {name}/TASK" for name in MODALITIES}
    for name, summary in summaries.items():
        parser = add_command(commands, name, summary, run, RUN)
        about = "a catalogue name, a YAML file, all or all_multi_dataset"
        parser.add_argument("tasks", nargs="*", metavar="TASK", help=about)
        add_format(parser)

    parser = add_command(commands, "train", "make one training run", train, TRAIN)
    parser.add_argument("--task", required=True, help="a catalogue name or a YAML file")
    parser.add_argument("-m", "--model", required=True, help="a catalogue name or a YAML file")
    parser.set_defaults(seed=FIRST_SEED)
    add_format(parser)

    summary = "search each model's settings on validation data, then run the best as MODEL+tuned"
    parser = add_command(commands, "tune", summary, tune, TUNE)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="as for 'cortally run'")
    add_format(parser)

    parser = add_command(commands, "score", "score candidates on benchmarks", score, SCORE)
    about = "a name of 'cortally list benchmarks', a task, a YAML file or module:name"
    parser.add_argument("benchmarks", nargs="+", metavar="BENCHMARK", help=about)
    add_format(parser)

    summary = "make a registered model's challenger its champion, if it passes the gate"
    parser = add_command(commands, "promote", summary, promote, PROMOTE)
    parser.add_argument("name", metavar="NAME", help="a registered model")
    add_format(parser)


def sweep_request(args: argparse.Namespace) -> Request:
    """Return the request of a command that takes tasks."""
    # MLproject's default task is the demo, which no suite holds.
    is_default = args.suite and (args.command, args.tasks) == ("run", ["demo"])
    request = request_of(args, tasks=[] if is_default else args.tasks)
    if args.command not in MODALITIES:
        return request
    from cortally.mlproject.selection import spelled_out

    return request.replace(selection=spelled_out(request.selection, args.command))


def run(args: argparse.Namespace) -> int:
    """Plan, train and judge."""
    from cortally.mlproject.memory import keep_freed_memory

    request = sweep_request(args)
    keep_freed_memory()
    return _print(_carry_out(request, args), args.format)


def train(args: argparse.Namespace) -> int:
    """Train, and print the run's row of the score table."""
    request = request_of(args, tasks=args.task, models=args.model)
    return _print(_carry_out(request, args), args.format)


def tune(args: argparse.Namespace) -> int:
    """Plan, tune, train and judge."""
    request = sweep_request(args)
    request.tuning.refuse_password()
    result = _carry_out(request, args)
    return _print(result if isinstance(result, SubmittedJob) else result.judgement, args.format)


def score(args: argparse.Namespace) -> int:
    """Score, and print a row for each run. The status is 2 if only bad input failed."""
    result = _carry_out(request_of(args, benchmarks=args.benchmarks), args)
    status = _print(result, args.format)
    if status and all(isinstance(error, InputError) for error in result.failures):
        return 2
    return status


def promote(args: argparse.Namespace) -> int:
    """Train, gate and promote. The status is 0 only if the version is the champion afterwards."""
    from cortally.mlproject.memory import keep_freed_memory

    request = request_of(args, name=args.name)
    keep_freed_memory()
    result = _carry_out(request, args)
    if isinstance(result, RunRows):
        return _print(result, args.format)
    if result.judgement:
        print_judgement(result.judgement, args.format)
    print_beside([result.sentence], args.format)
    return 0 if result.is_champion else 1


def _carry_out(request: Request, args: argparse.Namespace) -> Any:
    beside_results = sys.stdout if args.format == "table" else sys.stderr

    def print_status(table: "pd.DataFrame") -> None:
        with redirect_stdout(beside_results):
            print_table(table, "table")
            print()

    words = switched_off(args.words, "--detach")
    with chatter_to_stderr():
        return carry_out(request, words=words, show_status=print_status)


def _print(result: Any, format: str) -> int:
    """Print what a request gave, and return the exit status."""
    if result is None:
        return 0
    if isinstance(result, SubmittedJob):
        print(f"Submitted the job {result.job}. It prints to {result.log}")
        print(f"Stop it with: scancel {result.job}")
        return 0
    if isinstance(result, RunRows):
        print_table(result.table, format)
        return 1 if result.failures else 0
    print_judgement(result, format)
    return 1 if result.n_failed else 0
