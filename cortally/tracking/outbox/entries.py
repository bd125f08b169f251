"""Runs on their way to a store: a folder each, with ``run.json``, its files, and a lock.

The process that writes or delivers a run holds its lock. The system frees it if that process dies.
"""

import os
import shutil
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cortally.base.atomic import replacing, sync
from cortally.base.errors import StoreError
from cortally.base.folders import make_folder, restrict_entries, state_folder
from cortally.base.shortages import is_disk_full
from cortally.tracking.logged_models import ScoredOn
from cortally.tracking.schema import DatasetRow, Point

StoredStatus = Literal["RUNNING", "FINISHED", "FAILED", "KILLED"]

# Some network disks lock for each host alone, and some do not lock a process against itself.
_held: set[Path] = set()


def now_ms() -> int:
    """Return the time as MLflow counts it."""
    return int(time.time() * 1000)


class ModelRecord(BaseModel):
    """The model that a run has trained. It also gets the run's params.

    ``scores`` are the keys of those of the run's metrics that are linked to it.
    """

    model_config = ConfigDict(extra="forbid")

    files: list[str]
    params: dict[str, str]
    scores: list[str]
    scored_on: ScoredOn | None


class RunRecord(BaseModel):
    """All of a run but its files. ``store`` is the store's identity.

    In format 1 that lacks the workspace, so the run may belong to any of its store's.
    """

    model_config = ConfigDict(ser_json_inf_nan="constants", extra="forbid")

    format: Literal[1, 2] = 2
    store: str
    experiment: str
    experiment_created: int | None = None
    name: str
    host: str = Field(default_factory=socket.gethostname)
    start_time: int = Field(default_factory=now_ms)
    end_time: int | None = None
    status: StoredStatus = "RUNNING"
    run_id: str | None = None
    tags: dict[str, str] = {}
    params: dict[str, str] = {}
    metrics: list[Point] = []
    datasets: list[DatasetRow] = []
    files: list[str] = []
    model_inputs: list[str] = []
    model: ModelRecord | None = None
    supersedes: list[str] = []


class OutboxEntry:
    """One run's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.token = folder, folder.name
        self._record = folder / "run.json"
        self._saving = threading.Lock()

    @classmethod
    def new(cls) -> "OutboxEntry":
        """Make an empty one, which only its user can read, or the group of a shared folder."""
        folder = state_folder("outbox") / uuid.uuid4().hex
        with _writing(folder.parent):
            restrict_entries(make_folder(folder).parent, "[0-9a-f]{32}")
            sync(folder.parent)
        return cls(folder)

    @contextmanager
    def held(self, wait_s: float = 0) -> Iterator[bool]:
        """Take the lock, and yield whether that worked. An entry without a record is removed."""
        lock = FileLock(self.folder / "lock", mode=0o600)
        if self.folder not in _held:
            with suppress(Timeout, FileNotFoundError, PermissionError):
                lock.acquire(timeout=wait_s)
        if not lock.is_locked:
            yield False
            return
        _held.add(self.folder)
        try:
            yield True
        finally:
            done = not self._record.exists()
            lock.release()
            _held.discard(self.folder)
            if done:
                shutil.rmtree(self.folder, ignore_errors=True)

    def read(self) -> RunRecord | None:
        """Return the record, or None if there is none, yet or any longer."""
        try:
            return RunRecord.model_validate_json(self._record.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError) as error:
            raise StoreError(
                f"Cannot read the undelivered run in {self.folder}. It is damaged, another "
                "user's, or from a newer cortally. Update cortally, or delete that folder."
            ) from error

    def save(self, record: RunRecord) -> None:
        """Replace the record in one step that outlasts a loss of power."""
        with self._saving, _writing(self.folder), replacing(self._record, durable=True) as file:
            file.write(record.model_dump_json().encode())

    def discard(self) -> None:
        """Drop the record, so that the folder goes when its lock is released."""
        self._record.unlink(missing_ok=True)

    def file(self, name: str) -> Path:
        """Return the copy of the artifact ``name``."""
        return self.folder / "files" / name

    def add_file(self, source: Path, name: str) -> None:
        """Copy an artifact in. An earlier one of that name may be uploading, and stays whole."""
        with (
            source.open("rb") as content,
            _writing(self.folder),
            replacing(self.file(name), durable=True) as copy,
        ):
            shutil.copyfileobj(content, copy)

    def age_s(self) -> float:
        """Return the time since it last changed."""
        try:
            return time.time() - self.folder.stat().st_mtime
        except OSError:
            return 0

    def touch(self) -> None:
        """Show that its run is alive."""
        with suppress(OSError):
            os.utime(self.folder)


def waiting_entries() -> list[OutboxEntry]:
    """Return the entries that this process is not working on, oldest first."""
    try:
        folders = list(state_folder("outbox").glob("[0-9a-f]" * 32))
    except PermissionError:
        return []
    entries = [OutboxEntry(folder) for folder in folders if folder not in _held]
    return sorted(entries, key=lambda entry: -entry.age_s())


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "the disk is full" if is_disk_full(error) else error.strerror
        raise StoreError(
            f"Cannot write to {folder}, where a run is kept until the store has it: "
            f"{cause}. Make room, or set CORTALLY_STATE to another lasting folder."
        ) from error
