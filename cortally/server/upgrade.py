"""Backs up a stack, migrates its databases, starts it, and reads its artifacts back."""

import glob
import shutil
import time
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import quote

import requests

from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.base.shortages import size_text
from cortally.base.terminal import progress_bar
from cortally.server import programs, stack
from cortally.server.backup import check_backup, saved_artifacts, write_backup
from cortally.server.bucket import Bucket
from cortally.server.database import (
    Database,
    check_schema,
    migrate_databases,
    outdated_databases,
    runs_database,
)
from cortally.server.errors import LoginError, ServerError
from cortally.server.options import StackOptions
from cortally.server.state import ADMIN, State, load
from cortally.server.studies import renew_grants
from cortally.server.tracking_server import TrackingServer
from cortally.tracking.upgrade import Upgrade, backup_name

_LEAVING_S = 5
_READERS = 8
_ELSEWHERE = "Nothing is migrated. Make room, or name another folder with --backups."
_OTHER_CLIENTS = (
    "SELECT DISTINCT concat_ws(' at ', usename, host(client_addr)) FROM pg_stat_activity "
    "WHERE datname = current_database() AND pid <> pg_backend_pid() AND usename IS NOT NULL"
)


def upgrade_server(folder: Path, backups: Path | None) -> tuple[State, Upgrade | None]:
    """Leave the server running under the installed MLflow. Any step may be killed and repeated."""
    load(folder)  # Says so if there is no server, where 'up' would make one.
    with stack.configured(folder, StackOptions()) as state:
        stack.start_storage(state)
        check_schema(state, accept_older=True)
        outdated = outdated_databases(state)
        if not outdated:
            renew_grants(state)
            stack.start_tracking(state)
            return state, None
        programs.require(["pg_dump"], state.settings.programs)
        backups = backups or state.folder / "backups"
        _make_room(state, backups)
        TrackingServer(state).stop()
        for database, _ in outdated:
            _refuse_other_clients(database)
        backup = backups / backup_name(state.folder.name, ".zip")
        try:
            write_backup(state, backup)
        except ServerError as error:
            raise ServerError(f"{error} Nothing is migrated.") from error
        check_backup(backup)
        unchanged = migrate_databases(state)
        renew_grants(state)
        stack.start_tracking(state)
    try:
        unchanged["artifacts"] = _read_back(state, backup)
    except LoginError as error:
        warn(f"The artifacts, which no migration changes, were not read back. {error}")
    return state, Upgrade(backup, unchanged)


def _make_room(state: State, folder: Path) -> None:
    """Refuse a backup that would fill its disk, before the server is stopped for it."""
    ((database_size,),) = runs_database(state).query("SELECT pg_database_size(current_database())")
    needed = database_size + sum(Bucket(state).sizes().values())
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for leftover in folder.glob(f"{glob.escape(state.folder.name)}-before-upgrade-*.partial"):
            leftover.unlink()
        free = shutil.disk_usage(folder).free
    except OSError as error:
        raise ServerError(f"Cannot write in {folder}: {error.strerror}. {_ELSEWHERE}") from error
    if free < needed:
        raise ServerError(
            f"The backup needs {size_text(needed)}, and the disk of {folder} has "
            f"{size_text(free)} free. {_ELSEWHERE}"
        )


def _refuse_other_clients(database: Database) -> None:
    """They would write after the backup, and then to tables that they do not know."""
    deadline = time.monotonic() + _LEAVING_S
    while clients := database.query(_OTHER_CLIENTS):
        if time.monotonic() > deadline:
            raise ServerError(
                f"The database {database} is in use by {listing(name for (name,) in clients)}. "
                "Stop what is connected to it, such as another MLflow, and run this again."
            )
        time.sleep(0.2)


def _read_back(state: State, backup: Path) -> int:
    """Fetch every artifact through the new MLflow, and return how many equal the backup's."""
    with zipfile.ZipFile(backup) as archive:
        saved = {path: entry.CRC for path, entry in saved_artifacts(archive).items()}
    # MLflow has never served such names. They belong to others who write to the bucket.
    paths = [path for path in saved if not set(path) & set("#%\\")]
    pool, different = ThreadPoolExecutor(_READERS), []
    try:
        with progress_bar("Checking artifacts", len(paths)) as advance:
            for path, served in zip(
                paths, pool.map(partial(_served_crc, state), paths), strict=True
            ):
                advance()
                if served != saved[path]:
                    different.append(path)
    finally:
        pool.shutdown(cancel_futures=True)
    if different:
        raise ServerError(
            f"The server is upgraded and runs, but it does not return "
            f"{counted(len(different), 'artifact')} as they were, such as {different[0]!r}. See "
            f"{TrackingServer(state).log}. The backup {backup} has them."
        )
    return len(paths)


def _served_crc(state: State, path: str) -> int | None:
    url = f"{state.settings.local_url}/api/2.0/mlflow-artifacts/artifacts/{quote(path)}"
    crc = 0
    with requests.Session() as session:
        session.trust_env, session.auth = False, (ADMIN, state.secrets.admin_password)
        try:
            answer = session.get(url, stream=True, timeout=300)
            if answer.status_code == 401:
                raise LoginError(f"MLflow refuses the saved password of {ADMIN}.")
            answer.raise_for_status()
            for block in answer.iter_content(1 << 20):
                crc = zlib.crc32(block, crc)
        except requests.RequestException:
            return None
    return crc
