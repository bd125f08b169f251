"""Finds the same samples in two places, without comparing every window with every other.

A landmark is a peak of one channel, named by a hash of the signal's shape just after it. Peaks and
shapes depend only on the samples nearby, and not on a channel's offset or gain. So a stretch has
the same landmarks wherever it was copied to, also after a baseline correction or a z-score.
"""

import math

import numpy as np
import pandas as pd

MAX_CHANNELS = 4

_PER_SECOND, _PER_EPOCH = 4, 12
_N_VALUES = 24
_POINTS_PER_SECOND = 160
# Neither is a whole number, so that the ratios of whole samples fall on no edge between steps.
_N_STEPS, _N_LOTS = 1021.618, 4093.618
# With less, as in a smooth or coarse signal, two people could have the same shape by chance.
_MIN_BITS = 72
_BLOCK = 4096


def find_landmarks(samples: np.ndarray, sfreq: float, n_epochs: int = 0) -> np.ndarray:
    """Return a row of (sample, hash) for each landmark of a few channels.

    With ``n_epochs``, the samples are that many epochs laid end to end.
    """
    n_channels, n_times = samples.shape
    if not n_channels:
        return np.empty((0, 2), np.int64)
    length, n_points = n_times // (n_epochs or 1), 2 + math.ceil(_N_VALUES / n_channels)
    offsets = np.arange(n_points) * max(1, round(sfreq / _POINTS_PER_SECOND))
    wanted = _PER_EPOCH * n_epochs or _PER_SECOND * n_times / sfreq
    peaks = _some_peaks(samples[0], wanted)
    places = peaks[peaks % length + offsets[-1] < length, None] + offsets
    if n_epochs and length > 2:  # Equal epochs are found however short or smooth they are.
        across = np.linspace(0, length - 1, n_points).astype(int)
        places = np.r_[places, np.arange(0, n_times, length)[:, None] + across]
    finest = _finest_steps(samples[:, : max(length, 2)][:, :_BLOCK])
    found = [np.empty((0, 2), np.int64)]
    for block in np.split(places, range(_BLOCK, len(places), _BLOCK)):
        hashes, is_telling = _shapes(samples[:, block.T].swapaxes(0, 1), finest)
        found.append(np.c_[block[:, 0], hashes][is_telling])
    return np.concatenate(found)


def repeated(
    landmarks: list[np.ndarray], firsts: list[np.ndarray], lengths: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Pair each landmark that occurs more than once with every window that holds it.

    Each list has an item for each recording: its landmarks, and its windows' first samples and
    length. Returns the landmarks' numbers, and the windows' among those of all recordings.
    """
    hashes = pd.Series(np.concatenate([own[:, 1] for own in landmarks]))
    is_repeated = np.split(
        hashes.duplicated(keep=False).to_numpy(), np.cumsum([*map(len, landmarks)])[:-1]
    )
    names, windows, n_before = [np.empty(0, np.int64)], [np.empty(0, int)], 0
    for own, chosen, starts, length in zip(landmarks, is_repeated, firsts, lengths, strict=True):
        if chosen.any():
            order, (times, own_hashes) = np.argsort(starts), own[chosen].T
            low, high = (starts[order].searchsorted(t, "right") for t in (times - length, times))
            counts = high - low
            places = np.repeat(high - counts.cumsum(), counts) + np.arange(counts.sum())
            names.append(np.repeat(own_hashes, counts))
            windows.append(n_before + order[places])
        n_before += len(starts)
    return pd.factorize(np.concatenate(names))[0], np.concatenate(windows)


def _some_peaks(channel: np.ndarray, wanted: float) -> np.ndarray:
    """Draw peaks by their own shape. A sparser draw is a part of every denser one."""
    steps = np.diff(channel)
    peaks = np.flatnonzero((steps[:-1] > 0) & (steps[1:] < 0))
    lots = np.nan_to_num(steps[peaks] / (steps[peaks] - steps[peaks + 1]) * _N_LOTS).astype(int)
    one_in = 2 ** int(math.log2(max(1, len(peaks) / wanted)))
    return peaks[lots % one_in == 0] + 1


def _finest_steps(samples: np.ndarray) -> np.ndarray:
    """Return the smallest change of each channel, which is its resolution if it has one."""
    steps = abs(np.diff(samples))
    return np.where(steps > 1e-6 * steps.max(1, keepdims=True), steps, np.inf).min(1, keepdims=True)


def _shapes(points: np.ndarray, finest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hash (n_points, n_channels, n_landmarks), and mark those that no chance would repeat."""
    with np.errstate(all="ignore"):
        points = points - points.min(axis=0)
        extent = points.max(axis=0)
        shape = np.nan_to_num(points * (_N_STEPS / extent), nan=0, posinf=0)
        noise = np.maximum(1, np.where(np.isinf(finest), 0, finest) * _N_STEPS / extent)
        # Each further point tells as much as it departs from the curve through those before.
        bits, change = np.zeros(extent.shape), np.diff(shape, axis=0) / 2
        while len(change := np.diff(change, axis=0) / 2):
            bits += np.log2(1 + abs(change[0]) / noise)
    steps = np.rint(shape).astype(np.int64).reshape(shape.shape[0] * shape.shape[1], -1)
    factors = np.random.default_rng(0).integers(2**62, size=len(steps)) * 2 + 1
    return factors @ steps, np.nansum(bits, axis=0) >= _MIN_BITS
