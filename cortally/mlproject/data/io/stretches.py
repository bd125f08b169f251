"""The unbroken stretches of a recording: what lies between its pauses, joins and holes."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from cortally.mlproject.data.events import Event

Span = tuple[float, float]

# As MNE, EEGLAB and BrainVision mark a join. EEGLAB's duration is of what was cut out.
_JOIN = re.compile(r"(?i)edge|((edge|bad)[ _])?boundary|new segment(/.*)?")
_HOLE = re.compile(r"(?i)bad_acq_skip.*")
# Coarse signals repeat a value by chance, but not this often and for this long.
_MIN_REPEATS = 32
_MIN_HOLE_S = 0.025
_COARSE_SHARE, _MIN_CHANCE_RUNS, _TIMES_USUAL = 0.01, 20, 24
# A signal that stays at the amplifier's limits for longer is as good as not recorded.
_MAX_CLIPPED_S = 2


def is_break(event: Event) -> bool:
    """Whether the event marks a join, a pause or a stretch that was not recorded."""
    return _is_break(event.code)


def is_mark(event: Event) -> bool:
    """Whether it is a break, or MNE's filters would skip it as one, as they do ``edge_left``."""
    return _is_break(event.code) or event.code.lower().startswith("edge")


@lru_cache(maxsize=4096)
def _is_break(code: str) -> bool:
    return bool(_JOIN.fullmatch(code) or _HOLE.fullmatch(code))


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
    holes = [*_held(channels, runs_of(repeats) - [1, 0], sfreq).tolist(), *runs_of(blanks).tolist()]
    return sorted((low / sfreq, high / sfreq) for low, high in holes)


def _held(channels: Sequence[np.ndarray], runs: np.ndarray, sfreq: float) -> np.ndarray:
    """Of the runs of equal samples, return those that neither chance nor clipping explains."""
    if not len(runs):
        return runs
    first, n_repeats = channels[0], runs[:, 1] - runs[:, 0] - 1
    is_zero = first[runs[:, 0]] == 0
    shortest = max(2, _MIN_REPEATS / len(channels), _MIN_HOLE_S * sfreq)
    # A coarse signal repeats many of its values, and a hole is far longer than most such runs.
    others, n_values = n_repeats[~is_zero], len(first) - n_repeats.sum()
    is_coarse = len(others) >= max(_MIN_CHANCE_RUNS, _COARSE_SHARE * n_values)
    by_chance = _TIMES_USUAL * np.quantile(others, 0.8) if is_coarse else 0
    is_held = n_repeats >= max(shortest, by_chance)
    is_short = is_zero & ~is_held & (n_repeats >= 2)
    if not is_coarse and is_short.any():
        zeros = np.flatnonzero(first == 0)
        for row in channels[1:]:
            zeros = zeros[row[zeros] == 0]
        # By chance, a zero on all channels would mostly come alone.
        is_short &= np.isin(runs[:, 0], zeros)
        is_held |= is_short & (len(runs_of(zeros)) <= 2 * (is_short | is_held & is_zero).sum())
    is_clipped = is_held & ~is_zero & (n_repeats < _MAX_CLIPPED_S * sfreq)
    for row in channels:
        if not is_clipped.any():
            break
        values = row[runs[:, 0]]
        is_clipped &= np.isin(values, _rails(row, values[is_held], n_repeats[is_held] + 1))
    return runs[is_held & ~is_clipped]


def _rails(channel: np.ndarray, held: np.ndarray, lengths: np.ndarray) -> list[float]:
    """Return those of its limits that it also touches briefly, outside the ``held`` runs."""
    limits = (np.nanmin(channel), np.nanmax(channel))
    return [one for one in limits if (channel == one).sum() > lengths[held == one].sum()]


def unbroken(
    whole: Span, holes: Iterable[Span], marks: Iterable[Event], sfreq: float
) -> list[Span]:
    """Return the parts of ``whole`` outside the holes and marked breaks, cut at whole samples."""
    marked = [
        (mark.onset, mark.end if _HOLE.fullmatch(mark.code) else mark.onset)
        for mark in filter(is_break, marks)
    ]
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


def runs_of(places: np.ndarray) -> np.ndarray:
    """Return a row with the first and the stop of each run of consecutive numbers."""
    firsts = places[np.diff(places, prepend=-2) > 1]
    lasts = places[np.diff(places, append=np.iinfo(int).max) > 1]
    return np.column_stack([firsts, lasts + 1])
