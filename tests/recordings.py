"""Simulated recordings in real file formats, and task files for them."""

import mne
import numpy as np
import yaml

from cortally.catalog import read_task
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.windows.cutting import load_windows

UNFILTERED = {"notch": None, "highpass": None, "lowpass": None, "scaler": None, "clamp": None}


def simulated_raw(seed, sfreq=120, channels=("C3", "Cz", "C4"), seconds=44, first_samp=0):
    """Noise, with a bump 0.3 s after each event: on the first channel for a, the last for b."""
    rng = np.random.default_rng(seed)
    times = np.arange(seconds * sfreq) / sfreq
    signal = rng.normal(size=(len(channels), len(times)))
    onsets = np.arange(1, seconds - 1, 1.5)
    codes = rng.permutation(np.resize(["a", "b"], len(onsets)))
    for onset, code in zip(onsets, codes, strict=True):
        signal[0 if code == "a" else -1] += 6 * np.exp(-0.5 * ((times - onset - 0.3) / 0.04) ** 2)
    info = mne.create_info(list(channels), sfreq, "eeg")
    raw = mne.io.RawArray(signal * 1e-5, info, first_samp=first_samp, verbose="error")
    return raw.set_annotations(mne.Annotations(onsets, 1.0, codes))


def save(raw, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".fif":
        raw.save(path, overwrite=True, verbose="error")
    else:
        mne.export.export_raw(path, raw, overwrite=True, verbose="error")


def write_folder(folder, n_subjects=5):
    for subject in range(1, n_subjects + 1):
        save(simulated_raw(subject), folder / f"patient-77{subject}.edf")
    return folder


def write_task(path, dataset=(), **settings):
    own = {"source": {"pattern": "patient-{subject}.*"}, "labels": {"events": ["a", "b"]}}
    task = {"window": {"duration": 1}, "datasets": {"ours": own | dict(dataset)}} | settings
    path.write_text(yaml.safe_dump(task))
    return path


def inventory_of(folder, dataset=(), **settings):
    (problem,) = read_task(write_task(folder / "task.yaml", dataset, **settings)).problems()
    return audited_splits(problem, None)[0]


def windows_of(folder, dataset=(), **settings):
    inventory = inventory_of(folder, dataset, **settings)
    return load_windows(inventory, inventory.problem.preprocessing())
