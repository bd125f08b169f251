"""Reads sound files, and turns a file's encoded frames into the target of one window."""

from pathlib import Path

import numpy as np

from cortally.base.errors import InputError
from cortally.base.imports import require
from cortally.mlproject.data.stimulus import Stimulus

FRAME_RATE = 120


def read_sound(path: Path, rate: int) -> np.ndarray:
    """Return the mean of the channels at ``rate`` Hz, scaled to mean 0 and variance 1."""
    from scipy.signal import resample_poly

    soundfile = require("soundfile", "encoders", "Reading a sound")
    samples, own_rate = soundfile.read(path, dtype="float32", always_2d=True)
    wave = resample_poly(samples.mean(axis=1), rate, own_rate)
    return (wave - wave.mean()) / (wave.std() + 1e-8)


def at_frame_rate(frames: np.ndarray, seconds: float) -> np.ndarray:
    """Repeat or skip an encoder's frames so that ``FRAME_RATE`` of them make a second."""
    count = max(1, round(seconds * FRAME_RATE))
    return frames[np.arange(count) * len(frames) // count]


def window_mean(frames: np.ndarray, stimulus: Stimulus, parts: int) -> np.ndarray:
    """Join the means of equal parts of the window, which is zeros outside the file."""
    first = round(stimulus.start * FRAME_RATE)
    count = round(stimulus.duration * FRAME_RATE) if stimulus.duration else len(frames) - first
    if count < parts:
        raise InputError(
            f"{stimulus.file} gives {max(count, 0)} frames for a window, too few for {parts} "
            "parts. Lower 'parts'."
        )
    pieces = np.array_split(np.arange(first, first + count), parts)
    return np.concatenate(
        [frames[max(p[0], 0) : max(p[-1] + 1, 0)].sum(axis=0) / len(p) for p in pieces]
    )
