"""Parses the command line, runs the command, and turns what goes wrong into an exit status."""

import argparse
import atexit
import gc
import io
import logging
import math
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cortally.base.errors import CortallyError, CortallyWarning, describe
from cortally.base.keywords import for_terminal, naming_flags
from cortally.base.phrases import unknown
from cortally.base.shortages import memory_in_reserve, shortages_named
from cortally.base.version import VERSION
from cortally.cli.commands import REGISTRATIONS
from cortally.cli.parsing import Parser, flags_by_keyword

_QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    # The default of 7 waits about four minutes for a server that has gone.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
}


def make_parser() -> tuple[argparse.ArgumentParser, list[str]]:
    """Return the parser, and the names of its commands."""
    parser: argparse.ArgumentParser = Parser(
        prog="cortally", description="Benchmarks of brain-decoding models, kept in MLflow."
    )
    parser.add_argument("--version", action="version", version=f"cortally {VERSION}")
    parser.set_defaults(launched=None)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for register in REGISTRATIONS:
        register(commands)
    for each in (parser, *commands.choices.values()):
        each.add_argument(
            "--traceback",
            action="store_true",
            default=argparse.SUPPRESS,
            help="show the traceback of an error",
        )
    return parser, list(commands.choices)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 when done, 1 if some work failed, and 2 for bad input."""
    argv = list(sys.argv[1:] if argv is None else argv)
    parser, names = make_parser()
    if argv and not argv[0].startswith("-") and argv[0] not in names:
        return _fail(unknown("command", argv[0], names), 2)
    args = parser.parse_args(argv or ["--help"])
    for name, value in _QUIET_MLFLOW.items():
        os.environ.setdefault(name, value)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(_skip_last_collection)
    logging.getLogger("alembic").setLevel(logging.WARNING)
    # The run that ``mlflow run`` opened. No other code, in this or a child process, may adopt it.
    args.launched = os.environ.pop("MLFLOW_RUN_ID", None) or None
    if args.launched and os.environ.get("MLFLOW_EXPERIMENT_ID"):
        # The launcher's choice outranks its shell's.
        os.environ.pop("MLFLOW_EXPERIMENT_NAME", None)
    args.words = argv
    with naming_flags(flags_by_keyword(parser, args.command)):
        return _execute(args)


def _execute(args: argparse.Namespace) -> int:
    try:
        with warnings.catch_warnings(), _signals_as_interrupts(), shortages_named():
            warnings.simplefilter("default", CortallyWarning)
            warnings.showwarning = _show_warning
            with memory_in_reserve():
                status = args.execute(args) or 0
            sys.stdout.flush()
            return status
    except KeyboardInterrupt:
        return _fail(
            "Interrupted. Finished runs are kept; the same command goes on from them.", 130
        )
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        if "traceback" in args:
            sys.excepthook(type(error), error, error.__traceback__)
        if type(error).__module__ == "mlflow.exceptions":
            from cortally.tracking.failures import store_failure

            return _fail(str(store_failure(error, "A request to the tracking store failed")), 1)
        if isinstance(error, CortallyError):
            return _fail(str(error), error.exit_status)
        return _fail(f"{describe(error)}\nAdd --traceback to see where it happened.", 1)


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    """A scheduler's SIGTERM or a closed terminal must end the open runs, as Ctrl-C does."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    taken = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    last = -math.inf

    def interrupt(*_: object) -> None:
        """``timeout`` and SLURM signal both the process and its group, which is one request."""
        nonlocal last
        if time.monotonic() - last > 1:
            last = time.monotonic()
            raise KeyboardInterrupt

    for number in taken:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _skip_last_collection() -> None:
    """The search for cycles at exit takes seconds. Without it, Triton prints pages of leaks."""
    if "triton" not in sys.modules:
        gc.freeze()


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """The keywords in another library's warning are its own, and have no flags."""
    text = for_terminal(str(message)) if isinstance(message, CortallyWarning) else message
    print(f"Warning: {text}", file=sys.stderr)


def _fail(message: str, status: int) -> int:
    print(f"Error: {for_terminal(message)}", file=sys.stderr)
    return status
