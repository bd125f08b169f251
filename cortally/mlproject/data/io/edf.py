"""Reads EDF and BDF files, also with Latin-1 annotations, and with the pauses that MNE ignores."""

import io
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from cortally.base.errors import RecordingError
from cortally.mlproject.data.io.timestamps import SHORT_S, Clock, lay_out

if TYPE_CHECKING:
    from mne.io import BaseRaw

_HEADER = 256
_PATIENT = slice(8, 88)
_BEFORE_SAMPLE_COUNTS = 216


def read_edf(path: Path, include: list[str] | None = None) -> "BaseRaw":
    """Read the file, or the channels ``include``, with each record at the time that it states."""
    from mne.io.edf.edf import _read_annotations_edf

    with path.open("rb") as file:
        header = file.read(_HEADER)
    kind = "bdf" if header.startswith(b"\xffBIOSEMI") else "edf"
    if path.suffix.lower() != f".{kind}" and (kind == "bdf" or header.startswith(b"0   ")):
        raise RecordingError(f"it is in the format {kind.upper()}. Rename it to end in .{kind}.")
    is_discontinuous = header[192:197] in (b"EDF+D", b"BDF+D")
    with warnings.catch_warnings():
        if is_discontinuous:  # MNE finds the events after a pause beyond the recording's end.
            warnings.filterwarnings("ignore", "(Omitted|Limited) .* annotation")
        try:
            raw, encoding = _read_nameless(path, kind, include=include), "utf8"
        except Exception as error:
            if not isinstance(error.__cause__, UnicodeDecodeError):
                raise
            raw, encoding = _read_nameless(path, kind, include=include, encoding="latin1"), "latin1"
    notes = _annotation_records(path) if is_discontinuous else []
    if not notes:
        return raw
    places = _places(notes, raw.n_times, raw.info["sfreq"])
    if places[-1] < raw.n_times:
        return raw
    sfreq = raw.info["sfreq"]
    whole = lay_out(raw.get_data(), raw.info, Clock(places, places / sfreq, sfreq))
    text = b"".join(notes)
    words = np.frombuffer(text + b"\0" * (len(text) % 2), "<u2")
    events = _read_annotations_edf(words, raw.ch_names, encoding)
    whole.annotations.append(events.onset, events.duration, events.description)
    return whole


def _read_nameless(path: Path, kind: str, **options: Any) -> "BaseRaw":
    """MNE never sees the patient field: it would keep the name, and quote parts in warnings."""
    import mne

    read = mne.io.read_raw_bdf if kind == "bdf" else mne.io.read_raw_edf
    content = io.BytesIO(path.read_bytes())
    content.seek(_PATIENT.start)
    content.write(b" " * (_PATIENT.stop - _PATIENT.start))
    raw = read(content, preload=True, **options)
    content.truncate(0)  # The recording holds on to it.
    return raw


def edf_timing(path: Path) -> tuple[float, float]:
    """Return the rate and the seconds that are stored, far sooner than MNE opens the file."""
    with path.open("rb") as file:
        layout = _RecordLayout.of(file)
        n_records = (path.stat().st_size - file.tell()) // (layout.width * sum(layout.counts))
    fastest = max(count for n, count in enumerate(layout.counts) if n not in layout.notes)
    return fastest / layout.seconds, n_records * layout.seconds


class _RecordLayout(NamedTuple):
    """A record's seconds, a sample's bytes, each signal's samples, and which are annotations."""

    seconds: float
    width: int
    counts: list[int]
    notes: list[int]

    @classmethod
    def of(cls, file: BinaryIO) -> "_RecordLayout":
        header = file.read(_HEADER)
        numbers = range(int(header[252:256]))
        signals = file.read(_HEADER * len(numbers))
        counts = signals[_BEFORE_SAMPLE_COUNTS * len(numbers) :]
        return cls(
            float(header[244:252]),
            3 if header.startswith(b"\xff") else 2,
            [int(counts[8 * n : 8 * n + 8]) for n in numbers],
            [n for n in numbers if b"Annotations" in signals[16 * n : 16 * n + 16]],
        )


def _annotation_records(path: Path) -> list[bytes]:
    """Return the bytes of each record's annotation channels."""
    with path.open("rb") as file:
        _, width, counts, notes = _RecordLayout.of(file)
        bounds, records = width * np.cumsum([0, *counts]), []
        while notes and len(record := file.read(bounds[-1])) == bounds[-1]:
            records.append(b"".join(record[bounds[n] : bounds[n + 1]] for n in notes))
    return records


def _places(notes: list[bytes], n_times: int, sfreq: float) -> np.ndarray:
    """Number the samples. Each record's annotations begin with its own time."""
    starts = np.array([float(re.split(b"[\x14\x15]", note)[0]) for note in notes])
    size = n_times // len(notes)
    late = np.round((starts - starts[0]) * sfreq).astype(int) - size * np.arange(len(notes))
    paused = np.maximum.accumulate(late)
    is_early = paused - late > max(1, SHORT_S * sfreq)
    if is_early.any():
        raise RecordingError(
            f"its record {is_early.argmax() + 1} starts at {starts[is_early.argmax()]:g} s, before "
            "the one before it ends. Export it again, or save each unbroken stretch as a file."
        )
    return np.arange(n_times) + np.repeat(paused, size)
