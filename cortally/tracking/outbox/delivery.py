"""Brings a store up to date with a run's record. Any step may be interrupted and repeated."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from cortally.base.errors import StoreError
from cortally.base.phrases import listing
from cortally.tracking import heartbeat
from cortally.tracking.connection import find_run, health_of, named_experiment
from cortally.tracking.failures import NotAllowedError, StoreAwayError
from cortally.tracking.logged_models import send_model, send_model_input
from cortally.tracking.outbox.entries import ModelRecord, OutboxEntry, RunRecord
from cortally.tracking.schema import Artifact, Tag
from cortally.tracking.sending import send_batch, send_dataset, send_files


@dataclass
class _Sent:
    """What the store has confirmed. Another process starts again from nothing."""

    n_metrics: int = 0
    n_datasets: int = 0
    n_model_inputs: int = 0
    n_files: int = 0
    params: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)


class Delivery:
    """One run's way to its store. The record may grow while it is being sent.

    ``experiment_id`` is given for a new record, whose run nobody can have created yet.
    """

    def __init__(
        self,
        client: MlflowClient,
        uri: str,
        entry: OutboxEntry,
        record: RunRecord,
        experiment_id: str | None = None,
    ) -> None:
        self.health = health_of(uri)
        self._client, self._entry, self._record = client, entry, record
        self._experiment_id = experiment_id
        self._sent = _Sent()
        self._doing = f"write to the experiment {record.experiment!r}"

    def start(self) -> None:
        """Create the run, or take over the one that the record names."""
        with self.health.attempt(self._doing):
            run_id = self._record.run_id
            if run_id:
                self._client.update_run(run_id, name=self._record.name)
                self._send_values(run_id, self._beat())
            else:
                self._run_id()

    def send_files(self) -> None:
        """Send the files that are new."""
        with self.health.attempt(self._doing):
            self._send_files(self._run_id())

    def update(self) -> None:
        """Send a heartbeat, and all that is new."""
        with self.health.attempt(self._doing):
            run_id = self._run_id()
            self._send_values(run_id, self._beat())
            heartbeat.revive(self._client, run_id)
            self._send_files(run_id)

    def finish(self) -> None:
        """Send the rest, and the status. A result whose run has gone gets a new one."""
        try:
            self._finish_for_anybody()
        except StoreAwayError:
            raise
        except StoreError:
            if self._record.status != "FINISHED":
                raise
            if self._had_arrived():
                return
            if not self._has_gone():
                raise
            self._record.run_id, self._sent = None, _Sent()
            self._finish()

    def _finish_for_anybody(self) -> None:
        """The team's server opens a colleague's unfinished run only to one who asks for it."""
        try:
            self._finish()
        except NotAllowedError:
            if not self._record.run_id:
                raise
            with self.health.attempt(self._doing):  # The server fills in the login.
                self._client.set_tag(self._record.run_id, str(Tag.DELIVERED_BY), "")
            self._finish()

    def _finish(self) -> None:
        record, client = self._record, self._client
        with self.health.attempt(self._doing):
            run_id = self._run_id()
            if record.status == "FINISHED":
                self._send_files(run_id)
                if record.model:
                    self._send_model(run_id, record.model)
                headline = record.tags.get(Tag.METRIC)
                self._send_values(run_id, {str(Tag.METRIC): headline} if headline else {})
                client.set_terminated(run_id, record.status, record.end_time)
                self._supersede(run_id)
            else:
                self._send_values(run_id, {})
                client.set_terminated(run_id, record.status, record.end_time)
                if record.experiment in self.health.took_artifacts:
                    with suppress(StoreError):  # They are no result.
                        self._send_files(run_id)
            heartbeat.tidy_ended(client, run_id)

    def _run_id(self) -> str:
        record, client = self._record, self._client
        if record.run_id:
            return record.run_id
        # After one request to create the run, it may exist although no answer came.
        experiment_id = self._experiment_id
        self._experiment_id = None
        run = None
        if experiment_id is None:
            experiment = named_experiment(client, self.health.uri, record.experiment, create=True)
            experiment_id = experiment.experiment_id
            run = heartbeat.run_of_token(client, experiment_id, self._entry.token)
        if run is None:
            tags = self._open_tags()
            run = client.create_run(
                experiment_id, record.start_time, tags | self._beat(), record.name
            )
            self._sent.tags = tags
        record.run_id = run.info.run_id
        self._entry.save(record)
        return run.info.run_id

    def _send_values(self, run_id: str, last_tags: dict[str, str]) -> None:
        record, sent = self._record, self._sent
        for dataset in record.datasets[sent.n_datasets :]:
            send_dataset(self._client, run_id, dataset)
            sent.n_datasets += 1
        for model_id in record.model_inputs[sent.n_model_inputs :]:
            send_model_input(self._client, run_id, model_id)
            sent.n_model_inputs += 1
        points = record.metrics[sent.n_metrics :]
        params = dict(record.params)
        tags = self._open_tags()
        new_params, new_tags = _changed(params, sent.params), _changed(tags, sent.tags)
        send_batch(self._client, run_id, points, new_params, new_tags | last_tags)
        sent.n_metrics += len(points)
        sent.params, sent.tags = params, tags

    def _send_files(self, run_id: str) -> None:
        names = self._record.files[self._sent.n_files :]
        if not names:
            return
        send_files(self._client, run_id, self._files(names))
        self._sent.n_files += len(names)
        self.health.took_artifacts.add(self._record.experiment)

    def _send_model(self, run_id: str, model: ModelRecord) -> None:
        """Where the store makes no logged model, its files lie among the run's own."""
        files, record = self._files(model.files), self._record
        inner = {name.removeprefix(f"{Artifact.MODEL}/"): path for name, path in files.items()}
        points = [point for point in record.metrics if point[0] in model.scores]
        params = record.params | model.params
        if not send_model(self._client, run_id, inner, params, points, model.scored_on):
            send_files(self._client, run_id, files)

    def _files(self, names: list[str]) -> dict[str, Path]:
        lost = [name for name in names if not self._entry.file(name).is_file()]
        if lost:
            raise StoreError(
                f"Its file {listing(lost)} is gone from {self._entry.folder}. Put it back, or "
                "delete that folder and train the run again."
            )
        return {name: self._entry.file(name) for name in names}

    def _supersede(self, run_id: str) -> None:
        for old in self._record.supersedes:
            try:
                # Unlike a single tag, a batch survives another process that sets the same one.
                send_batch(self._client, old, [], {}, {str(Tag.SUPERSEDED_BY): run_id})
            except MlflowException:
                if _is_active(self._client, old):
                    raise

    def _had_arrived(self) -> bool:
        """A server may refuse a colleague who delivers again what its author had delivered."""
        run_id = self._record.run_id
        with self.health.attempt(self._doing):
            if not (run_id and _is_active(self._client, run_id)):
                return False
            info = self._client.get_run(run_id).info
            if (info.status, info.end_time) != ("FINISHED", self._record.end_time):
                return False
            self._supersede(run_id)
            heartbeat.tidy_ended(self._client, run_id)
            return True

    def _has_gone(self) -> bool:
        with self.health.attempt(self._doing):
            run_id = self._record.run_id
            return run_id is not None and not _is_active(self._client, run_id)

    def _open_tags(self) -> dict[str, str]:
        """The tag that marks a run as complete is held back until all else has arrived."""
        return {tag: value for tag, value in dict(self._record.tags).items() if tag != Tag.METRIC}

    def _beat(self) -> dict[str, str]:
        return {str(Tag.HEARTBEAT): heartbeat.beat(self._entry.token, self.health.now())}


def _changed(values: dict[str, str], sent: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in values.items() if sent.get(key) != value}


def _is_active(client: MlflowClient, run_id: str) -> bool:
    """A run can be deleted, or be lost with a database that is restored from a backup."""
    run = find_run(client, run_id)
    return run is not None and run.info.lifecycle_stage == "active"
