"""Reads a headset's CSV export: a row per sample, a column per channel, and a marker column."""

import re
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
