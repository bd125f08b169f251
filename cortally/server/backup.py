"""The databases and the artifacts of a stack, together in one zip file."""

import hashlib
import json
import os
import shutil
import tempfile
import zipfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.base.terminal import progress_bar, say
from cortally.server import programs, stack
from cortally.server.bucket import Bucket
from cortally.server.database import (
    Database,
    check_schema,
    migrate_databases,
    runs_database,
    studies_database,
)
from cortally.server.errors import MissingDataError, ServerError
from cortally.server.options import StackOptions
from cortally.server.state import ADMIN, Restore, State, has_stack, load, locked, private_file
from cortally.server.tracking_server import TrackingServer
from cortally.tracking.migrations import summary

_FORMAT = 1
_MANIFEST, _RUNS, _STUDIES, _ARTIFACTS = "backup.json", "mlflow.dump", "optuna.dump", "artifacts/"
_NEVER_REPLACES = (
    "and a backup never replaces data. Restore into a new --dir, without running 'up' on it first."
)


def back_up(folder: Path, file: Path) -> int:
    """Write a backup while the stack is in use, and return the number of artifacts in it."""
    programs.require(["pg_dump"], load(folder).settings.programs)
    if os.path.lexists(file):
        raise InputError(f"{file} exists. Name a new file, such as backup-2027-01-31.zip.")
    with locked(folder):
        state = load(folder)
        stack.check_data(state)
        try:
            runs_database(state).check()
            Bucket(state).check()
        except MissingDataError:
            raise
        except ServerError as error:
            raise ServerError(f"{error} Run 'cortally server up' first.") from error
        return write_backup(state, file)


def write_backup(state: State, file: Path) -> int:
    """Do the same for a caller that holds the stack's lock, and has tried its storage.

    The database goes first. A run is FINISHED only once its artifacts are stored, so every
    finished run of the snapshot has them all in the bucket by the time that it is listed.
    """
    runs, studies, bucket = runs_database(state), studies_database(state), Bucket(state)
    try:
        with private_file(file) as output, zipfile.ZipFile(output, "w") as archive:
            _write_database(archive, _RUNS, runs, file.parent)
            if runs.has_sibling(studies):
                _write_database(archive, _STUDIES, studies, file.parent)
            count = _write_artifacts(archive, bucket)
            manifest = {
                "format": _FORMAT,
                "made": datetime.now(UTC).isoformat(timespec="seconds"),
                "mlflow": version("mlflow"),
            }
            archive.writestr(_MANIFEST, json.dumps(manifest, indent=2))
    except OSError as error:
        raise ServerError(f"Cannot write {file}: {error.strerror}.") from error
    names = _experiments_outside(runs, bucket)
    if names:
        warn(f"The backup lacks the artifacts of {names}, which are not under {bucket.uri}.")
    if not count and runs.query("SELECT 1 FROM runs WHERE status = 'FINISHED' LIMIT 1"):
        warn(f"There are finished runs, but {bucket} holds no artifacts. Check that it is whole.")
    return count


def restore(folder: Path, file: Path, options: StackOptions) -> State:
    """Start a new stack that holds a backup. Nothing that exists is written over."""
    old = load(folder) if has_stack(folder) else None
    programs.require(["pg_restore"], old.settings.programs if old else None)
    if old:
        _refuse_a_server(old)
    check_backup(file)
    with (
        zipfile.ZipFile(file) as archive,
        stack.configured(folder, options, restoring=True) as state,
    ):
        _refuse_a_server(state)  # Another command may have held the lock.
        progress = _begin(state, archive)
        stack.start_storage(state)
        runs, studies, bucket = runs_database(state), studies_database(state), Bucket(state)
        targets = {_STUDIES: studies, _RUNS: runs}
        if _STUDIES not in archive.namelist():
            del targets[_STUDIES]
        elif not runs.has_sibling(studies):
            warn(f"Optuna's studies are not restored, as there is no {studies}.")
            del targets[_STUDIES]
        filled = [name for name, database in targets.items() if not database.is_empty()]
        if progress.stage == "artifacts" and filled:
            raise InputError(f"The database {targets[filled[0]]} has tables, {_NEVER_REPLACES}")
        _read_artifacts(archive, bucket)
        progress.stage = "databases"
        state.save()
        for name, database in targets.items():
            if name in filled:
                continue  # An earlier try loaded it, and that happens wholly or not at all.
            say(f"Restoring the database {database.url.database}")
            with tempfile.TemporaryFile(dir=folder) as dump, archive.open(name) as member:
                shutil.copyfileobj(member, dump)
                dump.flush()
                dump.seek(0)
                database.load(dump)
        check_schema(state, accept_older=True)
        unchanged = migrate_databases(state)  # The file stays as the way back.
        if unchanged:
            say(summary(unchanged))
        _take_over_admin(runs, state)
        progress.stage = "start"
        state.save()
        stack.start_tracking(state)
        names = _experiments_outside(runs, bucket)
        if names:
            warn(f"The runs of {names} still look for their artifacts outside {bucket.uri}.")
    return state


