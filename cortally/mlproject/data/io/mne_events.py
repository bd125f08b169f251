"""MNE's files of events and of annotations, which lie beside a recording."""

import re
import warnings
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.phrases import listing
from cortally.catalog.dataset import Triggers
from cortally.mlproject.data.events import Event, read_events, with_codes
from cortally.mlproject.data.io.errors import unquoted, unquoted_cause
from cortally.mlproject.data.io.patterns import stem_of
from cortally.mlproject.data.io.stretches import is_break
from cortally.mlproject.data.io.tables import MAX_BYTES
from cortally.mlproject.data.io.triggers import read_lines, with_triggers

if TYPE_CHECKING:
    from mne import Annotations, BaseEpochs
    from mne.io import BaseRaw


# The value of the key ``events`` that keeps to a recording's own, whatever lies beside it.
OWN_EVENTS = "own"

_EVENTS = [f"{joint}eve.{kind}" for joint in "-_" for kind in ("fif", "fif.gz", "txt", "lst")]
_EVENTS += [".eve", "-events.fif", "_events.fif"]
_ANNOTATIONS = [
    f"{joint}{word}.{kind}"
    for joint in "-_"
    for word in ("annot", "annotations")
    for kind in ("fif", "fif.gz", "txt", "csv")
]
_ANNOTATION_TEXT = re.compile(rb"# MNE-Annotations|onset,duration,description.*\r?\n\d{4}-\d\d-")
_MOST_OUTSIDE = 0.1
_SAME_SAMPLES = 1.5


def is_event_file(path: Path) -> bool:
    """Whether it is one of MNE's files of events or annotations, and so no recording or table."""
    if not path.is_file():
        return False
    name = path.name.lower()
    if name.endswith((".txt", ".csv")) and not name.endswith(tuple(_EVENTS)):
        with path.open("rb") as file:
            return bool(_ANNOTATION_TEXT.match(file.read(4096)))
    return name.endswith((*_EVENTS, *_ANNOTATIONS, "events.fif"))


def event_files_beside(path: Path) -> list[Path]:
    """Return the files that MNE's naming gives to the recording at ``path``."""
    stem = stem_of(path)
    bare = re.sub(r"[-_](raw(_t?sss)?|meg|i?eeg)$", "", stem)
    for name in dict.fromkeys([stem, bare]):
        beside = [path.with_name(name + ending) for ending in (*_EVENTS, *_ANNOTATIONS)]
        files = list(filter(is_event_file, beside))
        if files:
            return files
    return []


def read_with_events(
    read: "Callable[[], BaseRaw | BaseEpochs]",
    files: list[Path],
    triggers: Triggers,
    used: Collection[str],
    *,
    replace: bool,
) -> "BaseRaw | BaseEpochs":
    """Read a recording, and annotate it with the events of ``files``.

    With ``replace``, they take the place of its own. Otherwise they add the codes that it lacks,
    and must agree with it on the others of the task's codes, ``used``.
    """
    import mne

    raw = read()
    if isinstance(raw, mne.BaseEpochs):
        if replace:
            raise RecordingError("it holds epochs, which have their own events. Remove 'events'.")
        return raw
    if replace:
        raw.annotations.delete(np.flatnonzero(~_are_breaks(raw.annotations)))
        raw.drop_channels([raw.ch_names[i] for i in mne.pick_types(raw.info, stim=True)])
    sfreq = raw.info["sfreq"]
    lines = {} if replace else read_lines(raw, triggers.channel)
    for file in files:
        new, known = _read(file, raw), with_triggers(read_events(raw), lines, sfreq, triggers, used)
        _compare(file, new, with_codes(known, used), _SAME_SAMPLES / sfreq)
        new = new[_are_breaks(new) | ~np.isin(new.description, [event.code for event in known])]
        # Unlike set_annotations, this keeps the events outside the recording, to be counted.
        raw.annotations.append(
            new.onset + raw.first_time, new.duration, new.description, extras=list(new.extras)
        )
    return raw


def _are_breaks(annotations: "Annotations") -> np.ndarray:
    return np.array([is_break(Event(0, 0, code)) for code in annotations.description], bool)


