"""What a ``models:/`` URI stands for in a store: a registered version, or a logged model."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput, Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, describe
from cortally.base.model_uris import LATEST, MODELS, ModelUri, is_model_uri, parse_model_uri
from cortally.tracking.connection import connect, find_run, identity, resolve_uri
from cortally.tracking.failures import explained, is_absent

RUN_URI = re.compile(r"runs:/([^/]+)/?(.*)")
_IN_LOCATION = re.compile(r"/models/(m-[0-9a-f]{32})/artifacts/?$")


class NoSuchModelError(InputError):
    """The store has no such registered model, version, alias or logged model."""


@dataclass(frozen=True)
class StoredModel:
    """A version of a registered model, or a logged model that was named by its ID.

    Attributes
    ----------
    location, path : str
        An artifact location, and where its files are below that.
    state : int, optional
        A time since which its files are the same, or None while they may change.
    name, version, registered_at : optional
        Its registered model, its number there, and when it was registered, in milliseconds.
    model_id, logged_as : str, optional
        The ID and name of its logged model. A version that was made from a path has none.
    run : Run, optional
        The run that logged it, if that still exists and may be read.
    step : int, optional
        The step at which the run logged it.
    """

    location: str
    path: str = ""
    state: int | None = None
    name: str | None = None
    version: int | None = None
    registered_at: int | None = None
    model_id: str | None = None
    logged_as: str | None = None
    run: Run | None = field(default=None, compare=False, repr=False)
    step: int | None = None

    @property
    def uri(self) -> str:
        """Its URI by number or by ID, which no alias can move."""
        return str(ModelUri(self.name, self.version, model_id=self.model_id))

    @property
    def source_run(self) -> str | None:
        """The ID of ``run``."""
        return self.run.info.run_id if self.run else None


_resolved: ContextVar[dict[tuple[str, str], StoredModel] | None] = ContextVar(
    "resolved", default=None
)


@contextmanager
def resolving_once() -> Iterator[None]:
    """Within the block a URI keeps its first meaning, even if someone moves its alias."""
    outer = _resolved.get()
    token = _resolved.set({} if outer is None else outer)
    try:
        yield
    finally:
        _resolved.reset(token)


def pinned(text: str) -> str:
    """Put versions' numbers in place of the aliases that :func:`resolving_once` has seen."""
    for (_, uri), model in (_resolved.get() or {}).items():
        name, alias = parse_model_uri(uri).name, parse_model_uri(uri).alias
        if alias:
            ending = f"[/@](?i:{LATEST})" if alias == LATEST else f"@{alias}"
            pattern = rf"{re.escape(f'{MODELS}{name}')}{ending}(?![\w-])"
            text = model.uri.join(re.split(pattern, text))
    return text


def resolve_model(uri: str, tracking_uri: str | None) -> StoredModel:
    """Look up a version by number, alias or ``latest``, or a logged model by its ID."""
    wanted, store = parse_model_uri(uri), resolve_uri(tracking_uri)
    if wanted.variant:
        raise InputError(
            f"{uri} names a row of a benchmark. Give {wanted} here, and the adaptation with "
            "`adaptations`."
        )
    known, key = _resolved.get(), (identity(store), str(wanted))
    if known and key in known:
        return known[key]
    client = connect(store, create=False)
    with reading(uri, store):
        model = _look_up(client, wanted)
    if known is not None:
        known[key] = known[identity(store), model.uri] = model
    return model


@contextmanager
def reading(uri: str, store: str) -> Iterator[None]:
    """Explain the errors of looking up a ``models:/`` or ``runs:/`` URI."""
    with explained(store, f"read {uri}"):
        try:
            yield
        except MlflowException as error:
            if not is_absent(error):
                raise
            raise NoSuchModelError(
                f"There is no {uri} in {identity(store)}. Check it, or name its store with "
                f"`tracking_uri`. {describe(error)}"
            ) from error


def model_of_run(client: MlflowClient, run: Run, path: str) -> StoredModel | None:
    """Return the logged model that ``runs:/RUN/path`` leads into, if any.

    MLflow 3 keeps a run's models outside its artifacts, and finds them by name.
    """
    name, _, rest = path.partition("/")
    outputs = dict.fromkeys(output.model_id for output in _outputs(run))
    every = (_find_logged(client, model_id) for model_id in outputs)
    named = [model for model in every if model and model.name == name]
    if len(named) > 1:
        raise InputError(
            f"The run {run.info.run_id} has {len(named)} models called {name!r}. Name them by ID, "
            f"as in models:/{named[0].model_id}."
        )
    return replace(_of_logged(client, named[0]), path=rest) if named else None


def _look_up(client: MlflowClient, wanted: ModelUri) -> StoredModel:
    if wanted.name is None:
        return _of_logged(client, client.get_logged_model(str(wanted.model_id)))
    if wanted.alias == LATEST:
        # The registry lists the latest version of each stage.
        newest = client.get_registered_model(wanted.name).latest_versions or []
        number = max((int(version.version) for version in newest), default=1)
        version = client.get_model_version(wanted.name, str(number))
    elif wanted.alias:
        version = client.get_model_version_by_alias(wanted.name, wanted.alias)
    else:
        version = client.get_model_version(wanted.name, str(wanted.version))
    return replace(
        _files_of(client, version),
        name=version.name,
        version=int(version.version),
        registered_at=version.creation_timestamp,
    )


def _files_of(client: MlflowClient, version: ModelVersion) -> StoredModel:
    """MLflow's database keeps no version's ``model_id``, so it is read from the source."""
    source = str(version.source).rstrip("/")
    in_run = RUN_URI.fullmatch(source)
    run = find_run(client, in_run[1]) if in_run else None
    if in_run and run:
        plain = StoredModel(run.info.artifact_uri, in_run[2], version.creation_timestamp, run=run)
        return model_of_run(client, run, in_run[2]) or plain
    location = client.get_model_version_download_uri(version.name, version.version)
    # A copy's source is another version, whose name may since have been given to other weights.
    stated = parse_model_uri(source).model_id if is_model_uri(source) else None
    located = _IN_LOCATION.search(location)
    model_id = stated or (located and located[1]) or version.model_id
    logged = _find_logged(client, model_id) if model_id else None
    plain = StoredModel(location, state=version.creation_timestamp)
    model = _of_logged(client, logged) if logged else plain
    if model.run or not version.run_id:
        return model
    return replace(model, run=find_run(client, version.run_id, or_hidden=True))


def _find_logged(client: MlflowClient, model_id: str) -> LoggedModel | None:
    try:
        return client.get_logged_model(model_id)
    except MlflowException as error:
        if not is_absent(error, or_hidden=True):
            raise
        return None


def _of_logged(client: MlflowClient, model: LoggedModel) -> StoredModel:
    run = find_run(client, model.source_run_id, or_hidden=True) if model.source_run_id else None
    step = next((out.step for out in _outputs(run) if out.model_id == model.model_id), None)
    return StoredModel(
        model.artifact_location,
        state=model.last_updated_timestamp if model.status == "READY" else None,
        model_id=model.model_id,
        logged_as=model.name,
        run=run,
        step=step or None,  # Step 0 is also what MLflow records when none is given.
    )


def _outputs(run: Run | None) -> list[LoggedModelOutput]:
    return run.outputs.model_outputs if run and run.outputs else []
