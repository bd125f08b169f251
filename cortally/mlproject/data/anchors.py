"""Chooses the events of a recording along which windows are cut."""

import math
from collections import Counter
from collections.abc import Collection, Iterable

from cortally.catalog.conditions import matches
from cortally.catalog.labels import Edges
from cortally.mlproject.data.cutting import window_onsets
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.member import Member

_ROUNDING = 1e-9


def with_codes(events: Iterable[Event], codes: Collection[str]) -> list[Event]:
    """Return the events whose code is one of those that a task file names."""
    return [event for event in events if any(matches(code, event.code) for code in codes)]


def place_windows(
    member: Member, events: list[Event], of_recordings: set[str], dropped: Counter[str]
) -> tuple[list[tuple[Event, list[float]]], list[Event]]:
    """Return each anchoring event with the onsets of its windows, and all events still in play.

    An event keeps its own onset, from which its stimulus is timed, even if only its end is used.
    ``of_recordings`` names the columns that belong to recordings, and so not to events.
    ``dropped`` counts the windows that are left out, by reason.
    """
    dataset, window = member.problem.dataset, member.problem.window
    conditions = {k: v for k, v in dataset.where.items() if k not in of_recordings}

    def admitted(event: Event) -> bool:
        return all(rule.admits(event.get(name)) for name, rule in conditions.items())

    kept = list(filter(admitted, events))
    anchors = _candidates(member, events, kept, of_recordings)
    start, end = _edges([event for event, _ in anchors], dataset.events.edges)
    placed, seen = [], set()
    for event, is_own in anchors:
        anchor = event
        if dataset.events.edges:
            if (low := max(event.onset, start)) > (high := min(event.end, end)):
                continue
            anchor = event._replace(onset=low, duration=high - low)
        if (last := dataset.events.last) and anchor.duration > last:
            anchor = anchor._replace(onset=anchor.end - last, duration=last)
        onsets = window_onsets(anchor, window)
        inside = _inside(member, anchor, onsets) if is_own else onsets
        same = anchor.onset if dataset.labels.overlap else (*anchor[:3], *anchor.columns.items())
        if is_own and not admitted(anchor):
            dropped["left out by 'where'"] += len(onsets)
        elif same in seen:
            dropped["of an event that is listed twice"] += len(onsets)
        elif not onsets:
            dropped["longer than their event"] += 1
        else:
            seen.add(same)
            dropped["outside 'crop' or 'span'"] += len(onsets) - len(inside)
            placed += [(event, inside)] if inside else []
    return placed, kept


def _candidates(
    member: Member, events: list[Event], kept: list[Event], of_recordings: set[str]
) -> list[tuple[Event, bool]]:
    """Each anchor, and whether it is an event of the recording rather than a stretch of it."""
    dataset, labels = member.problem.dataset, member.problem.dataset.labels
    if codes := dataset.events.codes or labels.events:
        return [(event, True) for event in with_codes(events, codes)]
    if labels.column and labels.column not in of_recordings:
        return [(event, True) for event in events if event.get(labels.column)]
    start, end = _stretch(member)
    if labels.time_to:
        goal = min((event.onset for event in with_codes(kept, labels.time_to.codes)), default=start)
        start, end = max(start, goal - (labels.time_to.span or math.inf)), min(end, goal)
    return [(Event(start, end - start, ""), False)] if end > start else []


def _stretch(member: Member) -> tuple[float, float]:
    start, end = member.problem.dataset.events.span or (0.0, None)
    return max(member.survey.start, start), min(member.survey.end, end or math.inf)


def _inside(member: Member, event: Event, onsets: list[float]) -> list[float]:
    """Of an event that a crop or span cuts, keep what lies inside. A file's own end cuts none."""
    dataset, window = member.problem.dataset, member.problem.window
    limits = [limit for limit in (dataset.crop, dataset.events.span) if limit]
    start = max((limit[0] for limit in limits if limit[0]), default=-math.inf) - _ROUNDING
    end = min((limit[1] or math.inf for limit in limits), default=math.inf)
    if event.onset >= end:
        return []
    needed = 0 if window.keep_partial else window.duration
    return [
        onset
        for onset in onsets
        if (event.onset >= start or onset >= start)
        and (window.stride is None or onset + needed <= end + _ROUNDING)
    ]


def _edges(anchors: list[Event], edges: Edges | None) -> tuple[float, float]:
    """Return the stretch that ``edges`` keeps."""
    if edges is None:
        return -math.inf, math.inf
    inner = [event for event in anchors if not with_codes([event], edges.codes)]
    start = min((event.onset for event in inner), default=-math.inf) - edges.seconds
    return start, max((event.end for event in inner), default=math.inf) + edges.seconds
