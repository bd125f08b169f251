"""What spectra tell of recordings: their true amplitude, and steady-state responses."""

import warnings
from typing import Any

import numpy as np

from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.member import Member

_N_RECORDINGS, _N_WINDOWS = 10, 100
_BAND = (5.0, 45.0)
# A peak is compared with the frequencies this many bins to either side of it.
_FLANK = 2
_MIN_T = 5.0
_TOP_OF_ALPHA = 14.0


def background_amplitude(member: Member) -> float:
    """Return the SD that the median power in the band amounts to, which drift and mains leave."""
    from scipy.signal import welch

    samples, sfreq = _samples(member), member.survey.sfreq
    bins, power = welch(samples, sfreq, nperseg=min(round(2 * sfreq), samples.shape[1]))
    inside = power[:, (bins >= _BAND[0]) & (bins <= _BAND[1])]
    return float(np.sqrt(np.median(inside) * np.ptp(_BAND))) if inside.size else 0.0


def flicker_rates(examples: Examples) -> list[float]:
    """Return the frequency at which each class has a narrow peak, or none if there is no flicker.

    One peak alone counts only above the alpha and mu rhythms, which are narrow too. It reads a few
    recordings, and fits no model.
    """
    from scipy.stats import ttest_ind

    origins = np.unique(examples.origins)
    some = np.unique(origins[np.linspace(0, len(origins) - 1, _N_RECORDINGS).astype(int)])
    step = max(1 / examples.spec.window.duration, 0.5)
    hertz = np.arange(*_BAND, step / 2)
    rows = [examples.rows[origin][:_N_WINDOWS] for origin in some]
    peaks = np.concatenate([_peaks(examples, own, hertz, step) for own in rows])
    targets = examples.targets[np.concatenate(rows)]
    rates = set()
    for target in np.unique(targets):
        inside, outside = peaks[targets == target], peaks[targets != target]
        if min(len(inside), len(outside)) > 2:
            with warnings.catch_warnings(action="ignore"):  # A flat channel has no variance.
                t = np.nan_to_num(ttest_ind(inside, outside, equal_var=False).statistic)
            # The flanks of another class's peak differ too, but are no peak themselves.
            t[inside.mean(axis=0) < np.abs(outside.mean(axis=0))] = 0
            if t.max() > _MIN_T:
                rates.add(round(float(hertz[t.max(axis=0).argmax()]), 1))
    is_flicker = rates and (max(rates) - min(rates) >= step / 2 or max(rates) > _TOP_OF_ALPHA)
    return sorted(rates) if is_flicker else []


def _peaks(examples: Examples, rows: np.ndarray, hertz: np.ndarray, step: float) -> np.ndarray:
    """Return how far each window's log power stands above its flanks, by channel and frequency."""
    from scipy.signal import welch

    member = examples.members[examples.origins[rows[0]]]
    samples = _samples(member)
    sfreq = member.survey.sfreq
    length, segment = int(member.spec.window.duration * sfreq), int(sfreq / step)
    peaks = np.zeros((len(rows), len(examples.channels), len(hertz)), np.float32)
    axis = [examples.channels.index(name) for name in member.channels]
    for own, onset in zip(peaks, examples.onsets[rows], strict=True):
        window = samples[:, round(onset * sfreq) :][:, :length]
        bins, power = welch(window, sfreq, nperseg=min(segment, window.shape[1]), nfft=4 * segment)
        low, centre, high = (
            np.log(power[:, bins.searchsorted(hertz + shift).clip(max=len(bins) - 1)] + 1e-60)
            for shift in (-_FLANK * step, 0, _FLANK * step)
        )
        own[axis] = centre - (low + high) / 2
    return peaks


def _samples(member: Member) -> np.ndarray:
    import mne

    with mne.use_log_level("error"), warnings.catch_warnings(action="ignore"):
        signal: Any = member.recording.read()
        samples = signal.get_data(picks=list(member.picks))
    return np.hstack(list(samples)) if samples.ndim == 3 else samples
