"""Where windows begin, and how one is cut from a signal."""

import math

import numpy as np
from numpy.typing import NDArray

from cortally.catalog import Window
from cortally.mlproject.data.events import Event

_ROUNDING = 1e-9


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


def cut(
    signal: NDArray[np.float32], start: int, window: Window, sfreq: float, factor: float = 1.0
) -> NDArray[np.float32]:
    """Cut one window, with zeros outside the signal; apply the factor, then the baseline."""
    n_times = n_samples(window.duration, sfreq)
    samples = np.zeros((len(signal), n_times), np.float32)
    low, high = max(start, 0), min(start + n_times, signal.shape[1])
    if low < high:
        samples[:, low - start : high - start] = signal[:, low:high] * np.float32(factor)
    if window.baseline:
        first = min(round(window.baseline[0] * sfreq), n_times - 1)
        stop = max(round(window.baseline[1] * sfreq), first + 1)
        samples -= samples[:, first:stop].mean(axis=1, keepdims=True)
    return samples
