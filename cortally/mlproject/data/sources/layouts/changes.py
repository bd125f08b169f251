"""The ways in which a layout changes a recording, and with it the hash of what has changed.

The name of a function that makes a change is hashed too, so renaming it changes stored keys.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.base.version import VERSION
from cortally.mlproject.data.cache import Entry, content_of
from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.recording import Recording


def root_of(recording: Recording) -> Path:
    """Return the folder at which the recording's name starts."""
    assert recording.folder
    return recording.folder


def required(path: Path) -> Path:
    """Return the path of a file that belongs to a whole copy of the dataset."""
    if not path.is_file():
        raise RecordingError(f"{path} is missing. Add it from the published dataset.")
    return path


def with_signal(recording: Recording, change: Callable[..., Any], *arguments: Any) -> Recording:
    """Pass the signal through ``change(signal, *arguments)``. The arguments are JSON values."""
    content = hash_json([recording.content, change.__name__, arguments])
    return replace(
        recording, content=content, read=partial(_changed, recording.read, change, *arguments)
    )


def with_events(
    recording: Recording, change: Callable[..., list[Event]], *arguments: Any
) -> Recording:
    """Pass the recording's table of events through ``change(events, *arguments)``."""
    if recording.events is None:
        raise RecordingError(
            f"{recording.name} has no events.tsv in {recording.folder}. Add it from the published "
            "dataset."
        )
    content = hash_json([recording.events.content, change.__name__, arguments])
    read = partial(_changed, recording.events.read, change, *arguments)
    return replace(recording, events=EventTable(content, read))


def with_cached_events(recording: Recording) -> Recording:
    """Parse the recording's events only once, where a layout keeps little of a large table."""
    table = recording.events
    assert table
    entry = Entry.of("surveys", ["events", table.content, VERSION], partial(_write_events, table))
    return replace(recording, events=EventTable(table.content, partial(_stored_events, entry)))


def _write_events(table: EventTable, path: Path) -> dict[str, Any]:
    np.save(path, np.empty(0))
    return {"events": table.read()}


def _stored_events(entry: Entry) -> list[Event]:
    return [Event(*row) for row in entry.load()[1]["events"]]


def with_annotations(
    recording: Recording, ending: str, read: Callable[[Path], list[Event]]
) -> Recording:
    """Take the events from the file beside the recording that has this ending for a suffix."""
    path = root_of(recording) / recording.name
    path = required(path.with_name(path.stem + ending))
    table = EventTable(hash_json([content_of(path), read.__name__]), partial(read, path))
    return replace(recording, events=table)


def _changed(read: Callable[[], Any], change: Callable[..., Any], *arguments: Any) -> Any:
    return change(read(), *arguments)
