"""``cortally init``."""

import argparse
import json
import math
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cortally.base.errors import InputError
from cortally.base.phrases import listing
from cortally.cli import arguments
from cortally.cli.parsing import Parser
from cortally.cli.printing import chatter_to_stderr, fact_lines, print_lines, print_table

if TYPE_CHECKING:
    from cortally.mlproject.drafting.choosing import Draft
    from cortally.mlproject.drafting.contents import FolderContents
    from cortally.mlproject.drafting.options import InitOptions, Question

_MAX_CODES, _MAX_FILES = 40, 10
_CHOSEN = ("labels", "triggers", "unit", "window", "split", "preprocessing", "handcrafted")


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "describe a folder of recordings, and write a task file for them"
    parser = arguments.add_command(commands, "init", summary, execute)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="BIDS, or any other layout")
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("task.yaml"), help="default: task.yaml"
    )
    parser.add_argument("-f", "--force", action="store_true", help="replace that file")
    task = parser.add_argument_group("task")
    task.add_argument(
        "--classes",
        nargs="+",
        default=[],
        metavar="CODE",
        help="event codes, or values in the paths or a table. CODE=NAME gives one a name",
    )
    task.add_argument("--column", help="the column that holds the classes, or numbers to predict")
    task.add_argument(
        "--window", nargs=2, type=float, metavar=("START", "END"), help="in seconds from each event"
    )
    task.add_argument("--stride", type=float, metavar="S", help="cut a window every S seconds")
    task.add_argument(
        "--where",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN=VALUES",
        help="use only these recordings, as in run=4,8,12",
    )
    task.add_argument(
        "--keep", nargs="+", default=[], metavar="CHANNEL", help="channels not to leave out"
    )
    files = parser.add_argument_group("what the files do not say")
    files.add_argument("--pattern", help="of the paths, as in '{subject}/day{session}.edf'")
    files.add_argument(
        "--subject",
        nargs="+",
        default=[],
        metavar="FIELD",
        help="the fields of the path that together name a person; or 'file', or 'none'",
    )
    files.add_argument(
        "--triggers",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="how a trigger line is read: channel, mask, consecutive or min_duration",
    )
    files.add_argument("--modality", choices=["eeg", "meg", "emg", "fmri"])
    files.add_argument("--unit", choices=["V", "mV", "uV", "T", "fT"], help="of the samples")
    files.add_argument("--sfreq", type=float, metavar="HZ", help="the rate of CSV files")
    files.add_argument("--tr", type=float, metavar="S", help="the repetition time of fMRI")


def execute(args: argparse.Namespace) -> int:
    """Ask what the files leave open, on a terminal, until the task file can be written."""
    from cortally.mlproject.drafting.options import UnansweredError

    shown: list[object] = []
    while True:
        try:
            return _write(_options(args), shown, force=args.force)
        except UnansweredError as error:
            if not (sys.stdin and sys.stdin.isatty()):
                raise
            words = [*args.words, *(word for one in error.questions for word in _ask(one))]
            args = _parsed(words)


def _parsed(words: list[str]) -> argparse.Namespace:
    parser: argparse.ArgumentParser = Parser(prog="cortally")
    register(parser.add_subparsers())
    return parser.parse_known_args(words, argparse.Namespace(words=words))[0]


