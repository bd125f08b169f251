"""Where a recording's windows lie: the events that they are cut along, and why some are dropped."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress, islice

import numpy as np

from cortally.base.errors import RecordingError
from cortally.catalog import Window
from cortally.catalog.labels import Edges
from cortally.mlproject.data.events import Event, with_codes
from cortally.mlproject.data.examples.selection import SelectedRecording
from cortally.mlproject.data.io.stretches import is_within

# Why a window is dropped.
WHERE = "left out by 'where'"
TWICE = "of an event that is listed twice"
TOO_SHORT = "longer than their event"
BEYOND = "reaching beyond the recording"
UNRECORDED = "over a pause or an unrecorded stretch"
_ROUNDING = 1e-9
_MAX_SHARE_OUTSIDE = 0.2


def window_onsets(event: Event, window: Window) -> list[float]:
    """Return the second at which each of an event's windows begins."""
    first = event.onset + window.start
    if window.stride is None:
        return [first]
    length = event.duration - window.start
    if window.keep_partial:
        count = math.ceil(length / window.stride - _ROUNDING)
    else:
        count = math.floor((length - window.duration) / window.stride + _ROUNDING) + 1
    return [first + i * window.stride for i in range(count)]


def n_samples(duration: float, sfreq: float) -> int:
    """Return a window's length. Float error does not decide which way a half is rounded."""
    return round(round(duration * sfreq, 6))


@dataclass(slots=True)
class Anchor:
    """An event along which windows are cut, or else a stretch of the recording.

    ``onsets`` are the seconds at which its windows begin, and ``dropped`` counts the others.
    """

    event: Event
    is_event: bool
    onsets: list[float] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)

    def count(self, reason: str, n_windows: int = 1) -> None:
        """Count windows as dropped."""
        self.dropped[reason] = self.dropped.get(reason, 0) + n_windows

    def keep(self, kept: Iterable[bool], reason: str) -> None:
        """Drop the windows that are not marked."""
        n_before, self.onsets = len(self.onsets), list(compress(self.onsets, kept))
        if len(self.onsets) < n_before:
            self.count(reason, n_before - len(self.onsets))


def place_windows(
    selected: SelectedRecording, events: list[Event], of_recordings: set[str]
) -> tuple[list[Anchor], list[Event]]:
    """Return the anchors, and all events that ``where`` admits.

    An event keeps its own onset, from which its stimulus is timed, even if only its end is used.
    ``of_recordings`` names the columns that belong to recordings, and so not to events.
    """
    dataset, window = selected.spec.dataset, selected.spec.window
    conditions = {k: v for k, v in dataset.where.items() if k not in of_recordings}

    def admitted(event: Event) -> bool:
        return all(rule.admits(event.get(name)) for name, rule in conditions.items())

    kept = list(filter(admitted, events)) if conditions else events
    anchors = _candidates(selected, events, kept, of_recordings)
    limits = _edges([anchor.event for anchor in anchors], dataset.events.edges, selected.is_mended)
    seen = set()
    for anchor, (start, end) in zip(anchors, limits, strict=True):
        part = anchor.event
        if dataset.events.edges:
            low, high = max(part.onset, start), min(part.end, end)
            if low > high:
                anchor.count("outside 'edges'", 0)
                continue
            part = part._replace(onset=low, duration=high - low)
        last = dataset.events.last
        if last and part.duration > last:
            part = part._replace(onset=part.end - last, duration=last)
        anchor.onsets = window_onsets(part, window)
        same = part.onset if dataset.labels.overlap else (*part[:3], *part.columns.items())
        if not anchor.onsets:
            anchor.count(TOO_SHORT)
        elif conditions and anchor.is_event and not admitted(part):
            anchor.keep((), WHERE)
        elif same in seen:
            anchor.keep((), TWICE)
        elif anchor.is_event:
            seen.add(same)
            if dataset.crop or dataset.events.span:
                anchor.keep(_inside(selected, part, anchor.onsets), "outside 'crop' or 'span'")
    if selected.is_mended:
        _refuse_other_clock(selected, anchors)
        _keep_recorded(selected, anchors)
    return anchors, kept


