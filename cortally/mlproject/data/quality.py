"""Finds what is wrong with single recordings, and names them."""

import re
from collections.abc import Iterator

import numpy as np

from cortally.base.phrases import counted, listing
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.findings import Finding
from cortally.mlproject.data.member import Member

_OTHER_SIGNAL = re.compile(
    r"(?<![A-Z])(ECG|EKG|[HV]?EOG|EMG|RESP|PPG|SPO2|GSR|EDA|PHOTIC|TRIG|STATUS|MARKER|AUX|ACC|GYRO)"
)
# The median channel's SD, in volts or tesla, with room for drift and for gradiometers.
_PLAUSIBLE = {"eeg": (1e-7, 5e-3, "V"), "meg": (1e-15, 1e-9, "T"), "emg": (1e-7, 1e-1, "V")}


def recording_findings(examples: Examples) -> list[Finding]:
    """Check each recording. Those with the same fault share a finding."""
    names: dict[Finding, list[str]] = {}
    bounds = np.searchsorted(examples.origins, np.arange(len(examples.members) + 1))
    for index, member in enumerate(examples.members):
        onsets = examples.onsets[bounds[index] : bounds[index + 1]]
        faults = [*_of_channels(member, examples), *_of_windows(member, onsets)]
        faults += [Finding("warning", note) for note in member.survey.notes]
        for fault in faults:
            names.setdefault(fault, []).append(member.recording.name)
    return [
        Finding(level, f"{listing(own, limit=3)}: {text.rstrip('.')}.")
        for (level, text), own in names.items()
    ]


def _of_channels(member: Member, examples: Examples) -> Iterator[Finding]:
    survey, first = member.survey, examples.members[0]
    spreads = survey.spreads[member.picks] * member.scale
    if survey.space:
        if survey.space != first.survey.space:
            yield Finding(
                "error",
                f"its voxels are not those of {first.recording.name}. Bring all runs into one "
                "space with one mask, or make each subject a dataset",
            )
        if n_broken := int(np.isnan(spreads).sum()):
            yield Finding("error", f"{counted(n_broken, 'voxel')} hold NaN. Give a 'mask'")
        if n_flat := int((spreads == 0).sum()):
            yield Finding("warning", f"{counted(n_flat, 'voxel')} are constant, and kept as zeros")
        return
    names = np.array([survey.names[i] for i in member.picks])
    if broken := list(names[np.isnan(spreads)]):
        yield Finding(
            "error",
            f"the channels {listing(broken)} hold NaN or infinite samples. Repair them, or leave "
            "them out under 'channels'",
        )
    if flat := list(names[spreads == 0]):
        yield Finding("warning", f"the channels {listing(flat)} are flat")
    own = set(member.channels)
    if absent := [name for name in examples.channels if name not in own]:
        yield Finding(
            "warning", f"the channels {listing(absent)} are absent, and filled with zeros"
        )
    wanted = member.problem.dataset.channels.keep
    if nowhere := [name for name in wanted if canonical(name) not in examples.channels]:
        yield Finding("warning", f"the channels {listing(nowhere)} are absent, and left out")
    modality = member.problem.task.modality
    if not wanted and (others := [name for name in names if _OTHER_SIGNAL.search(name.upper())]):
        yield Finding(
            "warning",
            f"the channels {listing(others)} are typed as {modality.upper()}, but named as another "
            "signal, from which a model may read the label. Leave them out with 'channels: drop'",
        )
    low, high, unit = _PLAUSIBLE[modality]
    typical = float(np.median(spreads[spreads > 0])) if (spreads > 0).any() else low
    if not low <= typical <= high:
        yield Finding(
            "warning",
            f"a typical amplitude of about 1e{round(np.log10(typical))} {unit} is implausible for "
            f"{modality.upper()}. If the file states a wrong unit, give the true 'unit'",
        )


def _of_windows(member: Member, onsets: np.ndarray) -> Iterator[Finding]:
    survey, window = member.survey, member.problem.window
    if not len(onsets):
        yield Finding("warning", "it gives no windows")
    outside = onsets[(onsets >= survey.end) | (onsets + window.duration <= survey.start)]
    if len(outside):
        yield Finding(
            "warning",
            f"events lie past its end at {survey.end:g} s or before its start, which gives "
            f"{counted(len(outside), 'window')} of zeros, at "
            f"{listing((f'{onset:g}' for onset in outside), limit=3)} s",
        )
