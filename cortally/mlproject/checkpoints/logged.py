"""Checkpoints in MLflow: a run's artifacts, a logged model, or a version of a registered one."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, describe
from cortally.base.folders import cache_folder, make_folder, restrict
from cortally.base.hashing import hash_json
from cortally.catalog.pretrained import LOGGED, is_glob
from cortally.mlproject.checkpoints import files
from cortally.mlproject.checkpoints.files import FoundCheckpoint
from cortally.tracking.connection import connect, identity, resolve_uri
from cortally.tracking.failures import artifacts_explained, explained, is_absent
from cortally.tracking.mlflow_private import ArtifactRepository, artifact_repository, local_folder
from cortally.tracking.schema import Tag
from cortally.tracking.workspaces import in_workspace, split_workspace

_RUN = re.compile(r"runs:/([^/]+)/?(.*)")
_MODEL = re.compile(r"models:/([^/@]+)(?:/([0-9]+|latest)|@([\w-]+))?")


@dataclass(frozen=True)
class _Artifacts:
    """A path or glob below an artifact location. ``state`` is None while its files may change."""

    location: str
    path: str
    origin: str
    name: tuple[str, ...]
    state: object
    run: Run | None = None
    step: int | None = None
    is_model: bool = True


class _Chosen(NamedTuple):
    """A checkpoint's files, the path that it is named after, and the file of its arguments."""

    files: tuple[str, ...]
    named: str
    config: str | None


def find_logged(uri: str, tracking_uri: str | None) -> list[FoundCheckpoint]:
    """Find the checkpoints of a ``runs:/`` or ``models:/`` URI, and download them."""
    store = resolve_uri(tracking_uri)
    client = connect(store, create=False)
    with explained(store, f"read {uri}"):
        try:
            place = _place(client, uri.rstrip("/"))
        except MlflowException as error:
            if not is_absent(error):
                raise
            raise InputError(
                f"There is no {uri} in {identity(store)}. Check it, or name its store with "
                f"`tracking_uri`. {describe(error)}"
            ) from error
    server, workspace = split_workspace(store)
    with artifacts_explained(place.location, "read"), in_workspace(workspace):
        repository = artifact_repository(place.location, server)
        chosen = _choose(repository, place, uri)
        return [_downloaded(repository, place, store, one) for one in chosen]


def _place(client: MlflowClient, uri: str) -> _Artifacts:
    if ".." not in uri.split("/"):
        run, model = _RUN.fullmatch(uri), _MODEL.fullmatch(uri)
        if run:
            return _in_run(client, client.get_run(run[1]), run[2])
        if model and (model[2] or model[3]):
            return _registered(client, *model.groups())
        if model and model[1].startswith("m-"):
            return _logged_model(client, model[1], "")
    raise InputError(
        f"{uri} is not of the form runs:/RUN/PATH, models:/MODEL_ID, models:/NAME/VERSION or "
        "models:/NAME@ALIAS. Correct it."
    )


def _in_run(client: MlflowClient, run: Run, path: str) -> _Artifacts:
    info, (first, _, rest) = run.info, path.partition("/")
    # MLflow 3 keeps a run's models outside its artifacts, and finds them by name.
    models = [
        o.model_id for o in _outputs(run) if client.get_logged_model(o.model_id).name == first
    ]
    if len(models) > 1:
        raise InputError(
            f"The run {info.run_id} has {len(models)} models called {first!r}. Name them by ID, "
            f"as in models:/{models[0]}."
        )
    if models:
        return _logged_model(client, models[0], rest)
    name = (info.run_name or info.run_id[:8],)
    state = None if info.status == "RUNNING" else info.end_time
    origin = f"runs:/{info.run_id}"
    return _Artifacts(info.artifact_uri, path, origin, name, state, run, is_model=False)


def _logged_model(client: MlflowClient, model_id: str, path: str) -> _Artifacts:
    model = client.get_logged_model(model_id)
    run = client.get_run(model.source_run_id) if model.source_run_id else None
    # Step 0 is also what MLflow records when none is given.
    step = next((o.step for o in _outputs(run) if o.model_id == model_id), None) or None
    name = (run.info.run_name or run.info.run_id[:8], model.name) if run else (model.name,)
    state = model.last_updated_timestamp if model.status == "READY" else None
    return _Artifacts(model.artifact_location, path, f"models:/{model_id}", name, state, run, step)


