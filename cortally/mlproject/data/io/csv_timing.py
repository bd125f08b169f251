"""Reads the columns of a CSV recording that time its rows: timestamps and sample counters."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cortally.base.delimited import NumberedRow
from cortally.base.errors import InputError, RecordingError
from cortally.base.numbers import read_numbers
from cortally.base.phrases import unknown
from cortally.mlproject.data.io.timestamps import MIN_STAMPS, Clock, read_clock

# The value of ``csv: time`` under which every row is the next sample.
NO_TIME = "none"

_TIME = re.compile(
    r"(?i)time|stamp|^(t|ts|date|clock|(milli|micro)?sec(ond)?s?|ms)(?![a-z0-9])"
    r"|(?<![a-z])(elapsed|unix|utc|ts|zeit|temps|tiempo|tempo)(?![a-z0-9])"
)
_COUNTER = re.compile(r"(?i)^(unnamed: 0|n|#|id|row|)$|count|index|idx|sample|pack(et|age)|seq")
_OF_EVENTS = re.compile(r"(?i)mark|trig|stim|event|trial|react|resp|onset|epoch.?(id|ind)|label")
_TIME_OF_DAY = r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d)(?:[.,:](\d+))?"
# Days, as spreadsheets and MATLAB count them, and seconds down to nanoseconds.
_UNITS = np.array([86400, 1, 1e-3, 1e-6, 1e-9])
_USUAL_SFREQ = 300
_MOSTLY = 0.7
_FIRST_ROWS = 32
_LARGEST_STEP = 64
_FURTHEST_MOVE = 256

Columns = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Timing:
    """What the timing columns say.

    Attributes
    ----------
    rows : array of int
        The rows that are samples, in the order of time, and each once.
    clock : Clock
        Of these rows.
    stamps : array of float, optional
        The timestamp of every row of the file, in seconds.
    column : str
        The name of the column of timestamps.
    """

    rows: np.ndarray
    clock: Clock
    stamps: np.ndarray | None = None
    column: str = ""


def timing_columns(
    rows: Sequence[NumberedRow], places: Mapping[str, int], separator: str, named: str | None
) -> Columns:
    """Return those of the columns at ``places`` that may hold timestamps or a counter.

    ``named`` is the value of ``csv: time``. Without it, a column is known by its name, or else by
    rising evenly.
    """

    def cells(name: str, stop: int | None = None) -> list[str]:
        return [row[places[name]] for _, row in rows[:stop]]

    if named is None:
        candidates = [name for name in places if not _OF_EVENTS.search(name)]
        names = [name for name in candidates if _TIME.search(name) or _COUNTER.search(name)]
        if not any(map(_TIME.search, names)):
            others = (name for name in candidates if name not in names)
            likely = [name for name in others if _rises_evenly(cells(name, _FIRST_ROWS), separator)]
            names += [name for name in likely if _rises_evenly(cells(name), separator)]
    else:
        names = [name for name in places if name.casefold() == named.casefold()]
        if not names and named != NO_TIME:
            raise RecordingError(f"{unknown('column', named, places)} Correct 'csv: time'.")
    return {name: cells(name) for name in names}


def _rises_evenly(cells: Sequence[str], separator: str) -> bool:
    values = _values(cells, separator)
    if values is None:
        return False
    steps = np.diff(values)
    usual = np.median(steps)
    return bool(steps.min() >= 0 and np.mean(abs(steps - usual) < 0.6 * usual) > _MOSTLY)


def read_timing(
    columns: Columns, separator: str, samples: np.ndarray, sfreq: float | None
) -> Timing | None:
    """Time the rows of ``samples``, which are NaN where they hold no sample.

    Returns None if no column runs like a clock or a counter.
    """
    stamps, counter, column = None, None, ""
    for name, cells in columns.items():
        values = _values(cells, separator)
        if values is None:
            continue
        if _TIME.search(name) and (np.diff(values) < 0).mean() > _MOSTLY:
            raise RecordingError(
                f"its column {name!r} runs backwards. Sort the rows by time, or set "
                f"'csv: {{time: {NO_TIME}}}' if they are in order."
            )
        is_count = np.median(np.diff(values)) == 1 and (
            values[0] in (0, 1) or not _TIME.search(name)
        )
        if _COUNTER.search(name) and not _TIME.search(name):
            counter = values if counter is None and _counted(values) is not None else counter
        elif is_count and not re.search(r"(?i)ms\b|milli", name) and (sfreq or np.inf) > 2:
            counter = values if counter is None else counter
        elif stamps is None and (unit := _unit(values, sfreq or _USUAL_SFREQ)):
            stamps, column = values * unit, name
    order = stamps if stamps is not None else counter
    if order is None:
        return None
    rows = _sample_rows(order, samples)
    places = None if counter is None else _counted(counter[rows])
    clock = None if stamps is None else read_clock(stamps[rows])
    if places is not None and places[-1] >= len(rows):
        # Timestamps that an exporter made up from the rows' numbers show no loss.
        shown = 0 if clock is None else (clock.times[-1] - clock.times[0]) * clock.rate
        is_slow = clock is not None and abs(clock.rate / (sfreq or clock.rate) - 1) > 1e-3
        is_real = is_slow or shown > len(rows) - 0.5
        if stamps is not None and is_real:
            clock = read_clock(stamps[rows], places)
        elif rate := sfreq or (clock and clock.rate):
            start = clock.times[0] if clock else 0.0
            return Timing(rows, Clock(places, start + places / rate, rate))
    return Timing(rows, clock, stamps, column) if clock else None


def _values(cells: Sequence[str], separator: str) -> np.ndarray | None:
    """Read numbers, or times of day as seconds. A cell without one repeats the one above."""
    texts = pd.Series(cells)
    if ":" in next(filter(None, cells), ""):
        hours, minutes, seconds, fraction = (p for _, p in texts.str.extract(_TIME_OF_DAY).items())
        values = minutes.astype(float) * 60 + seconds.astype(float)
        values += hours.astype(float).fillna(0) * 3600 + ("0." + fraction.fillna("0")).astype(float)
        turn = 3600 if hours.isna().all() else 12 * 3600  # Either kind of clock has then wrapped.
        steps = values.ffill().diff()
        values += (np.round(-steps / turn) * turn).where(steps < -0.9 * turn, 0).cumsum()
    else:
        try:
            values = pd.Series(read_numbers(cells, separator, str))
        except InputError:
            values = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
    values = values.where(np.isfinite(values)).ffill().bfill()
    for turn in (2**16, 2**24, 2**32):  # A device's own clock overflows.
        if 0.99 * turn < values.max() < turn:
            values += turn * (values.diff() < -0.99 * turn).cumsum()
            break
    return values.to_numpy(float) if values.nunique() >= MIN_STAMPS else None


def _unit(values: np.ndarray, sfreq: float) -> float | None:
    """Return the unit of time that brings the rate nearest to ``sfreq``, if the values run on."""
    steps = np.diff(values)
    forward = steps[steps > 0]
    if len(forward) < len(steps[steps != 0]) * 0.51:
        return None
    period = np.minimum(forward, np.quantile(forward, 0.998, method="lower")).sum() / len(steps)
    return float(_UNITS[np.argmin(abs(np.log(period * _UNITS * sfreq)))])


def _counted(values: np.ndarray) -> np.ndarray | None:
    """Return each row's place, if the values count samples or packets. They may wrap."""
    firsts = np.flatnonzero(np.diff(values, prepend=np.nan))
    if len(firsts) < MIN_STAMPS or (values % 1).any():
        return None
    steps, sizes = np.diff(values[firsts]), np.diff(firsts)
    step, size = np.median(steps), np.median(sizes)
    if (
        not 0 < step <= _LARGEST_STEP
        or min(np.mean(steps == step), np.mean(sizes == size)) < _MOSTLY
    ):
        return None
    skipped = np.ceil(steps % (np.ptp(values) + step) / step) - 1
    lost = np.bincount(firsts[1:], skipped * size, len(values))
    return np.arange(len(values)) + np.cumsum(lost).astype(int)


def _sample_rows(order: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Leave out rows without samples and rows written twice, and undo a wrong order."""
    rows = np.flatnonzero(~np.isnan(samples).all(axis=1))
    if (np.diff(order[rows]) > 0).all():
        return rows
    times, firsts, groups = np.unique(order[rows], return_index=True, return_inverse=True)
    if 2 * len(times) < len(rows) or (samples[rows] != samples[rows[firsts]][groups]).any():
        return rows
    # Jitter also steps back and repeats a timestamp, but then sorting gives no even steps.
    steps = np.diff(times) / np.median(np.diff(times))
    is_even = steps.min() > 0.7 and np.mean(steps < 1.3) > 0.95
    # A stray timestamp, or a clock that starts again, would move rows far.
    is_near = abs(firsts.argsort() - np.arange(len(firsts))).max() <= _FURTHEST_MOVE
    is_near &= steps[[0, -1]].max() < 1.3 or (np.diff(firsts) > 0).all()
    return rows[firsts] if is_even and is_near else rows
