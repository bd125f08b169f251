"""Which of a source's recordings a dataset uses, in their fixed order, and why not the others."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.catalog import DataSpec
from cortally.catalog.conditions import matches, tidy
from cortally.catalog.settings import UNITS
from cortally.mlproject.data import conditions
from cortally.mlproject.data.channels import Placed, canonical, pick
from cortally.mlproject.data.conditions import Facts
from cortally.mlproject.data.examples.survey import Survey
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.stretches import Span, is_break, unbroken
from cortally.mlproject.data.recording import OWN_COLUMNS, LeftOut, Recording, plain_name
from cortally.mlproject.data.sources import search_source

_ORDERED_SOURCES = ("neuralfetch", "published", "sleep_physionet")


@dataclass(frozen=True)
class SelectedRecording:
    """A recording as one dataset uses it.

    ``picks`` are the channels or voxels used, and ``scale`` brings them to volts or tesla.
    """

    spec: DataSpec
    recording: Recording
    survey: Survey
    picks: range | list[int]
    scale: float

    @classmethod
    def of(cls, spec: DataSpec, recording: Recording, survey: Survey) -> "SelectedRecording":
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


@dataclass(frozen=True)
class RecordingSelection:
    """The recordings to use, the names of their columns, and all else that was found.

    Each file is in ``recordings`` or in ``left_out``, once. So is each person without a file.
    """

    recordings: list[Recording]
    columns: set[str]
    left_out: list[LeftOut]


def keeps_order(spec: DataSpec) -> bool:
    """Whether recordings stay as their source lists them, which is as NeuralBench does.

    NeuralBench draws a split from the groups in that order, so sorting would hold out others.
    """
    return not spec.mends and spec.dataset.source.kind in _ORDERED_SOURCES


def select_recordings(spec: DataSpec, data: Path | None) -> RecordingSelection:
    """Choose the recordings that ``where`` admits and that have a label."""
    listed, left_out = _with_one_spelling(*search_source(spec, data))
    if not keeps_order(spec):
        listed.sort(key=Recording.order)
    # A source may apply ``where`` itself, so as not to open or fetch what is not needed.
    screened = [_facts(entry) for entry in left_out if conditions.is_left_by_where(entry)]
    candidates = [recording.facts for recording in listed] + screened
    if not candidates:
        raise RecordingError(f"{spec.dataset_name!r} has no recording. Check its 'source'.")
    columns = conditions.filled_columns(recording.facts for recording in listed)
    columns |= conditions.filled_columns(screened) & spec.dataset.where.keys()
    recordings = []
    for recording in listed:
        entry = conditions.left_by_where(spec, recording.name, recording.facts, columns)
        if entry:
            left_out.append(entry)
        else:
            recordings.append(recording)
    if spec.folder:
        _check_where(spec, candidates, [*map(_facts, left_out)], columns)
    if not recordings:
        column = conditions.failed_columns(spec, candidates[0], columns)[0]
        raise _none_fits(column, f"'where: {column}'", candidates)
    if spec.dataset.labels.read_from in columns and not spec.dataset.labels.events:
        recordings, unlabelled = _labelled(spec, recordings)
        left_out += unlabelled
    _check_spellings(recordings, left_out)
    sites = Counter(name for name, _ in {(r.subject, r.columns.get("site")) for r in recordings})
    shared = sorted(name for name, count in sites.items() if count > 1)
    if shared:
        warn(f"The subjects {listing(shared)} are at several sites. Each counts as one.")
    return RecordingSelection(recordings, columns, left_out)


def _facts(entry: LeftOut) -> Facts:
    return {**entry.facts, "subject": entry.subject, "recording": entry.name}


def _with_value(recording: Recording, column: str, value: str) -> Recording:
    if column in OWN_COLUMNS:
        return replace(recording, **{column: value})  # type: ignore[arg-type]
    return replace(recording, columns={**recording.columns, column: value})


def _with_one_spelling(
    recordings: list[Recording], left_out: list[LeftOut]
) -> tuple[list[Recording], list[LeftOut]]:
    """Join names that only look the same. One that is always encoded alike keeps its hash."""
    for field in OWN_COLUMNS:
        names = [("" if field == "subject" else r.subject, getattr(r, field)) for r in recordings]
        n_spellings = Counter((whose, tidy(name)) for whose, name in set(names))
        recordings = [
            _with_value(recording, field, tidy(name))
            if n_spellings[whose, tidy(name)] > 1
            else recording
            for recording, (whose, name) in zip(recordings, names, strict=True)
        ]
    subjects = {tidy(recording.subject): recording.subject for recording in recordings}
    return recordings, [
        replace(entry, subject=subjects.setdefault(tidy(entry.subject), entry.subject))
        for entry in left_out
    ]


def _check_where(
    spec: DataSpec, candidates: list[Facts], others: list[Facts], columns: set[str]
) -> None:
    """A value is only doubted where it decides whether its recording is used."""
    failures = [set(conditions.failed_columns(spec, facts, columns)) for facts in candidates]
    for column, condition in spec.dataset.where.items():
        if column not in columns:
            continue
        key = f"'where: {column}'"
        values = {facts.get(column, "") for facts in (*candidates, *others)}
        for name in condition.names:
            if not any(matches(name, conditions.as_named(value, (name,))) for value in values):
                raise conditions.unknown_name(key, column, name, values)
        decided = [f for f, failed in zip(candidates, failures, strict=True) if failed <= {column}]
        for value, facts in {facts.get(column, ""): facts for facts in decided}.items():
            conditions.check_slip(key, column, condition.names, value, _place(facts))
            named = conditions.as_named(value, condition.names)
            conditions.check_number(key, column, condition, named, _place(facts))
        empty = sorted({facts["subject"] for facts in decided if not facts.get(column)})
        if empty:
            fate = "keeps them" if condition.admits("") else "leaves them out"
            warn(f"Recordings of the subjects {listing(empty)} have no {column}, so {key} {fate}.")


def _place(facts: Facts) -> str:
    return f"the subject {facts['subject']!r}" + (
        f" ({facts['recording']})" if facts["recording"] else ""
    )


def _labelled(spec: DataSpec, recordings: list[Recording]) -> tuple[list[Recording], list[LeftOut]]:
    """Spell each recording's label as the task file does, and set aside those without one."""
    labels = spec.dataset.labels
    column, codes = str(labels.read_from), tuple(labels.codes)
    kept, left_out = [], []
    for recording in recordings:
        label = written = recording.facts.get(column, "")
        if spec.folder and codes:
            conditions.check_slip("'labels'", column, codes, written, _place(recording.facts))
            label = conditions.as_named(written, codes)
        elif spec.folder and not spec.stimulus_kind:
            label = conditions.exact_number(column, written)
        if label and (not codes or any(matches(code, label) for code in codes)):
            kept.append(recording if label == written else _with_value(recording, column, label))
        else:
            reason = f"whose {column} is {'not under ' + repr('labels') if label else 'empty'}"
            left_out.append(LeftOut(recording.name, reason, recording.subject, recording.facts))
    if not kept:
        raise _none_fits(column, "'labels'", (recording.facts for recording in recordings))
    if left_out:
        warn(
            f"Left out {counted(len(left_out), 'recording')} whose {column} is empty or not "
            f"under 'labels': {listing((entry.name for entry in left_out), limit=5)}."
        )
    return kept, left_out


