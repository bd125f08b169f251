"""Finds lost samples, pauses and the real sampling rate from a recording's timestamps.

A sample that is late because of jitter is followed by samples that are on time. After a loss, all
later samples are late. So what counts is the lasting level of the samples' delay.
"""

import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from cortally.base.errors import RecordingError
from cortally.mlproject.data.io.stretches import runs_of
from cortally.mlproject.data.recording import ReadingCaveat

if TYPE_CHECKING:
    from mne import Info
    from mne.io import BaseRaw

# A gap of this length is interpolated, and a clock that is off by no more agrees with the rows.
SHORT_S = 0.02
# Crystals stay well within this. The nearest usual rates, such as 250 and 256 Hz, lie outside.
RATE_TOLERANCE = 0.015
MIN_STAMPS = 8
MAX_FILLED_VALUES = 2**27

_USUAL_RATES = [base * 2**n for base in (25, 32, 75, 125, 160) for n in range(8)] + [220, 5000]
_LONGEST_GAP_S = 60
_MOST_INTERPOLATED = 0.2
_NOTABLE_RATE_ERROR = 0.005
_JITTER_S = 0.25
_SMOOTHING_S = 0.5
_LONGEST_STALL_S = 5
# The seconds between samples; the samples lost in each step from one timestamp to the next; each
# timestamp's lasting delay in samples; and the pairs of timestamps between which a loss lies.
_Losses = tuple[float, np.ndarray, np.ndarray, list[tuple[int, int]]]


@dataclass(frozen=True)
class Clock:
    """When each row of a recording was taken.

    Attributes
    ----------
    places : array of int
        Each row's number among all samples, the lost ones included.
    times : array of float
        Each row's time in seconds on the timestamps' clock, without jitter.
    rate : float
        Samples a second.
    doubts : list of (int, int)
        Two rows somewhere between which samples were lost.
    joins : list of int
        The rows at which the timestamps start again from an earlier time.
    """

    places: np.ndarray
    times: np.ndarray
    rate: float
    doubts: list[tuple[int, int]] = field(default_factory=list)
    joins: list[int] = field(default_factory=list)

    def agrees_with(self, sfreq: float) -> bool:
        """Whether ``sfreq`` is its rate, as far as a recording of this length can tell."""
        error = abs(len(self.times) / self.rate - len(self.times) / sfreq)
        return abs(self.rate / sfreq - 1) <= RATE_TOLERANCE or error <= 2 * SHORT_S

    def seconds(self, times: np.ndarray, sfreq: float) -> np.ndarray:
        """Turn times of this clock into seconds of the recording that :func:`lay_out` makes."""
        inside = np.clip(times, self.times[0], self.times[-1])
        return np.interp(inside, self.times, self.places / sfreq) + times - inside


def nominal_rate(rate: float) -> float:
    """Return the rate that a device states if its clock shows ``rate``."""
    usual = min(_USUAL_RATES, key=lambda usual: abs(rate / usual - 1))
    return float(usual if abs(rate / usual - 1) < 0.011 else f"{rate:.4g}")


def read_clock(stamps: np.ndarray, places: np.ndarray | None = None) -> Clock | None:
    """Read timestamps in seconds. ``places`` numbers the rows where a counter does so.

    Returns None if too few of the timestamps differ to tell anything.
    """
    places = np.arange(len(stamps)) if places is None else places
    rows = _stamped_rows(stamps)
    if len(rows) < MIN_STAMPS:
        return None
    size = np.median(np.diff(rows))  # The first packet may be a part of one, or lack its time.
    rows = rows[1:] if rows[1] - rows[0] != size else rows
    counts = np.diff(places[rows])
    steps, joins = _without_joins(np.diff(stamps[rows]), counts)
    if not steps.sum() > 0:
        return None
    losses = _regular(steps, counts) or _jittery(steps, counts)
    period, lost, delays, doubts = losses
    is_unsure = (lost * period > SHORT_S) & (counts != size) & (size > 1)
    doubts += [(i, i + 1) for i in np.flatnonzero(is_unsure).tolist()]

    def summed(before_rows: np.ndarray) -> np.ndarray:
        return np.cumsum(np.bincount(rows[1:], before_rows, len(stamps))).astype(int)

    elapsed = places - places[rows[0]] + summed(lost)
    delay = np.interp(np.arange(len(stamps)), rows, delays - np.r_[0, np.cumsum(lost)])
    return Clock(
        places=places + summed(np.minimum(lost, round(_LONGEST_GAP_S / period))),
        times=np.maximum.accumulate(stamps[rows[0]] + (elapsed + delay) * period),
        rate=1 / period,
        doubts=[(int(rows[low]), int(rows[high])) for low, high in doubts],
        joins=rows[joins + 1].tolist(),
    )


