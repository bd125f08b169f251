"""A table of events in BIDS's form: ``onset``, ``duration``, ``trial_type`` and any others."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cortally.base.errors import InputError, RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.catalog.conditions import as_number
from cortally.mlproject.data.cache import Entry, content_of
from cortally.mlproject.data.events import Event, EventTable, in_time_order
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.tables import TableRow, read_rows
from cortally.mlproject.data.io.timestamps import RATE_TOLERANCE, SHORT_S, Clock

if TYPE_CHECKING:
    from mne.io import BaseRaw


Reader = Callable[[], "BaseRaw"]

_CODES = ("code", "trial_type", "value", "description", "label")
_MOST_INSIDE = 0.9
_MANY, _ENOUGH = 5, 10
_NEARLY_MINUTES, _QUICKEST_S = 55, 0.25
_LONGEST_IDLE_S, _FILLED = 60, 0.75
_MOST_DRIFT_S = 0.1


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
    lines = [row.line for row in rows if not row.cells["onset"]]
    if untimed and lines:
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
    return in_time_order(events)


def _seconds(path: Path, row: TableRow, column: str) -> float:
    seconds = as_number(row.cells[column])
    if math.isnan(seconds) or (column == "duration" and seconds < 0):
        raise InputError(
            f"{path}, line {row.line}: the {column} {row.cells[column]!r} is not a time in "
            "seconds. Correct it, or delete the row."
        )
    return seconds


def timed_table(
    table: EventTable, read: Reader, origin: str | None, name: str, content: str
) -> tuple[EventTable, Reader]:
    """Place a table's events by the timestamps of the recording ``name``, hashed as ``content``.

    Also returns a reader that keeps the timestamps, so that the file is read only once.
    """
    clock = _clock_entry(read, name, content)
    timed = EventTable(table.content, partial(_timed_events, table, clock, origin, name))
    return timed, partial(_read_keeping_clock, read, name, content)


def _read_keeping_clock(read: Reader, name: str, content: str) -> "BaseRaw":
    raw = read()
    _clock_entry(lambda: raw, name, content).load()
    return raw


def _clock_entry(read: Reader, name: str, content: str) -> Entry:
    return Entry.of("surveys", ["clock", content], partial(_write_clock, read, name))


def _write_clock(read: Reader, name: str, path: Path) -> dict[str, Any]:
    with reading(name), warnings.catch_warnings(action="ignore"):  # Its survey has the warnings.
        info = read().info
    clock = info["temp"]
    np.save(path, [clock.places, clock.times])
    return {"rate": clock.rate, "joins": clock.joins, "sfreq": info["sfreq"]}


def _timed_events(table: EventTable, entry: Entry, stated: str | None, name: str) -> list[Event]:
    events, (stored, about) = table.read(), entry.load()
    (places, times), sfreq = stored.load(), about.pop("sfreq")
    clock = Clock(places, times, **about)
    onsets, ends = np.reshape([(event.onset, event.end) for event in events], (-1, 2)).T
    with reading(name):
        if clock.joins:
            raise RecordingError(
                f"its timestamps start again after {places[clock.joins[0]] / sfreq:g} s, so they "
                "cannot place a table's events. Split the file there, or set 'csv: {time: none}' "
                "if the onsets count its rows."
            )
        origin = _origin(onsets, clock, stated)
    if abs(times - times[0] - places / sfreq).max() <= SHORT_S:
        shift = origin - times[0]
        return [event._replace(onset=event.onset + shift) for event in events] if shift else events
    onsets, ends = (clock.seconds(origin + seconds, sfreq) for seconds in (onsets, ends))
    placed = []
    for event, onset, length in zip(events, onsets.tolist(), (ends - onsets).tolist(), strict=True):
        # A slow clock must not make an event a little shorter than the window that it should hold.
        is_cut = event.duration - length > max(1, RATE_TOLERANCE * event.duration)
        placed.append(event._replace(onset=onset, duration=length if is_cut else event.duration))
    return placed


def _origin(onsets: np.ndarray, clock: Clock, stated: str | None) -> float:
    """Return the time on the recording's clock from which the onsets count."""
    first, last = float(clock.times[0]), float(clock.times[-1])
    if stated or abs(first) <= SHORT_S:
        return 0.0 if stated == "timestamps" else first
    from_start, as_timestamps = (
        np.count_nonzero((times >= first - SHORT_S) & (times <= last))
        for times in (first + onsets, onsets)
    )
    fewer, more = sorted([from_start, as_timestamps])
    if fewer and fewer >= _MOST_INSIDE * len(onsets) and not fewer < more == len(onsets):
        raise RecordingError(
            f"its timestamps start at {first:g} s, so the onsets of its table of events may count "
            "from its first sample or be timestamps. In the source, set 'origin: first_sample' or "
            "'origin: timestamps'."
        )
    return 0.0 if as_timestamps > from_start else first


