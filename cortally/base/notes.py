"""Warnings, which results and reports keep as their notes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cortally.base.errors import CortallyWarning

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
