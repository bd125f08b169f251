"""Goes through a dataset's recordings, one at a time, and lists their windows."""

import sys
import unicodedata
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cortally.base.errors import InputError, RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.catalog import DataSpec
from cortally.catalog.conditions import as_number, matches
from cortally.mlproject.data.cache import fill
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.conditions import check_event_condition
from cortally.mlproject.data.events import CLOCK, Event, Stimulus
from cortally.mlproject.data.examples import BUILT_IN_GROUPS, CLUSTER_SUFFIX, Examples
from cortally.mlproject.data.examples.placement import TWICE, Anchor, place_windows
from cortally.mlproject.data.examples.selection import SelectedRecording, select_recordings
from cortally.mlproject.data.examples.survey import load_survey, survey_entry
from cortally.mlproject.data.examples.tally import event_fates
from cortally.mlproject.data.examples.targets import Dropped, targets_of
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.recording import LeftOut, Recording

_Named = TypeVar("_Named", Recording, LeftOut)
_N_SAMPLED = 8
_SHORT = "shorter than 'min_duration'"
_VOLUME_CLOCK_HZ = 1000


@dataclass
class ExampleCollector:
    """The windows of the recordings that were added so far."""

    recordings: list[SelectedRecording] = field(default_factory=list)
    arrays: dict[str, list[np.ndarray]] = field(default_factory=dict)
    stimuli: dict[Stimulus, int] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    fates: Counter[tuple[str, str]] = field(default_factory=Counter)
    codes: list[str | None] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    pool: dict[str, None] = field(default_factory=dict)

    def add(
        self, selected: SelectedRecording, events: list[Event], columns: set[str], posed: DataSpec
    ) -> None:
        """Add a recording's windows. ``columns`` are those of recordings, and so not of events."""
        kept = _event_columns(posed)
        with reading(selected.recording.name):
            if len({event.get("subject") for event in events} - {""}) > 1:
                raise RecordingError("its events name several subjects. Save a file for each.")
            anchors, admitted = place_windows(selected, events, columns)
            targets = _keep_labelled(selected, anchors, admitted)
        if posed.split.pool == "events":
            self.pool |= dict.fromkeys(filter(None, (e.get(posed.split.unit) for e in admitted)))
        for anchor in anchors:
            if anchor.dropped:
                self.dropped.update(anchor.dropped)
        self.fates.update(event_fates(selected, events, admitted, anchors))
        used = [anchor for anchor in anchors if anchor.onsets]
        if used:
            anchoring = [anchor.event for anchor in used]
            which = np.repeat(np.arange(len(used)), [len(anchor.onsets) for anchor in used])
            onsets = np.array([onset for anchor in used for onset in anchor.onsets])
            offsets = onsets - np.array([event.onset for event in anchoring])[which]
            clock = [
                as_number(e.get(CLOCK)) if e.columns.get(CLOCK) else e.onset for e in anchoring
            ]
            arrays = {
                "origins": np.full(len(onsets), len(self.recordings)),
                "onsets": onsets,
                "offsets": offsets,
                "clock": offsets + np.array(clock)[which],
                "events": len(self.codes) + which,
                "targets": np.array([self._numbered(target) for target in targets]),
            }
            for name in kept:
                values = [sys.intern(event.get(name)) for event in anchoring]
                arrays[f".{name}"] = np.array(values, object)[which]
            for name, array in arrays.items():
                self.arrays.setdefault(name, []).append(array)
        self.codes += [anchor.event.code if anchor.is_event else None for anchor in used]
        self.recordings.append(selected)

    def examples(
        self, spec: DataSpec, folder: Path | None = None, sample: bool = False
    ) -> Examples:
        """Join them."""
        arrays = {name: np.concatenate(parts) for name, parts in self.arrays.items()}
        columns = {name[1:]: arrays.pop(name) for name in list(arrays) if name[0] == "."}
        if arrays["targets"].dtype.kind == "f":
            arrays["targets"] = arrays["targets"][:, None]
        return Examples(
            spec=spec,
            recordings=tuple(self.recordings),
            stimuli=tuple(self.stimuli),
            columns=pd.DataFrame(columns, dtype=object),
            dropped=+self.dropped,
            fates=self.fates,
            codes=self.codes,
            left_out=self.left_out,
            folder=folder,
            is_sample=sample,
            pool=tuple(self.pool),
            **arrays,
        )

    def _numbered(self, target: Any) -> Any:
        is_stimulus = isinstance(target, Stimulus)
        return self.stimuli.setdefault(target, len(self.stimuli)) if is_stimulus else target


