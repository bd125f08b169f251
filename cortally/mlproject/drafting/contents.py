"""Reads a folder's recordings as ``check`` would, and sums up what they hold."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cortally.base.errors import InputError, RecordingError
from cortally.base.names import natural
from cortally.base.notes import collect_notes
from cortally.base.phrases import listing, tally
from cortally.base.validation import checked
from cortally.catalog import Problem, TaskSpec
from cortally.mlproject.data.cache import fill
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.examples.selection import select_recordings
from cortally.mlproject.data.examples.survey import Survey, load_survey, survey_entry
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.drafting.files import RecordingFiles, find_files
from cortally.mlproject.drafting.options import InitOptions
from cortally.mlproject.drafting.paths import values_text

_NO_LABELS = {"events": ["no class", "is named yet"]}
_MAX_NAME = 100
_MAX_COLUMNS = 12


class Surveyed(NamedTuple):
    """A recording, with what one reading of it shows."""

    recording: Recording
    survey: Survey
    events: list[Event]

    @property
    def seconds(self) -> float:
        """Its length."""
        return self.survey.end - self.survey.start


@dataclass
class FolderContents:
    """A folder's recordings. ``scratch`` holds their manifest until the task file is written."""

    options: InitOptions
    files: RecordingFiles
    scratch: Path
    modality: str
    triggers: Mapping[str, Any]
    reads: list[Surveyed] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The name of the dataset."""
        return self.options.folder.name[:_MAX_NAME] or "recordings"

    def dataset(self) -> dict[str, Any]:
        """Return the keys that say which recordings there are, and how they are read."""
        files, options = self.files, self.options
        excluded = [name.replace("{", "?").replace("}", "?") for name in files.excluded]
        keys = {
            "source": files.source | ({"exclude": excluded} if excluded else {}),
            "where": {column: list(values) for column, values in options.where.items()},
            "channels": {"keep": files.channels} if files.channels else None,
            "triggers": dict(self.triggers),
            "unit": None if files.channels else options.unit,
        }
        return {key: value for key, value in keys.items() if value}

    def pose(self, task: dict[str, Any], dataset: dict[str, Any]) -> Problem:
        """Return the problem that a task file with these further keys would state."""
        values = {"name": self.name, "modality": self.modality} | task
        spec = checked(
            TaskSpec, values | {"datasets": {self.name: self.dataset() | dataset}}, "key"
        )
        return Problem(spec, self.name, self.scratch)

    def unlabelled(self) -> Problem:
        """Return a problem by which the recordings can be read before their classes are known."""
        return self.pose({"window": {"duration": 1}}, {"labels": _NO_LABELS})

    def read_triggers(self, keys: Mapping[str, Any]) -> None:
        """Read the events again, with these keys under ``triggers``."""
        self.triggers = keys
        problem = self.unlabelled()
        self.reads = [Surveyed(r.recording, *load_survey(r.recording, problem)) for r in self.reads]

    def leave_out(self, reasons: dict[str, str]) -> None:
        """Put these recordings under ``exclude``."""
        self.files.excluded |= reasons
        self.reads = [read for read in self.reads if read.recording.name not in reasons]

    def columns(self) -> dict[str, list[str]]:
        """Return each recording's values in the columns that differ among them."""
        table = pd.DataFrame([read.recording.facts for read in self.reads]).fillna("")
        table = table.drop(columns=["subject", "recording", "events"], errors="ignore")
        return {
            str(name): list(values)
            for name, values in table.items()
            if values[values != ""].nunique() > 1
        }

    def facts(self) -> dict[str, str]:
        """Describe the recordings, in lines to print."""
        reads, files = self.reads, self.files
        subjects = [read.recording.subject for read in reads]
        shortest, longest = (f"{pick(read.seconds for read in reads):,.0f}" for pick in (min, max))
        lengths = shortest if shortest == longest else f"{shortest} to {longest}"
        facts = {
            "layout": files.layout,
            "recordings": f"{len(reads):,}, of {lengths} s each",
            "modality": self.modality,
            "subjects": f"{len(set(subjects)):,} ({values_text(subjects, 10)})",
            "people": files.people,
            "rates": tally((f"{read.survey.sfreq:g} Hz" for read in reads), "recording"),
        }
        if any(question.flag == "--subject" for question in files.questions):
            facts["subjects"] = "not known"
        if self.modality == "fmri":
            facts["voxels"] = tally(
                (f"{len(read.survey.spreads):,}" for read in reads), "recording"
            )
        else:
            names = Counter(name for read in reads for name in read.survey.names)
            shown = (n if k == len(reads) else f"{n} in {k:,}" for n, k in names.items())
            facts["channels"] = f"{len(names):,} ({listing(shown, limit=24)})"
        columns = [
            f"{name}: {listing((f'{v} ({n:,})' for v, n in _counts(values)), limit=6)}"
            for name, values in self.columns().items()
        ]
        facts["columns"] = listing(columns, limit=_MAX_COLUMNS, separator="\n")
        return {name: text for name, text in facts.items() if text}

    def events(self) -> pd.DataFrame:
        """Return a row for each event code."""
        rows = [
            (event.code, read.recording.name, event.duration)
            for read in self.reads
            for event in read.events
        ]
        by_code = pd.DataFrame(rows, columns=["code", "recording", "duration"]).groupby("code")
        table = by_code.agg(
            events=("duration", "size"),
            recordings=("recording", "nunique"),
            seconds=("duration", "median"),
        )
        return table.loc[sorted(table.index, key=natural)].reset_index()