def _none_fits(column: str, key: str, rows: Iterable[Facts]) -> RecordingError:
    values = sorted({facts.get(column, "") for facts in rows})
    return RecordingError(
        f"No recording is left after {key}. Their {column} is {listing(map(repr, values))}. "
        "Correct that in the task file."
    )


def _check_spellings(recordings: list[Recording], left_out: list[LeftOut]) -> None:
    """One person under two spellings could land on both sides of a split."""
    for field in OWN_COLUMNS:
        first: dict[tuple[str, str], Recording] = {}
        for recording in recordings:
            name = getattr(recording, field)
            plain = plain_name(name)
            twin = first.setdefault(
                ("" if field == "subject" else recording.subject, plain), recording
            )
            if getattr(twin, field) != name:
                raise RecordingError(
                    f"The {field} {getattr(twin, field)!r} of {twin.name} and the {field} "
                    f"{name!r} of {recording.name} differ only in case or leading zeros, or in "
                    "a prefix, a separator or an accent. Spell them alike if they are the same, "
                    "and further apart if not."
                )
    used = {plain_name(recording.subject): recording.subject for recording in recordings}
    for entry in left_out:
        namesake = used.get(plain_name(entry.subject), entry.subject)
        if entry.name and namesake != entry.subject:
            warn(
                f"{entry.name} of the subject {entry.subject!r} is {entry.reason}, but the subject "
                f"{namesake!r} is used. To leave out a person under any spelling, use 'where'."
            )
