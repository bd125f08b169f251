"""Which of a source's recordings a dataset uses, in their fixed order."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.catalog import Problem
from cortally.catalog.conditions import Condition, matches
from cortally.mlproject.data.recording import LeftOut, Recording, plain_name
from cortally.mlproject.data.sources import find_recordings


@dataclass(frozen=True)
class Selection:
    """The recordings to use, the names of their columns, and all else that was found."""

    recordings: list[Recording]
    columns: set[str]
    left_out: list[LeftOut]


def select_recordings(problem: Problem, data: Path | None) -> Selection:
    """Choose the recordings that ``where`` admits and that have a label."""
    recordings = sorted(find_recordings(problem, data), key=Recording.order)
    if not recordings:
        raise RecordingError(f"{problem.dataset_name!r} has no recording. Check its 'source'.")
    columns = {name for recording in recordings for name, value in recording.facts.items() if value}
    dataset, every = problem.dataset, recordings
    for name, condition in dataset.where.items():
        if name in columns:
            warn_of_unmatched(problem, name, {r.facts.get(name, "") for r in every})
            recordings = _admitted(recordings, name, condition, f"'where: {name}'")
    column = dataset.labels.read_from
    if column in columns and not dataset.labels.events:
        codes = tuple(dataset.labels.codes)
        condition = Condition(only=codes) if codes else Condition.model_construct(without=("",))
        kept = _admitted(recordings, column, condition, "'labels'")
        names = {recording.name for recording in kept}
        if others := [recording.name for recording in recordings if recording.name not in names]:
            warn(
                f"Left out {counted(len(others), 'recording')} whose {column} is empty or not "
                f"under 'labels': {listing(others, limit=5)}."
            )
        recordings = kept
    _check_spellings(recordings)
    sites = Counter(name for name, _ in {(r.subject, r.columns.get("site")) for r in recordings})
    if shared := sorted(name for name, count in sites.items() if count > 1):
        warn(f"The subjects {listing(shared)} are at several sites. Each counts as one.")
    return Selection(recordings, columns, [])


def warn_of_unmatched(problem: Problem, column: str, values: set[str]) -> None:
    """A misspelt value under ``where`` would keep what was to be left out, or the reverse."""
    condition = problem.dataset.where[column]
    named = (*condition.only, *condition.without) if problem.folder else ()
    if idle := [name for name in named if not any(matches(name, value) for value in values)]:
        warn(
            f"In {problem.dataset_name!r}, no {column} is {listing(map(repr, idle))}, which "
            f"'where' names. They are {listing(map(repr, sorted(values)))}."
        )


def _admitted(
    recordings: list[Recording], column: str, condition: Condition, key: str
) -> list[Recording]:
    values = [recording.facts.get(column, "") for recording in recordings]
    kept = [r for r, value in zip(recordings, values, strict=True) if condition.admits(value)]
    if not kept:
        raise RecordingError(
            f"No recording has a {column} that fits {key}; they have "
            f"{listing(map(repr, sorted(set(values))))}. Correct that in the task file."
        )
    return kept


def _check_spellings(recordings: list[Recording]) -> None:
    """One person under two spellings could land on both sides of a split."""
    for field in ("subject", "session", "run"):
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
                    f"{name!r} of {recording.name} differ only in case or leading zeros, or a "
                    "prefix. Spell them alike if they are the same, and further apart if not."
                )
