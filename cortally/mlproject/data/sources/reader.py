"""The recordings that a function lists, which the task file names or a plugin provides."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from cortally.base.errors import CortallyError, RecordingError, describe
from cortally.base.hashing import hash_json
from cortally.base.phrases import listing
from cortally.catalog import DataSpec
from cortally.catalog.own.fingerprint import fingerprint, named_files
from cortally.catalog.own.importing import import_object, importing_from, locate
from cortally.catalog.sources import ReaderSource
from cortally.mlproject.data.events import Event, EventTable, in_time_order
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.recording import Found, LeftOut, Recording
from cortally.mlproject.data.sources.folders import root_folder


def find(source: ReaderSource, spec: DataSpec, data: Path | None) -> Found:
    """Call the reader. Its code and arguments count as content, so no edit meets a stale cache."""
    folder = root_folder(source.root, spec, data).absolute()
    reference, home = locate(source.reader, spec.folder)
    with importing_from(home, afresh=True):
        reader = import_object(reference, home)
        identity = reader_identity(reader, source.arguments, source.reader, spec)
        call = partial(reader, **source.arguments)
        remedy = "Correct it, its 'arguments', or `data`."
        return call_reader(call, folder, identity, name=source.reader, remedy=remedy, home=home)


def reader_identity(reader: Any, arguments: dict[str, Any], name: str, spec: DataSpec) -> list[Any]:
    """Return what decides a reader's result: its code, its arguments and the files they name."""
    parts = (reader, named_files(arguments, spec.folder))
    return [fingerprint(parts, name, spec.folder).sha256, arguments]


def call_reader(
    call: Callable[[Path], Iterable[Any]],
    folder: Path,
    identity: list[Any],
    *,
    name: str,
    remedy: str,
    home: Path | None = None,
) -> Found:
    """List the recordings in ``folder``, each with the reader's ``identity`` in its content.

    ``home`` is the folder from which the reader was imported, if Python does not search that.
    """
    try:
        entries: Found = [
            entry if isinstance(entry, LeftOut) else _sealed(entry, identity, home)
            for entry in call(folder)
        ]
    except (CortallyError, MemoryError):
        raise
    except Exception as error:  # A user's function can raise anything.
        raise RecordingError(
            f"{name} cannot list the recordings in {folder}: {describe(error).rstrip('.')}. "
            f"{remedy}"
        ) from error
    counts = Counter(entry.name for entry in entries if entry.name)
    twice = [recording for recording, count in counts.items() if count > 1]
    if twice:
        raise RecordingError(
            f"{name} lists {listing(twice, limit=3)} twice. Give each its own name."
        )
    return entries


def _sealed(recording: Any, identity: Any, home: Path | None) -> Recording:
    """One file may hold several recordings, so their names count as content too."""
    if not isinstance(recording, Recording):
        raise TypeError(f"it gives a {type(recording).__name__}, and not a Recording")
    if not all(isinstance(value, str) for value in recording.facts.values()):
        raise TypeError(f"the subject, session, run and columns of {recording.name} must be text")
    name, events = recording.name, recording.events
    if events:
        read_events = partial(_read_events, name, _portable(events.read, home))
        events = EventTable(hash_json([events.content, name, identity]), read_events)
    return replace(
        recording,
        content=hash_json([recording.content, name, identity]),
        read=_portable(recording.read, home),
        events=events,
    )


def _portable(read: Callable[[], Any], home: Path | None) -> Callable[[], Any]:
    """Other processes unpickle recordings, and do not search the reader's folder."""
    return partial(_call, cloudpickle.dumps(read), home)


def _call(pickled: bytes, home: Path | None) -> Any:
    with importing_from(home):
        return pickle.loads(pickled)()


def _read_events(name: str, read: Callable[[], list[Event]]) -> list[Event]:
    with reading(name):
        return in_time_order(read())
