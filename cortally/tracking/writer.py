"""Writes one run, lends it to MLflow's fluent calls, and ends it with a true status."""

import json
import operator
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import mlflow
from mlflow.entities import Run, RunData, RunInfo

from cortally.base.errors import InputError, TrainingError
from cortally.base.shortages import shortages_named
from cortally.tracking.channels import UNDELIVERED, Channel, Direct, Durable
from cortally.tracking.connection import health_of, is_server
from cortally.tracking.failures import StoreAwayError
from cortally.tracking.launched import claim, kept_name, vacant
from cortally.tracking.logged_models import ScoredOn
from cortally.tracking.mlflow_private import activate, context_tags, fluent_scope, thread_workspace
from cortally.tracking.outbox.entries import (
    ModelRecord,
    OutboxEntry,
    RunRecord,
    StoredStatus,
    now_ms,
)
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import BRIEF_KINDS, PARAM_PREFIX, SCHEMA_VERSION, Artifact, Kind, Tag
from cortally.tracking.sending import check_batch
from cortally.tracking.store import Store
from cortally.tracking.superseding import superseding_tag
from cortally.tracking.workspaces import set_variable, split_workspace

Tags = Mapping[Tag, object] | Mapping[str, object]


class RunWriter:
    """A run to write to.

    Made from a run's ID, each write has reached the store when it returns. From ``open_run``,
    writes go in batches, and outlast a store that is away.
    """

    def __init__(self, store: Store, run: str | Channel) -> None:
        self.store = store
        self._channel = Direct(store, run) if isinstance(run, str) else run

    @property
    def run_id(self) -> str:
        """MLflow's ID, or a stand-in while the store has been away since the run began."""
        return self._channel.run_id

    def log(
        self,
        *,
        metrics: Mapping[str, float] | None = None,
        params: Mapping[str, object] | None = None,
        tags: Tags | None = None,
        step: int = 0,
    ) -> None:
        """Log values. Params get cortally's prefix; a value of None is left out."""
        now = now_ms()
        points = [(k, float(v), now, _whole(step)) for k, v in (metrics or {}).items()]
        batch = (points, _prefixed(params or {}), _texts(tags or {}))
        check_batch(*batch)
        self._channel.add_values(*batch)

    @shortages_named()
    def log_json(self, name: str, value: object) -> None:
        """Store ``value`` as a JSON artifact."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, PurePosixPath(name).name)
            path.write_text(json.dumps(value, indent=2), encoding="utf-8")
            self._channel.add_files({str(name): path})

    def log_file(self, path: Path, into: str = "") -> None:
        """Store a file under its own name, in the artifact folder ``into``. It may then go."""
        self._channel.add_files({str(PurePosixPath(into, path.name)): path})

    def log_folder(self, folder: Path, into: str = "") -> None:
        """Do the same for all files in a folder, and in those below it."""
        self._channel.add_files(_files_below(folder, into))

    def log_dataset(self, name: str, digest: str, about: Mapping[str, object]) -> None:
        """Record the dataset as an MLflow input: its name and hash, never its content."""
        self._channel.add_dataset((name, digest[:36], json.dumps({"tags": about})))

    def log_model_input(self, model_id: str) -> None:
        """Record a logged model as an input, if the store still has it and lets this login."""
        self._channel.add_model_input(model_id)

    def log_model(
        self,
        folder: Path,
        params: Mapping[str, object],
        scores: Sequence[str],
        scored_on: ScoredOn | None,
    ) -> None:
        """Store the MLflow model in a folder as a logged model, once this open run has finished.

        It gets these params besides the run's. With ``scored_on``, it also gets those of the run's
        metrics whose keys are in ``scores``.
        """
        assert isinstance(self._channel, Durable)
        files = _files_below(folder, Artifact.MODEL)
        model = ModelRecord(
            files=list(files), params=_prefixed(params), scores=list(scores), scored_on=scored_on
        )
        self._channel.add_model(model, files)

    def complete(self, headline_key: str) -> None:
        """Mark the run as holding all of its results. Nothing may be logged after this."""
        self.log(tags={Tag.METRIC: headline_key})


@contextmanager
def open_run(
    store: Store, name: str, kind: Kind, tags: Tags | None = None, *, adopt: str | None = None
) -> Iterator[RunWriter]:
    """Start a run, or take over the run ``adopt``. It ends FINISHED, FAILED or KILLED.

    A study adopts its own earlier run. For any other kind, ``adopt`` is the run of ``mlflow run``,
    which keeps a name that it was given, and is left alone if another command has it.

    Log a file before any long work: a process's first is sent at once, to prove that files can
    be stored. A result that the store is not there to take is kept on disk.
    """
    if adopt and kind != Kind.STUDY:
        launched = vacant(store, adopt)
        if launched and claim(store, adopt):
            name = kept_name(launched) or name
        else:
            adopt = None
    all_tags = _texts({Tag.SCHEMA: SCHEMA_VERSION, Tag.KIND: kind, **(tags or {})})
    all_tags = all_tags if adopt else context_tags(all_tags)
    check_batch([], {}, all_tags)
    if kind in BRIEF_KINDS and not adopt:
        with _ending(Direct.create(store, name, all_tags)) as channel:
            yield RunWriter(store, channel)
        return
    record = RunRecord(
        store=store.identity,
        experiment=store.experiment,
        experiment_created=store.created,
        name=name,
        run_id=adopt,
        tags=all_tags,
        supersedes=list(store.replaced.get(all_tags.get(Tag.KEY, ""), ())),
    )
    record.tags |= _texts(superseding_tag(record.supersedes))
    entry = OutboxEntry.new()
    durable = Durable(store, entry, record)
    with entry.held(), _ending(durable):
        durable.start()
        yield RunWriter(store, durable)


@contextmanager
def as_active_run(run: RunWriter) -> Iterator[None]:
    """Make this the run of MLflow's fluent calls, and restore the caller's settings after."""
    uri, workspace = split_workspace(run.store.uri)
    settings = {
        "MLFLOW_TRACKING_URI": uri,
        "MLFLOW_WORKSPACE": workspace,
        "MLFLOW_EXPERIMENT_ID": run.store.experiment_id,
        "MLFLOW_EXPERIMENT_NAME": None,
        "MLFLOW_RUN_ID": None,  # A nested run would resume the one that `mlflow run` opened.
    }
    previous = {name: os.environ.get(name) for name in settings}
    previous_uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
    if previous_uri == previous["MLFLOW_TRACKING_URI"]:
        previous_uri = None  # The variable decides, and must be able to change it later.
    try:
        mlflow.set_tracking_uri(uri)
        for name, value in settings.items():
            set_variable(name, value)
        with thread_workspace(workspace), fluent_scope(run.store.experiment_id):
            if not _resume(run):
                activate(Run(_LateInfo(run), RunData()))
            yield
    finally:
        mlflow.set_tracking_uri(previous_uri)  # type: ignore[arg-type]
        for name, value in previous.items():
            set_variable(name, value)


def user_name(store: Store) -> str:
    """Return the login on the store's server, or else the account's name."""
    login = urlsplit(store.uri).username if is_server(store.uri) else None
    return unquote(login) if login else context_tags({})[Tag.USER]


def retag(store: Store, run: StoredRun, tags: Tags) -> None:
    """Bring some tags of a finished run up to date. A value of None removes its tag."""
    for tag, value in tags.items():
        if value is None and tag in run.tags:
            Direct(store, run.run_id).remove_tag(tag)
    changed = {tag: value for tag, value in _texts(tags).items() if run.tags.get(tag) != value}
    if changed:
        RunWriter(store, run.run_id).log(tags=changed)


@contextmanager
def _ending(channel: Channel) -> Iterator[Channel]:
    try:
        yield channel
    except BaseException as error:
        # Other messages may hold file names, which can identify patients.
        cause = str(error)[:1000] if isinstance(error, TrainingError) else type(error).__name__
        status: StoredStatus = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
        with suppress(Exception):  # The first error is the one to report.
            channel.end(status, _texts({Tag.ERROR: cause}))
        raise
    channel.end("FINISHED", {})


def _files_below(folder: Path, into: str) -> dict[str, Path]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(PurePosixPath(into, *path.relative_to(folder).parts)): path for path in paths}


def _prefixed(params: Mapping[str, object]) -> dict[str, str]:
    return {PARAM_PREFIX + key: value for key, value in _texts(params).items()}


def _whole(step: Any) -> int:
    try:
        whole = int(step) if isinstance(step, float) and step.is_integer() else operator.index(step)
    except TypeError:
        whole = None
    if whole is None or abs(whole) >= 2**63:
        raise InputError(f"step must be a whole number that fits 64 bits, not {step!r}.")
    return whole


def _texts(values: Mapping[Any, object]) -> dict[str, str]:
    return {
        str(key): str(value).lower() if isinstance(value, bool) else _storable(str(value))
        for key, value in values.items()
        if value is not None
    }


def _storable(text: str) -> str:
    """PostgreSQL refuses NUL, and nothing takes the stray bytes of a file name."""
    return text.replace("\0", "\\x00").encode(errors="backslashreplace").decode()


def _resume(run: RunWriter) -> bool:
    if not run.run_id.startswith(UNDELIVERED):
        with suppress(StoreAwayError), health_of(run.store.uri).attempt("resume a run"):
            mlflow.start_run(run_id=run.run_id, nested=True)
            return True
    return False


class _LateInfo(RunInfo):
    """A run that the store may not know yet. With none active, MLflow would start a stray one."""

    def __init__(self, run: RunWriter) -> None:
        super().__init__(
            run.run_id, run.store.experiment_id, "", "RUNNING", now_ms(), None, "active"
        )
        self._writer = run

    @property
    def run_id(self) -> str:
        return self._writer.run_id
