"""Lets a command look at what is on disk without fetching the rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from cortally.base.errors import RecordingError

_forbidden = ContextVar("downloads_forbidden", default=False)


@contextmanager
def downloads_forbidden() -> Iterator[None]:
    """Within the block, recordings that would have to be fetched are an error."""
    token = _forbidden.set(True)
    try:
        yield
    finally:
        _forbidden.reset(token)


def check_permitted(folder: Path) -> None:
    """Call this before asking a host for anything."""
    if _forbidden.get():
        raise RecordingError(f"{folder} lacks recordings. Fetch them with --download.")
