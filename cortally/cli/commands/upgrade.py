"""``cortally upgrade``."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from cortally.base.errors import InputError, redacted
from cortally.base.folders import server_folder
from cortally.base.options import optional_path
from cortally.cli import arguments
from cortally.cli.commands.server import announce

if TYPE_CHECKING:
    from cortally.tracking.upgrade import Upgrade


def register(commands: arguments.Commands) -> None:
    """Add the command."""
    summary = "back up a store, migrate it to the installed MLflow, and check it"
    parser = arguments.add_command(commands, "upgrade", summary, execute)
    store = parser.add_mutually_exclusive_group()
    store.add_argument(
        "--tracking-uri",
        metavar="URI",
        help="an embedded store (default: MLFLOW_TRACKING_URI, else sqlite:///mlflow.db)",
    )
    store.add_argument(
        "--server",
        nargs="?",
        const="",
        metavar="DIR",
        help="the team's server instead, which is then started. DIR is as in 'server up --dir'",
    )
    parser.add_argument(
        "--backups",
        type=optional_path,
        metavar="DIR",
        help="where the backup goes (default: beside the store, or backups/ in the server's "
        "folder)",
    )


def execute(args: argparse.Namespace) -> None:
    """Upgrade the embedded store and its studies, or the server."""
    if args.server is None:
        _upgrade_embedded(args.tracking_uri, args.backups)
        return
    from cortally.server.programs import require_modules

    require_modules()
    from cortally.server.upgrade import upgrade_server

    state, done = upgrade_server(server_folder(args.server), args.backups)
    _report("The server", "MLflow", done)
    announce(state)


def _upgrade_embedded(given: str | None, backups: Path | None) -> None:
    from cortally.mlproject.tuning.storage import storage_url
    from cortally.tracking.connection import resolve_uri, sqlite_file
    from cortally.tracking.migrations import STUDIES
    from cortally.tracking.upgrade import upgrade_file, upgrade_store

    uri = resolve_uri(given)
    file = sqlite_file(uri)
    if not file or not file.is_file():
        raise InputError(
            f"There is no embedded store at {redacted(uri)}. Name one with --tracking-uri "
            "sqlite:///path/to/mlflow.db. For the team's server, run 'cortally upgrade --server' "
            "on its machine."
        )
    _report(file, "MLflow", upgrade_store(file, backups))
    studies = sqlite_file(storage_url(None, uri).render_as_string())
    if studies and studies.is_file():
        _report(studies, "Optuna", upgrade_file(studies, [STUDIES], backups))


def _report(what: object, library: str, done: "Upgrade | None") -> None:
    from importlib.metadata import version

    from cortally.tracking.migrations import summary

    installed = f"{library} {version(library)}"
    if not done:
        print(f"{what} needs no upgrade for {installed}.")
        return
    print(f"{what} is upgraded for {installed}.")
    print(summary(done.unchanged))
    print(f"The backup is {done.backup}")
