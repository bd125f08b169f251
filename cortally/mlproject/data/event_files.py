"""A table of events in BIDS's form: ``onset``, ``duration``, ``trial_type`` and any others."""

import math
from functools import partial
from pathlib import Path

from cortally.base.errors import InputError, RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.catalog.conditions import as_number
from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.file_hashes import content_of
from cortally.mlproject.data.tables import Row, read_rows

_CODES = ("code", "trial_type", "value", "description", "label")


def event_table(path: Path) -> EventTable:
    """Return the table, to be read when it is needed."""
    if not path.is_file():
        raise RecordingError(f"There is no table of events {path}. Correct 'events'.")
    return EventTable(content_of(path), partial(read_event_file, path.absolute()))


def read_event_file(path: Path, *, untimed: bool = False) -> list[Event]:
    """Return the events in time order. The code is the first column of ``_CODES`` that exists.

    With ``untimed``, a row may lack its onset, as BIDS allows, and is left out.
    """
    rows = read_rows(path, ["onset"])
    if untimed and (lines := [row.line for row in rows if not row.cells["onset"]]):
        warn(f"{path}: left out the events without an onset, on the lines {listing(lines)}.")
        rows = [row for row in rows if row.cells["onset"]]
    events = [
        Event(
            _seconds(path, row, "onset"),
            _seconds(path, row, "duration") if row.cells.get("duration") else 0.0,
            next((row.cells[name] for name in _CODES if name in row.cells), ""),
            {name: cell for name, cell in row.cells.items() if name not in ("onset", "duration")},
        )
        for row in rows
    ]
    return sorted(events, key=lambda event: event[:3])


def _seconds(path: Path, row: Row, column: str) -> float:
    seconds = as_number(row.cells[column])
    if math.isnan(seconds) or (column == "duration" and seconds < 0):
        raise InputError(
            f"{path}, line {row.line}: the {column} {row.cells[column]!r} is not a time in "
            "seconds. Correct it, or delete the row."
        )
    return seconds