def check_durations(events: list[Event]) -> None:
    """Refuse durations that cannot be seconds, for a task that cuts windows along its events."""
    onsets, durations = np.reshape([event[:2] for event in events], (-1, 2)).T
    if len(set(onsets)) >= _MANY and np.quantile(durations, 0.25) > np.ptp(onsets):
        raise RecordingError(
            f"the events of its table begin within {np.ptp(onsets):g} s and typically last "
            f"{np.median(durations):g} s each. Give 'duration' in seconds."
        )


def check_drift(table: list[Event], annotated: list[Event]) -> None:
    """Refuse a table that lists the recording's own events, and drifts away from them.

    A constant or an irregular difference is what a table that corrects them has.
    """
    shared = {event.code for event in table} & {event.code for event in annotated}
    listed, recorded = ([e for e in events if e.code in shared] for events in (table, annotated))
    if len(listed) < _ENOUGH or [e.code for e in listed] != [e.code for e in recorded]:
        return
    onsets = np.array([event.onset for event in recorded])
    delays = np.array([event.onset for event in listed]) - onsets
    if np.ptp(delays) > _MOST_DRIFT_S and abs(np.corrcoef(onsets, delays)[0, 1]) > 0.95:
        raise RecordingError(
            f"its table of events drifts from its own events, by {delays[-1] - delays[0]:+.2f} s "
            "at the last one. Samples were lost, or the rate or the table's clock is wrong. "
            "Correct the table, or do without it so that its own events are used."
        )


def check_unit(events: list[Event], sfreq: float, end: float) -> None:
    """Refuse onsets that fit the recording's first ``end`` seconds as minutes or as volumes."""
    times = np.unique([event.onset for event in events if event.onset > 0])
    if len(times) < _MANY:
        return
    last, gaps = times[-1], np.diff(times)
    is_squeezed = len(times) >= _ENOUGH and last < end / _NEARLY_MINUTES
    idle = end - max(event.end for event in events)
    ends_early = idle > max(_LONGEST_IDLE_S, 2 * gaps.max())
    if is_squeezed and np.median(gaps) < _QUICKEST_S:
        unit = "minutes"
    elif ends_early and not (times % 1).any() and _FILLED * end <= last / sfreq <= end:
        unit = "volumes"
    else:
        return
    raise RecordingError(
        f"all {len(events):,} events of its table lie in the first {last:.3g} of its {end:g} s, as "
        f"if they counted {unit}. Give 'onset' in seconds. If they are seconds, end the recording "
        "after them with 'crop'."
    )


def check_samples(events: list[Event], sfreq: float, end: float, *, from_zero: bool) -> None:
    """Refuse onsets that the column ``sample`` puts elsewhere.

    The recording ends at second ``end``. Without ``from_zero``, as in a FIF file, its first sample
    may have any number.
    """
    pairs = [(e.onset, as_number(e.columns["sample"])) for e in events if e.get("sample")]
    onsets, samples = np.reshape([pair for pair in pairs if not math.isnan(pair[1])], (-1, 2)).T
    # A column of this name may also number the trials, or name what was shown.
    if len(onsets) < 3 or np.ptp(samples) < 2 * len(samples) or not np.ptp(onsets):
        return
    if np.corrcoef(onsets, samples)[0, 1] < 0.9:
        return
    errors = samples / sfreq - onsets
    errors = abs(errors if from_zero else errors - max(0, np.median(errors)))
    if errors.max() <= max(SHORT_S, 1.5 / sfreq):
        return
    # Samples that were counted before the recording was cropped or downsampled do not fit in it.
    if onsets.max() <= end and np.mean(samples / sfreq <= end) < _MOST_INSIDE:
        return
    worst = errors.argmax()
    raise RecordingError(
        f"its table of events has the onset {onsets[worst]:g} s beside the sample "
        f"{samples[worst]:.0f}, which at {sfreq:g} Hz is at {samples[worst] / sfreq:g} s. Give "
        "'onset' in seconds from the first sample, or delete the column 'sample' if that is wrong."
    )
