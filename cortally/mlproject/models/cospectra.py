"""The log cospectra of pyRiemann's ``CoSpectra``, computed by matrix products."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LENGTH, HOP = 128, 32
LOWEST_HZ, HIGHEST_HZ = 2, 40


def log_cospectra(windows: np.ndarray, sfreq: float) -> np.ndarray:
    """Return each window's pairs of channels × frequencies, with ``log1p`` on a channel's own.

    A window shorter than a segment is one segment. If it then resolves no frequency in the band,
    the lowest one above 0 serves.
    """
    length = min(LENGTH, windows.shape[2])
    taper = np.hanning(length) if length > 3 else np.ones(length)
    hertz = np.arange(length // 2 + 1) * (sfreq / length)
    (bins,) = np.nonzero((hertz >= LOWEST_HZ) & (hertz <= HIGHEST_HZ))
    bins = bins if len(bins) else np.array([1])
    # pyRiemann doubles all but the first and last of the bins that it keeps.
    weights = np.pad(np.full(len(bins), 2.0)[1:-1], 1, constant_values=1)[: len(bins)]
    rows, columns = np.triu_indices(windows.shape[1])
    features = np.empty((len(windows), len(rows), len(bins)))
    for window, row in zip(windows, features, strict=True):
        pieces = sliding_window_view(window, length, axis=1)[:, ::HOP]
        spectra = np.fft.rfft(pieces * taper)[..., bins].transpose(2, 0, 1)
        parts = np.concatenate([spectra.real, spectra.imag], axis=2)
        row[:] = (parts @ parts.mT)[:, rows, columns].T
        row *= weights / (pieces.shape[1] * taper @ taper)
    features[:, rows == columns] = np.log1p(features[:, rows == columns])
    return features.reshape(len(features), -1)
