"""What one reading of a recording shows, kept in the cache: its channels, rate and events."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from cortally.base.errors import RecordingError
from cortally.catalog import DataSpec
from cortally.mlproject.data.cache import ArrayFile, Entry
from cortally.mlproject.data.channels import Position, canonical, pick, recorded_positions
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.examples.repeats import MAX_CHANNELS, find_landmarks
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.event_tables import (
    check_drift,
    check_durations,
    check_samples,
    check_unit,
)
from cortally.mlproject.data.io.fif import is_fif
from cortally.mlproject.data.io.opening import Opened, open_recording
from cortally.mlproject.data.io.stretches import Span, find_holes, is_break, is_mark
from cortally.mlproject.data.io.triggers import TriggerLines, with_triggers
from cortally.mlproject.data.recording import Recording, Series

_SAMPLES_FOR_SPREAD = 5_000
_IQR_OF_NORMAL = 1.349
_SATURATED_SHARE, _ZEROED_SHARE = 0.01, 0.05
_MIN_PILED, _TIMES_BESIDE = 10, 3
_STEPPING_SHARE = 0.1
_EXTREME_SHARE = 0.001
_FEW_LEVELS = 6
# Raise it when a survey holds something else, so that the older ones are made again.
_LAYOUT = 5
_HASHED_STEP = 7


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
        A hash of every seventh sample, which survives a change of header or channel order.
    space : str
        Of fMRI, see :class:`Series`.
    epoch : (float, float), optional
        Where the recording comes as epochs, their start and end in seconds from their events.
    notes, caveats : list of str
        What its reader said, and of that each :class:`ReadingCaveat`.
    holes, marks : list
        Where the task's channels have no signal, and the events for which :func:`is_mark` holds.
    saturated, zeroed, stepping : list of int
        The channels that are often at their limits, often zero, or jump between levels.
    ranges : list of float
        Each channel's range, without the most extreme thousandth of its samples at either end.
    projected : list of str
        The channels of the projectors that it stores and that are not yet applied.
    n_omitted : int
        How many annotations MNE left out, because they lie outside the recording.
    cropped_off : float
        The seconds that follow ``end`` in the uncropped recording.
    landmarks : array of shape (n_landmarks, 2)
        See :func:`find_landmarks`.
    """

    names: list[str]
    types: list[str]
    positions: list[Position | None]
    spreads: np.ndarray
    sfreq: float
    start: float
    end: float
    fingerprint: str
    device: str
    space: str
    epoch: tuple[float, float] | None
    notes: list[str]
    caveats: list[str] = field(default_factory=list)
    holes: list[Span] = field(default_factory=list)
    marks: list[Event] = field(default_factory=list)
    saturated: list[int] = field(default_factory=list)
    zeroed: list[int] = field(default_factory=list)
    stepping: list[int] = field(default_factory=list)
    ranges: list[float] = field(default_factory=list)
    projected: list[str] = field(default_factory=list)
    n_omitted: int = 0
    cropped_off: float = 0.0
    landmarks: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))


def survey_entry(recording: Recording, spec: DataSpec) -> Entry:
    """Return the place of a recording's survey in the cache."""
    dataset = spec.dataset
    channels = [spec.modality, dataset.channels.keep, dataset.channels.drop]
    identity = [recording.content, dataset.crop, channels, dataset.triggers.channel, _LAYOUT]
    return Entry.of("surveys", identity, partial(_write, recording, spec))


class _StoredSurvey(BaseModel, arbitrary_types_allowed=True, extra="forbid"):
    """A survey's cache entry: the survey, and the recording's own events and trigger lines."""

    survey: Survey
    events: list[Event]
    lines: TriggerLines

    @classmethod
    def parse(cls, array: ArrayFile, about: dict[str, Any]) -> Self:
        n_channels, events, lines = (about.pop(key) for key in ("n_channels", "events", "lines"))
        spreads, landmarks = np.split(array.load(), [n_channels])
        if len(spreads) != n_channels or len(about["names"]) not in (0, n_channels):
            raise ValueError("its array does not fit its channels")
        arrays = {"spreads": spreads.view(float), "landmarks": landmarks.reshape(-1, 2)}
        return cls.model_validate({"survey": about | arrays, "events": events, "lines": lines})


