"""MNE's files of events and of annotations, which lie beside a recording."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.phrases import listing
from cortally.mlproject.data.events import read_events
from cortally.mlproject.data.triggers import read_lines, with_triggers

if TYPE_CHECKING:
    from mne import Annotations, BaseEpochs
    from mne.io import BaseRaw

# The value of the key ``events`` that keeps to a recording's own, whatever lies beside it.
OWN_EVENTS = "own"
MAX_BYTES = 2**26

_EVENTS = [f"{joint}eve.{kind}" for joint in "-_" for kind in ("fif", "fif.gz", "txt", "lst")]
_EVENTS += [".eve"]
_ANNOTATIONS = [
    f"{joint}{word}.{kind}"
    for joint in "-_"
    for word in ("annot", "annotations")
    for kind in ("fif", "fif.gz", "txt", "csv")
]
_ANNOTATION_TEXT = re.compile(rb"# MNE-Annotations|onset,duration,description.*\r?\n\d{4}-\d\d-")
_MARK = re.compile(r"(?i)(bad|edge|boundary|new segment)([ _/]|$)")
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
    stem = Path(path.name.removesuffix(".gz")).stem
    bare = re.sub(r"[-_](raw(_t?sss)?|meg|i?eeg)$", "", stem)
    for name in dict.fromkeys([stem, bare]):
        beside = [path.with_name(name + ending) for ending in (*_EVENTS, *_ANNOTATIONS)]
        if files := list(filter(is_event_file, beside)):
            return files
    return []


def read_with_events(
    read: "Callable[[], BaseRaw | BaseEpochs]", files: list[Path], *, replace: bool
) -> "BaseRaw | BaseEpochs":
    """Read a recording, and annotate it with the events of ``files``.

    With ``replace``, they take the place of its own. Otherwise they serve where it has none.
    """
    import mne

    raw = read()
    if isinstance(raw, mne.BaseEpochs):
        if replace:
            raise RecordingError("it holds epochs, which have their own events. Remove 'events'.")
        return raw
    if replace:
        raw.annotations.delete(np.flatnonzero(~_are_marks(raw.annotations)))
        raw.drop_channels([raw.ch_names[i] for i in mne.pick_types(raw.info, stim=True)])
    for file in files:
        new, known = _read(file, raw), _known_events(raw)
        if known and not _are_marks(new).all():
            _compare(file, new[~_are_marks(new)], known, _SAME_SAMPLES / raw.info["sfreq"])
            new = new[_are_marks(new)]
        # Unlike set_annotations, this keeps the events outside the recording, to be counted.
        raw.annotations.append(
            new.onset + raw.first_time, new.duration, new.description, extras=list(new.extras)
        )
    return raw


def _are_marks(annotations: "Annotations") -> np.ndarray:
    return np.array([bool(_MARK.match(text)) for text in annotations.description], bool)


def _known_events(raw: "BaseRaw") -> dict[str, list[float]]:
    lines = read_lines(raw, None)
    known: dict[str, list[float]] = {}
    for event in with_triggers(read_events(raw), lines, raw.info["sfreq"], None, ()):
        if not _MARK.match(event.code):
            known.setdefault(event.code, []).append(event.onset)
    return known


def _compare(file: Path, new: "Annotations", known: dict[str, list[float]], slack: float) -> None:
    """Refuse a file that puts one of the recording's codes at other times."""

    def all_near(onsets: np.ndarray, others: np.ndarray) -> bool:
        others = np.append(np.sort(others), np.inf)
        return bool((others[np.searchsorted(others, onsets - slack)] <= onsets + slack).all())

    differing = []
    for code in sorted(set(new.description) & set(known)):
        listed, recorded = new.onset[new.description == code], np.array(known[code])
        if not (all_near(listed, recorded) and all_near(recorded, listed)):
            differing.append(code)
    if differing:
        raise RecordingError(
            f"{file.name} beside it has the events {listing(differing)} at other times than the "
            "recording or its other file of events. Name the right file under 'events' in the "
            f"source, or set 'events: {OWN_EVENTS}' to use the recording's own."
        )
    if set(new.description) - set(known):
        warnings.warn(
            "it has events of its own, so the file of other events beside it is not used. To use "
            "that file, name it under 'events'",
            RuntimeWarning,
            stacklevel=2,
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
            f"MNE cannot read its file of events {file.name} ({error}). Save that again, or set "
            f"'events: {OWN_EVENTS}' in the source."
        ) from error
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
            f"sample {raw.last_samp}. If it was resampled or cropped, save its events again."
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
