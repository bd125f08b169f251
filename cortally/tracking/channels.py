"""The two ways by which a run's writes reach the store.

``Direct`` sends each at once. ``Durable`` is for a run that takes time: it sends batches and a
heartbeat, and keeps a copy in the outbox.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from cortally.base.errors import CortallyError, InputError, StoreError
from cortally.base.terminal import say
from cortally.tracking.failures import StoreAwayError, explained
from cortally.tracking.heartbeat import beat_interval
from cortally.tracking.logged_models import send_model_input
from cortally.tracking.outbox.delivery import Delivery
from cortally.tracking.outbox.entries import (
    ModelRecord,
    OutboxEntry,
    RunRecord,
    StoredStatus,
    now_ms,
)
from cortally.tracking.outbox.recovery import deliver_kept, kept_notice
from cortally.tracking.schema import PARENT_KINDS, DatasetRow, Point, Tag
from cortally.tracking.sending import Texts, remove_tag, send_batch, send_dataset, send_files
from cortally.tracking.store import Store

UNDELIVERED = "undelivered-"


class Channel(Protocol):
    """Takes a run's writes."""

    @property
    def run_id(self) -> str: ...

    def add_values(self, points: Sequence[Point], params: Texts, tags: Texts) -> None: ...

    def add_files(self, files: Mapping[str, Path]) -> None: ...

    def add_dataset(self, dataset: DatasetRow) -> None: ...

    def add_model_input(self, model_id: str) -> None: ...

    def end(self, status: StoredStatus, tags: Texts) -> None: ...


@dataclass(frozen=True)
class Direct:
    """Sends each write at once, and fails if the store does not take it."""

    store: Store
    run_id: str

    @classmethod
    def create(cls, store: Store, name: str, tags: Texts) -> "Direct":
        """Start a run."""
        with _writing(store):
            run = store.client.create_run(store.experiment_id, tags=dict(tags), run_name=name)
        return cls(store, run.info.run_id)

    def add_values(self, points: Sequence[Point], params: Texts, tags: Texts) -> None:
        with _writing(self.store):
            send_batch(self.store.client, self.run_id, points, params, tags)

    def add_files(self, files: Mapping[str, Path]) -> None:
        with _writing(self.store):
            send_files(self.store.client, self.run_id, files)

    def add_dataset(self, dataset: DatasetRow) -> None:
        with _writing(self.store):
            send_dataset(self.store.client, self.run_id, dataset)

    def add_model_input(self, model_id: str) -> None:
        with _writing(self.store):
            send_model_input(self.store.client, self.run_id, model_id)

    def end(self, status: StoredStatus, tags: Texts) -> None:
        with _writing(self.store):
            self.store.client.set_terminated(self.run_id, status)
        self.add_values([], {}, tags)

    def rename(self, name: str) -> None:
        """Change the run's name."""
        with _writing(self.store):
            self.store.client.update_run(self.run_id, name=name)

    def remove_tag(self, tag: str) -> None:
        """Remove a tag, if it is there."""
        with _writing(self.store):
            remove_tag(self.store.client, self.run_id, tag)


def _writing(store: Store) -> AbstractContextManager[None]:
    return explained(store.uri, f"write to the experiment {store.experiment!r}")


class Durable:
    """Gathers writes in a record, which a thread sends, so that training waits for no request."""

    def __init__(self, store: Store, entry: OutboxEntry, record: RunRecord) -> None:
        self._store, self._entry, self._record = store, entry, record
        self._delivery = Delivery(store.client, store.uri, entry, record, store.experiment_id)
        self._health = self._delivery.health
        self._sending, self._ended = threading.Lock(), threading.Event()
        self._started = False

    @property
    def run_id(self) -> str:
        return self._record.run_id or UNDELIVERED + self._entry.token

    def start(self) -> None:
        """Open the run. A store that has taken files before may be away for now."""
        interval = beat_interval()
        self._entry.save(self._record)
        if self._proven and self._record.tags[Tag.KIND] not in PARENT_KINDS:
            if not self._health.resting:
                deliver_kept(self._store.client, self._store.uri, wait=False)
            self._unless_away(self._delivery.start)
        else:
            self._delivery.start()
        self._started = True
        threading.Thread(target=self._beat, args=(interval,), name="cortally", daemon=True).start()

    def add_values(self, points: Sequence[Point], params: Texts, tags: Texts) -> None:
        self._check_open()
        for key, value in params.items():
            if self._record.params.get(key, value) != value:
                raise InputError(f"The param {key} is logged already, and MLflow cannot change it.")
        self._record.metrics.extend(points)
        self._record.params.update(params)
        self._record.tags.update(tags)

    def add_files(self, files: Mapping[str, Path]) -> None:
        self._check_open()
        for name, path in files.items():
            self._entry.add_file(path, name)
            self._record.files.append(name)
        if not self._proven:
            with self._sending:
                self._delivery.send_files()

    def add_dataset(self, dataset: DatasetRow) -> None:
        self._check_open()
        self._record.datasets.append(dataset)

    def add_model_input(self, model_id: str) -> None:
        self._check_open()
        self._record.model_inputs.append(model_id)

    def add_model(self, model: ModelRecord, files: Mapping[str, Path]) -> None:
        """Keep a trained model, which is sent when the run has finished."""
        self._check_open()
        for name, path in files.items():
            self._entry.add_file(path, name)
        self._record.model = model

    def end(self, status: StoredStatus, tags: Texts) -> None:
        """Put the whole run on disk, then deliver it if the store is there."""
        record = self._record
        record.tags.update(tags)
        record.status, record.end_time = status, now_ms()
        self._ended.set()
        if not (self._started or record.run_id):
            self._entry.discard()
            return
        try:
            self._entry.save(record)
        except StoreError:
            self._finish()  # The disk is full, so the store is the only place for it.
            return
        try:
            delivered = self._unless_away(self._finish, anyway=not self._proven)
        except CortallyError as error:
            if status == "FINISHED":
                raise StoreError(f"{error}\n{kept_notice(1)}") from error
            self._entry.discard()
        else:
            if status == "FINISHED" and not delivered:
                say(f"The store is away. {kept_notice(1)}")

    @property
    def _proven(self) -> bool:
        return self._record.experiment in self._health.took_artifacts

    def _finish(self) -> None:
        with self._sending:
            self._delivery.finish()
        self._entry.discard()

    def _unless_away(self, send: Callable[[], None], *, anyway: bool = False) -> bool:
        if anyway or not self._health.resting:
            with suppress(StoreAwayError):
                send()
                return True
        return False

    def _beat(self, interval: float) -> None:
        while not self._ended.wait(interval):
            self._entry.touch()
            # Whatever fails here is sent again, and reported if it still fails at the end.
            with self._sending, suppress(Exception):
                if not self._ended.is_set():
                    self._delivery.update()

    def _check_open(self) -> None:
        if self._ended.is_set():
            raise InputError("This run has ended. Log inside its 'with' block.")
