"""Decides which tracking store is meant, and fails quickly if it cannot be reached."""

import re
from pathlib import Path

import mlflow
import requests
from mlflow import MlflowClient

from cortally.base.errors import InputError, StoreError, redacted
from cortally.tracking.schema import DEFAULT_TRACKING_URI

_SQLITE = "sqlite:///"
_TIMEOUT_S = 10


def resolve_uri(given: str | None) -> str:
    """Return the URI given, or else MLflow's own setting, or else ``mlflow.db`` here."""
    uri = given or (
        mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else DEFAULT_TRACKING_URI
    )
    file = sqlite_file(uri)
    return f"{_SQLITE}{file}" if file and "?" not in uri else uri


def sqlite_file(uri: str) -> Path | None:
    """Return the file of an embedded store, or None for any other store."""
    if not uri.startswith(_SQLITE):
        return None
    return Path(uri.removeprefix(_SQLITE).partition("?")[0]).expanduser().absolute()


def is_server(uri: str) -> bool:
    """Whether the store is a tracking server."""
    return uri.startswith(("http://", "https://"))


def connect(uri: str, *, create: bool) -> MlflowClient:
    """Return a client of a store that answers. MLflow itself would retry for minutes."""
    file = sqlite_file(uri)
    if file and not file.exists() and not create:
        raise InputError(
            f"There are no runs: {file} does not exist. Make some with 'cortally run', or name "
            "another store with --tracking-uri."
        )
    if "://" not in uri and not uri.startswith(("databricks", "file:")):
        raise InputError(
            f"{uri!r} is not a tracking URI. Use sqlite:///path/to/mlflow.db or http://host:port."
        )
    try:
        if is_server(uri):
            _probe_server(uri)
        elif re.match(r"(postgresql|mysql|mssql)\b", uri):
            _probe_database(uri)
        return MlflowClient(uri)
    except StoreError:
        raise
    except Exception as error:  # Each database driver has its own exceptions.
        cause = redacted(str(error)).strip().partition("\n")[0].rstrip(".")
        raise StoreError(
            f"Cannot open the tracking store {redacted(uri)}: {cause}. Check --tracking-uri or "
            "MLFLOW_TRACKING_URI."
        ) from error


def _probe_server(uri: str) -> None:
    try:
        status = requests.get(f"{uri.rstrip('/')}/health", timeout=_TIMEOUT_S).status_code
    except requests.exceptions.SSLError:
        return  # It answers, and MLflow's client has its own certificate settings.
    except requests.RequestException as error:
        cause = "no answer" if isinstance(error, requests.Timeout) else "no connection"
    else:
        if status < 500:
            return
        cause = f"status {status}"
    raise StoreError(
        f"Cannot reach the MLflow server at {redacted(uri)} ({cause}). Start it, or correct "
        "--tracking-uri or MLFLOW_TRACKING_URI."
    )


def _probe_database(uri: str) -> None:
    from sqlalchemy import NullPool, create_engine

    create_engine(uri, poolclass=NullPool).connect().close()
