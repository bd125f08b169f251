"""EEG simulated with MNE: dipoles in a spherical head, one for each class, under noise."""

import warnings
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cortally.base.hashing import hash_json
from cortally.catalog import DataSpec
from cortally.catalog.sources import SimulatedSource
from cortally.mlproject.data.recording import Recording

if TYPE_CHECKING:
    from mne.io import BaseRaw

# Part of each recording's identity: raise it with any change to the simulated signal.
_VERSION = 1
_CHANNELS = ["F3", "F4", "C3", "Cz", "C4", "P3", "P4", "Oz"]
_SFREQ = 120
_TRIAL_SECONDS = 1.5
_MIN_SECONDS = 40
_N_DIPOLES = 20


def find(source: SimulatedSource, spec: DataSpec, data: Path | None) -> list[Recording]:
    """List the simulated recordings. Their events have the codes 0, 1, ..."""
    return [
        Recording(
            name=f"simulated_sub-{subject}_run-{run}",
            content=hash_json([_VERSION, source.identity(), subject, run]),
            read=partial(_simulate, source, subject, run),
            subject=str(subject),
            run=str(run),
        )
        for subject in range(1, source.n_subjects + 1)
        for run in range(1, source.n_runs + 1)
    ]


@cache
def _head() -> tuple[Any, np.ndarray]:
    """Return the sensors, and the unit-RMS scalp pattern of each dipole."""
    import mne

    info = mne.create_info(_CHANNELS, _SFREQ, "eeg").set_montage("biosemi32")
    sphere = mne.make_sphere_model(r0=(0.0, 0.0, 0.04), head_radius=0.095)
    directions = np.random.default_rng(0).normal(size=(_N_DIPOLES, 3))
    directions[:, 2] = np.abs(directions[:, 2])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    dipoles = {"rr": sphere["r0"] + 0.06 * directions, "nn": directions}
    forward = mne.make_forward_solution(
        info, None, mne.setup_volume_source_space(pos=dipoles), sphere
    )
    gain = mne.convert_forward_solution(forward, force_fixed=True)["sol"]["data"]
    return info, gain / np.sqrt(np.mean(gain**2, axis=0))


def _simulate(source: SimulatedSource, subject: int, run: int) -> "BaseRaw":
    """Each event evokes a 10 Hz burst, centred 0.4 s later, in the dipole of its class."""
    import mne

    info, patterns = _head()
    rng = np.random.default_rng([source.seed, subject, run])
    codes = rng.permutation(np.arange(source.n_trials) % source.n_classes)
    onsets = 1 + _TRIAL_SECONDS * np.arange(source.n_trials)
    signal = np.zeros((len(_CHANNELS), round(max(onsets[-1] + 3, _MIN_SECONDS) * _SFREQ)))
    times = np.arange(_SFREQ) / _SFREQ - 0.4
    burst = 1e-5 * source.snr * np.exp(-0.5 * (times / 0.12) ** 2) * np.cos(2 * np.pi * 10 * times)
    for onset, code in zip(onsets, codes, strict=True):
        start = round(onset * _SFREQ)
        signal[:, start : start + _SFREQ] += np.outer(patterns[:, code], burst)
    raw = mne.io.RawArray(signal, info)
    noise = mne.make_ad_hoc_cov(info, std={"eeg": 1e-5})
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No average EEG reference")  # White noise needs none.
        mne.simulation.add_noise(raw, noise, random_state=int(rng.integers(2**31)), verbose="error")
    return raw.set_annotations(mne.Annotations(onsets, 1.0, [str(code) for code in codes]))
