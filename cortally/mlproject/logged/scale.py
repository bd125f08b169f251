"""Tells windows in another unit than a model's training from windows with artefacts.

A channel's amplitude is its median absolute deviation over time, so a blink or a step hardly moves
it. A window is too large if its median channel is, and too small if three quarters of its channels
are. Flat channels say nothing of a unit, and are left out.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from cortally.catalog import Preprocessing
from cortally.catalog.model import Modality

# How many times the typical amplitude a window may have, or how small a part of it. People differ
# more without a scaler. One huge artefact shrinks all of a recording that is divided by its SD.
_ABOVE = {"robust": 20, "standard": 20, None: 30}
_BELOW = {"robust": 30, "standard": 1000, None: 30}
_BEYOND_TRAINING, _WIDEST = 2, 1000
# Quiet EEG in microvolts is no larger than an artefact in scaled windows, but it is so throughout.
_ABOVE_THROUGHOUT, FEWEST_THROUGHOUT = 4, 8
_OF_SCALED_NOISE = {"robust": 0.5, "standard": 0.67}
_USUAL_VOLTS, _LEAST_VOLTS = 1e-5, 3e-8
_ROUNDING = 1e-6


class Amplitudes(NamedTuple):
    """The median and the upper quartile over each window's channels. NaN if all are flat."""

    median: np.ndarray
    upper: np.ndarray

    @classmethod
    def of(cls, batches: Iterable[np.ndarray], modality: Modality) -> Self:
        """Measure batches of shape (n_windows, n_channels, n_times)."""
        return cls(*np.hstack([_of_batch(batch, modality) for batch in batches]))


def _of_batch(windows: np.ndarray, modality: Modality) -> np.ndarray:
    """An fMRI window may be one volume, so its values are measured from zero."""
    is_centred = modality != "fmri" and windows.shape[2] > 2
    centre = np.median(windows, axis=2, keepdims=True) if is_centred else np.zeros((1, 1, 1))
    spread = np.median(np.abs(windows - centre), axis=2).astype(float)
    is_live = spread > _ROUNDING * np.abs(centre[..., 0])
    ordered = np.sort(np.where(is_live, spread, np.nan), axis=1)
    last = np.maximum(is_live.sum(axis=1) - 1, 0)
    places = np.stack([last // 2, np.ceil(0.75 * last).astype(int)], axis=1)
    return np.take_along_axis(ordered, places, axis=1).T


class TrainingScale(BaseModel):
    """The median amplitude of the training windows, and that of the smallest and the largest."""

    typical: float
    least: float
    most: float

    @classmethod
    def of(cls, amplitudes: Amplitudes) -> Self | None:
        """Return None if all windows are flat."""
        median, upper = (values[np.isfinite(values)] for values in amplitudes)
        if not len(median):
            return None
        return cls(typical=np.median(median), least=upper.min(), most=median.max())


class Limits(NamedTuple):
    """The amplitudes between which a window is taken, and that which not all may exceed."""

    typical: float
    low: float
    high: float = np.inf
    throughout: float = np.inf

    @classmethod
    def of(
        cls, scale: TrainingScale | None, settings: Preprocessing, modality: Modality
    ) -> Self | None:
        """Release 0.1.0 stored no ``scale``. A scaler implies it, and a factor a least one."""
        scaler, factor = settings.scaler, settings.factor
        if scale is None and scaler:
            implied = _OF_SCALED_NOISE[scaler] * factor
            scale = TrainingScale(typical=implied, least=implied, most=implied)
        if scale is None:
            is_from_volts = modality in ("eeg", "emg") and factor > 1
            return cls(_USUAL_VOLTS * factor, _LEAST_VOLTS * factor) if is_from_volts else None
        typical = scale.typical
        above = np.clip(_BEYOND_TRAINING * scale.most / typical, _ABOVE[scaler], _WIDEST)
        below = np.clip(_BEYOND_TRAINING * typical / scale.least, _BELOW[scaler], _WIDEST)
        low = min(typical, settings.clamp or np.inf) / below  # Windows may come clamped.
        return cls(typical, low, typical * above, typical * _ABOVE_THROUGHOUT if scaler else np.inf)

    def outside(self, amplitudes: Amplitudes) -> np.ndarray:
        """Return which windows are refused, whatever their batch."""
        return (amplitudes.median > self.high) | (amplitudes.upper < self.low)

    def is_large_throughout(self, amplitudes: Amplitudes) -> bool:
        """Whether these are enough windows to tell, and every one is too large."""
        live = amplitudes.median[np.isfinite(amplitudes.median)]
        return len(live) >= FEWEST_THROUGHOUT and bool(live.min() > self.throughout)

    def compared(self, amplitude: float) -> str:
        """Say in words how far an amplitude is from the typical one."""
        size = "larger" if amplitude > self.typical else "smaller"
        times = float(f"{max(amplitude / self.typical, self.typical / amplitude):.2g}")
        return (
            f"an amplitude of about {amplitude:.2g}, which is {times:,.0f} times {size} than the "
            f"{self.typical:.2g} that the model expects"
        )
