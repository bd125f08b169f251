"""Reads the two formats that end in .cnt: Neuroscan's and ANT Neuro's."""

import struct
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cortally.base.errors import RecordingError
from cortally.mlproject.data.recording import ReadingCaveat

if TYPE_CHECKING:
    from mne.io import BaseRaw

_SETUP_BYTES, _CHANNEL_BYTES = 900, 75
_N_CHANNELS_AT, _N_SAMPLES_AT, _EVENTS_AT = 370, 864, 886
_PROBED_SAMPLES = 2000


def read_cnt(path: Path) -> "BaseRaw":
    """Read either. Neuroscan's header does not say if samples have 16 or 32 bits."""
    import mne

    with path.open("rb") as file:
        header = file.read(_SETUP_BYTES)
    if header.startswith((b"RIFF", b"RF64")):
        return mne.io.read_raw_ant(path, preload=True)
    size = path.stat().st_size
    if size < _SETUP_BYTES:
        raise EOFError
    (n_channels,) = struct.unpack_from("<H", header, _N_CHANNELS_AT)
    (stated,) = struct.unpack_from("<i", header, _N_SAMPLES_AT)
    (end,) = struct.unpack_from("<I", header, _EVENTS_AT)
    start = _SETUP_BYTES + _CHANNEL_BYTES * n_channels
    if not n_channels or end <= start:
        raise RecordingError(
            "it has the header of neither a Neuroscan nor an ANT Neuro .cnt file. Export it as "
            "EDF or BrainVision."
        )
    if end > size:
        raise EOFError
    per_channel = (end - start) // n_channels
    if per_channel in (2 * stated, 4 * stated):
        width = per_channel // stated
    else:
        width = _likelier_width(path, start, n_channels, per_channel)
        clause = f"the samples look like {8 * width}-bit numbers, which the header does not confirm"
        warnings.warn(clause, ReadingCaveat, stacklevel=2)
    options: dict[str, Any] = {"data_format": f"int{8 * width}"}
    if stated > 0 and not 0.9 * per_channel <= stated * width <= per_channel:
        options["recompute_n_samples"] = True
    return mne.io.read_raw_cnt(path, preload=True, **options)


def _likelier_width(path: Path, start: int, n_channels: int, per_channel: int) -> int:
    """Compare how many bits the steps between samples take under each width.

    Two 16-bit samples that are read as one number take steps of more than 16 bits.
    """
    n_samples = min(_PROBED_SAMPLES, per_channel // 4)
    middle = start + (per_channel // 4 - n_samples) // 2 * 4 * n_channels
    content = np.fromfile(path, "<i4", n_samples * n_channels, offset=middle)

    def bits(values: np.ndarray) -> float:
        steps = np.diff(values.reshape(-1, n_channels).astype(float), axis=0)
        return float(np.log2(1 + abs(steps)).sum() / len(content))

    return 2 if bits(content) > bits(content.view("<i2")) + 2.5 else 4