def _refuse_a_server(state: State) -> None:
    if state.in_use or (TrackingServer(state).folder.exists() and not state.settings.restore):
        raise InputError(f"{state.folder} has a server, {_NEVER_REPLACES}")


def _begin(state: State, archive: zipfile.ZipFile) -> Restore:
    """Note the restore in the folder, or take up the one that was cut short."""
    backup = hash_json([[entry.filename, entry.CRC] for entry in archive.infolist()])
    progress = state.settings.restore or Restore(backup=backup)
    if progress.backup != backup:
        raise InputError(
            f"{state.folder} holds a part of another backup. Restore that file again, or use a "
            "new --dir."
        )
    state.settings.restore = progress
    state.save()
    return progress


def _write_database(archive: zipfile.ZipFile, name: str, database: Database, spare: Path) -> None:
    say(f"Saving the database {database.url.database}")
    with tempfile.TemporaryFile(dir=spare) as dump:
        database.dump(dump)
        dump.seek(0)
        _write(archive, name, dump)


def _write_artifacts(archive: zipfile.ZipFile, bucket: Bucket) -> int:
    paths, count = bucket.paths(), 0
    with bucket.client() as s3, progress_bar("Saving artifacts", len(paths)) as advance:
        for path in paths:
            advance()
            try:
                stored = s3.get_object(Bucket=bucket.name, Key=bucket.prefix + path)
            except s3.exceptions.NoSuchKey:
                continue  # It was deleted after the listing.
            _write(archive, _ARTIFACTS + path, stored["Body"], stored.get("ContentType", ""))
            count += 1
    return count


def _write(archive: zipfile.ZipFile, name: str, source: IO[bytes], media_type: str = "") -> None:
    entry = zipfile.ZipInfo(name, datetime.now().timetuple()[:6])
    entry.comment = media_type.encode()
    with archive.open(entry, "w", force_zip64=True) as member:
        shutil.copyfileobj(source, member)


def check_backup(file: Path) -> None:
    """Refuse a file unless it is a backup, and every byte of it passes its checksum."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            archive.getinfo(_RUNS)
            damaged = archive.testzip()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
        raise InputError(f"{file} is not a whole file from 'cortally server backup'.") from error
    if damaged:
        raise InputError(f"{file} is damaged at {damaged!r}. Use another copy.")
    if manifest.get("format") != _FORMAT:
        raise InputError(f"{file} is from a later cortally. Upgrade cortally to restore it.")


def saved_artifacts(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return a backup's artifacts by their paths in the bucket."""
    return {
        entry.filename.removeprefix(_ARTIFACTS): entry
        for entry in archive.infolist()
        if entry.filename.startswith(_ARTIFACTS)
    }


def _read_artifacts(archive: zipfile.ZipFile, bucket: Bucket) -> None:
    entries = saved_artifacts(archive)
    with bucket.client() as s3:
        for path in entries.keys() & bucket.paths():
            stored = s3.get_object(Bucket=bucket.name, Key=bucket.prefix + path)["Body"]
            with archive.open(entries.pop(path)) as member:
                if _digest(stored) != _digest(member):
                    raise InputError(
                        f"{bucket.uri}/{path} differs from the backup's, and a backup never "
                        "replaces data. Name an empty prefix with --bucket, and a new --dir."
                    )
        with progress_bar("Restoring artifacts", len(entries)) as advance:
            for path, entry in entries.items():
                media_type = {"ContentType": entry.comment.decode()} if entry.comment else {}
                options = media_type | bucket.upload_options()
                with archive.open(entry) as member:
                    s3.upload_fileobj(member, bucket.name, bucket.prefix + path, options)
                advance()


def _digest(stream: Any) -> bytes:
    digest = hashlib.sha256()
    while block := stream.read(1 << 20):
        digest.update(block)
    return digest.digest()


def _take_over_admin(runs: Database, state: State) -> None:
    """Give the restored administrator this stack's password, as a backup holds no secrets."""
    from werkzeug.security import generate_password_hash

    hashed = generate_password_hash(state.secrets.admin_password)
    runs.query("UPDATE users SET password_hash = %s WHERE username = %s", hashed, ADMIN)


def _experiments_outside(runs: Database, bucket: Bucket) -> str:
    rows = runs.query("SELECT name, artifact_location FROM experiments ORDER BY name")
    inside = ("mlflow-artifacts:", f"{bucket.uri}/")
    return listing(repr(name) for name, where in rows if not f"{where}/".startswith(inside))
