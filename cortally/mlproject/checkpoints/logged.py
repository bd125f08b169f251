"""Checkpoints in MLflow: a run's artifacts, a logged model, or a version of a registered one."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from mlflow.entities import Run

from cortally.base.errors import InputError
from cortally.base.folders import cache_folder, make_folder, restrict
from cortally.base.hashing import hash_json
from cortally.base.model_uris import is_model_uri
from cortally.catalog.pretrained import is_glob
from cortally.mlproject.checkpoints import files, saved_models
from cortally.mlproject.checkpoints.files import FoundCheckpoint
from cortally.tracking.connection import connect, resolve_uri
from cortally.tracking.failures import artifacts_explained
from cortally.tracking.mlflow_private import ArtifactRepository, artifact_repository, local_folder
from cortally.tracking.registry import RUN_URI, StoredModel, model_of_run, reading, resolve_model
from cortally.tracking.workspaces import in_workspace, split_workspace


@dataclass(frozen=True)
class _Artifacts:
    """A path or glob below an artifact location. ``state`` is None while its files may change."""

    location: str
    path: str
    origin: str
    name: tuple[str, ...]
    state: object
    run: Run | None = None
    model: StoredModel | None = None


class _Chosen(NamedTuple):
    """A checkpoint's files, the path that it is named after, and the file of its arguments.

    With ``is_model``, the files are those of a model's folder, and its weights are among them.
    """

    files: tuple[str, ...]
    named: str
    config: str | None
    is_model: bool = False


def find_logged(uri: str, tracking_uri: str | None) -> list[FoundCheckpoint]:
    """Find the checkpoints of a ``runs:/`` or ``models:/`` URI, and download them."""
    store = resolve_uri(tracking_uri)
    place = _of_model(resolve_model(uri, store)) if is_model_uri(uri) else _in_run(uri, store)
    server, workspace = split_workspace(store)
    with artifacts_explained(place.location, "read"), in_workspace(workspace):
        repository = artifact_repository(place.location, server)
        chosen = _choose(repository, place, uri)
        return [_downloaded(repository, place, store, one) for one in chosen]


def _in_run(uri: str, store: str) -> _Artifacts:
    match = RUN_URI.fullmatch(uri.rstrip("/"))
    if not match or ".." in uri.split("/"):
        raise InputError(f"{uri} is not of the form runs:/RUN/PATH. Correct it.")
    client = connect(store, create=False)
    with reading(uri, store):
        run = client.get_run(match[1])
        model = model_of_run(client, run, match[2])
    if model:
        return _of_model(model)
    info = run.info
    state = None if info.status == "RUNNING" else info.end_time
    return _Artifacts(info.artifact_uri, match[2], f"runs:/{info.run_id}", _title(run), state, run)


def _of_model(model: StoredModel) -> _Artifacts:
    name = (model.name,) if model.name else (*_title(model.run), str(model.logged_as))
    return _Artifacts(model.location, model.path, model.uri, name, model.state, model.run, model)


def _title(run: Run | None) -> tuple[str, ...]:
    return (run.info.run_name or run.info.run_id[:8],) if run else ()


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
        needed = [f"{path}/{name}".lstrip("/") for name in files.needed_of_model(inner)]
        if needed:
            chosen.append(_Chosen(tuple(needed), path, None, is_model=True))
            continue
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
    model = place.model
    every = (*chosen.files, chosen.config) if chosen.config else chosen.files
    root = _local_copy(repository, place, store, every)
    file = root / chosen.files[0]
    if chosen.is_model:
        folder = place.origin if model else f"{place.origin}/{chosen.named}"
        file = files.weights_in(root / chosen.named, folder)
    origin = place.origin if model else f"{place.origin}/{file.relative_to(root).as_posix()}"
    checkpoint, config = files.hashed(file, origin), files.config_beside(file)
    stem = files.stem(chosen.named, paired=len(files.parts_of(file)) > 1)
    is_whole_model = model and not is_glob(place.path)
    inner = () if is_whole_model else stem.split("/")
    source_run = place.run.info.run_id if place.run else None
    checkpoint = replace(checkpoint, source_run=source_run)
    if model and is_whole_model:
        checkpoint = replace(
            checkpoint,
            model_uri=model.uri,
            model_id=model.model_id,
            registered_at=model.registered_at,
        )
    return FoundCheckpoint(
        checkpoint,
        origin,
        (*place.name, *inner),
        source_run or "",
        model.step if model else None,
        is_glob(place.path),
        lambda: config,
        saved_models.is_pickled_model(file),
    )


def _local_copy(
    repository: ArtifactRepository, place: _Artifacts, store: str, names: tuple[str, ...]
) -> Path:
    """Return a folder on this machine, below which these files have their paths."""
    here = local_folder(repository)
    if here:
        return Path(here)
    key = hash_json([store, place.location, *names, place.state])
    folder = cache_folder() / "checkpoints" / key
    for name in names:
        copy = folder / name
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(
                f"{place.origin} lists the file {name!r} outside itself. Log it again."
            )
        if place.state is None or not copy.exists():
            make_folder(copy.parent)
            with tempfile.TemporaryDirectory(dir=folder) as partial:
                Path(repository.download_artifacts(name, partial)).replace(copy)
            restrict(copy)
    return folder
