"""The ways by which a run's writes reach the store, and the plain one."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from cortally.tracking.failures import explained
from cortally.tracking.outbox import DatasetEntry, Point, Status
from cortally.tracking.sending import Texts, remove_tag, send_batch, send_dataset, send_files
from cortally.tracking.store import Store


class Channel(Protocol):
    """Takes a run's writes."""

    @property
    def run_id(self) -> str: ...

    def add_values(self, points: Sequence[Point], params: Texts, tags: Texts) -> None: ...

    def add_files(self, files: Mapping[str, Path]) -> None: ...

    def add_dataset(self, entry: DatasetEntry) -> None: ...

    def end(self, status: Status, tags: Texts) -> None: ...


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

    def add_dataset(self, entry: DatasetEntry) -> None:
        with _writing(self.store):
            send_dataset(self.store.client, self.run_id, entry)

    def end(self, status: Status, tags: Texts) -> None:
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
