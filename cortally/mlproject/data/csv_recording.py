"""Reads a headset's CSV export: a row per sample, a column per channel, and a marker column."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cortally.base.delimited import TextTable, find_table
from cortally.base.errors import InputError, RecordingError
from cortally.base.numbers import read_numbers
from cortally.base.phrases import listing
from cortally.base.text import read_text
from cortally.catalog.settings import UNITS
from cortally.catalog.sources.local import CsvLayout
from cortally.mlproject.data.cache import Entry
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.clocks import RATE_TOLERANCE, SHORT_S, Clock, lay_out, nominal_rate
from cortally.mlproject.data.csv_timing import (
    NO_TIME,
    Timing,
    is_timing,
    read_timing,
    timing_columns,
)
from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.formats import reading
from cortally.mlproject.data.recording import ReadingCaveat

if TYPE_CHECKING:
    from mne.io import BaseRaw

MAX_BYTES = 2**29
_BLANK = ("", "nan", "na", "n/a")
_MARKER = re.compile(r"(?i)mark|trig|stim|event|label|class")
_IF_WRONG = f"If the timestamps are wrong, set 'csv: {{time: {NO_TIME}}}'."


@dataclass(frozen=True)
class CsvDescription:
    """What a CSV recording shows of itself.

    Attributes
    ----------
    columns : list of str
        Every name in the header.
    channels, markers : list of str
        The columns that look like signals, and those that look like markers of events.
    sfreq : float, optional
        The sampling rate that its timestamps show.
    """

    columns: list[str]
    channels: list[str]
    markers: list[str]
    sfreq: float | None


def describe_csv(path: Path) -> CsvDescription:
    """Look at a CSV recording whose layout is not known yet."""
    table = find_table(
        read_text(path, max_bytes=MAX_BYTES),
        path.name,
        fit=lambda cells: sum(bool(re.fullmatch(r"[^\W\d][^:]*", cell)) for cell in cells),
    )
    rows = [row for _, row in table.rows] if table else []
    if not table or not rows:
        raise RecordingError("it has no header row above rows of samples. Export it with one.")
    columns = dict(zip(table.header, zip(*rows, strict=True), strict=True))
    markers = list(filter(_MARKER.search, columns))
    signals = {}
    for name, cells in columns.items():
        if name not in markers and not is_timing(name) and any(cells):
            try:
                signals[name] = read_numbers(_blanked(cells), table.separator, str)
            except InputError:
                continue
    timers = {name: cells for name, cells in columns.items() if is_timing(name)}
    samples = np.transpose(list(signals.values()))
    timing = read_timing(timers, table.separator, samples, None) if signals else None
    sfreq = nominal_rate(timing.clock.rate) if timing else None
    return CsvDescription(table.header, list(signals), markers, sfreq)


def read_csv_recording(path: Path, layout: CsvLayout, channels: tuple[str, ...]) -> "BaseRaw":
    """Read the named channels. Timestamps and counters show where samples were lost."""
    import mne

    sheet = _Sheet(path, layout, channels)
    timing, sfreq = sheet.timing, layout.sfreq
    info = mne.create_info(sheet.channels, sfreq, "eeg")
    raw = lay_out(sheet.samples[timing.rows].T * UNITS[layout.unit], info, timing.clock)
    if not np.array_equal(timing.rows, np.arange(len(sheet.samples))):
        warnings.warn(
            "rows that were empty, written twice or out of order were mended by their timestamps",
            ReadingCaveat,
            stacklevel=2,
        )
    if layout.marker:
        onsets, codes = _markers(sheet, _marker_column(sheet.table.header, layout.marker), sfreq)
        raw.annotations.append(onsets, np.zeros(len(codes)), codes)
    return raw


class _Sheet:
    """A file's cells, its channels' samples of shape (n_rows, n_channels), and their timing."""

    def __init__(self, path: Path, layout: CsvLayout, channels: tuple[str, ...]) -> None:
        wanted = {canonical(name) for name in channels}
        self.table = table = _find(path, wanted, channels)
        self.rows = rows = list(table.rows)
        if not rows:
            raise RecordingError("it has a header but no samples. Export it again.")
        picks = [i for i, name in enumerate(table.header) if canonical(name) in wanted]
        self.channels = [canonical(table.header[i]) for i in picks]

        def where(index: int) -> str:
            row, column = divmod(index, len(picks))
            return f"line {rows[row][0]}, column {table.header[picks[column]]!r}"

        cells = [row[i] for _, row in rows for i in picks]
        numbers = read_numbers(_blanked(cells), table.separator, where)
        self.samples = np.reshape(numbers, (len(rows), -1))
        others = [name for name in table.header if canonical(name) not in wanted]
        timers = {
            name: self.column(table.header.index(name))
            for name in timing_columns(others, layout.time)
        }
        if layout.time:  # A column that is named counts as a clock, whatever it is called.
            timers = {name if is_timing(name) else "time": cells for name, cells in timers.items()}
        found = read_timing(timers, table.separator, self.samples, layout.sfreq)
        every = np.arange(len(rows))
        self.timing = found or Timing(every, Clock(every, every / layout.sfreq, layout.sfreq))
        if len(blanks := np.argwhere(np.isnan(self.samples[self.timing.rows]))):
            index = self.timing.rows[blanks[0, 0]] * len(picks) + blanks[0, 1]
            fault = f": {cells[index]!r} is not a number" if cells[index] else " is empty"
            raise RecordingError(
                f"{where(index)}{fault}. Every row must be one sample of every channel: fill the "
                "cell, or delete the row if it is no sample."
            )
        if not self.timing.clock.agrees_with(layout.sfreq):
            raise RecordingError(
                f"its column {layout.time or self.timing.column!r} shows "
                f"{nominal_rate(self.timing.clock.rate):g} samples a second, but 'csv: sfreq' is "
                f"{layout.sfreq:g}. Correct that, or leave out a file that lost this many "
                f"samples. {_IF_WRONG}"
            )

    def column(self, index: int) -> list[str]:
        """Return the cells of a column."""
        return [row[index] for _, row in self.rows]


def _find(path: Path, wanted: set[str], channels: tuple[str, ...]) -> TextTable:
    table = find_table(
        read_text(path, max_bytes=MAX_BYTES),
        path.name,
        fit=lambda cells: len(wanted & {canonical(cell) for cell in cells}),
    )
    if table is None:
        raise RecordingError(
            f"no header row names any of {listing(channels)}. Correct 'channels: keep'."
        )
    return table


def _blanked(cells: Sequence[str]) -> list[str]:
    return ["" if cell.lower() in _BLANK else cell for cell in cells]


def _markers(sheet: _Sheet, column: int, sfreq: float) -> tuple[np.ndarray, list[str]]:
    timing, cells = sheet.timing, sheet.column(column)
    spelt = {cell: _code(cell) for cell in set(cells)}
    codes = np.array([spelt[cell] for cell in cells], object)
    sampled, places = codes[timing.rows], timing.clock.places
    # A marker that is held over several samples is one event.
    starts = np.flatnonzero((sampled != "") & (sampled != np.r_[[""], sampled[:-1]]))
    is_held = sampled[starts] == np.r_[sampled[1:], [""]][starts]
    began_unseen = is_held & (np.diff(places, prepend=0)[starts] - 1 > max(1, SHORT_S * sfreq))
    onsets = (places[starts] - began_unseen) / sfreq
    # Some programs give a marker a row of its own, without samples.
    apart = np.flatnonzero(np.isnan(sheet.samples).all(axis=1) & (codes != ""))
    apart = apart[(apart == 0) | (codes[apart] != codes[apart - 1])]
    if timing.stamps is None or timing.clock.joins:
        times = np.interp(apart, timing.rows, places / sfreq)
    else:
        times = timing.clock.seconds(timing.stamps[apart], sfreq)
    return np.r_[onsets, times], [*sampled[starts], *codes[apart]]


def _marker_column(header: list[str], names: tuple[str, ...]) -> int:
    folded = [name.casefold() for name in header]
    for name in names:
        if folded.count(name.casefold()) > 1:
            raise RecordingError(f"two columns are called {name!r}. Rename one.")
        if name.casefold() in folded:
            return folded.index(name.casefold())
    raise RecordingError(
        f"it has no column {listing(map(repr, names), separator=' or ')}, only "
        f"{listing(header)}. Add the marker column's name to 'csv: marker'."
    )


def _code(cell: str) -> str:
    """Spell ``1``, ``1.0`` and ``1,00`` alike; 0, NaN and an empty cell are no event."""
    if whole := re.fullmatch(r"\+?(-?[0-9]{1,18})(?:[.,]0*)?", cell):
        return str(int(whole[1]) or "")
    return "" if cell.casefold() in _BLANK else cell


def timed_table(
    table: EventTable, path: Path, layout: CsvLayout, channels: tuple[str, ...], content: str
) -> EventTable:
    """Place a table's events by the timestamps of the recording, whose hash is ``content``."""
    clock = Entry.of("surveys", ["clock", content], partial(_write_clock, path, layout, channels))
    return EventTable(table.content, partial(_timed_events, table, clock, layout, str(path)))


