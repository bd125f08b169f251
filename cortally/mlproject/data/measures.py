"""How large a channel's values are, and whether they are those of a sound signal."""

from typing import Any, NamedTuple

import numpy as np

_SAMPLES_FOR_SPREAD = 5_000
_IQR_OF_NORMAL = 1.349
_SATURATED_SHARE, _ZEROED_SHARE = 0.01, 0.05
_MIN_PILED, _TIMES_BESIDE = 10, 3
_STEPPING_SHARE = 0.1
_EXTREME_SHARE = 0.001
_FEW_LEVELS = 6


class Measures(NamedTuple):
    """Of one channel, or as arrays of all. :class:`Survey` says what each means."""

    spread: Any
    range: Any = 0.0
    steps: Any = False
    is_saturated: Any = False
    is_zeroed: Any = False


def measure(channels: np.ndarray, picks: list[int]) -> Measures:
    """Measure each row. ``picks`` are those that the task takes for one kind of signal."""
    every = Measures(*map(np.array, zip(*map(_measured, channels), strict=True)))
    if every.steps[picks].any():
        every.steps[picks] &= ~_are_coarse(channels[picks], every.spread[picks], every.steps[picks])
    return every


def _measured(channel: np.ndarray) -> Measures:
    extent = float(channel.max()) - float(channel.min())
    if not np.isfinite(extent) or not extent:
        return Measures(np.nan if extent else 0.0)
    some = np.sort(channel[:: len(channel) // _SAMPLES_FOR_SPREAD + 1])
    spread = float(some[3 * len(some) // 4] - some[len(some) // 4]) / _IQR_OF_NORMAL
    n_extreme = int(_EXTREME_SHARE * len(some))
    sizes = spread or extent, float(some[-1 - n_extreme]) - float(some[n_extreme])
    start = channel[: _MIN_PILED**2]
    may_step = np.count_nonzero(start[1:] != start[:-1]) < len(start) // 2
    if may_step and _steps(channel, is_mostly_one_value=not spread):
        return Measures(*sizes, steps=True)
    is_saturated = _pile_up(some, {some[0], some[-1]} - {0}, _SATURATED_SHARE)
    return Measures(*sizes, False, is_saturated, _pile_up(some, {0}, _ZEROED_SHARE))


def _pile_up(values: np.ndarray, levels: set[float], share: float) -> bool:
    """Whether sorted values are often at these levels. A coarse signal is as often beside them."""
    enough = max(_MIN_PILED, share * len(values))
    if sum(values.searchsorted(one, "right") - values.searchsorted(one) for one in levels) < enough:
        return False
    found, counts = np.unique(values, return_counts=True)
    n_piled = 0
    for at in np.flatnonzero(np.isin(found, list(levels))):
        beside = np.r_[counts[max(0, at - 3) : at], counts[at + 1 : at + 4]]
        n_piled += counts[at] if counts[at] > _TIMES_BESIDE * beside.max(initial=0) else 0
    return len(found) > _FEW_LEVELS and bool(n_piled >= enough)


def _steps(channel: np.ndarray, *, is_mostly_one_value: bool) -> bool:
    """Whether it holds its value nearly always, and then goes to the next at once."""
    changes = np.flatnonzero(channel[1:] != channel[:-1])
    if len(changes) <= 2:  # Two blocks, or else a flat channel with a glitch.
        return not is_mostly_one_value
    is_rare = len(changes) <= _STEPPING_SHARE * len(channel)
    return is_rare and bool(np.mean(np.diff(changes) > 1) >= 0.4)


def _are_coarse(channels: np.ndarray, spreads: np.ndarray, stepping: np.ndarray) -> np.ndarray:
    """Mark the stepping channels that are only the quietest of a coarsely quantised signal."""
    others = np.flatnonzero((spreads > 0) & ~stepping)
    if not len(others):
        return np.zeros_like(stepping)
    quietest = others[spreads[others].argmin()]
    few_steps = _FEW_LEVELS * np.diff(np.unique(channels[quietest])).min()
    return (spreads[quietest] <= few_steps) & (np.ptp(channels, axis=1) <= few_steps)
