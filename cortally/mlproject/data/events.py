"""The events of a recording, from its annotations and its trigger channels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from cortally.catalog.conditions import column_name, without_point

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw

# The column that gives an epoch's event its second in the recording that it was cut from.
CLOCK = "original_onset"
_SAME_S = 0.1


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


def read_events(raw: "BaseRaw") -> list[Event]:
    """Return the events in time order. Triggers that are also annotated are not repeated."""
    events = [
        Event(
            float(a["onset"] - raw.first_time),
            float(a["duration"]),
            a["description"].strip(),
            _texts(a.get("extras", {})),
        )
        for a in raw.annotations
    ]
    triggers = _triggers(raw)
    for code in map(str, np.unique(triggers[:, 2])):
        onsets = (triggers[triggers[:, 2] == int(code), 0] - raw.first_samp) / raw.info["sfreq"]
        annotated = np.array([event.onset for event in events if event.code == code])
        if len(annotated) < len(onsets):
            new = [onset for onset in onsets if not (abs(annotated - onset) < _SAME_S).any()]
            events += [Event(float(onset), 0.0, code) for onset in new]
    return sorted(events, key=lambda event: event[:3])


def n_falling_triggers(raw: "BaseRaw") -> int:
    """Count the steps from a higher code straight to a lower, which MNE takes for no event."""
    return len(_triggers(raw, consecutive=True)) - len(_triggers(raw))


def _triggers(raw: "BaseRaw", consecutive: bool | str = "increasing") -> np.ndarray:
    import mne

    if "stim" not in raw.get_channel_types():
        return np.empty((0, 3), int)
    # BioSemi keeps the amplifier's status in the bits above the 16 trigger lines.
    mask = 0xFFFF if "Status" in raw.ch_names else None
    return mne.find_events(raw, consecutive=consecutive, shortest_event=1, mask=mask)


def epoch_events(epochs: "BaseEpochs") -> list[Event]:
    """Return an event for each epoch, as if they lay end to end. Metadata become columns."""
    length, samples = len(epochs.times) / epochs.info["sfreq"], epochs.events[:, 0]
    codes = {number: name for name, number in epochs.event_id.items()}
    rows = [] if epochs.metadata is None else epochs.metadata.to_dict("records")
    rows = rows or [{} for _ in samples]
    # Epochs made from an array are only numbered, and say nothing of when they happened.
    if len(samples) > 1 and np.median(np.diff(samples)) > 1:
        for row, sample in zip(rows, samples, strict=True):
            row[CLOCK] = sample / np.ravel(epochs._raw_sfreq)[0]
    return [
        Event(
            float(n * length - epochs.tmin), length + float(epochs.tmin), codes[code], _texts(row)
        )
        for n, (code, row) in enumerate(zip(epochs.events[:, 2], rows, strict=True))
    ]


def _texts(values: Mapping[str, object]) -> dict[str, str]:
    return {
        column_name(str(key)): "" if pd.isna(value) is True else without_point(str(value).strip())
        for key, value in values.items()
    }
