"""What one reading of a recording shows, kept in the cache: its channels, rate and events."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cortally.mlproject.data.cache import Entry
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.formats import reading
from cortally.mlproject.data.opening import Crop, open_recording
from cortally.mlproject.data.positions import Point, recorded_positions
from cortally.mlproject.data.recording import Recording, Series

_SAMPLES_FOR_SPREAD = 20_000
_IQR_OF_NORMAL = 1.349


@dataclass(frozen=True)
class Survey:
    """A recording before any preprocessing. Times count from the start of the uncropped one.

    Attributes
    ----------
    names, types : list of str
        The channels as the file has them. Both are empty for fMRI.
    positions : list
        For each of them, the head coordinates that the file gives, or None.
    spreads : array of shape (n_channels,)
        A robust SD of each channel or voxel: 0 if it is flat, NaN if a sample is not finite.
    fingerprint : str
        A hash of the samples alone, which survives a change of header or channel order.
    space : str
        Of fMRI, see :class:`Series`.
    epoch : (float, float), optional
        Where the recording comes as epochs, their start and end in seconds from their events.
    """

    names: list[str]
    types: list[str]
    positions: list[Point | None]
    spreads: np.ndarray
    sfreq: float
    start: float
    end: float
    fingerprint: str
    device: str
    space: str
    epoch: tuple[float, float] | None
    notes: list[str]


def survey_entry(recording: Recording, crop: Crop) -> Entry:
    """Return the place of a recording's survey in the cache."""
    return Entry.of("surveys", [recording.content, crop], partial(_write, recording, crop))


def load_survey(recording: Recording, crop: Crop) -> tuple[Survey, list[Event]]:
    """Return the survey and the events, from the recording's table of them if it has one."""
    spreads, about = survey_entry(recording, crop).load()
    own = about.pop("events")
    events = recording.events.read() if recording.events else [Event(*event) for event in own]
    return Survey(spreads=spreads.load(), **about), events


def _write(recording: Recording, crop: Crop, path: Path) -> dict[str, Any]:
    with reading(recording.name):
        opened = open_recording(recording, crop)
        samples, signal = opened.samples(), opened.signal
    np.save(path, np.array([_spread(channel) for channel in samples]))
    about: dict[str, Any] = {"names": [], "types": [], "positions": []}
    about |= {"device": "", "space": "", "epoch": None}
    if isinstance(signal, Series):
        about["space"] = signal.space
    else:
        device = signal.info["device_info"] or {}
        about |= {"names": signal.ch_names, "types": signal.get_channel_types()}
        about["positions"] = recorded_positions(signal.info)
        about["device"] = " ".join(str(device[key]) for key in ("type", "model") if device.get(key))
    if opened.is_epochs:
        about["epoch"] = [float(signal.tmin), float(signal.tmax + 1 / opened.sfreq)]
    rows = sorted(hashlib.sha256(row.astype("<f4")).digest() for row in samples)
    return about | {
        "sfreq": opened.sfreq,
        "start": opened.start,
        "end": opened.start + samples.shape[1] / opened.sfreq,
        "fingerprint": hashlib.sha256(b"".join(rows)).hexdigest(),
        "notes": opened.notes,
        "events": [[*event[:3], dict(event.columns)] for event in opened.events],
    }


def _spread(channel: np.ndarray) -> float:
    extent = float(channel.max() - channel.min())
    if not np.isfinite(extent):
        return np.nan
    some = np.sort(channel[:: len(channel) // _SAMPLES_FOR_SPREAD + 1])
    return float(some[3 * len(some) // 4] - some[len(some) // 4]) / _IQR_OF_NORMAL or extent
