"""The unbroken stretches of a recording: what lies between its pauses, joins and holes."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from cortally.mlproject.data.events import Event

Span = tuple[float, float]

# As MNE, EEGLAB and BrainVision mark a join. EEGLAB's duration is of what was cut out.
_JOIN = re.compile(r"(?i)edge|((edge|bad)[ _])?boundary|new segment(/.*)?")
_HOLE = re.compile(r"(?i)bad_acq_skip.*")
# Coarse signals repeat a value by chance, but not this often and for this long.
_MIN_REPEATS = 32
_MIN_HOLE_S = 0.025


def is_break(event: Event) -> bool:
    """Whether the event marks a join, a pause or a stretch that was not recorded."""
    return bool(_JOIN.fullmatch(event.code) or _HOLE.fullmatch(event.code))


def find_holes(
    channels: Sequence[np.ndarray], sfreq: float, *, is_volumes: bool = False
) -> list[Span]:
    """Return where all channels at once are constant or NaN, in seconds from the first sample."""

    def is_blank(values: np.ndarray) -> np.ndarray:
        return np.isnan(values) | (values == 0) if is_volumes else np.isnan(values)

    first, *others = channels
    repeats, blanks = np.flatnonzero(first[1:] == first[:-1]) + 1, np.flatnonzero(is_blank(first))
    for row in others:
        if not len(repeats) + len(blanks):
            return []
        repeats, blanks = repeats[row[repeats] == row[repeats - 1]], blanks[is_blank(row[blanks])]
    shortest = max(2, _MIN_REPEATS / len(channels), _MIN_HOLE_S * sfreq)
    held = [(low - 1, high) for low, high in _runs(repeats) if high - low >= shortest]
    return sorted((low / sfreq, high / sfreq) for low, high in [*held, *_runs(blanks)])


def unbroken(
    whole: Span, holes: Iterable[Span], marks: Iterable[Event], sfreq: float
) -> list[Span]:
    """Return the parts of ``whole`` outside the holes and marked breaks, cut at whole samples."""
    marked = [(m.onset, m.end if _HOLE.fullmatch(m.code) else m.onset) for m in marks]
    first, stop = (round(second * sfreq) for second in whole)
    # EEGLAB puts a join halfway between two samples.
    breaks = [[math.floor(s * sfreq + 0.501) for s in span] for span in (*holes, *marked)]
    # Recorders mark the start as a new segment, and some count samples from 1.
    breaks = [[low, high] for low, high in breaks if low < high or low > first + 1]
    stretches = []
    for low, high in [*sorted(breaks), [stop, stop]]:
        if min(low, stop) > first:
            stretches.append((first / sfreq, min(low, stop) / sfreq))
        first = max(first, high)
    return stretches


def is_within(onsets: np.ndarray, duration: float, spans: list[Span], sfreq: float) -> np.ndarray:
    """Mark the windows that lie in one of the spans, to the nearest sample."""
    starts, ends = np.reshape([(-math.inf, -math.inf), *spans], (-1, 2)).T
    slack = 0.4999 / sfreq
    return onsets + duration - slack <= ends[starts.searchsorted(onsets + slack, "right") - 1]


def _runs(places: np.ndarray) -> list[tuple[int, int]]:
    """Return the first and the stop of each run of consecutive numbers."""
    firsts = places[np.diff(places, prepend=-2) > 1]
    lasts = places[np.diff(places, append=np.iinfo(int).max) > 1]
    return list(zip(firsts.tolist(), (lasts + 1).tolist(), strict=True))
