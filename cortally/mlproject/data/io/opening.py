"""Reads a recording, and crops it, with what its reader had to say."""

import re
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cortally.base.errors import RecordingError
from cortally.mlproject.data.events import Event, epoch_events, read_events
from cortally.mlproject.data.io.triggers import TriggerLines, read_lines
from cortally.mlproject.data.recording import ReadingCaveat, Recording, Series

Crop = tuple[float, float | None] | None
_WRONG_LENGTH = "does not match the file size"
CUT_SHORT = "its length is not what its header says, so it may be cut short"
# A library that opens an EDF file by itself has MNE quote a part of its patient field.
_UNSAID = re.compile("naming conventions|patient information")
# The readers of BrainVision and Nihon Kohden quote whatever stands in the place of a version.
_QUOTED = re.compile(r", got (unparsable )?['\"].*")
_OMITTED = re.compile(r"Omitted (\d+) annotation")


@dataclass(frozen=True)
class Opened:
    """A ``Raw``, ``Epochs`` or :class:`Series` that begins at the recording's second ``start``."""

    signal: Any
    start: float
    events: list[Event]
    notes: list[str]
    caveats: list[str]
    lines: TriggerLines = field(default_factory=dict)
    n_omitted: int = 0
    cropped_off: float = 0.0

    @property
    def is_epochs(self) -> bool:
        """Whether it comes already cut. Its epochs then count as laid end to end."""
        return hasattr(self.signal, "drop_log")

    @property
    def sfreq(self) -> float:
        """Samples a second."""
        is_series = isinstance(self.signal, Series)
        return 1 / self.signal.tr if is_series else float(self.signal.info["sfreq"])

    @property
    def projected(self) -> list[str]:
        """The channels of the stored projectors that are not yet applied."""
        stored = [] if isinstance(self.signal, Series) else self.signal.info["projs"]
        pending = (one["data"]["col_names"] for one in stored if not one["active"])
        return sorted({str(name) for names in pending for name in names})

    def samples(self) -> np.ndarray:
        """Return an array of shape (n_channels, n_times), which is not to be changed."""
        if isinstance(self.signal, Series):
            return self.signal.samples
        if self.is_epochs:
            by_channel = self.signal.get_data(copy=False).swapaxes(0, 1)
            return by_channel.reshape(len(by_channel), -1)
        return self.signal.get_data()


def open_recording(recording: Recording, crop: Crop, triggers: str | None = None) -> Opened:
    """Read all of it into memory. ``triggers`` names the channel that has them."""
    import mne

    with mne.use_log_level("warning"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        signal: Any = recording.read()
        if not isinstance(signal, Series):
            signal.load_data()
    said = [" ".join(str(w.message).split()) for w in caught if w.category is RuntimeWarning]
    notes = [
        CUT_SHORT if _WRONG_LENGTH in note else _QUOTED.sub("", note)
        for note in said
        if not _UNSAID.search(note) and not _OMITTED.match(note)
    ]
    n_omitted = max((int(match[1]) for match in map(_OMITTED.match, said) if match), default=0)
    caveats = list(dict.fromkeys(str(w.message) for w in caught if w.category is ReadingCaveat))
    if isinstance(signal, Series):
        first, stop = _kept(crop, 1 / signal.tr, signal.samples.shape[1])
        part = Series(signal.samples[:, first:stop], signal.tr, signal.space)
        rest = (signal.samples.shape[1] - stop) * signal.tr
        return Opened(part, first * signal.tr, [], notes, caveats, cropped_off=rest)
    if isinstance(signal, mne.BaseEpochs):
        if crop:
            raise RecordingError("it holds epochs, which 'crop' does not apply to. Remove that.")
        return Opened(signal, 0.0, epoch_events(signal), notes, caveats)
    with mne.use_log_level("error"):
        events, sfreq = read_events(signal), signal.info["sfreq"]
        lines = read_lines(signal, triggers)
        first, stop = _kept(crop, sfreq, signal.n_times)
        rest = (signal.n_times - stop) / sfreq
        if crop:
            signal.crop(first / sfreq, (stop - 1) / sfreq)
    return Opened(signal, first / sfreq, events, notes, caveats, lines, n_omitted, rest)


def _kept(crop: Crop, sfreq: float, n_times: int) -> tuple[int, int]:
    start, end = crop or (0, None)
    first = round(start * sfreq)
    stop = n_times if end is None else min(round(end * sfreq), n_times)
    if first >= stop:
        raise RecordingError(f"it ends before 'crop' starts, at {start:g} s. Lower that.")
    return first, stop
