"""Fetches the files of a run."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mlflow.environment_variables import MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR as BARS
from mlflow.exceptions import MlflowException

from cortally.base.atomic import replacing
from cortally.base.errors import InputError, redacted
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json
from cortally.base.text import read_text
from cortally.tracking.connection import check_schema, connect, is_server_folder, resolve_uri
from cortally.tracking.failures import artifacts_explained, explained
from cortally.tracking.local_artifacts import check_open
from cortally.tracking.schema import Artifact
from cortally.tracking.store import Store

_UNKNOWN_RUN = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


class RunFiles:
    """A run's artifacts, by their ``names``. ``remedy`` says what to do if one is absent."""

    def __init__(self, run_id: str, tracking_uri: str | None, remedy: str) -> None:
        uri = resolve_uri(tracking_uri)
        self._client, self._run_id, self._remedy = connect(uri, create=False), run_id, remedy
        with explained(uri, f"read the run {run_id}"):
            try:
                run = self._client.get_run(run_id)
            except MlflowException as error:
                if error.error_code not in _UNKNOWN_RUN:
                    raise
                raise InputError(
                    f"There is no run {run_id!r} in {redacted(uri)}. {remedy}."
                ) from error
        check_schema(run_id, run.data.tags)
        self._root = run.info.artifact_uri
        with artifacts_explained(self._root, "read"):
            self.names = [file.path for file in self._client.list_artifacts(run_id)]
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
        with artifacts_explained(self._root, "read"), _without_bars():
            return Path(self._client.download_artifacts(self._run_id, str(name), str(folder)))


def download(run_id: str, name: str, folder: Path, tracking_uri: str | None, remedy: str) -> Path:
    """Put one artifact into ``folder``. ``remedy`` says which runs have it."""
    return RunFiles(run_id, tracking_uri, remedy).download(name, folder)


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


MAX_BYTES = 2**24


def read_record(store: Store, run_id: str, name: Artifact) -> dict[str, Any]:
    """Return a run's ``config.json`` or ``environment.json``. It is fetched once, and cached."""
    copy = cache_folder() / "records" / f"{hash_json([store.identity, run_id, name])}.json"
    with suppress(OSError, ValueError):
        return dict(json.loads(copy.read_bytes()))
    record = _fetch(store, run_id, name)
    with suppress(OSError), replacing(copy) as file:
        file.write(json.dumps(record).encode())
    return record


def _fetch(store: Store, run_id: str, name: Artifact) -> dict[str, Any]:
    remedy = "Restore it, or train the run again with --force"
    with tempfile.TemporaryDirectory() as folder:
        text = read_text(
            download(run_id, name, Path(folder), store.uri, remedy), max_bytes=MAX_BYTES
        )
    try:
        record = json.loads(text)
    except ValueError:
        record = None
    if not isinstance(record, dict):
        raise InputError(f"The {name} of the run {run_id} is damaged. {remedy}.")
    return record
