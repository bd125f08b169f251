"""Checkpoints on the Hugging Face Hub, pinned to a commit."""

import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import errors
from pydantic import BaseModel, ValidationError

from cortally.base.atomic import replacing
from cortally.base.errors import CortallyError, InputError, describe
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.base.version import VERSION
from cortally.catalog.pretrained import HUB, Checkpoint
from cortally.mlproject.checkpoints.files import (
    USUAL_FILES,
    FoundCheckpoint,
    config_of,
    content_of_checkpoint,
    halves,
    parts_of,
    stem,
)

_URI = re.compile(r"hf://(\w[\w.-]*/\w[\w.-]*)((?:/[^/@*?]+)*)/?(?:@([\w.+=/-]+))?")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_AGENT: dict[str, Any] = {"library_name": "cortally", "library_version": VERSION}
_BUSY = (429, 500, 502, 503, 504)
_OR_FILE = "or give a copy of the file with `checkpoints`."


class _Pin(BaseModel):
    file: str
    commit: str
    sha256: str
    paired: bool = False


def find_on_hub(uri: str) -> FoundCheckpoint:
    """Find ``hf://ORG/REPO[/FILE][@REVISION]``. A file whose hash the Hub states is not fetched."""
    match = _URI.fullmatch(uri)
    if not match or ".." in uri:
        raise InputError(f"{uri} is not of the form hf://ORG/REPO[/FILE][@REVISION]. Correct it.")
    repo, revision = match[1], match[3] or "main"
    pin = _pin(uri, repo, (match[2][1:],) if match[2] else USUAL_FILES, revision)
    fetch = partial(_fetch, uri, repo, pin)
    name = repo.partition("/")[2]
    if revision != "main":
        name += f"-{revision[:7] if _COMMIT.fullmatch(revision) else revision}"
    checkpoint = Checkpoint(pin.sha256, fetch, f"{HUB}{repo}/{pin.file}", pin.commit)
    parts = (name, *stem(pin.file, paired=pin.paired).split("/"))
    return FoundCheckpoint(checkpoint, uri, parts, repo, config=partial(_config, uri, repo, pin))


def _pin(uri: str, repo: str, files: tuple[str, ...], revision: str) -> _Pin:
    note = cache_folder() / "checkpoints" / hash_json([hub_endpoint(), repo, files, revision])
    known = _known(note, repo, files, revision) if _COMMIT.fullmatch(revision) else None
    if known:
        return known
    try:
        pin = _ask(uri, repo, files, revision)
    except CortallyError:
        raise
    except Exception as error:  # The Hub's client has no base class for its errors.
        is_gone = isinstance(error, errors.RevisionNotFoundError)
        known = None if is_gone else _known(note, repo, files, revision)
        if not known:
            raise _failure(uri, repo, error) from error
        if not isinstance(error, errors.OfflineModeIsEnabled):
            warn(f"The Hub did not give {uri}, so its known commit {known.commit[:7]} is used.")
        return known
    with suppress(OSError), replacing(note) as file:
        file.write(pin.model_dump_json().encode())
    return pin


def _ask(uri: str, repo: str, files: tuple[str, ...], revision: str) -> _Pin:
    for file in files:
        url = hub.hf_hub_url(repo, file, revision=revision, endpoint=hub_endpoint())
        try:
            about = _metadata(url)
        except errors.RemoteEntryNotFoundError:
            continue
        commit, tag = about.commit_hash or "", about.etag or ""
        if not _COMMIT.fullmatch(commit):
            raise ConnectionError("The answer names no commit.")
        for half in set(halves(file)) - {file}:
            with suppress(errors.RemoteEntryNotFoundError):
                download(repo, half, commit)
                return _pin_of(download(repo, file, commit), file, commit)
        # Only large files are tagged with their SHA-256.
        if _SHA256.fullmatch(tag):
            return _Pin(file=file, commit=commit, sha256=tag)
        return _pin_of(download(repo, file, commit), file, commit)
    raise InputError(
        f"{uri}: the repository has no {listing(files, separator=' or ')}. Name its file of "
        f"weights, as in {HUB}{repo}/FILE."
    )


