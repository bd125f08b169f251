"""The Healthy Brain Network's EEG, which comes as eleven BIDS folders."""

import math
from dataclasses import replace

from cortally.base.errors import RecordingError
from cortally.base.phrases import listing
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.recording import Recording, with_caveat
from cortally.mlproject.data.sources.layouts.changes import root_of, with_events

_NUMBERS = (*range(5505, 5513), *range(5514, 5517))
_RELEASES = {f"ds00{number}": f"R{index}" for index, number in enumerate(_NUMBERS, 1)}
# NeuralBench leaves these out, as the EEG Foundation Challenge of 2025 did.
_UNUSABLE = {
    *("NDARBA381JGH", "NDARDW550GU6", "NDARJP304NK1", "NDARLD243KRE", "NDARME789TD2"),
    *("NDARTY128YLU", "NDARUA442ZVF", "NDARUJ292JXV", "NDARWV769JM7"),
}
_TARGETS = ("left_target", "right_target")
_PRESSES = ("left_buttonPress", "right_buttonPress")


def healthy_brain_network(recordings: list[Recording]) -> list[Recording]:
    """Add the column ``release``, and to each change of contrast its ``reaction_time``."""
    usable = []
    for recording in recordings:
        if recording.subject not in _UNUSABLE:
            released = replace(
                recording, columns={**recording.columns, "release": _release(recording)}
            )
            is_timed = released.columns.get("task") == "contrastChangeDetection"
            usable.append(with_events(released, _with_responses) if is_timed else released)
    present = {recording.columns["release"] for recording in usable}
    absent = [release for release in _RELEASES.values() if release not in present]
    if absent:
        return with_caveat(usable, f"this copy lacks the releases {listing(absent)}")
    return usable


def _release(recording: Recording) -> str:
    root = root_of(recording)
    for name in (root.name, recording.columns.get("release_number", ""), root.parent.name):
        release = _RELEASES.get(name, name)
        if release in _RELEASES.values():
            return release
    raise RecordingError(f"Cannot tell which release {root} is. Name it as in R5 or ds005509.")


def _with_responses(events: list[Event]) -> list[Event]:
    """The response is the first press from the change until the next trial's start, inclusive.

    As in NeuralBench, a run in which only one of the buttons was pressed has no responses.
    """
    if not set(_PRESSES) <= {event.code for event in events}:
        return events
    starts = [event.onset for event in events if event.code == "contrastTrial_start"]
    presses = [event.onset for event in events if event.code in _PRESSES]
    timed = list(events)
    for index, event in enumerate(events):
        if event.code in _TARGETS:
            end = min((start for start in starts if start > event.onset), default=math.inf)
            during = [press for press in presses if event.onset <= press <= end]
            if during:
                seconds = str(round(min(during) - event.onset, 6))
                timed[index] = event._replace(columns={**event.columns, "reaction_time": seconds})
    return timed