def _write_clock(
    path: Path, layout: CsvLayout, channels: tuple[str, ...], target: Path
) -> dict[str, Any]:
    with reading(str(path)):
        clock = _Sheet(path, layout, channels).timing.clock
    np.save(target, [clock.places, clock.times])
    return {"rate": clock.rate, "joins": clock.joins}


def _timed_events(table: EventTable, entry: Entry, layout: CsvLayout, name: str) -> list[Event]:
    events, (stored, about) = table.read(), entry.load()
    places, times = stored.load()
    clock = Clock(places, times, **about)
    onsets, ends = np.reshape([(event.onset, event.end) for event in events], (-1, 2)).T
    with reading(name):
        if clock.joins:
            raise RecordingError(
                f"its timestamps start again after {places[clock.joins[0]] / layout.sfreq:g} s, "
                f"so they cannot place a table's events. Split the file there. {_IF_WRONG}"
            )
        origin = _origin(onsets, clock, layout.origin)
    if abs(times - times[0] - places / layout.sfreq).max() <= SHORT_S:
        shift = origin - times[0]
        return [event._replace(onset=event.onset + shift) for event in events] if shift else events
    onsets, ends = (clock.seconds(origin + seconds, layout.sfreq) for seconds in (onsets, ends))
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
    from_first_row, as_timestamps = (
        np.count_nonzero((times >= first - SHORT_S) & (times <= last))
        for times in (first + onsets, onsets)
    )
    fewer, more = sorted([from_first_row, as_timestamps])
    if fewer and fewer >= 0.9 * len(onsets) and not fewer < more == len(onsets):
        raise RecordingError(
            f"its timestamps start at {first:g} s, so the onsets of its table of events may count "
            "from its first row or be timestamps. Set 'csv: {origin: first_row}' or "
            "'csv: {origin: timestamps}'."
        )
    return 0.0 if as_timestamps > from_first_row else first