def _metadata(url: str) -> hub.HfFileMetadata:
    """Wait for a Hub that is busy, but not for one that cannot be reached."""
    ask = partial(hub.get_hf_file_metadata, url, endpoint=hub_endpoint(), **_AGENT)
    try:
        return ask()
    except errors.HfHubHTTPError as error:
        if error.response.status_code not in _BUSY:
            raise
        return ask(retry_on_errors=True)


def _known(note: Path, repo: str, files: tuple[str, ...], revision: str) -> _Pin | None:
    """Return what the Hub last answered, or else what its own cache holds."""
    with suppress(OSError, ValidationError):
        return _Pin.model_validate_json(note.read_bytes())
    for file in files:
        with suppress(errors.HFValidationError):
            path = hub.try_to_load_from_cache(repo, file, revision=revision)
            if isinstance(path, str):
                commit = Path(path).parents[file.count("/")].name
                return _pin_of(Path(path), file, commit)
    return None


def _pin_of(path: Path, file: str, commit: str) -> _Pin:
    return _Pin(
        file=file, commit=commit, sha256=content_of_checkpoint(path), paired=len(parts_of(path)) > 1
    )


def _config(uri: str, repo: str, pin: _Pin) -> Path | None:
    name = config_of(pin.file)
    if not name:
        return None
    # The Hub's cache also remembers that a commit lacks a file.
    cached = hub.try_to_load_from_cache(repo, name, revision=pin.commit)
    if cached:
        return Path(cached) if isinstance(cached, str) else None
    try:
        return download(repo, name, pin.commit)
    except errors.RemoteEntryNotFoundError:
        return None
    except Exception as error:  # The Hub's client has no base class for its errors.
        raise CortallyError(
            f"Cannot get the {name} of {uri}, which states the model's arguments. "
            f"{describe(error).rstrip('.')}. Run the command once with a connection, {_OR_FILE}"
        ) from error


def _fetch(uri: str, repo: str, pin: _Pin) -> Path:
    try:
        names = halves(pin.file) if pin.paired else [pin.file]
        path, *_ = (download(repo, name, pin.commit) for name in names)
    except Exception as error:
        raise _failure(uri, repo, error) from error
    if content_of_checkpoint(path) != pin.sha256:
        raise CortallyError(
            f"The copy of {uri} does not have the hash that the Hub states. Remove it with "
            f"'hf cache rm model/{repo}', and run again."
        )
    return path


def download(repo: str, file: str, commit: str = "main") -> Path:
    """Return a file of a repository, through the Hub's cache."""
    return Path(hub.hf_hub_download(repo, file, revision=commit, endpoint=hub_endpoint(), **_AGENT))


def hub_endpoint() -> str | None:
    """Return ``HF_ENDPOINT`` as it is now. The Hub's client reads it only when it is imported."""
    return os.environ.get("HF_ENDPOINT", "").rstrip("/") or None


def _failure(uri: str, repo: str, error: Exception) -> CortallyError:
    if isinstance(error, errors.GatedRepoError):
        return InputError(
            f"{uri} is gated. Accept its terms at https://huggingface.co/{repo}, then log in with "
            "'hf auth login' or set HF_TOKEN."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return InputError(f"{uri}: the repository has no such branch, tag or commit. Correct it.")
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return InputError(
            f"{uri}: the Hub has no repository {repo}, or it is private. Check the name, log in "
            f"with 'hf auth login', {_OR_FILE}"
        )
    return CortallyError(
        f"Cannot get {uri}, and the Hub's cache has no copy. {describe(error).rstrip('.')}. Check "
        f"the connection, HF_ENDPOINT and HF_HUB_OFFLINE, {_OR_FILE}"
    )
