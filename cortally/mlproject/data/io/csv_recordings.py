"""Reads a headset's CSV export: a row per sample, a column per channel, and a marker column."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cortally.base.delimited import NumberedRow, TextTable, find_table
from cortally.base.errors import InputError, RecordingError
from cortally.base.numbers import plain_numbers, read_numbers
from cortally.base.phrases import listing
from cortally.base.text import read_text
from cortally.catalog.settings import UNITS
from cortally.catalog.sources import CsvLayout
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.io.csv_timing import NO_TIME, Timing, read_timing, timing_columns
from cortally.mlproject.data.io.timestamps import SHORT_S, Clock, lay_out, nominal_rate
from cortally.mlproject.data.recording import ReadingCaveat

if TYPE_CHECKING:
    from mne.io import BaseRaw

MAX_BYTES = 2**29
_BLANK = ("", "nan", "na", "n/a")
_WHOLE = re.compile(r"[-+]?[0-9]{1,18}(?:[\u00a0\u202f][0-9]{3})*(?:[.,]0*)?")
_MARKER = re.compile(r"(?i)mark|trig|stim|event|label|class")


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
    if table is None:
        raise RecordingError("it has no header row that names its columns. Export it with one.")
    rows = _sample_rows(table)
    columns = dict(zip(table.header, zip(*(row for _, row in rows), strict=True), strict=True))
    places = {name: index for index, name in enumerate(table.header)}
    timers = timing_columns(rows, places, table.separator, None)
    markers = list(filter(_MARKER.search, columns))
    signals = {}
    for name, cells in columns.items():
        if name not in markers and name not in timers and any(cells):
            try:
                signals[name] = read_numbers(_blanked(cells), table.separator, str)
            except InputError:
                continue
    samples = np.transpose(list(signals.values()))
    timing = read_timing(timers, table.separator, samples, None) if signals else None
    sfreq = nominal_rate(timing.clock.rate) if timing else None
    return CsvDescription(table.header, list(signals), markers, sfreq)


def read_csv_recording(path: Path, layout: CsvLayout, channels: tuple[str, ...]) -> "BaseRaw":
    """Read the named channels. Timestamps and counters show where samples were lost."""
    import mne

    sheet = _CsvFile(path, layout, channels)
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
        raw.set_annotations(raw.annotations + mne.Annotations(onsets, 0.0, codes))
    return raw


class _CsvFile:
    """A file's cells, its channels' samples of shape (n_rows, n_channels), and their timing."""

    def __init__(self, path: Path, layout: CsvLayout, channels: tuple[str, ...]) -> None:
        wanted = {canonical(name) for name in channels}
        self.table = _find(path, wanted, channels)
        self.rows = _sample_rows(self.table)
        self.picks = [i for i, name in enumerate(self.table.header) if canonical(name) in wanted]
        self.channels = [canonical(self.table.header[i]) for i in self.picks]
        cells = [row[i] for _, row in self.rows for i in self.picks]
        numbers = read_numbers(_blanked(cells), self.table.separator, self._where)
        self.samples = np.reshape(numbers, (len(self.rows), -1))
        self.timing = self._timing(layout)
        blanks = np.argwhere(np.isnan(self.samples[self.timing.rows]))
        if len(blanks):
            index = self.timing.rows[blanks[0, 0]] * len(self.picks) + blanks[0, 1]
            fault = f": {cells[index]!r} is not a number" if cells[index] else " is empty"
            raise RecordingError(
                f"{self._where(index)}{fault}. Every row must be one sample of every channel: "
                "fill the cell, or delete the row if it is no sample."
            )

    def column(self, index: int) -> list[str]:
        """Return the cells of a column."""
        return [row[index] for _, row in self.rows]

    def _where(self, index: int) -> str:
        row, column = divmod(index, len(self.picks))
        return f"line {self.rows[row][0]}, column {self.table.header[self.picks[column]]!r}"

    def _timing(self, layout: CsvLayout) -> Timing:
        header, sfreq = self.table.header, layout.sfreq
        places = {name: i for i, name in enumerate(header) if i not in self.picks}
        columns = timing_columns(self.rows, places, self.table.separator, layout.time)
        timing = read_timing(columns, self.table.separator, self.samples, sfreq)
        if timing is None:
            rows = np.arange(len(self.rows))
            return Timing(rows, Clock(rows, rows / sfreq, sfreq))
        (last,) = _blanked(columns.get(timing.column, [""])[-1:])
        if last[:1].isalpha() and not re.search(r"\d", last):
            raise RecordingError(
                f"line {self.rows[-1][0]} has {last!r} for a timestamp. Delete the row, which is "
                "no sample."
            )
        if not timing.clock.agrees_with(sfreq):
            raise RecordingError(
                f"its column {timing.column!r} shows {nominal_rate(timing.clock.rate):g} samples "
                f"a second, but 'csv: sfreq' is {sfreq:g}. Correct that, or leave out a file that "
                "lost this many samples. If the timestamps are wrong, set "
                f"'csv: {{time: {NO_TIME}}}'."
            )
        return timing


def _sample_rows(table: TextTable) -> list[NumberedRow]:
    rows = list(table.rows)
    if rows and not re.search(r"\d", "".join(rows[0][1])) and any(_blanked(rows[0][1])):
        del rows[0]  # It gives the columns' units.
    if not rows:
        raise RecordingError("it has a header but no samples. Export it again.")
    return rows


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


def _markers(sheet: _CsvFile, column: int, sfreq: float) -> tuple[np.ndarray, list[str]]:
    timing, cells = sheet.timing, sheet.column(column)
    spelt = _codes(sheet, cells)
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


def _codes(sheet: _CsvFile, cells: list[str]) -> dict[str, str]:
    """Spell ``1``, ``1.0`` and ``1,00`` alike; 0, NaN and an empty cell are no event."""
    distinct = list(dict.fromkeys(cells))
    whole = list(filter(_WHOLE.fullmatch, distinct))
    numbers = plain_numbers(
        whole, sheet.table.separator, lambda n: f"line {sheet.rows[cells.index(whole[n])][0]}"
    )
    codes = (str(int(number.partition(".")[0]) or "") for number in numbers)
    spelt = dict(zip(distinct, _blanked(distinct), strict=True))
    return spelt | dict(zip(whole, codes, strict=True))