def load_survey(recording: Recording, spec: DataSpec) -> tuple[Survey, list[Event]]:
    """Return the survey and the events, from the recording's table of them if it has one."""
    stored = survey_entry(recording, spec).load_as(_StoredSurvey.parse)
    survey, events = stored.survey, stored.events
    marks = list(filter(is_mark, events))
    if recording.events:
        events = recording.events.read()
        marks += filter(is_break, events)
        if spec.mends and not survey.epoch:
            with reading(recording.name):
                _check_table(events, stored, recording, spec)
    elif stored.lines:
        keys = spec.dataset.triggers if spec.mends else None
        labels, used = spec.dataset.labels, [*spec.dataset.codes]
        if labels.column == "code":
            used = used or [*labels.codes] or ["*"]
        with reading(recording.name):
            events = with_triggers(events, stored.lines, survey.sfreq, keys, used)
    return replace(survey, marks=marks), events


def _check_table(
    table: list[Event], stored: _StoredSurvey, recording: Recording, spec: DataSpec
) -> None:
    """Refuse a table of events whose times are not the recording's seconds."""
    survey, from_zero = stored.survey, not is_fif(Path(recording.name))
    check_unit(table, survey.sfreq, survey.end)
    check_samples(table, survey.sfreq, survey.end + survey.cropped_off, from_zero=from_zero)
    check_drift(table, stored.events)
    if spec.window.stride or spec.dataset.labels.overlap:
        check_durations(table)


def _write(recording: Recording, spec: DataSpec, path: Path) -> dict[str, Any]:
    dataset = spec.dataset
    with reading(recording.name):
        opened = open_recording(recording, dataset.crop, dataset.triggers.channel)
        samples, about = opened.samples(), _header(opened)
    picks, sfreq = _picks(spec, about, len(samples)), opened.sfreq
    holes = find_holes([samples[i] for i in picks], sfreq, is_volumes=bool(about["space"]))
    measures = measure(_outside(samples, holes, sfreq), picks)
    telling = [i for i in picks if measures.spread[i] > 0 and not measures.steps[i]][:MAX_CHANNELS]
    n_epochs = len(opened.signal) if opened.is_epochs else 0
    landmarks = find_landmarks(samples[telling].astype(float, copy=False), sfreq, n_epochs)
    np.save(path, np.r_[measures.spread.view(np.int64), landmarks.ravel()])
    rows = sorted(hashlib.sha256(row[::_HASHED_STEP].astype("<f4")).digest() for row in samples)
    return about | {
        "n_channels": len(samples),
        "sfreq": sfreq,
        "start": opened.start,
        "end": opened.start + samples.shape[1] / sfreq,
        "fingerprint": hashlib.sha256(b"".join(rows)).hexdigest(),
        "notes": opened.notes,
        "caveats": opened.caveats,
        "holes": [[opened.start + second for second in hole] for hole in holes],
        "saturated": np.flatnonzero(measures.is_saturated).tolist(),
        "zeroed": np.flatnonzero(measures.is_zeroed).tolist(),
        "stepping": np.flatnonzero(measures.steps).tolist(),
        "ranges": [] if about["space"] else measures.range.tolist(),
        "projected": opened.projected,
        "n_omitted": opened.n_omitted,
        "cropped_off": opened.cropped_off,
        "events": [[*event[:3], dict(event.columns)] for event in opened.events],
        "lines": opened.lines,
    }


def _header(opened: Opened) -> dict[str, Any]:
    signal = opened.signal
    about: dict[str, Any] = {"names": [], "types": [], "positions": []}
    about |= {"device": "", "space": "", "epoch": None}
    if isinstance(signal, Series):
        return about | {"space": signal.space}
    device = signal.info["device_info"] or {}
    about |= {"names": signal.ch_names, "types": signal.get_channel_types()}
    about["positions"] = recorded_positions(signal.info)
    about["device"] = " ".join(str(device[key]) for key in ("type", "model") if device.get(key))
    if opened.is_epochs:
        about["epoch"] = [float(signal.tmin), float(signal.tmax + 1 / opened.sfreq)]
    return about