def _registered(
    client: MlflowClient, name: str, number: str | None, alias: str | None
) -> _Artifacts:
    if alias:
        version = client.get_model_version_by_alias(name, alias)
    elif number == "latest":
        latest = client.get_registered_model(name).latest_versions or []
        version = client.get_model_version(
            name, str(max((int(v.version) for v in latest), default=1))
        )
    else:
        version = client.get_model_version(name, str(number))
    origin, source = f"models:/{name}/{version.version}", str(version.source)
    if source.startswith(LOGGED):
        place = _place(client, source.rstrip("/"))
    else:
        location = client.get_model_version_download_uri(name, version.version)
        place = _Artifacts(location, "", origin, (), version.creation_timestamp)
    label = name if place.step else f"{name}-v{version.version}"
    return replace(place, origin=origin, name=(label,), is_model=True)


def _outputs(run: Run | None) -> list:
    return run.outputs.model_outputs if run and run.outputs else []


def _choose(repository: ArtifactRepository, place: _Artifacts, uri: str) -> list[_Chosen]:
    steps = place.path.split("/") if place.path else []
    top = list(takewhile(lambda step: not is_glob(step), steps))
    # A file lists nothing, so it is looked for in its folder.
    names = list(_walk(repository, "/".join(top))) or list(_walk(repository, "/".join(top[:-1])))
    groups: dict[str, list[str]] = {}
    for name in names:
        parts_of_name = name.split("/")
        if len(parts_of_name) >= len(steps) and all(map(fnmatchcase, parts_of_name, steps)):
            groups.setdefault("/".join(parts_of_name[: len(steps)]), []).append(
                "/".join(parts_of_name[len(steps) :])
            )
    if top != steps:
        groups = {p: g for p, g in groups.items() if any(files.is_weights(n or p) for n in g)}
    if not groups:
        raise InputError(
            f"{uri} has no checkpoint. Check the path among the run's artifacts. A cortally run "
            "has its weights under 'model' only if it was made with `log_model=True`."
        )
    files.check_count(uri, len(groups))
    chosen = []
    for path, inner in sorted(groups.items()):
        file = path
        if inner != [""]:
            folder = f"{place.origin}/{path}" if top != steps else uri
            file = f"{path}/{files.weights_among(inner, folder)}".lstrip("/")
        parts, config = files.files_of(file, names), files.config_of(file)
        named = path if "MLmodel" in inner else parts[0]
        chosen.append(_Chosen(parts, named, config if config in names else None))
    return list(dict.fromkeys(chosen))


def _walk(repository: ArtifactRepository, folder: str) -> Iterator[str]:
    for entry in repository.list_artifacts(folder or None):
        yield from _walk(repository, entry.path) if entry.is_dir else [entry.path]


def _downloaded(
    repository: ArtifactRepository, place: _Artifacts, store: str, chosen: _Chosen
) -> FoundCheckpoint:
    origin = place.origin if place.is_model else f"{place.origin}/{chosen.files[0]}"
    checkpoint = files.hashed(_local_copy(repository, place, store, chosen.files), origin)
    config = _local_copy(repository, place, store, (chosen.config,)) if chosen.config else None
    tags = place.run.data.tags if place.run else {}
    stem = files.stem(chosen.named, paired=len(chosen.files) > 1)
    inner = () if place.is_model and not is_glob(place.path) else stem.split("/")
    return FoundCheckpoint(
        replace(checkpoint, trained_on=tags.get(Tag.DATASET)),
        origin,
        (*place.name, *inner),
        place.run.info.run_id if place.run else "",
        place.step,
        is_glob(place.path),
        lambda: config,
    )


def _local_copy(
    repository: ArtifactRepository, place: _Artifacts, store: str, names: tuple[str, ...]
) -> Path:
    """Return the first of some files, which are put side by side."""
    here = local_folder(repository)
    if here:
        return Path(here, names[0])
    key = hash_json([store, place.location, *names, place.state])
    folder = cache_folder() / "checkpoints" / key
    for name in names:
        copy = folder / Path(name).name
        if place.state is None or not copy.exists():
            make_folder(folder)
            with tempfile.TemporaryDirectory(dir=folder) as partial:
                Path(repository.download_artifacts(name, partial)).replace(copy)
            restrict(copy)
    return folder / Path(names[0]).name
