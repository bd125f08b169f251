"""A recording as one dataset uses it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.phrases import unknown
from cortally.catalog import DataSpec
from cortally.catalog.settings import UNITS
from cortally.mlproject.data.channels import canonical, pick
from cortally.mlproject.data.formats import reading
from cortally.mlproject.data.positions import Placed
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.stretches import Span, is_break, unbroken
from cortally.mlproject.data.survey import Survey


@dataclass(frozen=True)
class Member:
    """``picks`` are the channels or voxels used, and ``scale`` brings them to volts or tesla."""

    spec: DataSpec
    recording: Recording
    survey: Survey
    picks: range | list[int]
    scale: float

    @classmethod
    def of(cls, spec: DataSpec, recording: Recording, survey: Survey) -> "Member":
        """Choose the channels and the unit, and refuse a recording that does not fit the task."""
        modality, dataset, window = spec.modality, spec.dataset, spec.window
        with reading(recording.name):
            if bool(survey.space) != (modality == "fmri"):
                kind = "fMRI" if survey.space else "no fMRI run"
                raise RecordingError(f"it is {kind}. Correct 'modality', which is {modality}.")
            if survey.epoch:
                start, end = survey.epoch
                slack = 0.5 / survey.sfreq
                if not start - slack <= window.start <= end + slack - window.duration:
                    raise RecordingError(
                        f"its epochs reach from {start:g} to {end:g} s. Keep the window inside."
                    )
            unit = recording.columns.get("unit") or dataset.unit or "V"
            unit = unit.replace("\N{MICRO SIGN}", "u").replace("\N{GREEK SMALL LETTER MU}", "u")
            if unit not in UNITS:
                raise RecordingError(unknown("unit", unit, UNITS))
            picks = (
                range(len(survey.spreads))
                if survey.space
                else pick(survey.names, survey.types, dataset.channels, modality)
            )
        return cls(spec, recording, survey, picks, UNITS[unit])

    @cached_property
    def channels(self) -> list[str]:
        """The names of the picked channels, in their one spelling. Voxels have none."""
        return [canonical(self.survey.names[i]) for i in self.picks] if self.survey.names else []

    @cached_property
    def amplitude(self) -> float:
        """The median spread of the picked channels that have any, in volts or tesla, or else 0."""
        spreads = self.survey.spreads[self.picks]
        return float(np.median(spreads[spreads > 0])) * self.scale if (spreads > 0).any() else 0.0

    @property
    def is_mended(self) -> bool:
        """Whether its task makes good its faults."""
        return self.spec.mends

    @cached_property
    def stretches(self) -> list[Span]:
        """Where it was recorded without a break."""
        survey, codes = self.survey, self.spec.dataset.codes
        marks = [] if survey.epoch else [mark for mark in survey.marks if mark.code not in codes]
        return unbroken((survey.start, survey.end), survey.holes, marks, survey.sfreq)

    @cached_property
    def repairs(self) -> dict[str, Any]:
        """What is done to its samples before they are preprocessed, which is usually nothing."""
        survey, repairs = self.survey, {}
        is_whole = len(self.stretches) == 1 and np.allclose(
            self.stretches[0], (survey.start, survey.end), rtol=0, atol=0.5 / survey.sfreq
        )
        # Stretches are filtered without their annotations, so that MNE skips no stimulus.
        codes = self.spec.dataset.codes
        is_skipped = any(m.code in codes or not is_break(m) for m in survey.marks)
        if self.is_mended and (not is_whole or (is_skipped and not survey.epoch)):
            repairs["stretches"] = (np.array(self.stretches) - survey.start).round(9).tolist()
        if self.is_mended and survey.projected:
            repairs["project_without"] = sorted(map(canonical, self.spec.dataset.channels.drop))
        return repairs | ({"reader": survey.caveats} if survey.caveats else {})

    @property
    def positions(self) -> Placed:
        """The positions that the recording gives its picked channels."""
        points = (self.survey.positions[i] for i in self.picks)
        return {name: point for name, point in zip(self.channels, points, strict=False) if point}