def _refuse_other_clock(selected: SelectedRecording, anchors: list[Anchor]) -> None:
    """A few events may follow the end of a recording. Many show that their times are not its."""
    end = selected.survey.end + selected.survey.cropped_off
    onsets = np.array([anchor.event.onset for anchor in anchors if WHERE not in anchor.dropped])
    outside = onsets[(onsets < 0) | (onsets > end)]
    if len(outside) > max(2, _MAX_SHARE_OUTSIDE * len(onsets)):
        raise RecordingError(
            f"{len(outside):,} of its {len(onsets):,} events lie outside it, as at "
            f"{outside[-1]:g} s, where it ends at {end:g} s. Check that their onsets are "
            "seconds from its first sample, and its sampling rate or repetition time. If it "
            "stopped early, delete the later events."
        )


def _keep_recorded(selected: SelectedRecording, anchors: list[Anchor]) -> None:
    survey, duration = selected.survey, selected.spec.window.duration
    for spans, reason in (([(survey.start, survey.end)], BEYOND), (selected.stretches, UNRECORDED)):
        onsets = np.array([onset for anchor in anchors for onset in anchor.onsets])
        is_inside = is_within(onsets, duration, spans, survey.sfreq)
        if not is_inside.all():
            marks = iter(is_inside)
            for anchor in anchors:
                anchor.keep(list(islice(marks, len(anchor.onsets))), reason)


def _candidates(
    selected: SelectedRecording, events: list[Event], kept: list[Event], of_recordings: set[str]
) -> list[Anchor]:
    dataset, labels = selected.spec.dataset, selected.spec.dataset.labels
    codes = dataset.events.codes or labels.events
    if codes:
        return [Anchor(event, True) for event in with_codes(events, codes)]
    if labels.column and labels.column not in of_recordings:
        return [Anchor(event, True) for event in events if event.get(labels.column)]
    start, end = _stretch(selected)
    if labels.time_to:
        goal = min((event.onset for event in with_codes(kept, labels.time_to.codes)), default=start)
        start, end = max(start, goal - (labels.time_to.span or math.inf)), min(end, goal)
    return [Anchor(Event(start, end - start, ""), False)] if end > start else []


def _stretch(selected: SelectedRecording) -> tuple[float, float]:
    start, end = selected.spec.dataset.events.span or (0.0, None)
    return max(selected.survey.start, start), min(selected.survey.end, end or math.inf)


def _inside(selected: SelectedRecording, event: Event, onsets: list[float]) -> list[bool]:
    """Of an event that a crop or span cuts, mark what lies inside. A file's own end cuts none."""
    dataset, window = selected.spec.dataset, selected.spec.window
    limits = [limit for limit in (dataset.crop, dataset.events.span) if limit]
    start = max((limit[0] for limit in limits if limit[0]), default=-math.inf) - _ROUNDING
    end = min((limit[1] or math.inf for limit in limits), default=math.inf)
    if event.onset >= end:
        return []
    needed = 0 if window.keep_partial else window.duration
    return [
        (event.onset >= start or onset >= start)
        and (window.stride is None or onset + needed <= end + _ROUNDING)
        for onset in onsets
    ]


def _edges(anchors: list[Event], edges: Edges | None, mends: bool) -> list[tuple[float, float]]:
    """Return for each anchor the stretch that ``edges`` keeps.

    NeuralBench shortens only the event just before and the one just after all the others.
    """
    limits = [(-math.inf, math.inf)] * len(anchors)
    inner = [n for n, event in enumerate(anchors) if edges and not with_codes([event], edges.codes)]
    if not edges or not inner:
        return limits
    if mends:
        start = min(anchors[n].onset for n in inner) - edges.seconds
        return [(start, max(anchors[n].end for n in inner) + edges.seconds)] * len(anchors)
    before, after = inner[0] - 1, inner[-1] + 1
    if before >= 0:
        limits[before] = (anchors[before].end - edges.seconds, math.inf)
    if after < len(anchors):
        limits[after] = (-math.inf, anchors[after].onset + edges.seconds)
    return limits
