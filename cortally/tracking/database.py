"""A store that is a database, opened without a server."""

import shlex
import time
from contextlib import suppress
from datetime import UTC
from pathlib import Path

from filelock import BaseFileLock
from sqlalchemy import URL, Engine, NullPool, create_engine, func, make_url, select

from cortally.base.atomic import drafted
from cortally.base.errors import StoreError
from cortally.base.folders import file_lock, share, state_folder
from cortally.base.hashing import hash_json
from cortally.tracking.failures import address
from cortally.tracking.migrations import RUNS, Age
from cortally.tracking.mlflow_private import initialize_tables

_BUSY_TIMEOUT_S = 60


def sqlite_uri(file: Path) -> str:
    """Return the URI of an embedded store. It is escaped only if it would name another file."""
    plain = f"sqlite:///{file}"
    if make_url(plain).database == str(file):
        return plain
    return URL.create("sqlite", database=str(file)).render_as_string()


def prepare_database(uri: str, file: Path | None) -> None:
    """Create the tables of a new database, and refuse one of another MLflow version.

    MLflow itself lets processes that start together break each other's tables, and upgrades an
    older database unasked, after which the server that owns it no longer starts.
    """
    if schema_age(uri, file) == "current":
        return
    with schema_lock(uri):
        age = schema_age(uri, file)
        if age == "absent":
            _create(uri, file)
        elif age == "newer":
            raise StoreError(
                f"The database {address(uri)} belongs to a newer MLflow, or to another program. "
                "Update MLflow here, or give its server's http:// address."
            )
        elif age == "older":
            remedy = (
                f"back it up, migrate and check it with:\n  cortally upgrade --tracking-uri "
                f"{shlex.quote(sqlite_uri(file))}"
                if file
                else "back it up and run 'mlflow db upgrade' on it."
            )
            raise StoreError(
                f"The database {address(uri)} belongs to an older MLflow. If a server uses it, "
                f"give that server's http:// address. Otherwise {remedy}"
            )


def schema_lock(uri: str) -> BaseFileLock:
    """Return the lock of whoever creates or migrates a database's tables."""
    return file_lock(state_folder("locks") / hash_json(address(uri))[:16])


def database_time(uri: str) -> float:
    """Return the time by the database server's clock."""
    with _engine(uri).connect() as connection:
        now = connection.scalar(select(func.current_timestamp()))
    return now.replace(tzinfo=now.tzinfo or UTC).timestamp() if now else time.time()


def _create(uri: str, file: Path | None) -> None:
    if file is None or file.exists():
        initialize_tables(_engine(uri))
        return
    # Built aside, so that an interruption leaves no half-made store.
    file.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), drafted(file) as draft:
        initialize_tables(_engine(sqlite_uri(draft)))
        share(draft)
        if file.exists():  # A colleague, whose lock is another, has made it meanwhile.
            raise FileExistsError(file)


def schema_age(uri: str, file: Path | None) -> Age:
    """Return how the database's tables compare with those of the installed MLflow."""
    if file and not file.exists():
        return "absent"
    with _engine(uri).connect() as connection:
        return RUNS.age(connection)


def _engine(uri: str) -> Engine:
    patience = {"timeout": _BUSY_TIMEOUT_S} if uri.startswith("sqlite") else {}
    return create_engine(uri, poolclass=NullPool, connect_args=patience)
