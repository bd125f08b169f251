"""Finds the same samples in two places, without comparing every window with every other.

A landmark is a peak of one channel, named by a hash of the signal's shape just after it. Peaks and
shapes depend only on the samples nearby, and not on a channel's offset or gain. So a stretch has
the same landmarks wherever it was copied to, also after a baseline correction or a z-score.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

MAX_CHANNELS = 4

_PER_SECOND, _PER_EPOCH = 4, 12
_N_VALUES = 20
# A shape has the closest points at which it tells enough.
_POINTS_PER_SECOND = (200, 60, 20)
# Neither is a whole number, so that the ratios of whole samples fall on no edge between steps.
_N_STEPS, _N_LOTS = 1021.618, 4093.618
# With less, as in a smooth or coarse signal, two people could have the same shape by chance.
_MIN_BITS, _MIN_DIFFERENT = 64, 10
_BLOCK = 2048


class Repeats(NamedTuple):
    """Three numbers for each time that a window holds a landmark that occurs elsewhere too.

    ``placed`` is equal only for the same landmark at the same place in its windows.
    """

    samples: np.ndarray
    windows: np.ndarray
    placed: np.ndarray


def find_landmarks(samples: np.ndarray, sfreq: float, n_epochs: int = 0) -> np.ndarray:
    """Return a row of (sample, hash) for each landmark of a few channels.

    With ``n_epochs``, the samples are that many epochs laid end to end.
    """
    n_channels, n_times = samples.shape
    if not n_channels:
        return np.empty((0, 2), np.int64)
    length, n_points = n_times // (n_epochs or 1), 4 + math.ceil(_N_VALUES / n_channels)
    finest = _finest_steps(samples, length)
    landmarks = [_whole_epochs(samples, length) if n_epochs else np.empty((0, 2), np.int64)]
    peaks = _some_peaks(samples[0], _PER_EPOCH * n_epochs or _PER_SECOND * n_times / sfreq)
    for step in sorted({max(1, round(sfreq / rate)) for rate in _POINTS_PER_SECOND}):
        offsets = np.arange(n_points) * step
        peaks = peaks[peaks % length + offsets[-1] < length]
        is_telling = np.zeros(len(peaks), bool)
        for block in (slice(at, at + _BLOCK) for at in range(0, len(peaks), _BLOCK)):
            points = samples.take(offsets[:, None] + peaks[block], axis=1).swapaxes(0, 1)
            hashes, is_telling[block] = _shapes(points, finest)
            landmarks.append(np.c_[peaks[block], hashes][is_telling[block]])
        peaks = peaks[~is_telling]
    return np.concatenate(landmarks)


def repeated(landmarks: list[np.ndarray], firsts: list[np.ndarray], lengths: list[int]) -> Repeats:
    """Pair each landmark that occurs more than once with every window that holds it.

    Each list has an item for each recording: its landmarks, and its windows' first samples and
    length. Windows are numbered through all recordings.
    """
    hashes = np.sort(np.concatenate([of_recording[:, 1] for of_recording in landmarks]))
    twice = pd.Index(np.unique(hashes[1:][hashes[1:] == hashes[:-1]]))
    pairs, n_before = [np.empty((3, 0), np.int64)], 0
    for of_recording, starts, length in zip(landmarks, firsts, lengths, strict=True):
        chosen = twice.get_indexer(of_recording[:, 1]) >= 0
        if chosen.any():
            order, (times, chosen_hashes) = np.argsort(starts), of_recording[chosen].T
            low, high = (starts[order].searchsorted(t, "right") for t in (times - length, times))
            counts = high - low
            places = np.repeat(high - counts.cumsum(), counts) + np.arange(counts.sum())
            offsets = np.repeat(times, counts) - starts[order[places]]
            pairs.append(
                np.array([np.repeat(chosen_hashes, counts), n_before + order[places], offsets])
            )
        n_before += len(starts)
    names, windows, offsets = np.hstack(pairs)
    samples = pd.factorize(names)[0]
    return Repeats(samples, windows, pd.factorize(samples * (max(lengths) + 1) + offsets)[0])


def _whole_epochs(samples: np.ndarray, length: int) -> np.ndarray:
    """Name each epoch by its exact values too, so that a copy is found even if it has no peak."""
    epochs = samples.reshape(len(samples), -1, length).swapaxes(0, 1).astype(np.float32, order="C")
    some = np.sort(epochs[..., :: length // _N_VALUES + 1].reshape(len(epochs), -1))
    n_different = 1 + np.count_nonzero(np.diff(some) > 0, axis=1)
    is_telling = n_different >= _MIN_DIFFERENT
    n_changes = np.count_nonzero(np.diff(epochs[~is_telling]), axis=(1, 2))
    is_telling[~is_telling] = n_changes * np.log2(n_different[~is_telling]) >= _MIN_BITS
    hashes = _hashed(epochs.reshape(len(epochs), -1).view(np.int32).T)
    return np.c_[np.arange(0, samples.shape[1], length), hashes][is_telling]


def _hashed(columns: np.ndarray) -> np.ndarray:
    factors = np.random.default_rng(0).integers(2**62, size=len(columns)) * 2 + 1
    return np.einsum("i,ij->j", factors, columns)


def _some_peaks(channel: np.ndarray, wanted: float) -> np.ndarray:
    """Draw peaks by their own shape. A sparser draw is a part of every denser one."""
    peaks = np.flatnonzero((channel[1:-1] > channel[:-2]) & (channel[1:-1] > channel[2:])) + 1
    rise, fall = channel[peaks] - channel[peaks - 1], channel[peaks] - channel[peaks + 1]
    one_in = 2 ** round(math.log2(max(1, len(peaks) / wanted)))
    with np.errstate(invalid="ignore"):
        return peaks[(rise / (rise + fall) * _N_LOTS).astype(int) & (one_in - 1) == 0]


def _finest_steps(samples: np.ndarray, length: int) -> np.ndarray:
    """Return the smallest change of each channel, which is its resolution if it has one."""
    steps = abs(np.diff(samples[:, :_BLOCK], append=0))
    steps[:, length - 1 :: length] = steps[:, -1] = 0
    is_step = steps > 1e-6 * np.fmax.reduce(steps, axis=1, keepdims=True)
    return np.nan_to_num(np.where(is_step, steps, np.inf).min(axis=1, keepdims=True), posinf=0)


def _shapes(points: np.ndarray, finest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hash (n_points, n_channels, n_shapes), and mark the shapes that no chance would repeat."""
    with np.errstate(all="ignore"):
        points = points - points.min(axis=0)
        scale = _N_STEPS / points.max(axis=0)
        shape = (points * scale).astype(np.float32)
        shape[:, ~(scale > 0) | np.isinf(scale)] = 0
        # The mains hum alike for everybody, so the sine wave that fits best tells nothing.
        slopes = np.diff(shape, axis=0)
        inner, outer = slopes[1:-1], slopes[:-2] + slopes[2:]
        rest = (outer - inner * (inner * outer).sum(0) / (inner * inner).sum(0))[1:] / 2
        # Each further point tells as much as it departs from the curve through those before.
        odds, noise = np.ones(scale.shape), np.maximum(1, finest * scale).astype(np.float32)
        while len(rest):
            odds *= 1 + abs(rest[0]) / noise
            rest = np.diff(rest, axis=0) / 2
    steps = np.rint(shape).astype(np.int32).reshape(-1, shape.shape[2])
    return _hashed(steps), np.nansum(np.log2(odds), axis=0) >= _MIN_BITS
