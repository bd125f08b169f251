"""Tells a store that is away from one that refuses, and says what to do about either."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

import requests
from mlflow.exceptions import MlflowException

from cortally.base.errors import CortallyError, StoreError, describe, redacted
from cortally.base.shortages import is_disk_full, raise_if_shortage

_TRY_AGAIN = (408, 429)
_SERVER_FULL = "the server's disk is full"  # As the team's server says it.
_S3_LOGIN = re.compile(
    "Credentials?(Retrieval)?Error|ProfileNotFound|AccessDenied|InvalidAccessKeyId|"
    "SignatureDoesNotMatch|ExpiredToken|InvalidToken"
)


# MLflow logs a page of traceback for each database error, and then raises that error as well.
logging.getLogger("mlflow.store.db.utils").addFilter(lambda record: not record.exc_info)


class StoreAwayError(StoreError):
    """The store did not answer or broke down, so a later try may work."""


class NotAllowedError(StoreError):
    """The team's server keeps this login from a change, as to a colleague's run."""


def address(uri: str) -> str:
    """Return a store's URI without the parts that can hold a password."""
    return redacted(uri).partition("?")[0].rstrip("/")


def is_absent(error: MlflowException, *, or_hidden: bool = False) -> bool:
    """Whether a store says that it has no run, experiment or model of the ID that was asked for.

    With ``or_hidden``, one that this login may not read counts as absent too.
    """
    if error.error_code == "PERMISSION_DENIED":
        return or_hidden
    return error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


def is_refused(error: MlflowException) -> bool:
    """Whether the store has answered and will not do this, so that another try is of no use."""
    return _is_refusal(_status(error))


@contextmanager
def explained(uri: str, doing: str) -> Iterator[None]:
    """Turn MLflow's errors into cortally's. ``doing`` completes 'Cannot …'."""
    try:
        yield
    except (MlflowException, requests.RequestException) as error:
        raise store_failure(error, f"Cannot {doing} at {address(uri)}") from error


def store_failure(error: Exception, what: str) -> StoreError:
    """Add the cause and the remedy to ``what``, which says what could not be done."""
    if is_disk_full(error):
        return StoreError(f"{what}: the store's disk is full. Free some space there.")
    status = _status(error)
    if status == 401:
        return StoreError(
            f"{what}: the login is missing or wrong. Set MLFLOW_TRACKING_USERNAME and "
            "MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN."
        )
    if status == 403 and "Invalid Host header" in str(error):
        return StoreError(
            f"{what}: the server does not answer to this host name. Use the one it was started "
            "with, or add this one to its --allowed-hosts."
        )
    reason = re.search(r'Not allowed: ([^"]+)', str(error))
    if status == 403 and reason:
        return NotAllowedError(f"{what}. {reason[1]}")
    if status == 403:
        return StoreError(
            f"{what}: this login has no permission. Ask the server's admin for it, or use "
            "another `experiment`. With read access, 'cortally benchmark --no-log' makes a report."
        )
    if _is_refusal(status):
        return StoreError(f"{what}: MLflow refused it. {describe(error)}")
    return StoreAwayError(f"{what}: the store broke off. {describe(error)}")


@contextmanager
def artifacts_explained(location: str, doing: str) -> Iterator[None]:
    """Do the same for a transfer of files. ``doing`` is 'store' or 'read'."""
    try:
        yield
    except CortallyError:
        raise
    except Exception as error:  # Each kind of artifact store has its own exceptions.
        is_stores_disk = _SERVER_FULL in str(error) if doing == "read" else is_disk_full(error)
        if not is_stores_disk:
            raise_if_shortage(error, f"{doing} artifacts")
        raise _artifact_failure(error, redacted(location), doing) from error


def _artifact_failure(error: Exception, location: str, doing: str) -> StoreError:
    what, cause = f"Cannot {doing} artifacts at {location}", describe(error).rstrip(".")
    if _is_refusal(_status(error)) or is_disk_full(error):
        return store_failure(error, what)
    if location.startswith(("mlflow-artifacts:", "http:", "https:")):
        return StoreAwayError(
            f"{what}: the server cannot reach its artifact store, or is away itself. Check both. "
            f"{cause}."
        )
    if isinstance(error, PermissionError) and location.startswith(("file:", "/")):
        return StoreError(
            f"{what}: {error.strerror}. Ask its owner for access. An embedded store is shared by "
            "'chgrp -R GROUP FOLDER' and 'chmod 2770 FOLDER' on its folder, before its owner's "
            "next run."
        )
    remedy = (
        "set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, outside AWS, MLFLOW_S3_ENDPOINT_URL"
        if location.startswith("s3:")
        else "give this machine access to that place"
    )
    refused = isinstance(error, PermissionError) or _S3_LOGIN.search(repr(error))
    kind = StoreError if refused else StoreAwayError
    return kind(
        f"{what}: {cause}. In this experiment each client transfers its own files, so {remedy}. "
        "Or use a new `experiment` on a server that proxies artifacts."
    )


def _status(error: Exception) -> int:
    if isinstance(error, MlflowException):
        return error.get_http_status_code()
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code
    return 500


def _is_refusal(status: int) -> bool:
    return 400 <= status < 500 and status not in _TRY_AGAIN
