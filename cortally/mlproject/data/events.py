"""The events of a recording, and the stimuli that they show or play.

Users' readers are hashed with the path of this module, so it stays where it is.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from cortally.catalog.conditions import column_name, matches, without_point

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw


# The column that gives an epoch's event its second in the recording that it was cut from.
CLOCK = "original_onset"


class Event(NamedTuple):
    """Something that happened, in seconds from the recording's first sample.

    ``columns`` holds whatever else is known of it, as text. A stimulus has ``text`` or ``file``,
    and a sound also ``file_onset``, the second of the file that is played at the event's onset.
    """

    onset: float
    duration: float
    code: str
    columns: Mapping[str, str] = {}

    @property
    def end(self) -> float:
        """The second at which it is over."""
        return self.onset + self.duration

    def get(self, column: str) -> str:
        """Return its value in a column, which is empty if it has none."""
        return self.code if column == "code" else self.columns.get(column, "")


@dataclass(frozen=True)
class EventTable:
    """Events that are kept apart from the signal. ``content`` hashes all that ``read`` returns."""

    content: str
    read: Callable[[], list[Event]]


class Stimulus(NamedTuple):
    """One thing to embed.

    Attributes
    ----------
    item : str
        The value of the labels' column: a text, a file's name, or a key of the user's vectors.
    file : Path, optional
        The image, sound or video, for encoders of those.
    start, duration : float
        For a sound, the window's stretch of the file in seconds. It may begin before 0.
    """

    item: str
    file: Path | None = None
    start: float = 0.0
    duration: float = 0.0


def in_time_order(events: Iterable[Event]) -> list[Event]:
    """Sort by onset, and then by duration and code."""
    return sorted(events, key=lambda event: event[:3])


def with_codes(events: Sequence[Event], codes: Collection[str]) -> list[Event]:
    """Return the events whose code is one of those that a task file names."""
    occurring = {event.code for event in events}
    named = {code for code in occurring if any(matches(name, code) for name in codes)}
    return [event for event in events if event.code in named]


def read_events(raw: "BaseRaw") -> list[Event]:
    """Return the events of a recording's annotations, in time order."""
    events = [
        Event(
            float(a["onset"] - raw.first_time),
            float(a["duration"]),
            a["description"].strip(),
            _texts(a.get("extras", {})),
        )
        for a in raw.annotations
    ]
    return in_time_order(events)


def epoch_events(epochs: "BaseEpochs") -> list[Event]:
    """Return an event for each epoch, as if they lay end to end. Metadata become columns."""
    length, samples = len(epochs.times) / epochs.info["sfreq"], epochs.events[:, 0]
    codes = {number: name for name, number in epochs.event_id.items()}
    rows = [] if epochs.metadata is None else epochs.metadata.to_dict("records")
    rows = rows or [{} for _ in samples]
    # Epochs made from an array are only numbered, and say nothing of when they happened.
    steps = np.diff(np.unique(samples))
    if len(steps) and np.median(steps) > 1:
        for row, sample in zip(rows, samples, strict=True):
            row[CLOCK] = sample / np.ravel(epochs._raw_sfreq)[0]
    tmin = float(epochs.tmin)
    return [
        Event(float(n * length - tmin), length + tmin, codes[code], _texts(row))
        for n, (code, row) in enumerate(zip(epochs.events[:, 2].tolist(), rows, strict=True))
    ]


def cell_text(value: object) -> str:
    """Spell a value of MNE's metadata as a table's cell, which is empty if it is missing."""
    return "" if pd.isna(value) is True else without_point(str(value).strip())


def _texts(values: Mapping[str, object]) -> dict[str, str]:
    return {column_name(str(key)): cell_text(value) for key, value in values.items()}
