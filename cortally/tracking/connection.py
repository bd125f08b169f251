"""Decides which tracking store is meant, and fails quickly if it cannot be reached."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path

import mlflow
import requests
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request

from cortally.base.errors import CortallyError, InputError, NoRunsError, StoreError, redacted
from cortally.tracking.failures import StoreAwayError, address
from cortally.tracking.schema import DEFAULT_TRACKING_URI

_SQLITE = re.compile(r"sqlite(\+\w+)?:///")
_TIMEOUT_S = 10


def resolve_uri(given: str | None) -> str:
    """Return the URI given, or else MLflow's own setting, or else ``mlflow.db`` here."""
    uri = given or (
        mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else DEFAULT_TRACKING_URI
    )
    file = sqlite_file(uri)
    _, mark, options = uri.partition("?")
    return sqlite_uri(file) + mark + options if file else uri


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


def connect(uri: str, *, create: bool) -> MlflowClient:
    """Return a client of a store that answers. MLflow itself would retry for minutes."""
    file = sqlite_file(uri)
    if file and not file.exists() and not create:
        raise NoRunsError(
            f"There are no runs: {file} does not exist. Make some with 'cortally run', or name "
            "another store with --tracking-uri."
        )
    if "://" not in uri and not uri.startswith(("databricks", "file:")):
        raise InputError(
            f"{uri!r} is not a tracking URI. Use sqlite:///path/to/mlflow.db or http://host:port."
        )
    if is_server(uri):
        probe(uri)
    with _opening(uri):
        if file or _is_database_server(uri):
            from cortally.tracking.database import prepare_database

            prepare_database(uri, file)
        return MlflowClient(uri)


def probe(uri: str) -> float:
    """Check, without waiting to retry, that the store answers. Return the time by its clock."""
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
        cause = redacted(str(error)).strip().partition("\n")[0].rstrip(".")
        raise StoreAwayError(
            f"Cannot open the tracking store {address(uri)}: {cause}. Check --tracking-uri or "
            "MLFLOW_TRACKING_URI."
        ) from error


def _probe_server(uri: str, *, again: bool = True) -> float:
    try:
        answer = http_request(
            get_default_host_creds(uri),
            "/health",
            "GET",
            max_retries=0,
            timeout=_TIMEOUT_S,
            raise_on_status=False,
        )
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
