"""Lists the recordings of the Myo armband dataset, which are bare 16-bit integers."""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import mne
import numpy as np

from cortally.mlproject.data.recording import Recording

N_CHANNELS, N_GESTURES, SFREQ = 8, 7, 200
# The armband is not calibrated. This nominal step gives its 8 bits the usual range of surface EMG.
VOLTS_PER_STEP = 1e-5


def find(folder: Path) -> Iterator[Recording]:
    """Each session has four rounds of the seven gestures, with a file for each."""
    for path in sorted(folder.glob("**/EvaluationDataset/*/*/classe_*.dat")):
        cycle, gesture = divmod(int(path.stem.removeprefix("classe_")), N_GESTURES)
        yield Recording(
            name=path.relative_to(folder).as_posix(),
            content=hashlib.sha256(path.read_bytes()).hexdigest(),
            read=partial(read, path),
            subject=path.parents[1].name,
            session=path.parent.name,
            run=str(cycle),
            columns={"label": str(gesture)},
        )


def read(path: Path) -> mne.io.RawArray:
    """Return one file's samples."""
    samples = np.fromfile(path, "<i2").reshape(-1, N_CHANNELS).T
    info = mne.create_info([f"EMG{k + 1}" for k in range(N_CHANNELS)], SFREQ, "emg")
    return mne.io.RawArray(samples * VOLTS_PER_STEP, info, verbose="error")
