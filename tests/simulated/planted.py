"""Simulated signals with a response at a known time, and the checks that a task recovers it."""

import zlib
from numbers import Real

import numpy as np

from cortally.catalog import read_task
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.windows.cutting import load_windows

# Where in its window a response peaks, and its SD, as shares of the window.
PEAK, WIDTH = 0.6, 0.05
_NOISE = {"eeg": 1e-5, "meg": 1e-13, "fmri": 1.0}
_GAIN = 6


def _pattern(key, shape):
    return np.random.default_rng(zlib.crc32(str(key).encode())).normal(size=shape)


class Planted:
    """Noise in volts or tesla, as ``samples`` of shape (n_channels, n_times)."""

    def __init__(self, seed, n_channels, seconds, sfreq, modality="eeg"):
        self.sfreq, self.noise = sfreq, _NOISE[modality]
        shape = (n_channels, round(seconds * sfreq))
        self.samples = self.noise * np.random.default_rng(seed).normal(size=shape)

    def plant(self, start, duration, target):
        """Add a response to the window that should begin at the second ``start``.

        Its pattern over channels tells the target: a class name, a set of labels, a number of
        about 1, or a vector. Take ``start`` from the protocol, never from the task file.
        """
        n_channels = len(self.samples)
        if isinstance(target, str | set):
            names = {target} if isinstance(target, str) else target
            pattern = sum((_pattern(name, n_channels) for name in names), np.zeros(n_channels))
        elif isinstance(target, Real):
            pattern = target * _pattern("number", n_channels)
        else:
            pattern = (
                _pattern("vector", (n_channels, len(target))) @ target / np.linalg.norm(target)
            )
        first = max(round(start * self.sfreq), 0)
        stop = min(round((start + duration) * self.sfreq), self.samples.shape[1])
        times = (np.arange(first, stop) / self.sfreq - start) / duration
        width = max(WIDTH, 0.5 / (duration * self.sfreq))
        bump = np.exp(-0.5 * ((times - PEAK) / width) ** 2)
        self.samples[:, first:stop] += _GAIN * self.noise * np.outer(pattern, bump)


def assert_on_time(task, dataset, data):
    """Check that the responses peak where they were planted, and return the windows."""
    (problem,) = read_task(task).problems([dataset])
    inventory = audited_splits(problem, data)[0]
    windows = load_windows(inventory, problem.preprocessing())
    samples = windows.take(inventory.split.train)
    power = np.mean((samples - np.median(samples, axis=2, keepdims=True)) ** 2, axis=(0, 1))
    expected = PEAK * problem.window.duration * windows.sfreq
    assert abs(power.argmax() - expected) <= max(1, WIDTH * len(power))
    return windows


def assert_recovers(lab, task, dataset, data, at_least=0.9, at_most=None):
    """Train a linear model through the command line, and check its headline score.

    Pass ``at_most`` for an error metric. The bound must lie well beyond what chance reaches.
    """
    windows = assert_on_time(task, dataset, data)
    flags = ["--task", task, "--dataset", dataset, "--data", data]
    (row,) = lab.cortally("train -m ridge --format json", *flags).json()
    assert row["score"] >= at_least if at_most is None else row["score"] <= at_most, row
    return windows