def _ask(question: "Question") -> list[str]:
    from cortally.base.names import printable

    print(printable(question.text), file=sys.stderr)
    print(question.flag, end=" ", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip().removeprefix(question.flag).split()
    if not answer:
        raise InputError(f"There was no answer. Give it as {question.flag}.")
    return [question.flag, *answer]


def _options(args: argparse.Namespace) -> "InitOptions":
    from cortally.catalog.conditions import column_name
    from cortally.mlproject.drafting.options import InitOptions

    if args.window and not -math.inf < args.window[0] < args.window[1] < math.inf:
        raise InputError("--window is START END in seconds, with END after START, as in 0 0.8.")
    for flag in ("stride", "sfreq", "tr"):
        if getattr(args, flag) is not None and not 0 < getattr(args, flag) < math.inf:
            raise InputError(f"--{flag} must be above 0; got {getattr(args, flag):g}.")
    where = _pairs(args.where, "--where takes COLUMN=VALUES, as in run=4,8")
    triggers = _pairs(args.triggers, "--triggers takes KEY=VALUE, as in mask=255")
    pairs = [word.rsplit("=", 1) for word in args.classes]
    plain = ("column", "window", "stride", "pattern", "subject", "keep", "modality", "unit")
    return InitOptions(
        folder=args.folder,
        output=args.output.expanduser(),
        classes={pair[0]: pair[-1] for pair in pairs},
        where={column_name(column): values.split(",") for column, values in where.items()},
        triggers={
            key: text if key == "channel" else _value(text) for key, text in triggers.items()
        },
        **{name: getattr(args, name) for name in (*plain, "sfreq", "tr")},
    )


def _pairs(words: list[str], usage: str) -> dict[str, str]:
    pairs = [word.partition("=")[::2] for word in words]
    for word, pair in zip(words, pairs, strict=True):
        if not all(pair):
            raise InputError(f"{usage}; got {word!r}.")
    return dict(pairs)


def _value(text: str) -> object:
    try:
        return json.loads(text.lower())
    except ValueError:
        return text


def _write(options: "InitOptions", shown: list[object], *, force: bool) -> int:
    """``shown`` holds what was printed before a question, which is not printed again."""
    from contextlib import ExitStack

    from cortally.mlproject.drafting.choosing import choose
    from cortally.mlproject.drafting.contents import read_contents
    from cortally.mlproject.drafting.options import UnansweredError
    from cortally.mlproject.drafting.writing import refuse_to_replace, write_draft

    refuse_to_replace(options.output, force=force)
    with ExitStack() as stack:
        with chatter_to_stderr():
            contents = stack.enter_context(read_contents(options))
        if contents.facts() not in shown:
            shown.append(contents.facts())
            _print_contents(contents)
        if contents.files.questions:
            raise UnansweredError(contents.files.questions)
        with chatter_to_stderr():
            draft = choose(contents)
    paths = write_draft(draft, force=force)
    _print_draft(draft, paths)
    if draft.errors and draft.is_finished:
        faults = listing(draft.errors, limit=3, separator="\n")
        raise InputError(f"{paths[0]} is written, but needs a change before it runs.\n{faults}")
    return 0


def _print_contents(contents: "FolderContents") -> None:
    events = contents.events()
    facts = contents.facts() | ({} if len(events) else {"events": "none"})
    print_lines([contents.name, *fact_lines(facts, 15), ""])
    if len(events):
        print_table(events.nlargest(_MAX_CODES, "events").sort_index(), "table")
        rest = len(events) - _MAX_CODES
        print(f"and {rest:,} rarer codes\n" if rest > 0 else "")
    sys.stdout.flush()


def _print_draft(draft: "Draft", paths: list[Path]) -> None:
    from cortally.catalog.yaml_files import yaml_line

    files, reasons = draft.contents.files, draft.reasons
    keys = draft.contents.dataset() | draft.dataset | draft.task
    facts = {
        key: f"{yaml_line(key, keys[key]).partition(': ')[2]}\n{reasons.get(key, '')}".strip()
        for key in _CHOSEN
        if key in keys and (draft.is_finished or key != "labels")
    }
    facts |= {"channels": reasons["channels"]} if "channels" in reasons else {}
    for title, left_out in (("excluded", files.excluded), ("not used", files.ignored)):
        if left_out:
            lines = (f"{name}: {reason.rstrip('.')}." for name, reason in sorted(left_out.items()))
            facts[title] = listing(lines, limit=_MAX_FILES, separator="\n")
    task = shlex.quote(str(paths[0]))
    baseline = "logistic" if draft.contents.modality == "fmri" else "handcrafted"
    baseline = "ridge" if baseline == "logistic" and "objective" in draft.task else baseline
    if not draft.is_finished:
        advice = "Name the classes in it, or run init again with --classes."
    else:
        advice = "" if draft.errors else f"Next: cortally run {task} -m {baseline} dummy"
    written = f"Wrote {listing(paths, separator=' and ')}. {advice}".strip()
    print_lines(["Chosen", *fact_lines(facts, 15), "", written])
    sys.stdout.flush()
