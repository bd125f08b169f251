"""Decides which tracking store is meant, and fails quickly if it cannot be reached."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from urllib.parse import urlparse

import mlflow
import requests
from mlflow import MlflowClient
from mlflow.environment_variables import MLFLOW_ALLOW_FILE_STORE, MLFLOW_ENABLE_WORKSPACES
from mlflow.exceptions import MlflowException

from cortally.base.errors import CortallyError, InputError, NoRunsError, StoreError, redacted
from cortally.base.shortages import is_disk_full
from cortally.tracking.failures import StoreAwayError, address, store_failure
from cortally.tracking.mlflow_private import active_workspace, health
from cortally.tracking.relocation import follow_move
from cortally.tracking.schema import DEFAULT_TRACKING_URI
from cortally.tracking.workspaces import (
    WorkspaceClient,
    named_workspace,
    split_workspace,
    with_workspace,
)

_SQLITE = re.compile(r"sqlite(\+\w+)?:///")
_TIMEOUT_S = 10


class _Resolved(str):
    """A URI that no setting changes any more. If it names no workspace, it has none."""


def resolve_uri(given: str | None) -> str:
    """Return the URI given, or else MLflow's own setting, or else ``mlflow.db`` here.

    The result depends on no current folder, and names the workspace that is active now.
    """
    if isinstance(given, _Resolved):
        return given
    uri, workspace = split_workspace(
        given
        or (mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else DEFAULT_TRACKING_URI)
    )
    uri = _absolute(uri)
    if has_workspaces(uri):
        workspace = workspace or active_workspace()
    elif workspace:
        raise InputError(
            f"MLflow has no workspace {workspace!r} in {address(uri)}, which is opened without a "
            "server. Set MLFLOW_ENABLE_WORKSPACES=true, or give its server's http:// address."
        )
    return _Resolved(with_workspace(uri, workspace))


def identity(uri: str) -> str:
    """Return what tells a store from every other: its workspace, and its URI without a login."""
    return with_workspace(address(_absolute(uri)), named_workspace(uri))


def has_workspaces(uri: str) -> bool:
    """Whether MLflow heeds a workspace in this store. A server may still have none."""
    return not is_direct(uri) or MLFLOW_ENABLE_WORKSPACES.get()


def _absolute(uri: str) -> str:
    if file := sqlite_file(uri):
        _, mark, options = uri.partition("?")
        return sqlite_uri(file) + mark + options
    is_folder = ":" not in uri and uri != "databricks" and MLFLOW_ALLOW_FILE_STORE.get()
    return Path(uri).absolute().as_uri() if is_folder else uri


def sqlite_file(uri: str) -> Path | None:
    """Return the file of an embedded store, or None for any other store."""
    if not _SQLITE.match(uri):
        return None
    from sqlalchemy import make_url

    return Path(make_url(uri).database or "").expanduser().absolute()


def sqlite_uri(file: Path) -> str:
    """Return the URI of an embedded store. It is escaped only if it would name another file."""
    from sqlalchemy import URL, make_url

    plain = f"sqlite:///{file}"
    if make_url(plain).database == str(file):
        return plain
    return URL.create("sqlite", database=str(file)).render_as_string()


def is_server(uri: str) -> bool:
    """Whether the store is a tracking server."""
    return uri.startswith(("http://", "https://"))


def is_server_folder(uri: str, location: str) -> bool:
    """Whether a server's artifacts are at a plain path, which each client takes on its own disk."""
    is_path = location.startswith("file:") or len(urlparse(location).scheme) <= 1
    return is_server(uri) and is_path


def is_direct(uri: str) -> bool:
    """Whether the store is a database or a folder, which this process reads and writes itself."""
    return uri.startswith(("sqlite", "file:")) or _is_database_server(uri)


def connect(uri: str, *, create: bool) -> MlflowClient:
    """Return a client of a store that answers. MLflow itself would retry for minutes."""
    file = sqlite_file(uri)
    if file and not file.exists() and not create:
        raise NoRunsError(
            f"There are no runs: {file} does not exist. Make some with 'cortally run', or name "
            "another store with --tracking-uri."
        )
    if is_server(uri):
        probe(uri)
    with _opening(uri):
        if file or _is_database_server(uri):
            from cortally.tracking.database import prepare_database

            prepare_database(split_workspace(uri)[0], file)
        if file:
            follow_move(file)
        try:
            return WorkspaceClient(uri)
        except MlflowException as error:
            if error.error_code != "INVALID_PARAMETER_VALUE" or file or _is_database_server(uri):
                raise
            raise _not_a_store(uri, error) from error


def _not_a_store(uri: str, error: MlflowException) -> InputError:
    if uri.startswith("file:") or Path(uri).is_dir():
        return InputError(f"MLflow does not open the folder {uri!r} as a store. {error.message}")
    return InputError(
        f"{redacted(uri)!r} is not a tracking URI that MLflow can open. Use "
        "sqlite:///path/to/mlflow.db or http://host:port, or install the MLflow plugin for it."
    )


def probe(uri: str) -> float:
    """Check, without waiting to retry, that the store answers. Return the time by its clock."""
    uri = split_workspace(uri)[0]
    if is_server(uri):
        return _probe_server(uri)
    if not _is_database_server(uri):
        return time.time()
    from cortally.tracking.database import database_time

    with _opening(uri):
        return database_time(uri)


def _is_database_server(uri: str) -> bool:
    return bool(re.match(r"(postgresql|mysql|mssql)\b", uri))


@contextmanager
def _opening(uri: str) -> Iterator[None]:
    try:
        yield
    except CortallyError:
        raise
    except Exception as error:  # Each database driver has its own exceptions.
        if is_disk_full(error):
            raise store_failure(error, f"Cannot open the tracking store {address(uri)}") from error
        cause = redacted(str(error)).strip().partition("\n")[0].rstrip(".")
        raise StoreAwayError(
            f"Cannot open the tracking store {address(uri)}: {cause}. Check --tracking-uri or "
            "MLFLOW_TRACKING_URI."
        ) from error


def _probe_server(uri: str, *, again: bool = True) -> float:
    try:
        answer = health(uri, _TIMEOUT_S)
    except MlflowException as error:
        if isinstance(error.__context__, requests.exceptions.SSLError):
            raise StoreError(
                f"Cannot make a secure connection to {address(uri)}. Check that it is https, and "
                "name a private authority's certificate in MLFLOW_TRACKING_SERVER_CERT_PATH."
            ) from error
        # A server closes idle connections, and may do so just as this one is used again.
        if again and "Connection aborted" in str(error):
            return _probe_server(uri, again=False)
        cause = "no answer" if "timed out" in str(error) else "no connection"
    else:
        if answer.status_code < 500:
            date = parsedate_tz(answer.headers.get("Date", ""))
            return mktime_tz(date) if date else time.time()
        cause = f"status {answer.status_code}"
    raise StoreAwayError(
        f"Cannot reach the MLflow server at {address(uri)} ({cause}). Start it, or correct "
        "--tracking-uri or MLFLOW_TRACKING_URI."
    )
