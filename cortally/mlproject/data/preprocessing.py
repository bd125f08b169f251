"""The protocol's steps on a continuous signal: notch, band-pass, resample, scale."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cortally.base.errors import RecordingError
from cortally.catalog import Preprocessing

if TYPE_CHECKING:
    from mne.io import BaseRaw

_HIGHEST_NOTCH = 300


def preprocess(raw: "BaseRaw", settings: Preprocessing) -> NDArray[np.float32]:
    """Return all channels of ``raw``, which is changed in place, as (n_channels, n_times)."""
    import mne

    sfreq = raw.info["sfreq"]
    nyquist = sfreq / 2
    is_flat = np.ptp(raw.get_data(), axis=1) == 0
    if notches := notch_frequencies(settings.notch or (), sfreq):
        raw.notch_filter(notches, picks="all")
    lowpass = settings.lowpass if settings.lowpass and settings.lowpass < nyquist else None
    if settings.highpass or lowpass:
        if (settings.highpass or 0) >= nyquist:
            raise RecordingError(f"at {sfreq:g} Hz it has nothing above the high-pass. Lower that.")
        n_taps = len(mne.filter.create_filter(None, sfreq, settings.highpass, lowpass))
        if n_taps > raw.n_times:
            raise RecordingError(
                f"it lasts {raw.n_times / sfreq:.1f} s, and the band-pass filter "
                f"{n_taps / sfreq:.1f} s. Shorten the filter in the task file, for example with "
                "'preprocessing: {highpass: 1}'."
            )
        raw.filter(settings.highpass, lowpass, picks="all")
    if sfreq != settings.sfreq:
        raw.resample(settings.sfreq)
    signal = raw.get_data()
    # Filtering leaves rounding noise on a constant channel, which scaling would blow up.
    signal[is_flat] = 0
    return _scale(signal, settings.scaler).astype(np.float32)


def notch_frequencies(mains: tuple[float, ...], sfreq: float) -> list[float]:
    """Return the multiples of each frequency, up to 300 Hz, whose notch fits below Nyquist."""
    multiples = {f * k for f in mains for k in range(1, int(_HIGHEST_NOTCH / f) + 1)}
    # MNE's notch is f/200 wide, with 0.5 Hz of transition on each side.
    return sorted(f for f in multiples if f + f / 400 + 0.5 < sfreq / 2)


def _scale(signal: NDArray[np.float64], scaler: str | None) -> NDArray[np.float64]:
    if scaler is None:
        return signal
    if scaler == "robust":
        low, centre, high = np.percentile(signal, [25, 50, 75], axis=1, keepdims=True)
        spread = high - low
    else:
        centre, spread = signal.mean(axis=1, keepdims=True), signal.std(axis=1, keepdims=True)
    return (signal - centre) / np.where(spread == 0, 1, spread)
