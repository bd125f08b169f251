"""A recording, read, checked and preprocessed once, then kept in the cache."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cortally.base.errors import RecordingError, listing
from cortally.catalog import DatasetSpec, Preprocessing
from cortally.mlproject.data.cache import cached
from cortally.mlproject.data.channels import canonical, pick
from cortally.mlproject.data.events import Event, read_events
from cortally.mlproject.data.formats import reading
from cortally.mlproject.data.preprocessing import preprocess
from cortally.mlproject.data.recording import Recording

if TYPE_CHECKING:
    from mne.io import BaseRaw


@dataclass(frozen=True)
class Signal:
    """A preprocessed recording. ``offered`` lists all channels in its file, used or not."""

    samples: np.ndarray
    duration: float
    channels: list[str]
    offered: list[str]
    events: list[Event]
    notes: list[str]


def load_signal(recording: Recording, dataset: DatasetSpec, settings: Preprocessing) -> Signal:
    """Return the recording as the dataset and the settings want it."""
    identity = [
        recording.content,
        dataset.csv.identity() if dataset.csv else None,
        dataset.channels.identity(),
        dataset.crop,
        settings.identity(exclude={"factor", "clamp"}),
    ]

    def write(path: Path) -> dict[str, Any]:
        with reading(recording.name):
            samples, about = _process(recording, dataset, settings)
        np.save(path, samples)
        return about

    samples, about = cached("signals", identity, write)
    about["events"] = [Event(*event) for event in about["events"]]
    return Signal(samples, **about)


def _process(
    recording: Recording, dataset: DatasetSpec, settings: Preprocessing
) -> tuple[np.ndarray, dict[str, Any]]:
    import mne

    with mne.use_log_level("warning"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        raw = recording.read()
    notes = [
        " ".join(str(warning.message).split())
        for warning in caught
        if warning.category is RuntimeWarning and "naming conventions" not in str(warning.message)
    ]
    if any("does not match the file size" in note for note in notes):
        notes = [note for note in notes if "does not match the file size" not in note]
        notes.append("its length is not what its header says, so it may be cut short")
    with mne.use_log_level("error"):
        events = read_events(raw)
        offered = [canonical(name) for name in raw.ch_names]
        raw.pick(pick(raw.ch_names, raw.get_channel_types(), dataset.channels))
        if dataset.crop:
            events = _crop(raw, events, *dataset.crop)
        notes += _check_values(raw)
        about = {
            "duration": raw.n_times / raw.info["sfreq"],
            "channels": [canonical(name) for name in raw.ch_names],
            "offered": offered,
            "events": events,
            "notes": notes,
        }
        return preprocess(raw, settings), about


def _crop(raw: "BaseRaw", events: list[Event], start: float, end: float | None) -> list[Event]:
    """Crop ``raw`` in place. An event that began earlier and reaches in has a negative onset."""
    sfreq = raw.info["sfreq"]
    first = round(start * sfreq)
    stop = raw.n_times if end is None else min(round(end * sfreq), raw.n_times)
    if first >= stop:
        raise RecordingError(f"it ends before 'crop' starts, at {start:g} s. Lower that.")
    raw.crop(raw.times[first], raw.times[stop - 1])
    start, end = first / sfreq, stop / sfreq
    return [
        Event(onset - start, min(duration, end - onset), code)
        for onset, duration, code in events
        if onset < end and (onset >= start or onset + duration > start)
    ]


def _check_values(raw: "BaseRaw") -> list[str]:
    signal, names = raw.get_data(), np.array(raw.ch_names)
    if broken := list(names[~np.isfinite(signal).all(axis=1)]):
        raise RecordingError(
            f"the channels {listing(broken)} hold NaN or infinite samples. Repair them, or leave "
            "them out under 'channels'."
        )
    flat = list(names[np.ptp(signal, axis=1) == 0])
    return [f"the channels {listing(flat)} are flat"] if flat else []
