"""A store that is a database, opened without a server."""

import os
import time
from contextlib import suppress
from datetime import UTC
from functools import cache
from pathlib import Path

from alembic.script import ScriptDirectory
from filelock import FileLock
from mlflow.store.db import utils as migrations
from sqlalchemy import Engine, NullPool, create_engine, func, select

from cortally.base.errors import StoreError
from cortally.base.folders import state_folder
from cortally.base.hashing import hash_json
from cortally.tracking.failures import address

_BUSY_TIMEOUT_S = 60


def prepare_database(uri: str, file: Path | None) -> None:
    """Create the tables of a new database, and refuse one of another MLflow version.

    MLflow itself lets processes that start together break each other's tables, and upgrades an
    older database unasked, after which the server that owns it no longer starts.
    """
    known = _revisions()
    if _revision(uri, file) == known[0]:
        return
    with FileLock(state_folder("locks") / hash_json(address(uri))[:16]):
        found = _revision(uri, file)
        if found is None:
            _create(uri, file)
        elif found not in known:
            raise StoreError(
                f"The database {address(uri)} belongs to a newer MLflow, or to another program "
                f"(schema {found}). Update MLflow here, or give its server's http:// address."
            )
        elif found != known[0]:
            raise StoreError(
                f"The database {address(uri)} belongs to an older MLflow (schema {found}). Give "
                "its server's http:// address. Or back it up and run 'mlflow db upgrade' on it, "
                "after which the older MLflow cannot open it."
            )


def database_time(uri: str) -> float:
    """Return the time by the database server's clock."""
    with _engine(uri).connect() as connection:
        now = connection.scalar(select(func.current_timestamp()))
    return now.replace(tzinfo=now.tzinfo or UTC).timestamp() if now else time.time()


def _create(uri: str, file: Path | None) -> None:
    if file is None or file.exists():
        migrations._initialize_tables(_engine(uri))
        return
    # Built aside, so that an interruption leaves no half-made store.
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        migrations._initialize_tables(_engine(f"sqlite:///{draft}"))
        if not file.exists():
            draft.replace(file)
    finally:
        with suppress(OSError):
            draft.unlink()


def _revision(uri: str, file: Path | None) -> str | None:
    return None if file and not file.exists() else migrations._get_schema_version(_engine(uri))


@cache
def _revisions() -> list[str]:
    """The schemas that this MLflow knows, newest first."""
    scripts = ScriptDirectory.from_config(migrations._get_alembic_config(""))
    return [script.revision for script in scripts.walk_revisions()]


def _engine(uri: str) -> Engine:
    patience = {"timeout": _BUSY_TIMEOUT_S} if uri.startswith("sqlite") else {}
    return create_engine(uri, poolclass=NullPool, connect_args=patience)
