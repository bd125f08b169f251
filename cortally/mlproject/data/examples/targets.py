"""The target of each window of a recording."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cortally.base.errors import RecordingError
from cortally.catalog.conditions import as_number, matches
from cortally.mlproject.data.events import Event, Stimulus, with_codes
from cortally.mlproject.data.examples.selection import SelectedRecording

_ROUNDING = 1e-9
_NO_TARGET = "without a target"


class Dropped(NamedTuple):
    """Stands for the target of a window that has none."""

    reason: str


def targets_of(
    selected: SelectedRecording, cuts: Sequence[tuple[Event, float]], events: list[Event]
) -> list[Any]:
    """Return a class index, a row of 0 and 1, a number or a stimulus for each (event, onset)."""
    labels, duration = selected.spec.dataset.labels, selected.spec.window.duration
    onsets = np.array([onset for _, onset in cuts])
    if labels.overlap:
        return _overlapped(selected, onsets, events)
    if labels.time_to:
        goal = min((e.onset for e in with_codes(events, labels.time_to.codes)), default=None)
        if goal is None:
            return [Dropped(_NO_TARGET)] * len(cuts)
        return np.clip(goal - onsets - duration, 0, labels.time_to.cap).tolist()
    column = str(labels.read_from)
    of_recording = "" if labels.events else selected.recording.facts.get(column, "")
    values = [of_recording or event.get(column) for event, _ in cuts]
    if selected.spec.stimulus_kind:
        return [_stimulus(selected, value, *cut) for value, cut in zip(values, cuts, strict=True)]
    read = _class_of if labels.codes else _number_of
    known = {
        value: read(selected, value) if value else Dropped(_NO_TARGET) for value in set(values)
    }
    return [known[value] for value in values]


def _class_of(selected: SelectedRecording, value: str) -> int | Dropped:
    labels = selected.spec.dataset.labels
    codes = labels.codes
    classes = {codes[value]} if value in codes else {codes[c] for c in codes if matches(c, value)}
    if len(classes) > 1:
        raise RecordingError(f"{value!r} fits the classes {sorted(classes)}. Correct 'labels'.")
    return (
        labels.names.index(classes.pop()) if classes else Dropped("of a class not under 'labels'")
    )


def _number_of(selected: SelectedRecording, value: str) -> float:
    number = as_number(value)
    if math.isnan(number):
        raise RecordingError(
            f"its {selected.spec.dataset.labels.column} {value!r} is not a number. Correct it, "
            "leave it empty, or leave it out with 'where'."
        )
    return number


def _stimulus(
    selected: SelectedRecording, item: str, event: Event, onset: float
) -> Stimulus | Dropped:
    kind = selected.spec.stimulus_kind
    if not item:
        return Dropped(_NO_TARGET)
    if kind == "name":
        return Stimulus(item)
    name = event.get("file") or selected.recording.columns.get("file") or item
    file = (selected.recording.folder or Path()) / name.replace("\\", "/")
    if kind == "file":
        return Stimulus(item, file)
    start = as_number(event.get("file_onset") or "0") + onset - event.onset
    if math.isnan(start):
        raise RecordingError(f"the file_onset {event.get('file_onset')!r} is not a number.")
    return Stimulus(item, file, round(start, 6), selected.spec.window.duration)


def _overlapped(selected: SelectedRecording, onsets: np.ndarray, events: list[Event]) -> list[Any]:
    labels = selected.spec.dataset.labels
    ends = onsets + selected.spec.window.duration
    hits = np.zeros((len(onsets), len(labels.names)), np.uint8)
    for code, name in labels.codes.items():
        for event in with_codes(events, [code]):
            # An instant belongs to the window that starts with it, and not to the one it ends.
            end = max(event.end, event.onset + 2 * _ROUNDING)
            touched = (event.onset < ends - _ROUNDING) & (end > onsets + _ROUNDING)
            hits[touched, labels.names.index(name)] = 1
    if labels.otherwise is None:
        return list(hits)
    hits[~hits.any(axis=1), labels.names.index(labels.otherwise)] = 1
    return [int(row.argmax()) if row.sum() == 1 else Dropped("with two classes") for row in hits]
