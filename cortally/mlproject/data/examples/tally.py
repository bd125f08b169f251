"""What became of every event, file and subject that was found. The totals add up."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cortally.base.names import natural
from cortally.base.phrases import listing
from cortally.mlproject.data.events import Event, with_codes
from cortally.mlproject.data.examples.placement import TOO_SHORT, TWICE, WHERE, Anchor
from cortally.mlproject.data.examples.selection import SelectedRecording
from cortally.mlproject.data.io.stretches import is_break
from cortally.mlproject.data.recording import LeftOut, plain_name

if TYPE_CHECKING:
    from cortally.mlproject.data.examples import Examples

_OVERLAPPING, _COPY = "overlapping another part", "filed more than once"
_USED, _UNUSED = "used", "not named in the task"
_BREAK = "marks a break"
# MNE's readers leave such annotations out, and tell only their number.
_OMITTED, _OUTSIDE = "(unknown)", "annotated outside the recording"
_OF_EVENTS = {TWICE: "listed twice", TOO_SHORT: "shorter than a window"}


def event_fates(
    selected: SelectedRecording, events: list[Event], admitted: list[Event], anchors: list[Anchor]
) -> Iterator[tuple[str, str]]:
    """Yield the code and fate of each of a recording's events.

    An event is used if it gives a window, or if windows take their targets from it.
    """
    fates: dict[int, str] = {}
    labels = selected.spec.dataset.labels
    codes = labels.overlap or (labels.time_to and labels.time_to.codes)
    if codes:
        fates |= dict.fromkeys(map(id, with_codes(events, codes)), WHERE)
        fates |= dict.fromkeys(map(id, with_codes(admitted, codes)), _USED)
    for anchor in anchors:
        if anchor.is_event:
            fate = _USED if anchor.onsets else [*anchor.dropped][-1]
            yield anchor.event.code, _OF_EVENTS.get(fate, fate)
    if not selected.recording.events:
        yield from [(_OMITTED, _OUTSIDE)] * selected.survey.n_omitted
    anchoring = {id(anchor.event) for anchor in anchors}
    for event in events:
        if id(event) not in anchoring:
            yield event.code, fates.get(id(event), _BREAK if is_break(event) else _UNUSED)


def event_account(examples: "Examples", is_used: np.ndarray) -> pd.DataFrame:
    """Return a row for each code. ``is_used`` marks the windows that some split takes."""
    fates = examples.fates.copy()
    reasons = dict(zip(examples.events[~is_used], why_unused(examples, is_used), strict=True))
    for number in np.setdiff1d(examples.events, examples.events[is_used]):
        code = examples.codes[number]
        if code is not None:
            fates[code, _USED] -= 1
            fates[code, reasons[number]] += 1
    by_code: dict[str, Counter[str]] = {}
    for (code, fate), count in (+fates).items():
        by_code.setdefault(code, Counter())[fate] = count
    rows = []
    for code in sorted(by_code, key=lambda code: (_USED not in by_code[code], natural(code))):
        counts = by_code[code]
        n_found, n_used = counts.total(), counts.pop(_USED, 0)
        unused = {fate: counts.pop(fate) for fate in (_UNUSED, _BREAK) if fate in counts}
        why = [*(f"{count:,} {fate}" for fate, count in counts.most_common()), *unused]
        rows.append([code, n_found, n_used, sum(unused.values()), counts.total(), "; ".join(why)])
    return pd.DataFrame(rows, columns=["code", "found", "used", "unused", "dropped", "why"])


def unused_recordings(examples: "Examples", is_used: np.ndarray) -> list[LeftOut]:
    """Return all that was found and gives no window to any split."""
    copies = _unused_copies(examples, is_used)
    left_out = list(examples.left_out)
    for index, selected in enumerate(examples.recordings):
        if not is_used[examples.rows[index]].any():
            reason = _COPY if index in copies else "without a window"
            left_out.append(LeftOut(selected.recording.name, reason, selected.recording.subject))
    return left_out


def why_unused(examples: "Examples", is_used: np.ndarray) -> list[str]:
    """Return a reason for each window that a split leaves out."""
    copies = _unused_copies(examples, is_used)
    return [_COPY if origin in copies else _OVERLAPPING for origin in examples.origins[~is_used]]


def _unused_copies(examples: "Examples", is_used: np.ndarray) -> set[int]:
    copied = (index for same in examples.copies if len(same) > 1 for index in same)
    return {i for i in copied if len(examples.rows[i]) and not is_used[examples.rows[i]].any()}


def unused_subjects(left_out: list[LeftOut], used: Iterable[str]) -> list[LeftOut]:
    """Return each subject that has no recording in use, with the reason of their first."""
    known = {"", *map(plain_name, used)}
    first = {plain_name(one.subject): one for one in reversed(left_out)}
    return [
        LeftOut(one.subject, one.reason) for key, one in reversed(first.items()) if key not in known
    ]


def balance(n_used: int, detail: str, left_out: list[LeftOut]) -> str:
    """Return a line on those in use, and one for each reason that others are not."""
    names: dict[str, list[str]] = {}
    for one in sorted(left_out, key=lambda one: natural(one.name)):
        names.setdefault(one.reason, []).append(one.name)
    total = f" used of {n_used + len(left_out):,} found" if left_out else ""
    reasons = (
        f"{len(affected):,} {why} ({listing(affected, limit=5)})" for why, affected in names.items()
    )
    return "\n".join([f"{n_used:,}{total}{detail}", *reasons])
