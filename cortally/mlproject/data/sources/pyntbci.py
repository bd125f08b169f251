"""The c-VEP recordings of Thielen et al. (2021) that the package pyntbci 1.8.3 ships."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_file, hash_json
from cortally.base.imports import lacks_extra
from cortally.catalog import DataSpec
from cortally.catalog.sources import CvepSource
from cortally.mlproject.data.recording import Recording

if TYPE_CHECKING:
    from mne.io import BaseRaw

_CHANNELS = ["Fpz", "T7", "O1", "POz", "Oz", "Iz", "O2", "T8"]
_N_BLOCKS = 5
_FRAME_RATE = 60


def recordings_file(subject: int = 1) -> Path | None:
    """Return a subject's file without importing pyntbci, or None if it is not installed."""
    package = find_spec("pyntbci")
    if package is None or package.origin is None:
        return None
    path = Path(package.origin).parent / "data" / f"thielen2021_sub-{subject:02d}.npz"
    return path if path.is_file() else None


def find(source: CvepSource, spec: DataSpec, data: Path | None) -> list[Recording]:
    """List a subject's five blocks as runs. A block shows each of the 20 codes once."""
    path = _required_file(source.subject)
    content = hash_file(path)
    return [
        Recording(
            name=f"{path.stem}_block-{block + 1}",
            content=hash_json([content, block, source.frames]),
            read=partial(_read_block, path, block, source.frames),
            subject=str(source.subject),
            run=str(block + 1),
        )
        for block in range(_N_BLOCKS)
    ]


def flicker_codes() -> np.ndarray:
    """Return one cycle of each code, as (20, 126) frames that are dark (0) or bright (1)."""
    with np.load(_required_file(1), allow_pickle=False) as file:
        return file["V"][:, :: round(float(file["fs"]) / _FRAME_RATE)].astype(np.float32)


def _required_file(subject: int) -> Path:
    path = recordings_file(subject)
    if path is None:
        raise RecordingError(lacks_extra("The c-VEP dataset", "pyntbci 1.8.3", "demo"))
    return path


def _read_block(path: Path, block: int, frames: bool) -> "BaseRaw":
    """Join the block's trials end to end, each as one event, or as one for each frame."""
    import mne

    with np.load(path, allow_pickle=False) as file:
        trials = np.split(file["X"], _N_BLOCKS)[block]
        codes = np.split(file["y"], _N_BLOCKS)[block]
        sfreq, bits = float(file["fs"]), file["V"]
    raw = mne.io.RawArray(np.hstack(list(trials)), mne.create_info(_CHANNELS, sfreq, "eeg"))
    duration = trials.shape[-1] / sfreq
    onsets = np.arange(len(trials)) * duration
    if frames:
        step = round(sfreq / _FRAME_RATE)
        shown = np.tile(bits[codes], trials.shape[-1] // bits.shape[1])[:, ::step]
        onsets = np.arange(shown.size) / _FRAME_RATE
        codes, duration = shown.ravel(), 1 / _FRAME_RATE
    return raw.set_annotations(mne.Annotations(onsets, duration, [str(code) for code in codes]))
