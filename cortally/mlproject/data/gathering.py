"""Goes through a problem's recordings, one at a time, and lists their windows."""

import sys
import unicodedata
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.errors import InputError, RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.catalog import Problem
from cortally.catalog.conditions import as_number, matches
from cortally.mlproject.data.anchors import place_windows
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.events import CLOCK, Event
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.formats import reading
from cortally.mlproject.data.groups import event_columns
from cortally.mlproject.data.member import Member
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.selection import select_recordings, warn_of_unmatched
from cortally.mlproject.data.stimulus import Stimulus
from cortally.mlproject.data.survey import load_survey, survey_entry
from cortally.mlproject.data.targets import Dropped, targets_of
from cortally.mlproject.data.workers import fill

_N_SAMPLED = 8


@dataclass
class Gathered:
    """The windows of the recordings that were added so far."""

    members: list[Member] = field(default_factory=list)
    arrays: dict[str, list[np.ndarray]] = field(default_factory=dict)
    stimuli: dict[Stimulus, int] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    n_events: int = 0

    def add(self, member: Member, events: list[Event], columns: set[str], posed: Problem) -> None:
        """Add a recording's windows. ``columns`` are those of recordings, and so not of events."""
        kept = event_columns(posed)
        with reading(member.recording.name):
            if len({event.get("subject") for event in events} - {""}) > 1:
                raise RecordingError("its events name several subjects. Save a file for each.")
            placed, events = place_windows(member, events, columns, self.dropped)
            cuts = [(event, onset) for event, onsets in placed for onset in onsets]
            targets = targets_of(member, cuts, events)
        numbers = [self.n_events + n for n, (_, onsets) in enumerate(placed) for _ in onsets]
        self.n_events += len(placed)
        self.dropped.update(target.reason for target in targets if isinstance(target, Dropped))
        rows = [
            {
                "origins": len(self.members),
                "onsets": onset,
                "offsets": onset - event.onset,
                "clock": onset - event.onset + as_number(event.get(CLOCK) or str(event.onset)),
                "events": number,
                "targets": self._numbered(target),
                **{f".{name}": sys.intern(event.get(name)) for name in kept},
            }
            for (event, onset), number, target in zip(cuts, numbers, targets, strict=True)
            if not isinstance(target, Dropped)
        ]
        for name in rows[0] if rows else ():
            values = np.array([row[name] for row in rows], object if name[0] == "." else None)
            self.arrays.setdefault(name, []).append(values)
        self.members.append(member)

    def examples(
        self, problem: Problem, folder: Path | None = None, sample: bool = False
    ) -> Examples:
        """Join them."""
        arrays = {name: np.concatenate(parts) for name, parts in self.arrays.items()}
        columns = {name[1:]: arrays.pop(name) for name in list(arrays) if name[0] == "."}
        if arrays["targets"].dtype.kind == "f":
            arrays["targets"] = arrays["targets"][:, None]
        return Examples(
            problem=problem,
            members=tuple(self.members),
            stimuli=tuple(self.stimuli),
            columns=pd.DataFrame(columns, dtype=object),
            dropped=+self.dropped,
            folder=folder,
            is_sample=sample,
            **arrays,
        )

    def _numbered(self, target: Any) -> Any:
        is_stimulus = isinstance(target, Stimulus)
        return self.stimuli.setdefault(target, len(self.stimuli)) if is_stimulus else target


def gather_examples(problem: Problem, data: Path | None, *, sample: bool = False) -> Examples:
    """List the problem's windows. With ``sample``, only those of a few recordings."""
    gathered = Gathered()
    for own in (problem, *problem.trained_on):
        _check_alike(problem, own)
        _gather(gathered, own, data, problem, sample)
    embedding, folder = problem.dataset.labels.embedding, problem.folder
    if (
        data
        and embedding
        and embedding.file
        and not (folder and (folder / embedding.file).exists())
    ):
        folder = data
    return gathered.examples(problem, folder, sample)


