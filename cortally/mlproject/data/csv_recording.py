"""Reads a headset's CSV export: a row per sample, a column per channel, and a marker column."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cortally.base.delimited import find_table
from cortally.base.errors import RecordingError
from cortally.base.numbers import read_numbers
from cortally.base.phrases import listing
from cortally.base.text import read_text
from cortally.catalog.settings import UNITS
from cortally.catalog.sources.local import CsvLayout
from cortally.mlproject.data.channels import canonical

if TYPE_CHECKING:
    from mne.io import BaseRaw

MAX_BYTES = 2**29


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
    channels, markers, sfreq = [], [], None
    for name, cells in zip(table.header, zip(*rows, strict=True), strict=True):
        if re.search("(?i)mark|trig|stim|event", name):
            markers.append(name)
        elif re.search("(?i)time", name):
            times = read_numbers(cells, table.separator, str)
            sfreq = sfreq or float(round((len(times) - 1) / (times[-1] - times[0])))
        elif name:
            channels.append(name)
    return CsvDescription(table.header, channels, markers, sfreq)


def read_csv_recording(path: Path, layout: CsvLayout, channels: tuple[str, ...]) -> "BaseRaw":
    """Read the named channels. Rows are samples at ``layout.sfreq``; timestamps are not used."""
    import mne

    wanted = {canonical(name) for name in channels}
    table = find_table(
        read_text(path, max_bytes=MAX_BYTES),
        path.name,
        fit=lambda cells: len(wanted & {canonical(cell) for cell in cells}),
    )
    if table is None:
        raise RecordingError(
            f"no header row names any of {listing(channels)}. Correct 'channels: keep'."
        )
    rows = list(table.rows)
    if not rows:
        raise RecordingError("it has a header but no samples. Export it again.")
    picks = [i for i, name in enumerate(table.header) if canonical(name) in wanted]

    def where(index: int) -> str:
        row, column = divmod(index, len(picks))
        return f"line {rows[row][0]}, column {table.header[picks[column]]!r}"

    cells = [row[i] for _, row in rows for i in picks]
    if "" in cells:
        raise RecordingError(
            f"{where(cells.index(''))} is empty. Every row must be one sample of every channel: "
            "fill the cell, or delete the row if it is no sample."
        )
    signal = np.reshape(read_numbers(cells, table.separator, where), (len(rows), -1)).T
    info = mne.create_info([canonical(table.header[i]) for i in picks], layout.sfreq, "eeg")
    raw = mne.io.RawArray(signal * UNITS[layout.unit], info)
    if layout.marker:
        column = _marker_column(table.header, layout.marker)
        codes = [_code(row[column]) for _, row in rows]
        # A marker that is held over several samples is one event.
        starts = [i for i, code in enumerate(codes) if code and (i == 0 or code != codes[i - 1])]
        onsets = np.array(starts) / layout.sfreq
        raw.set_annotations(mne.Annotations(onsets, 0.0, [codes[i] for i in starts]))
    return raw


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
    return "" if cell.casefold() in ("nan", "na", "n/a") else cell
