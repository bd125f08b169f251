"""Warnings, which results and reports keep as their notes."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, Self, get_args

from cortally.base.errors import CortallyWarning
from cortally.base.keywords import IN_REPORTS, as_flags

Threat = Literal["pretraining", "failed seeds", "mean rank", "one dataset"]
THREATS: tuple[Threat, ...] = get_args(Threat)
"""What can undo a lead, gravest first."""


class Note(str):
    """A sentence on how to read a result. ``threat`` is its kind, if it casts doubt on the lead."""

    threat: Threat | None

    def __new__(cls, text: str, threat: Threat | None = None) -> Self:
        note = super().__new__(cls, text)
        note.threat = threat or getattr(text, "threat", None)
        return note


def for_report(note: str) -> Note:
    """Word a note as a report's files have it, with flags for its keywords."""
    return Note(as_flags(note, IN_REPORTS), Note(note).threat)


def gravest(notes: Iterable[Note]) -> Note | None:
    """Return the gravest threat among the notes, if there is any."""
    threats = {note.threat: note for note in notes}
    return next((threats[kind] for kind in THREATS if kind in threats), None)


_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def warn(message: str) -> None:
    """Issue a :class:`CortallyWarning`, or add it to the notes that are being collected."""
    notes = _notes.get()
    if notes is None:
        warnings.warn(message, CortallyWarning, stacklevel=3)
    elif message not in notes:
        notes.append(message)


@contextmanager
def collect_notes(*, quiet: bool = False) -> Iterator[list[str]]:
    """Gather the block's warnings in a list, and unless ``quiet`` issue them when it ends."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)
    if not quiet:
        for note in notes:
            warn(note)
