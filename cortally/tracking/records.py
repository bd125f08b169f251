"""What a stored run recorded before it trained, where its tags do not tell."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from cortally.base.atomic import replacing
from cortally.base.errors import InputError
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json
from cortally.base.text import read_text
from cortally.tracking.artifacts import download
from cortally.tracking.schema import Artifact
from cortally.tracking.store import Store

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