def _event_columns(spec: DataSpec) -> list[str]:
    """Name the columns of events by which windows may be grouped."""
    named = spec.group_columns - set(BUILT_IN_GROUPS)
    return sorted(named | {name.removesuffix(CLUSTER_SUFFIX) for name in named})


def _keep_labelled(
    selected: SelectedRecording, anchors: list[Anchor], events: list[Event]
) -> list[Any]:
    """Drop the windows that have no target or are there already, and return the others' targets."""
    cuts = [(anchor.event, onset) for anchor in anchors for onset in anchor.onsets]
    targets = targets_of(selected, cuts, events)
    # Several events may well fall within one volume.
    rate = _VOLUME_CLOCK_HZ if selected.survey.space else selected.survey.sfreq
    are_apart = len(np.unique(np.rint([onset * rate for _, onset in cuts]))) == len(cuts)
    if are_apart and not any(isinstance(target, Dropped) for target in targets):
        return targets
    remaining, kept = iter(targets), []
    first: dict[tuple[int, int], tuple[Event, Any]] = {}
    for anchor in anchors:
        onsets, anchor.onsets = anchor.onsets, []
        for onset, target in zip(onsets, remaining, strict=False):
            # A partial window may begin with the last instant of an event that the next follows.
            owner = anchor.event.onset if selected.spec.window.keep_partial else 0
            sample = round(onset * rate), round(owner * rate)
            if isinstance(target, Dropped):
                anchor.count(target.reason)
            elif sample not in first or not selected.is_mended:
                first[sample] = (anchor.event, target)
                anchor.onsets.append(onset)
                kept.append(target)
            elif np.all(first[sample][1] == target):
                anchor.count(TWICE)
            else:
                raise RecordingError(
                    f"the events {first[sample][0].code!r} and {anchor.event.code!r} give the "
                    f"window at {onset:g} s two different targets. Correct its events, or leave "
                    "one of them out with 'where'."
                )
    return kept


def gather_examples(spec: DataSpec, data: Path | None, *, sample: bool = False) -> Examples:
    """List the dataset's windows. With ``sample``, only those of a few recordings."""
    collector = ExampleCollector()
    for source_spec in (spec, *spec.trained_on):
        _check_alike(spec, source_spec)
        _gather(collector, source_spec, data, spec, sample)
    embedding, folder = spec.dataset.labels.embedding, spec.folder
    if (
        data
        and embedding
        and embedding.file
        and not (folder and (folder / embedding.file).exists())
    ):
        folder = data
    return collector.examples(spec, folder, sample)


