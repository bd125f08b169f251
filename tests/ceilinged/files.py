"""Simulated recordings, and the benchmark files that read them."""

from pathlib import Path

import mne
import numpy as np
import yaml
from PIL import Image

from tests.recordings import UNFILTERED, save

SOURCE = {"pattern": "patient-{subject}.fif"}


def write(name, **settings):
    Path(name).write_text(yaml.safe_dump(settings))


def write_pictures(names):
    """Two simulated people whose response is each picture's brightness, shown four times."""
    rng, levels = np.random.default_rng(0), np.linspace(0, 1, len(names))
    for name, level in zip(names, levels, strict=True):
        Image.new("RGB", (32, 32), (int(255 * level),) * 3).save(name)
    for subject in (1, 2):
        shown = rng.permutation(np.tile(np.arange(len(names)), 4))
        signal = np.repeat(levels[shown], 50) + rng.normal(0, 0.2, (2, 50 * len(shown)))
        raw = mne.io.RawArray(
            signal * 1e-5, mne.create_info(["O1", "O2"], 50, "eeg"), verbose=False
        )
        raw.set_annotations(mne.Annotations(np.arange(len(shown)), 1, np.array(names)[shown]))
        save(raw, Path(f"patient-77{subject}.fif"))
    return levels


def write_encoding(kind, **scoring):
    write(
        "seen.yaml",
        kind="encoding",
        window={"duration": 0.1},
        preprocessing=UNFILTERED | {"sfreq": None},
        stimuli={"kind": kind},
        scoring={"folds": 5} | scoring,
        datasets={"ours": {"source": SOURCE}},
    )


def write_walks(memory, folder=Path()):
    """Simulated first-order autoregressions, in five people."""
    from scipy.signal import lfilter

    for subject in range(5):
        signal = lfilter([1], [1, -memory], np.random.default_rng(subject).normal(size=(2, 8000)))
        info = mne.create_info(["C3", "C4"], 100, "eeg")
        save(mne.io.RawArray(signal * 1e-5, info, verbose=False), folder / f"patient-{subject}.fif")
