"""Backs up, migrates and checks a database that is a file."""

import os
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import psutil
from sqlalchemy import Connection, NullPool, create_engine, inspect
from sqlalchemy.exc import SQLAlchemyError

from cortally.base.atomic import drafted
from cortally.base.errors import InputError, StoreError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.base.terminal import say
from cortally.tracking.database import schema_lock, sqlite_uri
from cortally.tracking.local_artifacts import follow_move, local_path
from cortally.tracking.migrations import MLFLOW, ChangedDataError, Schema, age, migrate
from cortally.tracking.schema import Kind, Tag

_BUSY_TIMEOUT_S = 10
# Each run's folder, and whether it must hold files, as every result that cortally trained does.
_FOLDERS = f"""
    SELECT artifact_uri, status = 'FINISHED' AND run_uuid IN
        (SELECT run_uuid FROM tags WHERE key = '{Tag.KEY}'
        INTERSECT SELECT run_uuid FROM tags WHERE key = '{Tag.KIND}' AND value = '{Kind.TRAIN}')
    FROM runs WHERE artifact_uri LIKE 'file:///%' OR artifact_uri LIKE '/%'
"""


@dataclass(frozen=True)
class Upgrade:
    """A finished migration: its backup, and the counts of the rows that it left unchanged."""

    backup: Path
    unchanged: dict[str, int]


def backup_name(stem: str, suffix: str) -> str:
    """Return a name with the time in it, so that no later upgrade replaces the backup."""
    return f"{stem}-before-upgrade-{datetime.now():%Y-%m-%d-%H%M%S}{suffix}"


def upgrade_store(file: Path, backups: Path | None) -> Upgrade | None:
    """Migrate an embedded store, and look for its artifacts."""
    done = upgrade_file(file, MLFLOW, backups)
    if done:
        follow_move(file)
        done.unchanged["artifacts"] = _count_artifacts(file)
    return done


def upgrade_file(file: Path, schemas: Sequence[Schema], backups: Path | None) -> Upgrade | None:
    """Migrate an SQLite database, unless it is up to date. The backup goes beside it by default.

    The file is changed in place, in one transaction. If a migrated copy took its place, a process
    that had just opened the old one would write to a file that no longer has a name.
    """
    uri, library = sqlite_uri(file), schemas[0].library
    # Python's driver would begin no transaction for a change of tables.
    options = {"timeout": _BUSY_TIMEOUT_S, "isolation_level": None}
    engine = create_engine(uri, poolclass=NullPool, connect_args=options)
    try:
        with schema_lock(uri), engine.connect() as connection:
            schema_age = age(connection, schemas)
            if schema_age == "absent" and inspect(connection).get_table_names():
                raise InputError(f"{file} is not a database of {library}.")
            if schema_age == "newer":
                raise StoreError(f"{file} belongs to a newer {library}. Update {library} here.")
            if schema_age != "older":
                return None
            # In this mode the lock outlasts its transaction, so nobody writes after the backup.
            for statement in ("PRAGMA locking_mode = EXCLUSIVE", "BEGIN EXCLUSIVE", "COMMIT"):
                connection.exec_driver_sql(statement)
            users = _other_users(file)
            if users:
                raise _in_use(file, users)
            backup = _back_up(connection, file, backups or file.parent)
            say(f"Migrating {file}")
            connection.exec_driver_sql("BEGIN")
            unchanged = migrate(connection, schemas)
            connection.commit()
    except (ChangedDataError, SQLAlchemyError) as error:
        cause = getattr(error, "orig", error)
        if getattr(cause, "sqlite_errorname", None) == "SQLITE_BUSY":
            raise _in_use(file, _other_users(file) or ["another program"]) from error
        raise StoreError(f"Cannot upgrade {file}: {cause}. It is unchanged.") from error
    return Upgrade(backup, unchanged)


def _count_artifacts(file: Path) -> int:
    with closing(sqlite3.connect(file)) as database:
        folders = database.execute(_FOLDERS).fetchall()
    n_files, empty = 0, []
    for uri, has_files in folders:
        folder = local_path(uri)
        n_here = sum(path.is_file() for path in folder.rglob("*"))
        n_files += n_here
        if has_files and not n_here:
            empty.append(folder)
    if empty:
        warn(
            f"The artifacts of {counted(len(empty), 'finished run')} are missing, such as those in "
            f"{empty[0]}. An upgrade touches no artifact, so look for them in your other backups."
        )
    return n_files


def _other_users(file: Path) -> list[str]:
    """They checked the schema when they opened the file, and would go on writing to the new one."""
    path, users = str(file.resolve()), []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and any(f.path == path for f in process.open_files()):
                users.append(f"{process.name()} (process {process.pid})")
    return users


def _in_use(file: Path, users: list[str]) -> StoreError:
    return StoreError(
        f"{file} is in use by {listing(users)}. Let training finish, stop any 'mlflow ui' or "
        "notebook that has it open, and run this again."
    )


def _back_up(connection: Connection, file: Path, folder: Path) -> Path:
    say(f"Saving {file}")
    source = connection.connection.driver_connection
    assert source
    backup = folder / backup_name(file.stem, file.suffix)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with drafted(backup, draft=folder / f".{file.name}.backup.partial") as draft:
            draft.touch(mode=0o600)
            with closing(sqlite3.connect(draft)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                source.backup(copy)
                (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise StoreError(
                    f"{file} is damaged, so it is not upgraded. SQLite says: {verdict}"
                )
            shutil.copymode(file, draft)
    except (OSError, sqlite3.Error) as error:
        raise StoreError(
            f"Cannot write a backup in {folder}: {getattr(error, 'strerror', error)}. {file} is "
            "unchanged. Make room, or name another folder with --backups."
        ) from error
    return backup
