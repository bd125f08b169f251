"""Fetches the files of a run, and keeps in the cache what never changes about it."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from mlflow.environment_variables import MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR as BARS

from cortally.base.atomic import replacing
from cortally.base.errors import InputError, redacted
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json
from cortally.base.text import read_text
from cortally.tracking.connection import connect, find_run, is_server_folder, resolve_uri
from cortally.tracking.failures import artifacts_explained, explained
from cortally.tracking.local_artifacts import check_open
from cortally.tracking.mlflow_private import artifact_repository
from cortally.tracking.schema import Artifact, check_schema
from cortally.tracking.store import Store
from cortally.tracking.workspaces import in_workspace, split_workspace

T = TypeVar("T")
MAX_JSON_BYTES = 2**24


class RunFiles:
    """A run's artifacts, by their ``names``. ``remedy`` says what to do if one is absent."""

    def __init__(self, run_id: str, tracking_uri: str | None, remedy: str) -> None:
        uri = resolve_uri(tracking_uri)
        client = connect(uri, create=False)
        server, self._workspace = split_workspace(uri)
        self._run_id, self._remedy = run_id, remedy
        with explained(uri, f"read the run {run_id}"):
            run = find_run(client, run_id)
        if run is None:
            raise InputError(f"There is no run {run_id!r} in {redacted(uri)}. {remedy}.")
        check_schema(run_id, run.data.tags)
        self._root = run.info.artifact_uri
        with artifacts_explained(self._root, "read"), in_workspace(self._workspace):
            self._repository = artifact_repository(self._root, server)
            self.names = [file.path for file in self._repository.list_artifacts(None)]
            if not self.names:
                check_open(self._root)
        if not self.names and is_server_folder(uri, self._root):
            self._remedy = (
                f"Its server leaves artifacts in a plain folder, {self._root}, which is empty on "
                "this machine. Mount or copy that folder from the machine that made the run"
            )

    def download(self, name: str, folder: Path) -> Path:
        """Put one of them into ``folder``."""
        if name not in self.names:
            raise InputError(f"The run {self._run_id} has no {name}. {self._remedy}.")
        with (
            artifacts_explained(self._root, "read"),
            in_workspace(self._workspace),
            _without_bars(),
        ):
            return Path(self._repository.download_artifacts(str(name), str(folder)))

    def read(self, name: str, read: Callable[[Path, str], T]) -> T:
        """Fetch one of them, and give ``read`` its path and what errors should call it."""
        with tempfile.TemporaryDirectory() as folder:
            return read(self.download(name, Path(folder)), f"The {name} of the run {self._run_id}")


def download(run_id: str, name: str, folder: Path, tracking_uri: str | None, remedy: str) -> Path:
    """Put one artifact into ``folder``. ``remedy`` says which runs have it."""
    return RunFiles(run_id, tracking_uri, remedy).download(name, folder)


def read_record(store: Store, run_id: str, name: Artifact) -> dict[str, Any]:
    """Return a run's ``config.json`` or ``environment.json``. It is fetched once, and cached."""
    return fetched_once(
        "records",
        [store.identity, run_id, name],
        fetch=lambda: _fetch_record(store, run_id, name),
        encode=lambda record: json.dumps(record).encode(),
        decode=lambda content: dict(json.loads(content)),
    )


def fetched_once(
    part: str,
    key: Sequence[object],
    *,
    fetch: Callable[[], T],
    encode: Callable[[T], bytes],
    decode: Callable[[bytes], T],
) -> T:
    """Return a value from the folder ``part`` of the cache, or else fetch it and keep it there.

    A damaged copy is fetched again, and a cache that cannot be written is done without.
    """
    copy = cache_folder() / part / f"{hash_json(key)}.json"
    with suppress(OSError, ValueError, KeyError):
        return decode(copy.read_bytes())
    value = fetch()
    with suppress(OSError), replacing(copy) as file:
        file.write(encode(value))
    return value


@contextmanager
def _without_bars() -> Iterator[None]:
    """An analysis reads a file of every run, and MLflow would draw a bar for each."""
    if BARS.is_set():
        yield
        return
    BARS.set(False)
    try:
        yield
    finally:
        BARS.unset()


def _fetch_record(store: Store, run_id: str, name: Artifact) -> dict[str, Any]:
    remedy = "Restore it, or train the run again with `force=True`"
    with tempfile.TemporaryDirectory() as folder:
        path = download(run_id, name, Path(folder), store.uri, remedy)
        text = read_text(path, max_bytes=MAX_JSON_BYTES)
    try:
        record = json.loads(text)
    except ValueError:
        record = None
    if not isinstance(record, dict):
        raise InputError(f"The {name} of the run {run_id} is damaged. {remedy}.")
    return record
