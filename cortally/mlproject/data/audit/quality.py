"""Finds what is wrong with single recordings, and names them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import median_low
from typing import NamedTuple

import numpy as np

from cortally.base.phrases import counted, listing
from cortally.mlproject.data.audit.findings import Finding, Severity
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.examples.placement import BEYOND, UNRECORDED
from cortally.mlproject.data.examples.selection import SelectedRecording
from cortally.mlproject.data.io.opening import CUT_SHORT
from cortally.mlproject.data.io.stretches import is_within

_OTHER_SIGNAL = re.compile(
    r"(?<![A-Z])(ECG|EKG|[HV]?EOG|EMG|RESP|PPG|SPO2|GSR|EDA|PHOTIC|TRIG|STATUS|MARKER|AUX|ACC|GYRO"
    r"|STIM|EVENT|LABEL|COUNTER|TIMESTAMP|CURSOR|TARGET|JOYSTICK|MOUSE|GAZE|PUPIL"
    r"|TEMP(?![A-Z])|TEMPERATURE)"
)
_NAMED = "named as another signal"
_DROP_OR_ALLOW = ". Name them under 'channels: drop', or under 'channels: allow' to keep them"
_THROUGH_PROJECTORS = (
    " through the stored projectors. Name them under 'channels: drop' in place of 'keep', or "
    "under 'channels: allow' to let them"
)
# The median channel's SD, in volts or tesla, with room for drift and for gradiometers.
_PLAUSIBLE = {"eeg": (1e-7, 5e-3, "V"), "meg": (1e-15, 1e-9, "T"), "emg": (1e-7, 1e-1, "V")}
_FOREIGN_AMPLITUDE = 1000
# A muscle at work has many times the amplitude of one at rest.
_OUTLYING = {"eeg": 10, "meg": 10, "emg": 100}


class Fault(NamedTuple):
    """A clause about one recording, with ``{}`` in place of the channels if there are any."""

    level: Severity
    text: str
    channels: Sequence[str] = ()


def recording_findings(examples: Examples) -> list[Finding]:
    """Check each recording. Those with the same fault share a finding."""
    names: dict[tuple[Severity, str], list[str]] = {}
    channels: dict[tuple[Severity, str], dict[str, None]] = {}
    amplitudes = [selected.amplitude for selected in examples.recordings]
    usual = float(np.median([amplitude for amplitude in amplitudes if amplitude] or [0]))
    for selected, rows in zip(examples.recordings, examples.rows, strict=True):
        survey, recording = selected.survey, selected.recording
        faults = [*_of_windows(selected, examples.onsets[rows]), *_of_repairs(selected)]
        if len(rows) and survey.space:
            faults += _of_voxels(selected, examples.recordings[0])
        elif len(rows):
            faults += [*_of_channels(selected, examples), *foreign_channels(selected, examples)]
            faults += _of_amplitude(selected, usual)
        faults += [Fault("caveat", text) for text in (*recording.caveats, *survey.caveats)]
        faults += [Fault("caveat" if n == CUT_SHORT else "warning", n) for n in survey.notes]
        for level, text, at_fault in faults:
            names.setdefault((level, text), []).append(recording.name)
            channels.setdefault((level, text), {}).update(dict.fromkeys(at_fault))
    findings, dataset = [], examples.spec.dataset_name
    for (level, text), affected in names.items():
        clause = text.rstrip(".").replace("{}", listing(channels[level, text]))
        n_all = len(examples.recordings)
        share = (
            f"{len(affected):,} of {counted(n_all, 'recording')} of "
            if len(affected) < n_all
            else ""
        )
        public = f"In {share}{dataset!r}, {clause}." if level == "caveat" else ""
        named = f"{listing(affected, limit=3)}: {clause}."
        findings.append(Finding(level, named if share else public or named, public))
    return [*findings, *_of_dropped(examples)]


def _of_dropped(examples: Examples) -> Iterator[Finding]:
    counts = [(examples.dropped[reason], reason) for reason in (UNRECORDED, BEYOND)]
    lost = [f"{counted(count, 'window')} {reason}" for count, reason in counts if count]
    if lost:
        yield Finding(
            "caveat",
            f"In {examples.spec.dataset_name!r}, {len(examples):,} windows are used, without "
            f"{listing(lost, separator=' and ')}.",
        )


def _of_windows(selected: SelectedRecording, onsets: np.ndarray) -> Iterator[Fault]:
    if not len(onsets):
        yield Fault("warning", "it gives no windows")
    duration = selected.spec.window.duration
    if not is_within(onsets, duration, selected.stretches, selected.survey.sfreq).all():
        yield Fault(
            "caveat",
            "some windows reach over a break or beyond the recording, where they hold zeros. They "
            "are kept, as NeuralBench keeps them",
        )


def _of_repairs(selected: SelectedRecording) -> Iterator[Fault]:
    if selected.survey.n_omitted and not selected.recording.events:
        yield Fault("caveat", "some annotations lie outside the recording, and give no window")
    if selected.survey.projected:
        done = "are applied" if selected.is_mended else "are not applied, as in NeuralBench"
        yield Fault("caveat", f"the stored projectors {done}")
    if len(selected.stretches) > 1 and selected.is_mended:
        yield Fault("caveat", "there are pauses, joins or holes, which no filter runs across")


def _of_voxels(selected: SelectedRecording, first: SelectedRecording) -> Iterator[Fault]:
    spreads = selected.survey.spreads
    if selected.survey.space != first.survey.space:
        yield Fault(
            "error",
            f"its voxels are not those of {first.recording.name}. Bring all runs into one "
            "space with one mask, or make each subject a dataset",
        )
    n_broken = int(np.isnan(spreads).sum())
    if n_broken:
        yield Fault("error", f"{counted(n_broken, 'voxel')} hold NaN. Give a 'mask'")
    if (spreads == 0).any():
        yield Fault("caveat", "some voxels are constant, and kept as zeros")


def _of_channels(selected: SelectedRecording, examples: Examples) -> Iterator[Fault]:
    survey, present = selected.survey, set(selected.channels)
    wanted = selected.spec.dataset.channels.keep
    faults = [
        Fault(
            "error",
            "the channels {} hold NaN or infinite samples. Repair them, or leave them out under "
            "'channels'",
            [survey.names[i] for i in selected.picks if np.isnan(survey.spreads[i])],
        ),
        Fault(
            "caveat",
            "the channels {} are flat",
            [survey.names[i] for i in selected.picks if survey.spreads[i] == 0],
        ),
        Fault(
            "caveat",
            "the channels {} are saturated in over 1% of their samples",
            [survey.names[i] for i in survey.saturated if i in selected.picks],
        ),
        Fault(
            "caveat",
            "the channels {} are zero in over 5% of their samples",
            [survey.names[i] for i in survey.zeroed if i in selected.picks],
        ),
        Fault(
            "caveat",
            "the channels {} are absent, and filled with zeros",
            [name for name in examples.channels if name not in present],
        ),
        Fault(
            "caveat",
            "the channels {} are absent, and left out",
            [name for name in wanted if canonical(name) not in examples.channels],
        ),
    ]
    return (fault for fault in faults if fault.channels)


def foreign_channels(selected: SelectedRecording, examples: Examples) -> Iterator[Fault]:
    """Refuse a channel that is plainly another signal, unless the task names it."""
    survey, listed = selected.survey, selected.spec.dataset.channels
    named = set(map(canonical, (*listed.keep, *listed.allow)))
    mixed_in = set(map(canonical, survey.projected if selected.is_mended else ()))
    reaching = set(examples.channels) | (mixed_in - set(map(canonical, listed.drop)))
    kinds = {survey.types[i] for i in selected.picks}
    channels = [
        i
        for i, (name, kind) in enumerate(zip(survey.names, survey.types, strict=True))
        if kind in kinds and canonical(name) in reaching
    ]
    for index, sign in _signs(selected, channels):
        name = survey.names[index]
        text = f"the channels {{}} are typed as {selected.spec.modality.upper()} but {sign}"
        text += ", and may give away the label"
        if selected.is_mended and canonical(name) not in named:
            remedy = _DROP_OR_ALLOW if index in selected.picks else _THROUGH_PROJECTORS
            yield Fault("error", text + remedy, [name])
        elif canonical(name) not in named or sign != _NAMED:
            yield Fault("caveat", text, [name])


def _signs(selected: SelectedRecording, channels: list[int]) -> Iterator[tuple[int, str]]:
    """Yield each of the channels that is another signal, with what shows it."""
    survey, modality = selected.survey, selected.spec.modality
    spreads = survey.spreads.tolist()
    live = [i for i in channels if spreads[i] > 0]
    stepping = set(survey.stepping).intersection(live)
    low, high, _ = _PLAUSIBLE[modality]
    for kind in sorted({survey.types[i] for i in live}):
        of_kind = [i for i in live if survey.types[i] == kind]
        # Neither many foreign channels nor many dead ones are to pass for the usual ones.
        plausible = [i for i in of_kind if low <= spreads[i] * selected.scale <= high]
        usual = plausible if 4 * len(plausible) >= len(of_kind) else of_kind
        is_large: set[int] = set()
        for sizes in filter(None, (spreads, survey.ranges)):
            limit = _FOREIGN_AMPLITUDE * median_low(sizes[i] for i in usual)
            if limit:
                is_large.update(i for i in of_kind if sizes[i] >= limit)
        for i in of_kind:
            if i in is_large:
                yield i, "have over a thousand times the others' amplitude"
            elif i in stepping and len(stepping) < len(live):
                yield i, "jump between levels, as a trigger does"
            elif _is_named_otherwise(survey.names[i], modality):
                yield i, _NAMED


@cache
def _is_named_otherwise(name: str, modality: str) -> bool:
    return bool(set(_OTHER_SIGNAL.findall(name.upper())) - {modality.upper()})


def _of_amplitude(selected: SelectedRecording, usual: float) -> Iterator[Fault]:
    modality, amplitude = selected.spec.modality, selected.amplitude
    low, high, unit = _PLAUSIBLE[modality]
    if amplitude and not low <= amplitude <= high:
        yield Fault(
            "warning" if selected.spec.preprocessing().scaler else "caveat",
            f"a typical amplitude of about 1e{round(np.log10(amplitude))} {unit} is implausible "
            f"for {modality.upper()}. If the file states a wrong unit, give the true 'unit'",
        )
    factor = _OUTLYING[modality]
    if amplitude and not usual / factor <= amplitude <= usual * factor:
        size = "larger" if amplitude > usual else "smaller"
        yield Fault("caveat", f"the amplitude is over {factor} times {size} than in most others")