def _compare(file: Path, new: "Annotations", known: list[Event], slack: float) -> None:
    """Refuse a file that puts one of the recording's codes at other times."""

    def all_near(onsets: np.ndarray, others: np.ndarray) -> bool:
        others = np.append(np.sort(others), np.inf)
        return bool((others[np.searchsorted(others, onsets - slack)] <= onsets + slack).all())

    differing = []
    for code in sorted(set(new.description) & {event.code for event in known}):
        listed = new.onset[new.description == code]
        recorded = np.array([event.onset for event in known if event.code == code])
        if not (all_near(listed, recorded) and all_near(recorded, listed)):
            differing.append(code)
    if differing:
        raise RecordingError(
            f"{file.name} beside it has the events {listing(differing)} at other times than the "
            "recording or its other file of events. Name the right file under 'events' in the "
            f"source, or set 'events: {OWN_EVENTS}' to use the recording's own."
        )


def _read(file: Path, raw: "BaseRaw") -> "Annotations":
    """Return the file's events, in seconds from the recording's first sample."""
    import mne

    if file.stat().st_size > MAX_BYTES:
        raise RecordingError(
            f"{file.name} is larger than the limit of {MAX_BYTES >> 20} MiB for a file of events. "
            "Check that it is the right file."
        )
    try:
        with mne.use_log_level("error"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if file.name.lower().endswith((*_EVENTS, "events.fif")):
                events = mne.read_events(file)
            else:
                events = mne.read_annotations(file)
    except Exception as error:  # MNE's readers raise many kinds.
        raise RecordingError(
            f"MNE cannot read its file of events {file.name} ({unquoted(error)}). Save that "
            f"again, or set 'events: {OWN_EVENTS}' in the source."
        ) from unquoted_cause(error)
    if isinstance(events, mne.Annotations):
        onsets = _annotated_onsets(file, events, raw)
        return mne.Annotations(onsets, events.duration, events.description, extras=events.extras)
    events = events[events[:, 2] != 0]  # The end of a trigger, or a text file's line of offset.
    _check_samples(file, events[:, 0], raw)
    onsets = (events[:, 0] - raw.first_samp) / raw.info["sfreq"]
    return mne.Annotations(onsets, 0.0, events[:, 2].astype(str))


def _check_samples(file: Path, samples: np.ndarray, raw: "BaseRaw") -> None:
    """A cropped recording loses events too, but so does one that they were not counted in."""
    allowed = max(1, _MOST_OUTSIDE * len(samples))
    if (samples > raw.last_samp).sum() > allowed:
        raise RecordingError(
            f"{file.name} has events up to sample {samples.max()}, but the recording ends at "
            f"sample {raw.last_samp}. If it was resampled or cropped, save its events again. "
            f"To do without that file, set 'events: {OWN_EVENTS}' in the source."
        )
    if (samples < raw.first_samp).sum() > allowed and samples.max() < raw.n_times:
        raise RecordingError(
            f"{file.name} has events from sample {samples.min()}, but the recording starts at "
            f"sample {raw.first_samp}. If they count from 0, add raw.first_samp to them. If the "
            "recording was cropped, save only its remaining events."
        )


def _annotated_onsets(file: Path, annotations: "Annotations", raw: "BaseRaw") -> np.ndarray:
    origin, date = annotations.orig_time, raw.info["meas_date"]
    if origin and date and origin.year > 1970:
        return annotations.onset + (origin - date).total_seconds() - raw.first_time
    if origin and origin.year > 1970:
        raise RecordingError(
            f"{file.name} gives times of day, but the recording has no date. Save the "
            "annotations in the recording, or as a table of onsets in seconds."
        )
    # A CSV file writes undated onsets as times of 1 January 1970.
    onsets = annotations.onset + (origin.timestamp() if origin else 0.0)
    # Undated annotations count from the first sample when they are given to a recording, but
    # from the start of the acquisition when they are taken from one.
    fitting = [
        shift
        for shift in {0.0, raw.first_time}
        if ((onsets >= shift) & (onsets <= shift + raw.duration)).all()
    ]
    if raw.first_time and len(fitting) != 1:
        raise RecordingError(
            f"{file.name} has no date, so its onsets may count from the recording's first sample "
            f"or from {raw.first_time:g} s before it. Save the annotations in the recording, or "
            "as a table of onsets in seconds from its first sample."
        )
    return onsets - (fitting[0] if fitting else 0.0)