def _stamped_rows(stamps: np.ndarray) -> np.ndarray:
    """Return the first row of each packet, whose rows share a timestamp or nearly so."""
    if len(stamps) < MIN_STAMPS:
        return np.arange(0)
    steps = np.diff(stamps)
    is_shared = abs(steps) <= 0.2 * abs(steps[abs(steps) < 1].sum()) / len(steps)
    is_new = np.r_[True, ~is_shared if is_shared.mean() > 0.4 else steps != 0]
    is_stray = (abs(steps[:-1]) > 1) & (abs(steps[1:]) > 1) & (steps[:-1] * steps[1:] < 0)
    first, last = abs(steps[[0, -1]]) > _LONGEST_GAP_S
    return np.flatnonzero(is_new & ~np.r_[first, is_stray, last])


def _without_joins(steps: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the usual length to each step back in time that does not undo a delay."""
    usual = np.median(steps / counts) * counts
    delays, reach = np.r_[0, np.cumsum(steps - usual)], 64
    joins = [
        i
        for i in np.flatnonzero(steps < -_JITTER_S)
        if delays[i + 1 : i + reach].max() < delays[max(0, i - reach) : i + 1].min() - _JITTER_S
        or delays[i + 1] < delays[i] - _LONGEST_STALL_S
    ]
    steps = steps.copy()
    steps[joins] = usual[joins]
    return steps, np.array(joins, int)


def _regular(steps: np.ndarray, counts: np.ndarray) -> _Losses | None:
    """Count every lost sample, if no timestamp comes early and so none is only late."""
    period = np.median(steps / counts)
    # The first of a packet's rows may be a sample later than a timestamp that was rounded down.
    slack = 1.0 if np.median(counts) > 1 else 0.0
    if period <= 0:
        return None
    for _ in range(2):
        is_whole = abs(steps / period - counts) <= 0.6 + slack
        if not is_whole.any():
            return None
        period = steps[is_whole].sum() / counts[is_whole].sum()
    excess = steps / period - counts
    lost = np.where(excess > max(0.6 + slack, -2 * excess.min()), np.round(excess), 0)
    if period < 0.0015 and lost[lost == 1].sum() < _NOTABLE_RATE_ERROR / 10 * counts.sum():
        lost[lost == 1] = 0  # Whole milliseconds skip one now and then if the rate is a little low.
    is_in_bursts = lost[lost * period < 1].sum() > counts.sum()
    if excess.min() < -0.4 - slack or is_in_bursts:
        return None
    return period, lost, np.r_[0, np.cumsum(excess)], []


def _jittery(steps: np.ndarray, counts: np.ndarray) -> _Losses:
    """Find the losses that stand out from the jitter. Smaller ones only bend the clock."""
    from scipy.ndimage import grey_opening, median_filter

    times, numbers = np.r_[0, np.cumsum(steps)], np.r_[0, np.cumsum(counts)]
    is_flowing = steps <= max(1, 3 * np.median(steps))
    period = abs(steps[is_flowing].sum()) / counts[is_flowing].sum()
    per_second = 1 / (period * counts.mean())
    half = int(np.clip(_SMOOTHING_S * per_second / 2, 4, max(4, len(steps) // 8)))
    stall = int(min(_LONGEST_STALL_S * per_second, len(steps))) | 1
    for turn in range(4):
        level = median_filter(times / period - numbers, 2 * half + 1, mode="mirror")
        if turn:  # Samples that are held up, and then come all at once, make a peak.
            padded = np.r_[np.full(stall, level[:stall].min()), level, np.full(stall, level[-1])]
            level = grey_opening(padded, stall)[stall:-stall]
        wide = np.pad(level, half, "edge")
        rises = wide[2 * half + 1 :] - wide[: -2 * half - 1]
        low, middle = np.quantile(rises, [0.01, 0.4])
        noise = max(1, 3 * (middle - low))
        spans = runs_of(np.flatnonzero(rises - middle > max(noise, SHORT_S / period))).tolist()
        if turn == 3:
            break
        is_whole = np.ones(len(steps), bool)
        for first, stop in spans:
            is_whole[first:stop] = False
        drift = np.diff(level)[is_whole].sum() / counts[is_whole].sum()
        period *= 1 + (drift if turn else np.median(rises) / ((2 * half + 1) * counts.mean()))
    delays, lost, doubts = times / period - numbers, np.zeros(len(steps)), []
    excess = np.diff(delays)
    for first, stop in spans:
        largest, rise = first + np.argmax(excess[first:stop]), level[stop] - level[first]
        lost[largest] = max(0, round(rise))
        level[first : largest + 1], level[largest + 1 : stop] = level[first], level[stop]
        if np.count_nonzero(excess[first:stop] > min(rise / 3, 3 * noise)) != 1:
            doubts.append((first, stop))
    stretches = np.split(np.arange(len(level)), np.flatnonzero(lost) + 1)
    lasting = [_straightened(numbers[i], delays[i], level[i], noise) for i in stretches]
    return period, lost, np.concatenate(lasting), doubts


def _straightened(
    numbers: np.ndarray, delays: np.ndarray, level: np.ndarray, noise: float
) -> np.ndarray:
    """A straight line averages over the most jitter, and serves where the clock keeps to one."""
    if len(level) < MIN_STAMPS:
        return level
    line = np.polynomial.Polynomial.fit(numbers, level, 1)(numbers)
    best = line if abs(level - line).max() <= noise else level
    return best + np.median(delays - best)


def lay_out(samples: np.ndarray, info: "Info", clock: Clock) -> "BaseRaw":
    """Put each row of ``samples``, of shape (n_channels, n_rows), in its place in time.

    Short gaps are interpolated. Longer ones and joins are marked as MNE marks them. The clock is
    kept as ``info["temp"]``.
    """
    import mne

    places, sfreq = clock.places, info["sfreq"]
    lost = np.diff(places) - 1
    is_long = lost > max(1, SHORT_S * sfreq)
    if lost.sum() * len(samples) > MAX_FILLED_VALUES:
        raise RecordingError(
            f"its pauses last {lost.sum() / sfreq:,.0f} s in all, which passes the limit of "
            f"{MAX_FILLED_VALUES:,} absent values. Save each unbroken stretch as a file."
        )
    share = lost[~is_long].sum() / (len(places) + lost[~is_long].sum())
    if share > _MOST_INTERPOLATED:
        raise RecordingError(
            f"it lost {share:.0%} of its samples, a few at a time, which is too many to "
            "interpolate. Leave it out with 'exclude'."
        )
    if lost.any():
        grid = np.arange(places[-1] + 1)
        held = places.searchsorted(grid, "right") - 1
        kinds = info.get_channel_types()
        samples = np.array(
            [
                row[held] if kind == "stim" else np.interp(grid, places, row)
                for row, kind in zip(samples, kinds, strict=True)
            ]
        )
    raw = mne.io.RawArray(samples, info, verbose="error")
    raw.info["temp"] = clock
    gaps = [(i, i + 1) for i in np.flatnonzero(is_long)] + clock.doubts
    firsts, stops = places[np.array(gaps, int).reshape(-1, 2)].T
    raw.annotations.append(
        (firsts + 1) / sfreq, (stops - firsts - 1) / sfreq, ["BAD_ACQ_SKIP"] * len(gaps)
    )
    joins = places[clock.joins] / sfreq
    raw.annotations.append(joins, np.zeros(len(joins)), ["EDGE boundary"] * len(joins))
    findings = {
        f"lost samples were interpolated, in gaps of up to {SHORT_S * 1000:g} ms": share > 0,
        "the timestamps show pauses or lost samples, which no window may span": bool(gaps),
        "the timestamps start again, so separate recordings seem to be joined": len(joins) > 0,
        "the timestamps show a slightly different rate than the stated one, as from lost samples "
        "that they are too coarse to locate": abs(clock.rate / sfreq - 1) > _NOTABLE_RATE_ERROR
        and abs(len(places) / clock.rate - len(places) / sfreq) > 2 * SHORT_S,
    }
    for clause, is_found in findings.items():
        if is_found:
            warnings.warn(clause, ReadingCaveat, stacklevel=2)
    return raw
