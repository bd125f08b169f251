"""The recordings that a function lists, which may be cortally's, a package's or a lab's own."""

import pickle
from collections import Counter
from collections.abc import Callable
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
from cortally.catalog.sources import OwnFiles, ReaderSource
from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.recording import Found, LeftOut, Recording
from cortally.mlproject.data.sources.folders import root_folder


def find(source: ReaderSource, spec: DataSpec, data: Path | None) -> Found:
    """Call the reader. Its code and arguments count as content, so no edit meets a stale cache."""
    folder = root_folder(OwnFiles(root=source.root), spec, data).absolute()
    reference, home = locate(source.reader, spec.folder)
    with importing_from(home, afresh=True):
        reader = import_object(reference, home)
        parts = (reader, named_files(source.arguments, spec.folder))
        how = [fingerprint(parts, source.reader, spec.folder).sha256, source.arguments]
        try:
            found: Found = [
                one if isinstance(one, LeftOut) else _sealed(one, how, home)
                for one in reader(folder, **source.arguments)
            ]
        except (CortallyError, MemoryError):
            raise
        except Exception as error:  # A user's function can raise anything.
            raise RecordingError(
                f"{source.reader} cannot list the recordings in {folder}: "
                f"{describe(error).rstrip('.')}. Correct it, its 'arguments', or --data."
            ) from error
    if twice := [
        name for name, n in Counter(one.name for one in found if one.name).items() if n > 1
    ]:
        raise RecordingError(
            f"{source.reader} lists {listing(twice, limit=3)} twice. Give each its own name."
        )
    return found


def _sealed(recording: Any, how: Any, home: Path | None) -> Recording:
    """One file may hold several recordings, so their names count as content too."""
    if not isinstance(recording, Recording):
        raise TypeError(f"it gives a {type(recording).__name__}, and not a Recording")
    if not all(isinstance(value, str) for value in recording.facts.values()):
        raise TypeError(f"the subject, session, run and columns of {recording.name} must be text")
    name, events = recording.name, recording.events
    return replace(
        recording,
        content=hash_json([recording.content, name, how]),
        read=_portable(recording.read, home),
        events=events
        and EventTable(
            hash_json([events.content, name, how]),
            partial(_in_time_order, name, _portable(events.read, home)),
        ),
    )


def _portable(read: Callable[[], Any], home: Path | None) -> Callable[[], Any]:
    """Other processes unpickle recordings, and do not search the reader's folder."""
    return partial(_call, cloudpickle.dumps(read), home)


def _call(pickled: bytes, home: Path | None) -> Any:
    with importing_from(home):
        return pickle.loads(pickled)()


def _in_time_order(name: str, read: Callable[[], list[Event]]) -> list[Event]:
    with reading(name):
        return sorted(read(), key=lambda event: event[:3])