def _picks(spec: DataSpec, header: dict[str, Any], n_channels: int) -> list[int]:
    """Return the task's channels in the order of their names, or all if it has none of them."""
    names, modality = header["names"], spec.modality
    if names and modality != "fmri":
        with suppress(RecordingError):  # That is said if the recording comes to be used.
            picks = pick(names, header["types"], spec.dataset.channels, modality)
            return sorted(picks, key=lambda i: canonical(names[i]))
    return list(range(n_channels))


def _outside(samples: np.ndarray, holes: list[Span], sfreq: float) -> np.ndarray:
    is_recorded = np.ones(samples.shape[1], bool)
    for start, end in holes:
        is_recorded[round(start * sfreq) : round(end * sfreq)] = False
    return samples[:, is_recorded] if holes and is_recorded.any() else samples


class Measures(NamedTuple):
    """Of one channel, or as arrays of all. :class:`Survey` says what each means."""

    spread: Any
    range: Any = 0.0
    steps: Any = False
    is_saturated: Any = False
    is_zeroed: Any = False


def measure(channels: np.ndarray, picks: list[int]) -> Measures:
    """Measure each row. ``picks`` are those that the task takes for one kind of signal."""
    every = Measures(*map(np.array, zip(*map(_measured, channels), strict=True)))
    if every.steps[picks].any():
        every.steps[picks] &= ~_are_coarse(channels[picks], every.spread[picks], every.steps[picks])
    return every


def _measured(channel: np.ndarray) -> Measures:
    extent = float(channel.max()) - float(channel.min())
    if not np.isfinite(extent) or not extent:
        return Measures(np.nan if extent else 0.0)
    some = np.sort(channel[:: len(channel) // _SAMPLES_FOR_SPREAD + 1])
    spread = float(some[3 * len(some) // 4] - some[len(some) // 4]) / _IQR_OF_NORMAL
    n_extreme = int(_EXTREME_SHARE * len(some))
    sizes = spread or extent, float(some[-1 - n_extreme]) - float(some[n_extreme])
    start = channel[: _MIN_PILED**2]
    may_step = np.count_nonzero(start[1:] != start[:-1]) < len(start) // 2
    if may_step and _steps(channel, is_mostly_one_value=not spread):
        return Measures(*sizes, steps=True)
    is_saturated = _pile_up(some, {some[0], some[-1]} - {0}, _SATURATED_SHARE)
    return Measures(*sizes, False, is_saturated, _pile_up(some, {0}, _ZEROED_SHARE))


def _pile_up(values: np.ndarray, levels: set[float], share: float) -> bool:
    """Whether sorted values are often at these levels. A coarse signal is as often beside them."""
    enough = max(_MIN_PILED, share * len(values))
    if sum(values.searchsorted(one, "right") - values.searchsorted(one) for one in levels) < enough:
        return False
    distinct, counts = np.unique(values, return_counts=True)
    n_piled = 0
    for at in np.flatnonzero(np.isin(distinct, list(levels))):
        beside = np.r_[counts[max(0, at - 3) : at], counts[at + 1 : at + 4]]
        n_piled += counts[at] if counts[at] > _TIMES_BESIDE * beside.max(initial=0) else 0
    return len(distinct) > _FEW_LEVELS and bool(n_piled >= enough)


def _steps(channel: np.ndarray, *, is_mostly_one_value: bool) -> bool:
    """Whether it holds its value nearly always, and then goes to the next at once."""
    changes = np.flatnonzero(channel[1:] != channel[:-1])
    if len(changes) <= 2:  # Two blocks, or else a flat channel with a glitch.
        return not is_mostly_one_value
    is_rare = len(changes) <= _STEPPING_SHARE * len(channel)
    return is_rare and bool(np.mean(np.diff(changes) > 1) >= 0.4)


def _are_coarse(channels: np.ndarray, spreads: np.ndarray, stepping: np.ndarray) -> np.ndarray:
    """Mark the stepping channels that are only the quietest of a coarsely quantised signal."""
    others = np.flatnonzero((spreads > 0) & ~stepping)
    if not len(others):
        return np.zeros_like(stepping)
    quietest = others[spreads[others].argmin()]
    few_steps = _FEW_LEVELS * np.diff(np.unique(channels[quietest])).min()
    return (spreads[quietest] <= few_steps) & (np.ptp(channels, axis=1) <= few_steps)
