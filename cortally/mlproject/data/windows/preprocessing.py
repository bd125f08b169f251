"""The protocol's steps on a recording: notch, band-pass, resample, detrend, scale and cut."""

import math
from collections.abc import Collection
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cortally.base.errors import RecordingError
from cortally.catalog import Preprocessing, Window
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.examples.placement import n_samples
from cortally.mlproject.data.io.stretches import Span
from cortally.mlproject.data.recording import Series

Passband = list[float | None]

_HIGHEST_NOTCH = 300


def project(signal: Any, dropped: Collection[str] = ()) -> None:
    """Apply the stored projectors. Nothing of a ``dropped`` channel passes into the others."""
    signal.info["bads"] += [
        name
        for name in signal.ch_names
        if canonical(name) in dropped and name not in signal.info["bads"]
    ]
    signal.apply_function(lambda x: np.nan_to_num(x), picks="all", channel_wise=False)
    signal.apply_proj()


def preprocess(
    signal: Any, settings: Preprocessing, scale: float = 1.0, stretches: list[Span] | None = None
) -> NDArray[np.float32]:
    """Return all channels, times ``scale``, as (n_channels, n_times). ``signal`` is changed.

    It is a ``Raw``, a :class:`Series`, or ``Epochs``, which are then laid end to end. Each epoch
    is filtered alone, so that nothing passes between them. So is each of the ``stretches``, in
    seconds from the first sample; what lies outside them counts for nothing.
    """
    is_series = isinstance(signal, Series)
    sfreq = 1 / signal.tr if is_series else signal.info["sfreq"]
    n_times = signal.samples.shape[1] if is_series else len(signal.times)
    rate, band = settings.sfreq or sfreq, band_of(settings, sfreq, n_times)
    parts, is_flat = _parts(signal, stretches, sfreq)
    starts, pieces = [], []
    for start, part, offset in parts:
        samples = _transformed(part, settings, band)
        if stretches and not (band[0] or settings.detrend):
            samples += offset
        # Filtering leaves rounding noise on a constant channel, which scaling would blow up.
        # Unfiltered, its level would tell the recording, and perhaps the label.
        samples[..., is_flat, :] = 0
        for number, piece in enumerate(samples if samples.ndim == 3 else [samples]):
            starts.append(start / sfreq * rate + number * (n_times / sfreq * rate))
            pieces.append(piece)
    joined = pieces[0] if len(pieces) == 1 else np.hstack(pieces)
    centre, spread = _statistics(joined, settings.scaler, ddof=int(is_series))
    for piece in pieces:
        piece -= centre
        piece *= 1 / spread if settings.scaler else scale
    return _laid_out(pieces, np.round(starts).astype(int), pad=bool(stretches))


def notch_frequencies(mains: tuple[float, ...], sfreq: float) -> list[float]:
    """Return the multiples of each frequency, up to 300 Hz, whose notch fits below Nyquist."""
    multiples = {f * k for f in mains for k in range(1, int(_HIGHEST_NOTCH / f) + 1)}
    # MNE's notch is f/200 wide, with 0.5 Hz of transition on each side.
    notches: list[float] = []
    for f in sorted(f for f in multiples if f + f / 400 + 0.5 < sfreq / 2):
        # Two that overlap, as 50 Hz and three times the railway's 16.7 do, cannot be designed.
        if not notches or f - notches[-1] > (f + notches[-1]) / 400 + 1:
            notches.append(f)
    return notches


def band_of(settings: Preprocessing, sfreq: float, n_times: int) -> Passband:
    """Return the edges that apply to a signal of this rate and length, or refuse it."""
    if (settings.highpass or 0) >= sfreq / 2:
        raise RecordingError(f"at {sfreq:g} Hz it has nothing above the high-pass. Lower that.")
    lowpass = settings.lowpass if settings.lowpass and settings.lowpass < sfreq / 2 else None
    band = [settings.highpass, lowpass]
    for index, edge in enumerate(band):
        n_taps = filter_length(edge, sfreq, is_low=bool(index)) if edge else 0
        if n_taps > n_times:
            if settings.long_filter == "refuse":
                raise RecordingError(
                    f"it lasts {n_times / sfreq:.1f} s, and the band-pass filter "
                    f"{n_taps / sfreq:.1f} s. Under 'preprocessing' in the task file, shorten the "
                    "filter, as with 'highpass: 1', or do without it with 'long_filter: skip'."
                )
            band[index] = None
    return band


