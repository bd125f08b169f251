"""The database of studies, and the locks by which commands take turns and show that they live.

A lock is a file's for SQLite, and an advisory one for PostgreSQL. Both end with their process.
"""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from sqlalchemy import (
    URL,
    Connection,
    NullPool,
    create_engine,
    func,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from cortally.base.errors import InputError, StoreError, redacted
from cortally.base.folders import (
    STUDY_STORAGE,
    file_lock,
    make_folder,
    restrict,
    restrict_tree,
    state_folder,
)
from cortally.base.hashing import hash_json
from cortally.base.imports import lacks_extra
from cortally.base.shortages import raise_if_shortage
from cortally.mlproject.tuning.sampling import quiet_optuna
from cortally.tracking.connection import sqlite_file

_FILE = "optuna.db"
_POLL_S = 0.05
_ELSEWHERE = "move that file to another disk, and name it with `storage`"
_REMEDY = f"Check `storage` or {STUDY_STORAGE}."


def storage_url(given: str | Path | None, tracking_uri: str) -> URL:
    """Return the storage that is named, or else a file beside the embedded store or in state."""
    named = str(given or os.environ.get(STUDY_STORAGE, ""))
    if not named:
        runs = sqlite_file(tracking_uri)
        named = str((runs.parent if runs else state_folder("studies")) / _FILE)
    file = sqlite_file(named) if "://" in named else Path(named).expanduser().absolute()
    if file and file.name != ":memory:" and not file.is_dir():
        return URL.create("sqlite", database=str(file.resolve()))
    with suppress(ArgumentError, ValueError):
        url = make_url(named)
        if url.get_backend_name() in ("postgresql", "postgres") and url.database:
            return url.set(drivername="postgresql+psycopg")
    raise InputError(
        f"{redacted(named)!r} cannot hold studies. Name a file such as {_FILE}, or a database as "
        "postgresql://user@host:port/name."
    )


@dataclass(frozen=True)
class Locks:
    """The locks of one database. They can be pickled, for this machine's workers."""

    url: URL

    def held(self, name: str, wait: bool = True) -> AbstractContextManager[bool]:
        """Take a lock for a block, which is told whether that worked."""
        take = self._file_lock if _is_embedded(self.url) else self._advisory_lock
        return take(hash_json(name)[:15], wait)

    @contextmanager
    def _file_lock(self, digest: str, wait: bool) -> Iterator[bool]:
        lock = file_lock(Path(f"{self.url.database}.locks", digest))
        with suppress(Timeout):
            lock.acquire(timeout=-1 if wait else 0, poll_interval=_POLL_S)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    @contextmanager
    def _advisory_lock(self, digest: str, wait: bool) -> Iterator[bool]:
        number = int(digest, 16)
        with _connect(self.url).execution_options(isolation_level="AUTOCOMMIT") as connection:
            # A host that loses power closes no connection. The server then notices in two minutes.
            for name, value in {"idle": 60, "interval": 10, "count": 6}.items():
                connection.execute(text(f"SET tcp_keepalives_{name} = {value}"))
            attempt = select(func.pg_try_advisory_lock(number))
            taken = bool(connection.scalar(attempt))
            while wait and not taken:
                time.sleep(_POLL_S)
                taken = bool(connection.scalar(attempt))
            try:
                yield taken
            finally:
                with suppress(SQLAlchemyError):
                    connection.execute(select(func.pg_advisory_unlock_all()))


@dataclass(frozen=True)
class Storage:
    """An open database of studies. ``address`` holds no password."""

    studies: RDBStorage
    locks: Locks
    address: str


FAILURES = (SQLAlchemyError, StorageInternalError)


@contextmanager
def open_storage(url: URL) -> Iterator[Storage]:
    """Connect, make the tables if need be, and explain any failure of the database in the block."""
    embedded = _is_embedded(url)
    address = str(url.database) if embedded else redacted(url.render_as_string()).partition("?")[0]
    try:
        locks = Locks(url)
        studies = _prepared(locks, address)
        try:
            with quiet_optuna():
                yield Storage(studies, locks, address)
        finally:
            studies.remove_session()
            studies.engine.dispose()
    except FAILURES as error:
        if embedded:
            raise_if_shortage(error, f"write the studies in {address}", _ELSEWHERE)
        # Not chained, because a driver's traceback may show the password.
        raise _unusable(address, error.__cause__ or error) from None
    except ModuleNotFoundError as error:
        if error.name != "psycopg":
            raise
        raise InputError(lacks_extra("A study on PostgreSQL", "psycopg", "server")) from None


def _is_embedded(url: URL) -> bool:
    return url.get_backend_name() == "sqlite"


def _patience(url: URL) -> dict[str, int]:
    return {"timeout": 60} if _is_embedded(url) else {"connect_timeout": 10}


def _connect(url: URL) -> Connection:
    return create_engine(url, poolclass=NullPool, connect_args=_patience(url)).connect()


def _prepared(locks: Locks, address: str) -> RDBStorage:
    url = locks.url
    try:
        if _is_embedded(url):
            make_folder(Path(address).parent)
        with _connect(url) as connection:
            tables = inspect(connection).get_table_names()
        if {"experiments", "runs"} <= set(tables):
            raise InputError(
                f"{address} is MLflow's database, which Optuna would break. Give the studies a "
                "file or a database of their own with `storage`."
            )
        if _is_embedded(url):
            restrict(Path(address))  # SQLite gives its journal the same mode.
            restrict_tree(Path(f"{address}.locks"))
        with locks.held("tables"):
            options = {"connect_args": _patience(url), "pool_pre_ping": True}
            return RDBStorage(url.render_as_string(hide_password=False), options)
    except (OSError, RuntimeError) as error:  # The second is for tables of another version.
        raise_if_shortage(error, f"write the studies in {address}", _ELSEWHERE)
        raise _unusable(address, error) from None


def _unusable(address: str, error: BaseException) -> StoreError:
    cause = redacted(str(getattr(error, "orig", error))).strip().partition("\n")[0].rstrip(".")
    return StoreError(f"Cannot use the studies in {address}: {cause}. {_REMEDY}")