def _gather(
    gathered: Gathered, problem: Problem, data: Path | None, posed: Problem, sample: bool
) -> None:
    dataset = problem.dataset
    selection = select_recordings(problem, data)
    recordings, columns = selection.recordings, selection.columns
    if sample:
        places = np.linspace(0, len(recordings) - 1, _N_SAMPLED).round().astype(int)
        recordings = [recordings[place] for place in np.unique(places)]
    if posed.trained_on:
        recordings = [_prefixed(recording, problem.dataset_name) for recording in recordings]
    fill([survey_entry(r, dataset.crop) for r in recordings], f"Reading {problem.dataset_name}")
    n_before = len(gathered.arrays.get("origins", ()))
    codes: set[str] = set()
    channels: set[str] = set()
    offered = {"code", *columns}
    values: dict[str, set[str]] = {name: set() for name in dataset.where.keys() - columns}
    for recording in recordings:
        survey, events = load_survey(recording, dataset.crop)
        codes.update(event.code for event in events)
        channels.update(map(canonical, survey.names))
        offered.update(name for event in events for name in event.columns)
        for name, seen in values.items():
            seen.update(event.get(name) for event in events)
        if survey.end - survey.start >= (dataset.min_duration or 0):
            member = Member.of(problem, recording, survey)
            gathered.add(member, events, columns, posed)
        else:
            gathered.dropped["of recordings under 'min_duration' (counted as one each)"] += 1
    if not sample:
        _check_names(problem, codes, channels, offered)
        for name, seen in values.items():
            warn_of_unmatched(problem, name, seen)
    if len(gathered.arrays.get("origins", ())) == n_before:
        reasons = listing(f"{n:,} {reason}" for reason, n in (+gathered.dropped).items())
        raise RecordingError(
            f"{problem.dataset_name!r} gives no window of {problem.window.duration:g} s"
            f"{f' (dropped: {reasons})' if reasons else ''}. Check 'labels' and 'where', shorten "
            "the window, or remove 'stride' to get one window at each event."
        )


def _prefixed(recording: Recording, dataset: str) -> Recording:
    """Subject 1 of one dataset is not subject 1 of another."""
    name, subject = f"{dataset}/{recording.name}", f"{dataset}/{recording.subject}"
    return replace(recording, name=name, subject=subject)


def _check_alike(problem: Problem, other: Problem) -> None:
    if other.dataset.preprocessing and other.preprocessing() != problem.preprocessing():
        warn(f"{other.dataset_name!r} is preprocessed as {problem.dataset_name!r} is.")
    for what, first, second in (
        ("classes", problem.dataset.labels.names, other.dataset.labels.names),
        ("embeddings", problem.dataset.labels.embedding, other.dataset.labels.embedding),
        ("window durations", problem.window.duration, other.window.duration),
    ):
        if first != second:
            raise InputError(
                f"{problem.dataset_name!r} is to be tested after training on "
                f"{other.dataset_name!r}, but their {what} differ: {first} and {second}. Make "
                "them equal in the task file."
            )


def _check_names(problem: Problem, codes: set[str], channels: set[str], columns: set[str]) -> None:
    """A misspelt name in the task file must not quietly select nothing."""
    dataset, labels, name = problem.dataset, problem.dataset.labels, problem.dataset_name
    for channel in (*dataset.channels.keep, *dataset.channels.drop):
        if canonical(channel) not in channels and problem.folder is not None:
            raise RecordingError(
                f"No recording of {name!r} has a channel that the task file names. "
                f"{unknown('channel', channel, channels)}"
            )
    for column in {*dataset.where, *filter(None, [labels.read_from])} - columns:
        raise RecordingError(f"In {name!r}: {unknown('column', column, columns - {CLOCK})}")
    wanted = {code: code for code in (*dataset.events.codes, *getattr(labels.time_to, "codes", ()))}
    wanted |= labels.events or labels.overlap or {}
    found = {code for code in wanted if any(matches(code, own) for own in codes)}
    spellings = set(map(_loosely, wanted))
    unused = (own for own in sorted(codes) if not any(matches(code, own) for code in wanted))
    if near := [own for own in unused if _loosely(own) in spellings]:
        warn(
            f"In {name!r}, the events {listing(map(repr, near))} are not used, though the task "
            "file names nearly the same. Add them to it if they are meant."
        )
    # The catalogue may list more spellings of a class than one copy of a dataset uses.
    spare = {wanted[code] for code in found} if problem.folder is None else set()
    if absent := [code for code in wanted if code not in found and wanted[code] not in spare]:
        raise RecordingError(
            f"No recording of {name!r} has the event {listing(map(repr, absent))}. Their events "
            f"are: {listing(map(repr, sorted(codes)), limit=20) or 'none'}. Correct the task file."
        )


def _loosely(code: str) -> str:
    return "".join(unicodedata.normalize("NFKC", code).casefold().split()).rstrip(".")
