"""The events of a recording, from its annotations and its trigger channels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from mne.io import BaseRaw


class Event(NamedTuple):
    """Something that happened, in seconds from the recording's first sample.

    ``columns`` holds whatever else is known of it, as text. A stimulus has ``text`` or ``file``,
    and a sound also ``file_onset``, the second of the file that is played at the event's onset.
    """

    onset: float
    duration: float
    code: str
    columns: Mapping[str, str] = {}


@dataclass(frozen=True)
class EventTable:
    """Events that are kept apart from the signal. ``content`` hashes all that ``read`` returns."""

    content: str
    read: Callable[[], list[Event]]


def read_events(raw: "BaseRaw") -> list[Event]:
    """Return the events in time order. A trigger whose code is also annotated is not repeated."""
    import mne

    events = [
        Event(
            float(a["onset"] - raw.first_time),
            float(a["duration"]),
            a["description"].strip(),
            {key: str(value) for key, value in a.get("extras", {}).items() if value is not None},
        )
        for a in raw.annotations
    ]
    annotated = {event.code for event in events}
    if "stim" in raw.get_channel_types():
        # BioSemi keeps the amplifier's status in the bits above the 16 trigger lines.
        mask = 0xFFFF if "Status" in raw.ch_names else None
        triggers = mne.find_events(
            raw, consecutive=True, shortest_event=1, initial_event=True, mask=mask
        )
        events += [
            Event(float((sample - raw.first_samp) / raw.info["sfreq"]), 0.0, str(code))
            for sample, _, code in triggers
            if str(code) not in annotated
        ]
    return sorted(events, key=lambda event: event[:3])
