"""``cortally server``."""

import argparse
import os
import shlex
from collections.abc import Callable
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING

from cortally.base.errors import InputError
from cortally.base.folders import server_folder
from cortally.base.phrases import counted
from cortally.cli import arguments
from cortally.cli.printing import print_table

if TYPE_CHECKING:
    from cortally.server.options import StackOptions
    from cortally.server.state import State
    from cortally.server.users import Accounts

_Action = Callable[[argparse.Namespace], int | None]


def register(commands: arguments.Commands) -> None:
    """Add the command and its actions."""
    summary = "run the team's MLflow server, database and artifact store"
    server = arguments.add_command(commands, "server", summary, execute)
    actions = server.add_subparsers(required=True, metavar="ACTION")

    def add(name: str, summary: str, action: _Action) -> argparse.ArgumentParser:
        parser = arguments.add_command(actions, name, summary, execute)
        parser.set_defaults(action=action)
        parser.allow_abbrev = False
        parser.add_argument(
            "--dir",
            metavar="DIR",
            help="the server's folder (default: CORTALLY_SERVER, else "
            "~/.local/share/cortally/server)",
        )
        parser.add_argument(
            "--traceback", action="store_true", default=argparse.SUPPRESS, help=argparse.SUPPRESS
        )
        return parser

    _add_layout(add("up", "start whatever is not running", _up))
    arguments.add_format(add("status", "try each service", _status))
    add("down", "stop the services, and keep the data", _down)
    parser = add("backup", "save the databases and the artifacts in one file", _backup)
    parser.add_argument("file", type=Path, metavar="FILE", help="a new .zip file")
    parser = add("restore", "start a new server from a backup", _restore)
    parser.add_argument("file", type=Path, metavar="FILE", help="a file from 'backup'")
    _add_layout(parser)

    parser = add("share-studies", "write the team's login for 'cortally tune'", _share_studies)
    parser.add_argument("--new-password", action="store_true", help="replace its password")

    adding = add("add-user", "add a user, or change a user's role", _add_user)
    adding.add_argument("--role", required=True, choices=["reader", "editor"])
    adding.add_argument("--new-password", action="store_true", help="replace the user's password")
    adding.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="where to write the login (default: logins/NAME.env in the server's folder)",
    )
    removing = add("remove-user", "delete a user, and keep the user's runs", _remove_user)
    listing = add("users", "list the users and their roles", _users)
    arguments.add_format(listing)
    for parser in (adding, removing):
        parser.add_argument("name", metavar="NAME")
    for parser in (adding, removing, listing):
        parser.add_argument(
            "--tracking-uri",
            metavar="URI",
            help="another server, whose administrator is in MLFLOW_TRACKING_USERNAME and "
            "MLFLOW_TRACKING_PASSWORD",
        )


def execute(args: argparse.Namespace) -> int | None:
    """Run an action, if the packages that they all need are there."""
    from cortally.server.programs import require_modules

    require_modules()
    args.folder = server_folder(args.dir)
    action: _Action = args.action
    return action(args)


def _add_layout(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("layout, which the folder remembers")
    group.add_argument("--host", help="where MLflow listens (default: 127.0.0.1)")
    group.add_argument("--port", type=int, help="MLflow's port (default: 5000)")
    group.add_argument(
        "--public-url",
        dest="public_urls",
        action="append",
        metavar="URL",
        help="the address that the team uses; may be repeated",
    )
    group.add_argument("--workers", type=int, metavar="N", help="MLflow's processes (default: 2)")
    group.add_argument(
        "--database-url",
        metavar="URL",
        help="an existing PostgreSQL database, with its password in PGPASSWORD (default: "
        "CORTALLY_DATABASE_URL, else a new one)",
    )
    group.add_argument("--bucket", metavar="s3://NAME/PREFIX", help="an existing bucket")
    group.add_argument("--s3-endpoint-url", metavar="URL", help="its address, if it is not at AWS")


def _layout(args: argparse.Namespace) -> "StackOptions":
    from cortally.server.options import StackOptions

    return StackOptions(**{field.name: getattr(args, field.name) for field in fields(StackOptions)})


def _up(args: argparse.Namespace) -> None:
    from cortally.server.stack import up

    announce(up(args.folder, _layout(args)))


def announce(state: "State") -> None:
    """Say where a server that has started is, and how to log in."""
    from cortally.server.state import ADMIN
    from cortally.server.users import login_file

    print(f"MLflow is at {state.settings.url}, with its data in {state.folder}")
    print(f"Log in as {ADMIN} with: . {shlex.quote(str(login_file(state, ADMIN)))}")


def _status(args: argparse.Namespace) -> int:
    from cortally.server.stack import status

    rows = [asdict(health) for health in status(args.folder)]
    _print_rows(rows, args.format)
    return 0 if all(row["state"] == "up" for row in rows) else 1


def _down(args: argparse.Namespace) -> None:
    from cortally.server.stack import down

    down(args.folder)
    print(f"The server is down. Its data stay in {args.folder}")


def _backup(args: argparse.Namespace) -> None:
    from cortally.server.backup import back_up

    count = back_up(args.folder, args.file.expanduser())
    print(f"Saved the databases and {counted(count, 'artifact')} in {args.file}")


def _restore(args: argparse.Namespace) -> None:
    from cortally.server.backup import restore

    announce(restore(args.folder, args.file.expanduser(), _layout(args)))


def _share_studies(args: argparse.Namespace) -> None:
    from cortally.server.studies import share_studies

    file = share_studies(args.folder, new_password=args.new_password)
    print(f"The login to the studies, and to nothing else, is in {file}")
    print(f"Hand it to those who tune. They use it with: . {shlex.quote(str(file))}")


def _add_user(args: argparse.Namespace) -> None:
    from cortally.server.state import load
    from cortally.server.users import login_file

    if args.tracking_uri:
        url, login = args.tracking_uri, args.output or Path(f"{args.name}.env")
    else:
        state = load(args.folder)
        url, login = state.settings.url, args.output or login_file(state, args.name)
    written = _accounts(args).add(args.name, args.role, login, url, new_password=args.new_password)
    ending = f"The login is in {login}" if written else "The password is unchanged."
    print(f"{args.name} has the role {args.role}. {ending}")


def _remove_user(args: argparse.Namespace) -> None:
    from cortally.server.state import load
    from cortally.server.users import login_file

    _accounts(args).remove(args.name)
    if not args.tracking_uri:
        login_file(load(args.folder), args.name).unlink(missing_ok=True)
    print(f"{args.name} is removed.")


def _users(args: argparse.Namespace) -> None:
    roles = _accounts(args).roles()
    _print_rows([{"user": name, "role": roles[name]} for name in sorted(roles)], args.format)


def _accounts(args: argparse.Namespace) -> "Accounts":
    from cortally.server.state import load
    from cortally.server.users import Accounts

    if not args.tracking_uri:
        return Accounts.of(load(args.folder))
    name, password = (os.environ.get(f"MLFLOW_TRACKING_{key}") for key in ("USERNAME", "PASSWORD"))
    if not (name and password) or "@" in args.tracking_uri:
        raise InputError(
            "With --tracking-uri, put an administrator's login in MLFLOW_TRACKING_USERNAME and "
            "MLFLOW_TRACKING_PASSWORD, and none in the URI."
        )
    return Accounts(args.tracking_uri, name, password)


def _print_rows(rows: list[dict[str, object]], format: str) -> None:
    import pandas as pd

    print_table(pd.DataFrame(rows, dtype=object), format)
