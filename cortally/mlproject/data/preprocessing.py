"""The protocol's steps on a whole recording: notch, band-pass, resample, detrend, scale."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cortally.base.errors import RecordingError
from cortally.catalog import Preprocessing
from cortally.mlproject.data.recording import Series

_HIGHEST_NOTCH = 300


def preprocess(signal: Any, settings: Preprocessing, scale: float = 1.0) -> NDArray[np.float32]:
    """Return all channels, times ``scale``, as (n_channels, n_times). ``signal`` is changed.

    It is a ``Raw``, a :class:`Series`, or ``Epochs``. Those are filtered one by one, so that
    nothing passes between them, and then laid end to end.
    """
    if isinstance(signal, Series):
        is_flat = np.ptp(signal.samples, axis=1) == 0
        samples = _of_series(signal, settings)
    else:
        is_flat = np.ptp(signal.get_data(), axis=-1).reshape(-1, len(signal.ch_names)).max(0) == 0
        duration = len(signal.times) / signal.info["sfreq"]
        samples = _filtered(signal, settings)
    if settings.detrend:
        from scipy.signal import detrend

        samples = detrend(samples, axis=-1, overwrite_data=True)
    # Filtering leaves rounding noise on a constant channel, which scaling would blow up.
    samples[..., is_flat, :] = 0
    joined = np.hstack(list(samples)) if samples.ndim == 3 else samples
    centre, spread = _statistics(joined, settings.scaler, ddof=int(isinstance(signal, Series)))
    samples -= centre
    samples *= 1 / spread if settings.scaler else scale
    if samples.ndim == 3:
        samples = _end_to_end(samples, duration * signal.info["sfreq"])
    return np.ascontiguousarray(samples, np.float32)


def notch_frequencies(mains: tuple[float, ...], sfreq: float) -> list[float]:
    """Return the multiples of each frequency, up to 300 Hz, whose notch fits below Nyquist."""
    multiples = {f * k for f in mains for k in range(1, int(_HIGHEST_NOTCH / f) + 1)}
    # MNE's notch is f/200 wide, with 0.5 Hz of transition on each side.
    return sorted(f for f in multiples if f + f / 400 + 0.5 < sfreq / 2)


def _filtered(signal: Any, settings: Preprocessing) -> np.ndarray:
    from mne.filter import notch_filter

    sfreq = signal.info["sfreq"]
    if notches := notch_frequencies(settings.notch or (), sfreq):
        if hasattr(signal, "notch_filter"):
            signal.notch_filter(notches, picks="all")
        else:
            signal.apply_function(
                lambda x: notch_filter(x, sfreq, notches), picks="all", channel_wise=False
            )
    if any(band := _band(settings, sfreq, len(signal.times))):
        signal.filter(*band, picks="all")
    if settings.sfreq and sfreq != settings.sfreq:
        signal.resample(settings.sfreq)
    return signal.get_data()


def _of_series(series: Series, settings: Preprocessing) -> np.ndarray:
    from mne.filter import filter_data
    from scipy.interpolate import make_interp_spline

    samples = series.samples.astype(np.float64)
    times = np.arange(samples.shape[1]) * series.tr
    if any(band := _band(settings, 1 / series.tr, len(times))):
        samples = filter_data(samples, 1 / series.tr, *band)
    if settings.sfreq:
        wanted = np.arange(int(times[-1] * settings.sfreq + 1e-6) + 1) / settings.sfreq
        samples = make_interp_spline(times, samples, k=1, axis=1)(wanted)
    return samples


def _band(settings: Preprocessing, sfreq: float, n_times: int) -> list[float | None]:
    """Return the edges that apply to a signal of this rate and length."""
    from mne.filter import create_filter

    if (settings.highpass or 0) >= sfreq / 2:
        raise RecordingError(f"at {sfreq:g} Hz it has nothing above the high-pass. Lower that.")
    lowpass = settings.lowpass if settings.lowpass and settings.lowpass < sfreq / 2 else None
    band = [settings.highpass, lowpass]
    for index, edges in enumerate([(settings.highpass, None), (None, lowpass)]):
        if band[index] and (n_taps := len(create_filter(None, sfreq, *edges))) > n_times:
            if settings.long_filter == "refuse":
                raise RecordingError(
                    f"it lasts {n_times / sfreq:.1f} s, and the band-pass filter "
                    f"{n_taps / sfreq:.1f} s. Under 'preprocessing' in the task file, shorten the "
                    "filter, as with 'highpass: 1', or do without it with 'long_filter: skip'."
                )
            band[index] = None
    return band


def _statistics(signal: np.ndarray, scaler: str | None, ddof: int) -> tuple[Any, Any]:
    if scaler is None:
        return 0.0, 1.0
    if scaler == "robust":
        low, centre, high = np.percentile(signal, [25, 50, 75], axis=1, keepdims=True)
        spread = high - low
    else:
        centre = signal.mean(axis=1, keepdims=True)
        spread = signal.std(axis=1, keepdims=True, ddof=ddof)
    return centre, np.where(spread == 0, 1, spread)


def _end_to_end(epochs: np.ndarray, period: float) -> np.ndarray:
    """After resampling, an epoch's length is no whole number of samples, and must not add up."""
    starts = np.round(np.arange(len(epochs)) * period).astype(int)
    joined = np.zeros((epochs.shape[1], starts[-1] + epochs.shape[2]))
    for start, epoch in zip(starts, epochs, strict=True):
        joined[:, start : start + epochs.shape[2]] = epoch
    return joined
