"""Turns a neuralfetch table of events into cortally's, with every value as text."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.catalog.conditions import column_name

Row = tuple[float, float, dict[str, str]]

_SIGNALS = ("Eeg", "Meg", "Fmri")
_NOT_COLUMNS = {"start", "duration", "stop", "timeline", "study", "frequency", "offset"}


def as_text(value: Any) -> str:
    """Spell a cell. A column with gaps holds its whole numbers as floats."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def study_events(table: pd.DataFrame, start: float, keys: set[str], folder: Path) -> list[Row]:
    """Return the onset from ``start``, duration and columns of each event but the signals.

    ``keys`` names the columns that belong to the recording. A stimulus gets its ``file``, as a
    path from ``folder``, and a word gets ``word``, its text in lower case without punctuation.
    """
    events = []
    sound: dict[str, Any] | None = None
    table = table[~table["type"].isin(_SIGNALS)]
    for row in table.to_dict("records"):
        columns = {
            column_name(name): text
            for name, value in row.items()
            if name not in _NOT_COLUMNS and name not in keys and not name.endswith("filepath")
            if (text := as_text(value))
        }
        sound = row if row["type"] == "Audio" else sound
        if file := as_text(row.get("filepath")):
            columns["file"] = _relative(Path(file), folder)
        if sound and (sound is row or not file) and row["start"] < sound["stop"]:
            columns["file"] = _relative(Path(sound["filepath"]), folder)
            columns["file_onset"] = f"{row['start'] - sound['start'] + sound['offset']:.6f}"
        if row["type"] == "Word":
            kept = (letter for letter in row["text"] if letter.isalnum() or letter in " -'")
            columns["word"] = "".join(kept).lower().strip()
        events.append((row["start"] - start, row["duration"], columns))
    return events


def _relative(file: Path, folder: Path) -> str:
    base = folder if file.is_relative_to(folder) else folder.resolve()
    return Path(os.path.relpath(file, base)).as_posix()
