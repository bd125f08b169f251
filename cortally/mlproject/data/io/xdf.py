"""Reads Lab Streaming Layer's XDF files: one stream of samples, and the streams of markers."""

import gzip
import io
import warnings
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.phrases import listing
from cortally.catalog.conditions import without_point
from cortally.catalog.sources import XdfStreams
from cortally.mlproject.data.io.timestamps import Clock, lay_out, nominal_rate, read_clock
from cortally.mlproject.data.recording import ReadingCaveat

if TYPE_CHECKING:
    from mne.io import BaseRaw

Stream = dict[str, Any]

XDF_ENDINGS = (".xdf", ".xdfz", ".xdf.gz")
MAX_BYTES = 2**32

_MARKERS = ("marker", "event", "trig", "stim")
_TYPES = ("eeg", "emg", "eog", "ecg")
_VOLTS = {"v": 1.0, "volt": 1.0, "mv": 1e-3, "millivolt": 1e-3, "nv": 1e-9, "nanovolt": 1e-9}
_VOLTS |= dict.fromkeys(["uv", "\N{GREEK SMALL LETTER MU}v", "microvolt"], 1e-6)


def read_xdf(path: Path, wanted: XdfStreams, modality: str) -> "BaseRaw":
    """Read a stream, with each marker at the sample that was taken at its time."""
    import mne

    streams, signal, clock, sfreq = _load(path, wanted, modality)
    names, types, scales = _channels(signal, modality)
    samples = signal["time_series"].T * scales[:, None]
    raw = lay_out(samples, mne.create_info(names, sfreq, types), clock)
    others = [stream for stream in streams if stream is not signal]
    _annotate(raw, clock, _marker_streams(others, wanted.markers))
    return raw


def _load(
    path: Path, wanted: XdfStreams, modality: str
) -> tuple[list[Stream], Stream, Clock, float]:
    import pyxdf

    # pyxdf's removal of jitter would also smooth over gaps of up to a second.
    streams, _ = pyxdf.load_xdf(_whole_chunks(path), dejitter_timestamps=False)
    streams = [stream for stream in streams if len(stream["time_stamps"])]
    signal = _signal_stream(streams, wanted.stream, modality)
    clock, sfreq = read_clock(signal["time_stamps"]), _rate(signal)
    if clock is None or clock.joins:
        raise RecordingError(
            f"the timestamps of its stream {_text(signal['info'], 'name')!r} stand still or start "
            "again, so its markers cannot be placed. Export each unbroken stretch as a file."
        )
    if not (sfreq and clock.agrees_with(sfreq)):
        sfreq = nominal_rate(clock.rate)
        _caveat("the rate that the timestamps show replaces the one that the stream states")
    return streams, signal, clock, sfreq


def _whole_chunks(path: Path) -> io.BytesIO:
    """pyxdf skips what is garbled, and makes up the samples that a last chunk lacks."""
    is_plain, content = path.suffix.lower() == ".xdf", io.BytesIO()
    size = path.stat().st_size if is_plain else 0
    with path.open("rb") if is_plain else gzip.open(path) as file:
        while size <= MAX_BYTES and (block := file.read(2**24)):
            content.write(block)
            size = max(size, content.tell())
    if size > MAX_BYTES:
        raise RecordingError(
            f"it is larger than the limit of {MAX_BYTES >> 30} GiB for an XDF file. Export the "
            "stream that you need, as FIF."
        )
    whole = content.seek(4)
    while width := content.read(1):
        if width[0] not in (1, 4, 8):
            raise RecordingError(f"it is garbled at byte {whole:,}. Replace it with a whole copy.")
        length = int.from_bytes(content.read(width[0]), "little")
        if whole + 1 + width[0] + length > size:
            _caveat("the XDF file is cut short, and only the whole part is read")
            break
        whole = content.seek(length, io.SEEK_CUR)
    content.truncate(whole)
    content.seek(0)
    return content


def _signal_stream(streams: list[Stream], wanted: str | None, modality: str) -> Stream:
    numeric = [s for s in streams if _text(s["info"], "channel_format") != "string"]
    if not numeric:
        raise RecordingError("it has no stream with samples. Leave it out with 'exclude'.")
    if wanted:
        chosen = _called(numeric, wanted)
    else:
        regular = [stream for stream in numeric if _rate(stream) and not _has_markers(stream)]
        chosen = [s for s in numeric if _text(s["info"], "type").lower() == modality] or regular
    if len(chosen) != 1:
        raise RecordingError(
            f"it has the streams {_described(numeric)}, of which {len(chosen) or 'none'} could be "
            "the one meant. Name one in the source, as in 'xdf: {stream: NAME}'."
        )
    return chosen[0]