def filter_length(edge: float, sfreq: float, *, is_low: bool) -> int:
    """Return the samples of MNE's default filter. Designing it would slow every check."""
    transition = min(max(edge / 4, 2), sfreq / 2 - edge if is_low else edge)
    return math.ceil(3.3 / transition * sfreq) | 1


def _parts(
    signal: Any, stretches: list[Span] | None, sfreq: float
) -> tuple[list[tuple[int, Any, Any]], np.ndarray]:
    """Return what is filtered alone, and mark the flat channels.

    Each part has its first sample, its signal, and the offset that was taken from that.
    """
    import mne

    samples = signal.samples if isinstance(signal, Series) else signal.get_data()
    if not stretches:
        extents = np.ptp(samples, axis=-1).reshape(-1, samples.shape[-2])
        return [(0, signal, 0)], extents.max(axis=0) == 0
    bounds = np.round(np.array(stretches) * sfreq).astype(int)
    length = samples.shape[-1]
    samples = np.hstack(list(samples)) if samples.ndim == 3 else samples
    parts, is_flat = [], np.ones(len(samples), bool)
    for first, stop in bounds:
        between_epochs = range((first // length + 1) * length, stop, length)
        for low, high in pairwise([first, *between_epochs, stop]):
            piece = samples[:, low:high]
            is_flat &= np.ptp(piece, axis=1) == 0
            # MNE pads a stretch that is shorter than the filter with zeros, so its offset must go.
            offset = piece.mean(axis=1, keepdims=True, dtype=float)
            if isinstance(signal, Series):
                part = Series(piece - offset, signal.tr, signal.space)
            else:
                part = mne.io.RawArray(piece - offset, mne.create_info(len(piece), sfreq, "eeg"))
            parts.append((low, part, offset))
    return parts, is_flat


def _transformed(signal: Any, settings: Preprocessing, band: Passband) -> np.ndarray:
    samples = (_of_series if isinstance(signal, Series) else _filtered)(signal, settings, band)
    if settings.detrend:
        from scipy.signal import detrend

        return detrend(samples, axis=-1, overwrite_data=True)
    return samples


def _filtered(signal: Any, settings: Preprocessing, band: Passband) -> np.ndarray:
    from mne.filter import notch_filter

    sfreq = signal.info["sfreq"]
    notches = notch_frequencies(settings.notch or (), sfreq)
    if notches:
        if hasattr(signal, "notch_filter"):
            signal.notch_filter(notches, picks="all")
        else:
            signal.apply_function(
                lambda x: notch_filter(x, sfreq, notches), picks="all", channel_wise=False
            )
    if any(band):
        signal.filter(*band, picks="all")
    if settings.sfreq and sfreq != settings.sfreq:
        signal.resample(settings.sfreq)
    return signal.get_data()


def _of_series(series: Series, settings: Preprocessing, band: Passband) -> np.ndarray:
    from mne.filter import filter_data
    from scipy.interpolate import make_interp_spline

    samples = series.samples.astype(np.float64)
    times = np.arange(samples.shape[1]) * series.tr
    if any(band):
        samples = filter_data(samples, 1 / series.tr, *band)
    if settings.sfreq and len(times) > 1:
        wanted = np.arange(int(times[-1] * settings.sfreq + 1e-6) + 1) / settings.sfreq
        samples = make_interp_spline(times, samples, k=1, axis=1)(wanted)
    return samples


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


def _laid_out(pieces: list[np.ndarray], starts: np.ndarray, *, pad: bool) -> NDArray[np.float32]:
    """After resampling, a piece's length is no whole number of samples, and must not add up.

    ``pad`` repeats each one's last sample, which a window may reach by rounding.
    """
    joined = np.zeros((len(pieces[0]), starts[-1] + pieces[-1].shape[1] + pad), np.float32)
    for start, piece in zip(starts, pieces, strict=True):
        stop = start + piece.shape[1]
        joined[:, start:stop], joined[:, stop : stop + pad] = piece, piece[:, -1:]
    return joined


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