def _gather(
    collector: ExampleCollector, spec: DataSpec, data: Path | None, posed: DataSpec, sample: bool
) -> None:
    dataset = spec.dataset
    selection = select_recordings(spec, data)
    recordings, columns, left_out = selection.recordings, selection.columns, selection.left_out
    if sample:
        places = np.linspace(0, len(recordings) - 1, _N_SAMPLED).round().astype(int)
        recordings = [recordings[place] for place in np.unique(places)]
    if posed.trained_on:
        recordings = [_prefixed(recording, spec.dataset_name) for recording in recordings]
        left_out = [_prefixed(one, spec.dataset_name) for one in left_out]
    collector.left_out += left_out
    fill([survey_entry(r, spec) for r in recordings], f"Reading {spec.dataset_name}")
    n_before = len(collector.arrays.get("origins", ()))
    codes: set[str] = set()
    channels: set[str] = set()
    offered = {"code", *columns}
    values: dict[str, set[str]] = {name: set() for name in dataset.where.keys() - columns}
    for recording in recordings:
        survey, events = load_survey(recording, spec)
        codes.update(event.code for event in events)
        channels.update(map(canonical, survey.names))
        offered.update(name for event in events for name in event.columns)
        for name, seen in values.items():
            seen.update(event.get(name) for event in events)
        if survey.end - survey.start >= (dataset.min_duration or 0):
            selected = SelectedRecording.of(spec, recording, survey)
            collector.add(selected, events, columns, posed)
        else:
            collector.left_out.append(LeftOut(recording.name, _SHORT, recording.subject))
            collector.fates.update((event.code, f"in a recording {_SHORT}") for event in events)
    if not sample:
        _check_names(spec, codes, channels, offered)
        for name, seen in values.items():
            check_event_condition(spec, name, seen)
    if len(collector.arrays.get("origins", ())) == n_before:
        short = Counter(
            f"recordings {_SHORT}" for one in collector.left_out if one.reason == _SHORT
        )
        reasons = listing(f"{n:,} {reason}" for reason, n in (collector.dropped + short).items())
        dropped = f" (dropped: {reasons})" if reasons else ""
        raise RecordingError(
            f"{spec.dataset_name!r} gives no window of {spec.window.duration:g} s"
            f"{dropped}. Check 'labels' and 'where', shorten "
            "the window, or remove 'stride' to get one window at each event."
        )


def _prefixed(one: _Named, dataset: str) -> _Named:
    """Subject 1 of one dataset is not subject 1 of another."""
    name, subject = (text and f"{dataset}/{text}" for text in (one.name, one.subject))
    return replace(one, name=name, subject=subject)


def _check_alike(spec: DataSpec, other: DataSpec) -> None:
    if other.dataset.preprocessing and other.preprocessing() != spec.preprocessing():
        warn(f"{other.dataset_name!r} is preprocessed as {spec.dataset_name!r} is.")
    for what, first, second in (
        ("classes", spec.dataset.labels.names, other.dataset.labels.names),
        ("embeddings", spec.dataset.labels.embedding, other.dataset.labels.embedding),
        ("window durations", spec.window.duration, other.window.duration),
    ):
        if first != second:
            raise InputError(
                f"{spec.dataset_name!r} is to be tested after training on "
                f"{other.dataset_name!r}, but their {what} differ: {first} and {second}. Make "
                "them equal in the task file."
            )


def _check_names(spec: DataSpec, codes: set[str], channels: set[str], columns: set[str]) -> None:
    """A misspelt name in the task file must not quietly select nothing."""
    dataset, labels, name = spec.dataset, spec.dataset.labels, spec.dataset_name
    for channel in (*dataset.channels.keep, *dataset.channels.drop, *dataset.channels.allow):
        if canonical(channel) not in channels and spec.folder is not None:
            raise RecordingError(
                f"No recording of {name!r} has a channel that the task file names. "
                f"{unknown('channel', channel, channels)}"
            )
    lacking = sorted({*dataset.where, *filter(None, [labels.read_from])} - columns)
    if lacking:
        raise RecordingError(f"In {name!r}: {unknown('column', lacking[0], columns - {CLOCK})}")
    wanted = dataset.codes
    matched = {code for code in wanted if any(matches(code, recorded) for recorded in codes)}
    spellings = set(map(_loosely, wanted))
    unused = (
        recorded
        for recorded in sorted(codes)
        if not any(matches(code, recorded) for code in wanted)
    )
    near = [recorded for recorded in unused if _loosely(recorded) in spellings]
    if near:
        warn(
            f"In {name!r}, the events {listing(map(repr, near))} are not used, though the task "
            "file names nearly the same. Add them to it if they are meant."
        )
    # The catalogue may list more spellings of a class than one copy of a dataset uses.
    spare = {wanted[code] for code in matched} if spec.folder is None else set()
    absent = [code for code in wanted if code not in matched and wanted[code] not in spare]
    if absent:
        raise RecordingError(
            f"No recording of {name!r} has the event {listing(map(repr, absent))}. Their events "
            f"are: {listing(map(repr, sorted(codes)), limit=20) or 'none'}. Correct the task file."
        )


def _loosely(code: str) -> str:
    return "".join(unicodedata.normalize("NFKC", code).casefold().split()).rstrip(".")
