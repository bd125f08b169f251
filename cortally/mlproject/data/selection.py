"""Which of a source's recordings a dataset uses, in their fixed order."""

import re
from pathlib import Path

from cortally.base.errors import RecordingError, counted, listing, warn
from cortally.catalog import Problem
from cortally.catalog.conditions import Condition
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources import find_recordings


def select_recordings(problem: Problem, data: Path | None) -> tuple[list[Recording], set[str]]:
    """Return the recordings that ``where`` admits and that have a label, and all their columns."""
    recordings = sorted(find_recordings(problem, data), key=Recording.order)
    if not recordings:
        raise RecordingError(f"{problem.dataset_name!r} has no recording. Check its 'source'.")
    columns = {name for recording in recordings for name in recording.facts}
    dataset = problem.dataset
    for name, condition in dataset.where.items():
        if name in columns:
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
    return recordings, columns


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
            plain = re.sub(r"(?<![0-9])0+(?=[0-9])", "", name.casefold())
            twin = first.setdefault(
                ("" if field == "subject" else recording.subject, plain), recording
            )
            if getattr(twin, field) != name:
                raise RecordingError(
                    f"The {field} {getattr(twin, field)!r} of {twin.name} and the {field} "
                    f"{name!r} of {recording.name} differ only in case or leading zeros. Spell "
                    "them alike if they are the same, and further apart if not."
                )