def _counts(values: Iterable[str]) -> list[tuple[str, int]]:
    return sorted(Counter(filter(None, values)).items(), key=lambda item: natural(item[0]))


@contextmanager
def read_contents(options: InitOptions) -> Iterator[FolderContents]:
    """Find and read the recordings. Copies and files that cannot be read go under ``exclude``."""
    options = replace(options, folder=options.folder.expanduser().resolve())
    files = find_files(options)
    with tempfile.TemporaryDirectory() as scratch:
        modality = options.modality or files.modality or "eeg"
        contents = FolderContents(options, files, Path(scratch), modality, options.triggers)
        if files.manifest:
            # A table among the recordings is looked for first, so this one gets its whole path.
            manifest = Path(scratch, "files.csv")
            manifest.write_text(files.manifest, encoding="utf-8")
            files.source["manifest"] = str(manifest)
        with collect_notes(quiet=True):
            _read(contents)
        yield contents


def _read(contents: FolderContents) -> None:
    problem = contents.unlabelled()
    try:
        recordings = select_recordings(problem, None).recordings
    except InputError as error:
        if contents.files.excluded:
            raise InputError(f"{error}\n{next(iter(contents.files.excluded.values()))}") from error
        hint = " With init, give that as --where COLUMN=VALUE." if "'where" in str(error) else ""
        raise InputError(f"{error}{hint}") from error
    with suppress(RecordingError):  # It is met again below, where it stops no other recording.
        fill([survey_entry(one, problem) for one in recordings], f"Reading {contents.name}")
    faults = {}
    for recording in recordings:
        try:
            contents.reads.append(Surveyed(recording, *load_survey(recording, problem)))
        except InputError as error:
            faults[recording.name] = str(error)
    if len(faults) > len(contents.reads):
        hint = " With init, give that as --tr." if "'tr'" in str(faults) else ""
        raise RecordingError(listing(faults.values(), limit=2, separator="\n") + hint)
    contents.leave_out(faults)
    if not (contents.options.modality or contents.files.modality):
        contents.modality = _modality(contents.reads[0].survey)


def _modality(survey: Survey) -> str:
    if {"mag", "grad"} & set(survey.types):
        return "meg"
    kinds = [
        "emg" if name.upper().startswith("EMG") else kind
        for name, kind in zip(survey.names, survey.types, strict=True)
        if kind in ("eeg", "emg")
    ]
    return "emg" if set(kinds) == {"emg"} else "eeg"