def _marker_streams(streams: list[Stream], wanted: tuple[str, ...]) -> list[Stream]:
    if wanted:
        chosen = [s for s in streams if any(_called([s], name) for name in wanted)]
        if not chosen:
            raise RecordingError(
                f"it has no markers in a stream {listing(map(repr, wanted), separator=' or ')}. "
                f"Its other streams are: {_described(streams) or 'none'}. Correct 'xdf: markers'."
            )
        return chosen
    chosen = list(filter(_has_markers, streams))
    sent = Counter(code for stream in chosen for code in {code for _, code in _codes(stream)})
    shared = sorted(code for code, n_streams in sent.items() if n_streams > 1)
    if shared:
        raise RecordingError(
            f"several of its streams {_described(chosen)} have the markers {listing(shared)}. "
            "Name those to use in the source, as in 'xdf: {markers: NAME}'."
        )
    return chosen


def _annotate(raw: "BaseRaw", clock: Clock, streams: list[Stream]) -> None:
    """A marker stream's first channel holds the codes, and its others become columns."""
    for stream in streams:
        marked = _codes(stream)
        if not marked:
            continue
        rows, codes = zip(*marked, strict=True)
        names = [f"marker_{name}" for name in _channels(stream, "")[0][1:]]
        extras = [
            dict(zip(names, map(str, stream["time_series"][row][1:]), strict=True))
            | {"stream": _text(stream["info"], "name")}
            for row in rows
        ]
        onsets = clock.seconds(stream["time_stamps"][list(rows)], raw.info["sfreq"])
        raw.annotations.append(onsets, np.zeros(len(rows)), codes, extras=extras)


def _codes(stream: Stream) -> list[tuple[int, str]]:
    """Return the rows that are events. In a regular stream of numbers, a code lasts."""
    values = stream["time_series"]
    rows = np.arange(len(values))
    if _rate(stream) and isinstance(values, np.ndarray):
        rows = np.flatnonzero((np.diff(values[:, 0], prepend=0) != 0) & (values[:, 0] != 0))
    codes = [(int(row), without_point(str(values[row][0]).strip())) for row in rows]
    return [(row, code) for row, code in codes if code]


def _channels(stream: Stream, modality: str) -> tuple[list[str], list[str], np.ndarray]:
    """Return the names, MNE's types, and the factors that give volts."""
    info = stream["info"]
    n_channels = int(_text(info, "channel_count"))
    described = _child(_child(info, "desc"), "channels").get("channel", [])
    if len(described) != n_channels:
        described = [{}] * n_channels
    of_stream = _text(info, "type").lower()
    of_stream = of_stream if of_stream in _TYPES else modality
    names, types, scales = [], [], []
    for number, channel in enumerate(described, 1):
        kind = _text(channel, "type").lower() or of_stream
        names.append(_text(channel, "label") or _text(channel, "name") or str(number))
        types.append(kind if kind in _TYPES else "stim" if kind.startswith(_MARKERS) else "misc")
        unit = _text(channel, "unit").casefold().removesuffix("s")
        scales.append(_VOLTS.get(unit, 1.0) if kind in _TYPES else 1.0)
    return names, types, np.array(scales)


def _has_markers(stream: Stream) -> bool:
    kind, name = (_text(stream["info"], key).lower() for key in ("type", "name"))
    is_text = _text(stream["info"], "channel_format") == "string"
    return is_text or any(word in (kind if _rate(stream) else kind + name) for word in _MARKERS)


def _called(streams: list[Stream], name: str) -> list[Stream]:
    """Return the streams of this name, or else those of this type or source."""
    for key in ("name", "type", "source_id"):
        matches = [s for s in streams if _text(s["info"], key).casefold() == name.casefold()]
        if matches:
            return matches
    return []


def _described(streams: list[Stream]) -> str:
    return listing(f"{_text(s['info'], 'name')!r} ({_text(s['info'], 'type')})" for s in streams)


def _rate(stream: Stream) -> float:
    return float(_text(stream["info"], "nominal_srate") or 0)


def _child(element: Any, name: str) -> Any:
    """pyxdf gives each XML element as a mapping of names to lists of children."""
    children = element.get(name) if isinstance(element, dict) else None
    return (children and children[0]) or {}


def _text(element: Any, name: str) -> str:
    return str(_child(element, name) or "").strip()


def _caveat(clause: str) -> None:
    warnings.warn(clause, ReadingCaveat, stacklevel=3)
